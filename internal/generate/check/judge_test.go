package check

import (
	"strings"
	"testing"
)

func TestAFixToAMacroInTheFunctionShowsNoFlaw(t *testing.T) {
	const fixed = "int at(unsigned i) {\n#define UNIT 1\nstatic int t[8]; if (i >= 8) return -1; return t[i]; }"
	unguarded := strings.Replace(fixed, "if (i >= 8) return -1;", "", 1)
	for vulnerable, want := range map[string]bool{
		unguarded: true, strings.Replace(unguarded, "UNIT 1", "UNIT 2", 1): false,
	} {
		if verdict, err := new(judge).judge(Context{}, fixed, vulnerable); err != nil || len(verdict.CWE) > 0 != want {
			t.Errorf("%s: got %v and %v", vulnerable, verdict.CWE, err)
		}
	}
}
