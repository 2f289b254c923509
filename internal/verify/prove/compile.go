package prove

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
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

// compileBatches deals out a file's variants so that each batch has at most one of a function, in the file's order.
func compileBatches(variants []*variant) (dealt [][]*variant) {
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

func sitesOf(variants []*variant) []srctree.Site {
	sites := make([]srctree.Site, len(variants))
	for i, v := range variants {
		sites[i] = v.Site
	}
	return sites
}

// compile runs the compiler on a file with another text, and returns its words if it refuses.
func (w *worker) compile(ctx context.Context, file *srctree.File, text string, c sandbox.Command) (string, error) {
	if err := w.mutated.Write(file.Name, text); err != nil {
		return "", err
	}
	refusal := ""
	r, err := w.mutated.Build(ctx, c)
	if err == nil && !r.Succeeded() {
		refusal = r.Stderr + "the compiler " + r.String()
	}
	return refusal, errors.Join(err, w.mutated.Restore(file.Name))
}

func isStrict(u compdb.Unit) bool {
	return slices.ContainsFunc(u.Flags, func(flag string) bool { return strings.HasPrefix(flag, "-Werror") })
}

// compilable drops the candidates that -Werror refuses, as one would spoil the build for all. Their switches compiled,
// but without warnings.
func (s *session) compilable(ctx context.Context, w *worker, batch []*search) ([]*search, error) {
	for _, group := range groupByFile(variantsOf(batch)) {
		if units := s.database.UnitsOf(group[0].In.Name); s.OnePerSite && len(batch) > 1 && len(units) > 0 &&
			isStrict(units[0]) {
			w.built.batch = nil
			if err := s.sift(ctx, w, s.check(units[0]), compileBatches(group)[0]); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(batch, func(q *search) bool { return q.trial != nil }), nil
}

// check is the cheapest command that refuses what the unit's own would.
func (s *session) check(u compdb.Unit) sandbox.Command {
	// gcc gives some warnings only as it makes code.
	if isStrict(u) && !s.tools.IsClang(u.Args[0]) {
		return s.compiler(u, "-S", "-o", "/dev/null")
	}
	return s.compiler(u, "-fsyntax-only")
}

// dropUncompilable gives a verdict to each variant whose file the build leaves out, and to each that the compiler
// refuses under the project's own flags.
func (s *session) dropUncompilable(ctx context.Context) error {
	var work [][]*variant
	for _, group := range groupByFile(s.variants) {
		if len(s.database.UnitsOf(group[0].In.Name)) > 0 {
			if !s.OnePerSite { // few candidates come as far as a build of their own
				work = append(work, compileBatches(group)...)
			}
			continue
		}
		for _, v := range slices.DeleteFunc(group, s.isCopied) {
			trial := schema.Trial{Outcome: schema.OutcomeNotBuilt, Detail: "the build does not compile its file"}
			if err := s.decide(v, trial); err != nil {
				return err
			}
		}
	}
	return each(ctx, s, work, func(w *worker, batch []*variant) error {
		return s.sift(ctx, w, s.check(s.database.UnitsOf(batch[0].In.Name)[0]), batch)
	})
}

// sift compiles variants of different functions together, and narrows down on those that the compiler blames.
func (s *session) sift(ctx context.Context, w *worker, c sandbox.Command, batch []*variant) error {
	file := batch[0].In
	refusal, err := w.compile(ctx, file, file.With(sitesOf(batch)...), c)
	if err != nil || refusal == "" {
		return err
	}
	if len(batch) == 1 {
		// No sample leaves the dataset for a fault that the original has too.
		if unchanged, err := w.compile(ctx, file, file.Text, c); err != nil || unchanged != "" {
			return err
		}
		return s.decide(batch[0], schema.Trial{Outcome: schema.OutcomeDoesNotCompile, Detail: s.firstError(refusal)})
	}
	for _, part := range splitByBlame(batch, refusal) {
		if err := s.sift(ctx, w, c, part); err != nil {
			return err
		}
	}
	return nil
}

// splitByBlame sets apart each variant in whose lines the compiler saw an error, or else halves the batch.
func splitByBlame(batch []*variant, refusal string) (parts [][]*variant) {
	place := regexp.MustCompile(regexp.QuoteMeta(filepath.Base(batch[0].In.Name)) + `:(\d+):(?:\d+:)? (?:fatal )?error`)
	var lines []int
	for _, match := range place.FindAllStringSubmatch(refusal, -1) {
		line, _ := strconv.Atoi(match[1])
		lines = append(lines, line)
	}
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
		return strings.Contains(line, "error:") || strings.Contains(line, "undefined reference") ||
			strings.Contains(line, "multiple definition") || strings.Contains(line, "ld: cannot")
	})
	if at < 0 {
		at = len(lines) - 1
	}
	return lines[at]
}
