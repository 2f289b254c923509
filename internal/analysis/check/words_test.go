package check_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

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

// Each file of words.txtar is one case, and ends in a comment with its why, operation, needs, ensured and broken.
func TestWords(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/words.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range archive.Files {
		t.Run(file.Name, func(t *testing.T) {
			code, want, _ := strings.Cut(string(file.Data), "/*\n")
			c := casesIn(t, code)[0]
			f, verdict := c.judge(t)
			if verdict != c.want {
				t.Fatalf("got %q, not %q", verdict, c.want)
			}
			checkWords(t, c, f)
			reason := f.Reason
			if reason.Doubted {
				reason.Ensured += "(doubted)"
			}
			got := strings.Join([]string{f.Why, reason.Operation, reason.Needs, reason.Ensured, reason.Broken}, "\n")
			if want = strings.TrimSuffix(want, "\n*/\n"); got != want {
				t.Errorf("got\n%s\nand not\n%s", got, want)
			}
		})
	}
}
