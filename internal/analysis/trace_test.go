package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

const relayed = `struct session { unsigned slot; };
static int slots[8];
static int lookup(unsigned slot)
{
	if (slot >= 8) return -1;
	return slots[slot];
}
static int answer(struct session *s)
{
	return lookup(s->slot);
}
static void receive(struct session *s, int fd)
{
	unsigned char header[4];
	recv(fd, header, sizeof header, 0);
	s->slot = header[2];
}
int main(void)
{
	struct session s;
	receive(&s, 0);
	return answer(&s);
}
`

func hostIn(t *testing.T, file, name string) (*analysis.Host, string) {
	t.Helper()
	functions := syntax.Split(file).Functions
	d := functions[slices.IndexFunc(functions, func(d syntax.Definition) bool { return d.Name == name })]
	host, err := analysis.Analyse(syntax.Tokenize(d.Text), analysis.Place{
		Project: analysis.SurveyFile("a.c", file), File: "a.c", Name: name, Offset: d.Start, Line: d.Line,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	return host, d.Text
}

func TestATraceStartsWhereTheDataEnters(t *testing.T) {
	for source, want := range map[string]string{
		"recv(fd, header, sizeof header, 0)": "input receive:14 answer:9 lookup:3 lookup:5",
		"decide(fd, header)":                 "state lookup:3 lookup:5",
	} {
		host, original := hostIn(t, strings.Replace(relayed, "recv(fd, header, sizeof header, 0)", source, 1), "lookup")
		variant := strings.Replace(original, "\tif (slot >= 8) return -1;\n", "", 1)
		finding, err := host.Judge(syntax.Tokenize(variant))
		if finding == nil {
			t.Fatalf("with %s there is no finding: %v", source, err)
		}
		evidence := finding.Label(original, variant).Evidence
		got := string(evidence.Trigger)
		for _, step := range evidence.Trace {
			got += fmt.Sprintf(" %s:%d", step.Function, step.Line)
		}
		if got != want {
			t.Errorf("with %s: got %q, not %q", source, got, want)
		}
	}
}

func TestAVeryLongTraceStillStartsWhereTheDataEnters(t *testing.T) {
	const calls = 400
	file := "int slots[8];\nstatic int f0(unsigned i) { if (i >= 8) return -1; return slots[i]; }\n"
	for i := range calls {
		file += fmt.Sprintf("static int f%d(unsigned i) { return f%d(i); }\n", i+1, i)
	}
	file += fmt.Sprintf("int main(void) { return f%d(getchar()); }\n", calls)
	host, original := hostIn(t, file, "f0")
	variant := strings.Replace(original, "if (i >= 8) return -1;", "", 1)
	for range 2 { // the second time, the start is remembered
		finding, err := host.Judge(syntax.Tokenize(variant))
		if finding == nil {
			t.Fatalf("there is no finding: %v", err)
		}
		first := finding.Label(original, variant).Evidence.Trace[0]
		if first.Function != "main" || first.Line != calls+3 {
			t.Errorf("the trace starts at %+v", first)
		}
	}
}

func TestAGuardIsRedundantOnlyIfEveryCallerIsKnown(t *testing.T) {
	const callee = "int slots[8];\nstatic int lookup(unsigned i) { if (i >= 8) return -1; return slots[i]; }\n"
	for callers, want := range map[string]int{
		"int f(unsigned i) { return lookup(i & 7) + lookup(2); }":                                   1,
		"int f(unsigned i) { return lookup(i & 7) + lookup(8); }":                                   0,
		"int f(unsigned i) { return lookup(i & 7); }\nint (*hook)(unsigned) = lookup;":              0,
		"int f(unsigned i) { return lookup(i & 7); }\nint g(int i) { return lookup(i) @; }":         0,
		"int f(unsigned i) {\n#ifdef A\nlookup(i);\n#else\nlookup(1);\n#endif\nreturn lookup(2); }": 0,
	} {
		host, _ := hostIn(t, callee+callers, "lookup")
		if _, byFacts := host.RedundantGuards(); len(byFacts) != want {
			t.Errorf("%d redundant guards, not %d, with\n%s", len(byFacts), want, callers)
		}
	}
}

func TestARedundantGuardIsExplainedByItsCallers(t *testing.T) {
	const guard = "if (i >= 8) return -1;"
	for use, want := range map[string]schema.Reason{
		"return slots[i];": {
			Operation: "`slots[i]` reads from `slots`.",
			Needs:     "The index `i` must not go past the end of `slots`, which has 8 elements.",
			Ensured: "The callers ensure that: the function is static, and in every call of it `i` is between 0 " +
				"and 7.",
		},
		"return i;": {},
	} {
		host, original := hostIn(t, "int slots[8];\nstatic int lookup(unsigned i) { "+guard+use+" }\n"+
			"int f(unsigned i) { return lookup(i & 7); }", "lookup")
		if got := host.ExplainRedundant(syntax.Tokenize(strings.Replace(original, guard, "", 1))); got != want {
			t.Errorf("with %s: got %+v", use, got)
		}
	}
}
