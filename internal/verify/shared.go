package verify

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// buildShared builds all variants at once, or as much of them as the project's build allows.
func (s *session) buildShared(ctx context.Context) error {
	files := groupByFile(s.undecided())
	for _, variants := range files {
		parsed := map[int]*syntax.Function{}
		for _, v := range variants {
			if f := parsed[v.Start]; f == nil || f.Source != v.Fixed {
				parsed[v.Start], _ = syntax.Parse(v.Fixed) // one that does not parse stays unwired
			}
			v.wire(parsed[v.Start])
		}
	}
	var failure *buildError
	for attempt := range attempts {
		err := each(ctx, s, files, func(w *worker, variants []*variant) error {
			return s.fitFile(ctx, w.real, variants, attempt)
		})
		if err == nil {
			err = s.buildWithSwitches(ctx, files)
		}
		if !errors.As(err, &failure) {
			return err
		}
		if attempt == thoroughly {
			s.Progress.Warn("the project does not build with switches, so each variant is built alone, which is " +
				"slow: " + s.firstError(failure.words))
		}
	}
	for _, v := range s.variants {
		v.wiring = unwired
	}
	return s.buildWithSwitches(ctx, nil)
}

// attempt is a way to make the shared build. Each is slower in the end than the last, and likelier to work.
type attempt uint8

const (
	// quickly checks each file's switches in one unit.
	quickly attempt = iota
	// thoroughly checks them in every unit, and leaves out those that the compiler cannot vouch for.
	thoroughly
	// withProbesOnly still tells which functions the tests reach.
	withProbesOnly
	attempts
)

func (s *session) fitFile(ctx context.Context, t *tree, variants []*variant, how attempt) error {
	units := s.recipe.unitsOf(variants[0].In.Name)
	if how == quickly || how == withProbesOnly {
		units = units[:min(1, len(units))]
	}
	for _, v := range variants {
		// With no unit, the build may compile a copy of the file.
		if how == withProbesOnly || how == thoroughly && (len(units) == 0 || v.bringsNewName()) {
			v.wiring = min(v.wiring, probed)
		}
	}
	for _, u := range units {
		if err := fitSwitches(ctx, t, u, variants); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) buildWithSwitches(ctx context.Context, files [][]*variant) error {
	texts, quiet := map[string]string{}, "FLAWGRAFT_QUIET=/"
	for _, variants := range files {
		file := variants[0].In
		texts[file.Name] = withSwitches(file, variants)
		for _, source := range append(mapped(s.recipe.unitsOf(file.Name), func(u unit) string {
			return u.source
		}), file.Name) {
			if name := filepath.Base(source) + "/"; !strings.Contains(quiet, "/"+name) {
				quiet += name
			}
		}
	}
	t, err := s.buildFresh(ctx, texts, quiet)
	for i := 0; err == nil && i < len(s.suites); i++ {
		err = s.suites[i].record(ctx, t, len(files) > 0)
	}
	if err != nil {
		t.remove()
		return err
	}
	s.shared, err = t.freeze()
	for _, w := range s.workers {
		if err == nil {
			w.shared, err = s.newTree(s.shared)
		}
	}
	return err
}
