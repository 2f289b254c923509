package generate_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// library has so many functions that can only lose a null check, and as many that can lose a bound too.
func library(each int) string {
	var text strings.Builder
	for i := range each {
		fmt.Fprintf(&text, "int *make%d(void) { int *p = malloc(8); if (!p) return 0; *p = %[1]d; return p; }\n", i)
		fmt.Fprintf(&text, `int *get%d(unsigned i) { static int t[4]; int *p = malloc(8); if (!p) return 0;
	if (i >= 4) return p; *p = t[i] + %[1]d; return p; }`+"\n", i)
	}
	return text.String()
}

func printed(t *testing.T, settings generate.Settings, part shard.Shard) (string, *generate.Summary) {
	t.Helper()
	settings.PerFunction, settings.MinEvidence, settings.MinConfidence = 1, "flow", new(0.0)
	options, err := settings.Load("", 0)
	must(t, err)
	var out bytes.Buffer
	job := &generate.Job{Settings: settings, Options: options, Shard: part}
	summary, err := job.Print(t.Context(), &out, generate.JSONLines)
	must(t, err)
	return out.String(), summary
}

func TestTheMixThinsOnlyALargeInputByDefault(t *testing.T) {
	const each = 60
	enter(t, map[string]string{"large/a.c": library(each), "large/a.h": "", "tiny/a.c": library(5), "tiny/a.h": ""})
	_, s := printed(t, generate.Settings{Inputs: []string{"large"}}, shard.Shard{})
	nulls, thinned := s.ByCWE["CWE-476"], s.Thinned["null"]+s.Thinned["failed-call"]
	if bounds := s.ByCWE["CWE-125"] + s.ByCWE["CWE-193"]; bounds != each || nulls > each/2 || nulls+thinned != each {
		t.Errorf("made %v, and thinned %v", s.ByCWE, s.Thinned)
	}
	for name, settings := range map[string]generate.Settings{
		"--mix all":      {Inputs: []string{"large"}, Mix: "all"},
		"--cwe":          {Inputs: []string{"large"}, CWE: []string{"476"}},
		"a named file":   {Inputs: []string{"large/a.c"}},
		"a tiny project": {Inputs: []string{"tiny"}},
	} {
		if _, s := printed(t, settings, shard.Shard{}); s.Hosts != s.Functions || len(s.Thinned) > 0 {
			t.Errorf("%s gives samples of %d of %d functions, and thins %v", name, s.Hosts, s.Functions, s.Thinned)
		}
	}
}

func TestTheDefaultSkipsOnlyEditsWithoutProspects(t *testing.T) {
	const each = 60
	var text strings.Builder
	for i := range each {
		fmt.Fprintf(&text, `int take%d(FILE *in) {
	char *chunk = malloc(64);
	if (!chunk) return -1;
	if (fgetc(in) != '#') { free(chunk); return -1; }
	fread(chunk, 1, 64, in);
	free(chunk);
	return %[1]d;
}
void rest%[1]d(unsigned a, unsigned b) { if (a >= b) note(a - b, %[1]d); }
int other%[1]d(void) { return %[1]d; }
`, i)
	}
	enter(t, map[string]string{"large/a.c": text.String(), "large/a.h": ""})
	for mix, wantSkipped := range map[string]int{"real": each, "all": 0} {
		settings := generate.Settings{Inputs: []string{"large"}, PerFunction: 1, MinEvidence: "flow", Mix: mix}
		options, err := settings.Load("", 0)
		must(t, err)
		job := &generate.Job{Settings: settings, Options: options}
		s, err := job.Print(t.Context(), io.Discard, generate.JSONLines)
		must(t, err)
		if s.Skipped[choose.ErrUnlikely.Error()] != wantSkipped || s.Samples != each {
			t.Errorf("--mix %s made %d samples, and skipped %v", mix, s.Samples, s.Skipped)
		}
	}
}

func TestShardsThinAsAWholeRunDoes(t *testing.T) {
	files := map[string]string{"project/a.c": library(60), "project/a.h": ""}
	for i, d := range strings.SplitAfter(library(40), "return p; }\n") {
		if line, _ := json.Marshal(map[string]string{"func": d}); d != "" {
			files["large.jsonl"] += string(line) + "\n"
			if i < 12 {
				files["tiny.jsonl"] += string(line) + "\n"
			}
		}
	}
	enter(t, files)
	for input, isThinned := range map[string]bool{"project": true, "large.jsonl": true, "tiny.jsonl": false} {
		settings, joined := generate.Settings{Inputs: []string{input}}, ""
		whole, summary := printed(t, settings, shard.Shard{})
		for index := range 5 {
			part, _ := printed(t, settings, shard.Shard{Index: index, Count: 5})
			joined += part
		}
		if joined != whole || len(summary.Thinned) > 0 != isThinned {
			t.Errorf("%s: the shards give %d bytes and the whole %d, which thins %v", input, len(joined), len(whole),
				summary.Thinned)
		}
	}
}

