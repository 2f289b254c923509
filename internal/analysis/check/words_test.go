package check_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
)

var (
	quoted = regexp.MustCompile("`[^`]*`")
	// faulty matches a gap in a sentence, and words that only make sense beside another version.
	faulty = regexp.MustCompile(`  |^ | [.,]|%!|(?i)\b(original|variant|edit)\b`)
)

// checkWords requires that each part of a reason quotes only code of the versions that it is said of.
func checkWords(t *testing.T, c testCase, f *analysis.Finding) {
	t.Helper()
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	check := func(text string, versions ...string) {
		if !strings.HasSuffix(text, ".") || faulty.MatchString(quoted.ReplaceAllString(text, "code")) {
			t.Errorf("%q is no sentence that stands alone, in %+v", text, f.Reason)
		}
		for _, version := range versions {
			for _, quote := range quoted.FindAllString(text, -1) {
				if !strings.Contains(squeezed(version), squeezed(strings.Trim(quote, "`"))) {
					t.Errorf("%q quotes what is not in\n%s", text, version)
				}
			}
		}
	}
	check(f.Why, c.variant)
	check(f.Reason.Operation, c.original, c.variant)
	check(f.Reason.Needs, c.original, c.variant)
	check(f.Reason.Broken, c.variant)
	if f.Reason.Ensured != "" {
		check(f.Reason.Ensured, c.original)
	}
	for _, step := range f.Steps {
		check(step.Text, c.variant)
	}
	if (f.IsAssumed || f.IsGuessed) != (len(f.Assumes) > 0) {
		t.Errorf("the beliefs %q are not those of the finding", f.Assumes)
	}
}
