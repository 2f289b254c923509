package verify

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// groupByFile keeps the order of the variants.
func groupByFile(variants []*variant) (groups [][]*variant) {
	places := map[*srctree.File]int{}
	for _, v := range variants {
		if _, known := places[v.In]; !known {
			places[v.In], groups = len(groups), append(groups, nil)
		}
		groups[places[v.In]] = append(groups[places[v.In]], v)
	}
	return groups
}

// batches deals out a file's variants so that each batch has at most one of a function, in the file's order.
func batches(variants []*variant) (dealt [][]*variant) {
	for _, v := range slices.SortedStableFunc(slices.Values(variants), func(a, b *variant) int {
		return a.Start - b.Start
	}) {
		at := slices.IndexFunc(dealt, func(batch []*variant) bool { return !batch[len(batch)-1].Overlaps(v.Site) })
		if at < 0 {
			at, dealt = len(dealt), append(dealt, nil)
		}
		dealt[at] = append(dealt[at], v)
	}
	return dealt
}

// compile runs the compiler on a file with another text, and returns its words if it refuses.
func (t *tree) compile(ctx context.Context, file *srctree.File, text string, c command) (refusal string, err error) {
	if err := t.write(file.Name, text); err != nil {
		return "", err
	}
	r, err := t.run(ctx, c, runOptions{limits: t.session.buildLimits()})
	if err == nil && !r.succeeded() {
		refusal = r.stderr + "the compiler " + r.String()
	}
	return refusal, errors.Join(err, t.write(file.Name, file.Text))
}

// check is the cheapest command that refuses what the unit's own would.
func (u unit) check() command {
	// gcc gives some warnings only as it makes code.
	if slices.ContainsFunc(u.flags, func(flag string) bool {
		return strings.HasPrefix(flag, "-Werror")
	}) && !u.isClang() {
		return u.with("-S", "-o", "/dev/null")
	}
	return u.with("-fsyntax-only")
}

func (u unit) isClang() bool {
	program, _ := filepath.EvalSymlinks(u.args[0] + realSuffix)
	return strings.Contains(filepath.Base(program), "clang")
}

// dropUncompilable gives a verdict to each variant that the compiler refuses under the project's own flags.
func (s *session) dropUncompilable(ctx context.Context) error {
	var work [][]*variant
	for _, group := range groupByFile(s.variants) {
		if len(s.recipe.unitsOf(group[0].In.Name)) > 0 {
			work = append(work, batches(group)...)
		}
	}
	return each(ctx, s, work, func(w *worker, batch []*variant) error {
		c := s.recipe.unitsOf(batch[0].In.Name)[0].check()
		return s.sift(ctx, w.real, c, batch)
	})
}

// sift compiles variants of different functions together, and narrows down on those that the compiler blames.
func (s *session) sift(ctx context.Context, t *tree, c command, batch []*variant) error {
	file := batch[0].In
	refusal, err := t.compile(ctx, file, file.With(mapped(batch, func(v *variant) srctree.Site {
		return v.Site
	})...), c)
	if err != nil || refusal == "" {
		return err
	}
	if len(batch) == 1 {
		// No sample leaves the dataset for a fault that the original has too.
		if unchanged, err := t.compile(ctx, file, file.Text, c); err != nil || unchanged != "" {
			return err
		}
		return s.decide(batch[0], schema.Trial{Outcome: schema.OutcomeDoesNotCompile, Detail: s.firstError(refusal)})
	}
	for _, part := range splitByBlame(batch, refusal) {
		if err := s.sift(ctx, t, c, part); err != nil {
			return err
		}
	}
	return nil
}

// splitByBlame sets apart each variant in whose lines the compiler saw an error, or else halves the batch.
func splitByBlame(batch []*variant, refusal string) (parts [][]*variant) {
	place := regexp.MustCompile(regexp.QuoteMeta(filepath.Base(batch[0].In.Name)) + `:(\d+):(?:\d+:)? (?:fatal )?error`)
	lines := mapped(place.FindAllStringSubmatch(refusal, -1), func(match []string) int {
		line, _ := strconv.Atoi(match[1])
		return line
	})
	var rest []*variant
	shift := 0
	for _, v := range batch {
		first, length := v.FirstLine()+shift, strings.Count(v.Vulnerable, "\n")
		shift += length - strings.Count(v.Fixed, "\n")
		if slices.ContainsFunc(lines, func(line int) bool { return first <= line && line <= first+length }) {
			parts = append(parts, []*variant{v})
		} else {
			rest = append(rest, v)
		}
	}
	if len(parts) == 0 {
		return [][]*variant{batch[:len(batch)/2], batch[len(batch)/2:]}
	} else if len(rest) > 0 {
		parts = append(parts, rest)
	}
	return parts
}

// firstError is the line of a build's output that says what went wrong.
func (s *session) firstError(words string) string {
	lines := strings.Split(s.relative(words), "\n")
	at := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "error:") || strings.Contains(line, "undefined reference")
	})
	if at < 0 {
		at = len(lines) - 1
	}
	return lines[at]
}

// fitSwitches steps down the wiring of each variant whose switch does not compile in a unit.
func fitSwitches(ctx context.Context, t *tree, u unit, variants []*variant) error {
	lenient := *u.step
	lenient.flags = slices.DeleteFunc(slices.Clone(u.flags), func(flag string) bool {
		return strings.HasPrefix(flag, "-pedantic") || flag == "-w" || strings.HasPrefix(flag, "-W") &&
			!strings.Contains(flag, ",")
	})
	file, u := variants[0].In, unit{&lenient, u.source}
	// A call to a function that does not exist would break the link for all.
	c := u.with("-fsyntax-only", "-Werror=implicit-function-declaration")
	if refusal, err := t.compile(ctx, file, file.Text, c); err != nil {
		return err
	} else if refusal != "" {
		c = u.with("-fsyntax-only", "-w")
	}
	var fit func([]*variant) error
	fit = func(some []*variant) error {
		switch refusal, err := t.compile(ctx, file, withSwitches(file, some), c); {
		case err != nil, refusal == "":
			return err
		case len(some) > 1:
			return errors.Join(fit(some[:len(some)/2]), fit(some[len(some)/2:]))
		case some[0].wiring == unwired:
			return nil
		}
		some[0].wiring--
		return fit(some)
	}
	return fit(variants)
}
