package generate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

var errTestCode = errors.New("in a test, example, benchmark or fuzz harness; --tests takes these too")

func skippedBy(glob string) error { return fmt.Errorf("matches --skip %s", glob) }

// leftOut says why a function must give no sample whatever its code is, or returns nil.
func (o *Options) leftOut(s source, h *host, blank *schema.Sample) error {
	if err := h.knownFlaw(); err != nil {
		return err
	}
	if o.isExcludedByID(h, blank) {
		return errExcluded
	}
	file := s.name
	if h.record != nil {
		file = h.record.File
	}
	// A sample of a record that had no file bears the name of its dataset, such as test.jsonl.
	if h.record == nil && s.tree == nil || file == "" || dataset.HasDatasetName(file) {
		return nil
	}
	for _, glob := range o.Skip {
		if matches(glob, file) {
			return skippedBy(glob)
		}
	}
	if !o.Tests && testcode.Is(file) {
		return errTestCode
	}
	return nil
}

func (o *Options) isExcludedByID(h *host, blank *schema.Sample) bool {
	if h.record != nil {
		return o.Exclude.ExcludesRecord(h.record)
	}
	return o.Exclude.ExcludesID(&schema.Pair{ID: blank.Origin})
}

// patternOf reads a glob as .gitignore does: one with no slash but a last one matches at any depth.
// It returns "" for one that names nothing within a folder.
func patternOf(glob string) string {
	pattern := strings.TrimPrefix(path.Clean(glob), "/")
	switch {
	case pattern == "" || pattern == "." || pattern == ".." || strings.HasPrefix(pattern, "../"):
		return ""
	case strings.Contains(strings.TrimRight(glob, "/"), "/"):
		return pattern
	}
	return "**/" + pattern
}

// matches reports whether a glob names a file or one of the folders that it is in.
func matches(glob, file string) bool {
	pattern, file := patternOf(glob), path.Clean(file)
	return doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file)
}

// Idle returns the globs that left out no function, as a misspelt one would.
func (s *Summary) Idle(globs []string) []string {
	return slices.DeleteFunc(slices.Clone(globs), func(glob string) bool {
		return s.Skipped[skippedBy(glob).Error()] > 0
	})
}
