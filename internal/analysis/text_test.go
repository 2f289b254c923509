package analysis_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestTheLongestTextFromOutsideIsFollowed(t *testing.T) {
	const callee = `static void greet(const char *name) { char line[32]; ` +
		`snprintf(line, 32, "hi %s", name); puts(line); }`
	for caller, want := range map[string]string{
		`greet(getenv("USER"));`:                                   "text-overflows",
		`getopt(0, 0, "n:"); greet(optarg);`:                       "text-overflows",
		`char b[30]; fgets(b, sizeof b, stdin); greet(b);`:         "text-overflows",
		`char b[29]; fgets(b, sizeof b, stdin); greet(b);`:         "text-fits",
		`char b[8]; strlcpy(b, getenv("U"), 8); greet(strdup(b));`: "text-fits",
		`greet("nobody");`:                                         "",
	} {
		file := callee + "\nextern char *optarg;\nint main(void) { " + caller + " }"
		place := analysis.Place{Project: analysis.SurveyFile("a.c", file), File: "a.c", Name: "greet", Offset: 1}
		host, err := analysis.Analyse(syntax.Tokenize(callee), place)
		if err != nil {
			t.Fatal(err)
		}
		finding, err := host.Judge(syntax.Tokenize(strings.Replace(callee, "snprintf(line, 32,", "sprintf(line,", 1)))
		if host.Close(); err != nil || finding == nil {
			t.Fatalf("%s: no finding: %v", caller, err)
		}
		for _, trait := range []string{"text-overflows", "text-fits"} {
			if slices.Contains(finding.Traits, trait) != (trait == want) {
				t.Errorf("%s: the traits are %v, and should say %q", caller, finding.Traits, want)
			}
		}
	}
}