func TestAGuardThatAllCallersMakeRedundantGivesADecoy(t *testing.T) {
	const callee = "static int t[8];\nstatic int at(unsigned i) { if (i >= 8) return -1; return t[i]; }\n"
	for argument, want := range map[string]int{"i & 7": 1, "i & 15": 0} {
		options, err := (&generate.Settings{PerFunction: 1, MinEvidence: "flow", Decoys: true}).Load("", 0)
		must(t, err)
		var unguarded []schema.Decoy
		for _, d := range generate.Source("a.c", callee+"int get(unsigned i) { return at("+argument+"); }",
			options).Decoys {
			if d.Harmless.Rule == "redundant-guard" && d.Sample == "" && !strings.Contains(d.Func, "if") {
				unguarded = append(unguarded, d)
			}
		}
		if len(unguarded) != want {
			t.Errorf("with %s: %+v", argument, unguarded)
		}
	}
}

func TestFlawsThatGoUnnoticedAreOrdinary(t *testing.T) {
	const each = 60
	var text strings.Builder
	for i := range each {
		fmt.Fprintf(&text, `char *tagged%d(const char *name) {
	char *copy = malloc(strlen(name) + 1);
	if (copy) { strcpy(copy, name); note(copy, %[1]d); }
	return copy;
}
int other%[1]d(void) { return %[1]d; }
`, i)
	}
	enter(t, map[string]string{"large/a.c": text.String(), "large/a.h": "", "alone.c": text.String()})
	for input, want := range map[string]int{"large": each, "alone.c": 0} {
		out, _ := printed(t, generate.Settings{Inputs: []string{input}, Trigger: []string{"ordinary"}}, shard.Shard{})
		if got := strings.Count(out, `"rule":"terminator"`); got != want {
			t.Errorf("%s gives %d samples with a block one byte short, not %d", input, got, want)
		}
	}
}

func TestANullArgumentNeedsACallerThatPassesIt(t *testing.T) {
	const each = 60
	var text strings.Builder
	for i := range each {
		fmt.Fprintf(&text, `int kind%d(int *p) { if (!p) return -1; return *p + %[1]d; }
int needed%[1]d(int *p) { if (!p) return -1; return *p - %[1]d; }
int use%[1]d(int n) { return kind%[1]d(&n) + needed%[1]d(&n) + needed%[1]d(NULL); }
`, i)
	}
	enter(t, map[string]string{"large/a.c": text.String(), "large/a.h": "", "alone.c": text.String()})
	for input, wantKind := range map[string]bool{"large": false, "alone.c": true} {
		out, _ := printed(t, generate.Settings{Inputs: []string{input}, CWE: []string{"476"}}, shard.Shard{})
		kind, needed := strings.Count(out, `"function":"kind0`), strings.Count(out, `"function":"needed0`)
		if (kind > 0) != wantKind || needed == 0 {
			t.Errorf("%s names kind0 %d times, and needed0 %d times", input, kind, needed)
		}
	}
}

func TestAnErrorPathForANullArgumentIsNotTaken(t *testing.T) {
	const each = 60
	var text strings.Builder
	for i := range each {
		for _, f := range [][2]string{{"kind", "p == NULL"}, {"needed", "fgetc(p) < 0"}} {
			fmt.Fprintf(&text, "int %s%d(FILE *p) { int rc = -1; if (%s) { warn(\"no\"); goto out; } rc = %[2]d; "+
				"out: return rc; }\n", f[0], i, f[1])
		}
	}
	enter(t, map[string]string{"large/a.c": text.String(), "large/a.h": "", "alone.c": text.String()})
	for input, wantKind := range map[string]bool{"large": false, "alone.c": true} {
		settings := generate.Settings{Inputs: []string{input}, CWE: []string{"457"}}
		out, _ := printed(t, settings, shard.Shard{})
		rare := func(name string) bool {
			return slices.ContainsFunc(strings.Split(out, "\n"), func(line string) bool {
				return strings.Contains(line, `"function":"`+name) && !strings.Contains(line, `"trigger":"always"`)
			})
		}
		if rare("kind0") != wantKind || !rare("needed0") {
			t.Errorf("%s gives %.2000s", input, out)
		}
	}
}

func TestAHugeProjectPassesOverUnlikelyFunctions(t *testing.T) {
	const flawed = `int take(FILE *in) {
	char *chunk = malloc(64);
	if (!chunk) return -1;
	if (fgetc(in) != '#') { free(chunk); return -1; }
	fread(chunk, 1, 64, in);
	free(chunk);
	return 0;
}
`
	long := "void set(struct chip *c) {" + strings.Repeat(" writel(3, c->base);", 300) + " }\n"
	for functions, want := range map[int]bool{200: false, 40_000: true} {
		var rest strings.Builder
		for i := range functions {
			fmt.Fprintf(&rest, "int f%d(void) { return 0; }\n", i)
		}
		enter(t, map[string]string{"tree/a.c": flawed + long, "tree/rest.c": rest.String(), "tree/Makefile": ""})
		settings := generate.Settings{Inputs: []string{"tree"}, PerFunction: 1, MinEvidence: "flow"}
		options, err := settings.Load("", 0)
		must(t, err)
		job := &generate.Job{Settings: settings, Options: options}
		s, err := job.Print(t.Context(), io.Discard, generate.JSONLines)
		must(t, err)
		if s.Samples != 1 || s.Skipped[choose.ErrUnlikely.Error()] > 0 != want {
			t.Errorf("beside %d functions: %d samples, and skipped %v", functions, s.Samples, s.Skipped)
		}
	}
}
