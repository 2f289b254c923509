package check_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/check"
)

const guard = "\tif (!p)\n\t\treturn 0;\n"

func pairOf(name string) schema.Pair {
	fixed := "static int\n" + name + "(int *p)\n{\n" + guard + "\treturn *p;\n}"
	return schema.Pair{ID: name, Fixed: fixed, Vulnerable: strings.Replace(fixed, guard, "", 1)}
}

// judge finds a flaw where the guard is lost, and tells in its assumptions what context it was given.
func judge(context check.Context, fixed, vulnerable string) (check.Verdict, error) {
	switch {
	case strings.Contains(fixed, "unparsed"):
		return check.Verdict{}, fmt.Errorf("line 2: %w", errors.New("parses only in part"))
	case strings.Contains(fixed, "crashes"):
		panic("a bug")
	case !strings.Contains(fixed, "!p") || strings.Contains(vulnerable, "!p"):
		return check.Verdict{}, nil
	}
	seen := "alone"
	if context.Files != nil {
		limit, _ := fs.ReadFile(context.Files, "limit.h")
		seen = fmt.Sprintf("%s:%d %s", context.File, context.Line, strings.TrimSpace(string(limit)))
	}
	return check.Verdict{CWE: []string{"CWE-476"}, FlawLines: []int{4}, Evidence: schema.Evidence{
		Level: schema.LevelFlow, Why: "`p` can be null.", Assumes: []string{seen},
	}}, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, files map[string]string) {
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func open(t *testing.T, settings check.Settings) *check.Checker {
	c, err := check.Open(t.Context(), settings, 3)
	must(t, err)
	t.Cleanup(c.Close)
	c.Judge = judge
	return c
}

func checkFolder(t *testing.T, out string, inputs ...string) (m *check.Manifest, samples []schema.Sample) {
	m, err := open(t, check.Settings{}).WriteFolder(t.Context(), inputs, out, false,
		func(*generate.Batch, *check.Summary) {})
	must(t, err)
	for record, err := range dataset.Read(out) {
		must(t, err)
		samples = append(samples, record.Sample)
	}
	return m, samples
}

func TestEveryReadablePairBecomesASample(t *testing.T) {
	t.Chdir(t.TempDir())
	flawed, swapped, same, other := pairOf("flawed"), pairOf("swapped"), pairOf("same"), pairOf("other")
	flawed.CWE, flawed.CVE, flawed.Commit = []string{"CWE-20"}, "CVE-2020-0001", "abcdef0123"
	swapped.Fixed, swapped.Vulnerable, swapped.CWE = swapped.Vulnerable, swapped.Fixed, []string{"CWE-787"}
	same.Vulnerable = same.Fixed + "\n"
	other.Fixed = "int A::other(int *p) { return !p; }"
	pairs := []schema.Pair{flawed, swapped, same, other, pairOf("unparsed"), pairOf("crashes")}
	for range 30 {
		pairs = append(pairs, pairOf("repeated"))
	}
	var text strings.Builder
	text.WriteString("{\"func\": \"void single(void) {}\"}\n{damaged\n")
	for _, pair := range pairs {
		must(t, schema.NewEncoder(&text).Encode(pair))
	}
	write(t, map[string]string{"pairs.jsonl": text.String()})

	m, samples := checkFolder(t, "out", "pairs.jsonl", "missing.jsonl")
	if len(samples) != len(pairs) || m.FlawShown != 31 || m.NoFlawShown != 5 || m.NotAnalysed.Total() != 4 ||
		m.NotAnalysed["parses only in part"] != 1 || m.Skipped.Total() != 3 {
		t.Fatalf("%d samples, and the counts %+v, %+v", len(samples), m.Summary, m.Summary.Summary)
	}
	ids := map[string]bool{}
	for i, s := range samples {
		if s.Origin != pairs[i].ID || s.Fixed != pairs[i].Fixed || s.Vulnerable != pairs[i].Vulnerable || ids[s.ID] ||
			s.Edit.Kind != "given" {
			t.Errorf("pair %d became %+v", i, s)
		}
		ids[s.ID] = true
	}
	if s := samples[0]; fmt.Sprintln(s.CWE, s.Evidence.PublishedCWE, s.CVE, s.Commit, s.Function, s.Evidence.Level) !=
		"[CWE-476] [CWE-20] CVE-2020-0001 abcdef0123 flawed flow\n" {
		t.Errorf("the flawed pair became %+v", s)
	}
	if s := samples[1]; fmt.Sprintln(s.CWE, s.Evidence.PublishedCWE, s.FlawLines, s.Evidence.Level, s.Evidence.Why) !=
		"[] [CWE-787] [4] none No flaw shown, which does not rule one out.\n" {
		t.Errorf("the swapped pair became %+v", s)
	}
	if _, again := checkFolder(t, "again", "out"); len(again) != len(pairs) ||
		!slices.Equal(again[0].Evidence.PublishedCWE, flawed.CWE) {
		t.Errorf("a second check gave %d samples, first %+v", len(again), again[0])
	}
}

func TestNoPairsIsAnError(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, map[string]string{"single.jsonl": `{"func": "void f(void) {}"}`, "empty.jsonl": ""})
	for input, want := range map[string]string{
		"single.jsonl": "needs pairs", "empty.jsonl": "empty.jsonl", "missing.jsonl": "missing.jsonl",
	} {
		_, err := open(t, check.Settings{}).WriteFolder(t.Context(), []string{input}, "out", false,
			func(*generate.Batch, *check.Summary) {})
		if _, statErr := os.Stat("out"); err == nil || !strings.Contains(err.Error(), want) || statErr == nil {
			t.Errorf("%s gave %v, and its output %v", input, err, statErr)
		}
	}
}

func TestProjectPlacesPairs(t *testing.T) {
	t.Chdir(t.TempDir())
	files := map[string]string{
		"limit.h": "8",
		"lib/a.c": "/* a */\n" + pairOf("get").Fixed + "\n" + pairOf("old").Vulnerable +
			"\nint moved(void) { return 1; }\n",
		"lib/dos.c": strings.ReplaceAll("\n"+pairOf("dos").Fixed, "\n", "\r\n"),
		"one.c":     pairOf("twice").Fixed, "two.c": pairOf("twice").Fixed, ".pc/lib/a.c": pairOf("get").Fixed,
	}
	write(t, files)
	c := open(t, check.Settings{Project: "."})
	unchanged := func(code string) string { return code }
	for _, test := range []struct {
		function, file string
		spell          func(string) string
		context        string
		line           int
	}{
		{"get", "lib/a.c", unchanged, "lib/a.c:2 8", 2},
		{"get", "", unchanged, "lib/a.c:2 8", 2},
		{"get", "b/lib/a.c", unchanged, "lib/a.c:2 8", 2},
		{"get", "../../a.c", func(code string) string { return "  " + code + "\n\n" }, "lib/a.c:2 8", 2},
		{"get", "", func(code string) string { return strings.TrimPrefix(code, "static int\n") }, "lib/a.c:2 8", 3},
		{"get", "", func(code string) string { return strings.ReplaceAll(code, "\t", "  ") }, "lib/a.c:2 8", 0},
		{"dos", "", unchanged, "lib/dos.c:2 8", 2},
		{"old", "", unchanged, "lib/a.c:9 8", 0},
		{"moved", "a.c", unchanged, "lib/a.c:14 8", 0},
		{"moved", "", unchanged, "alone", 0},
		{"twice", "two.c", unchanged, "two.c:1 8", 1},
		{"twice", "", unchanged, "alone", 0},
		{"absent", "lib/a.c", unchanged, "alone", 0},
	} {
		pair := pairOf(test.function)
		pair.File, pair.Fixed, pair.Vulnerable = test.file, test.spell(pair.Fixed), test.spell(pair.Vulnerable)
		s, err := c.Pair(pair)
		must(t, err)
		if s.Evidence.Assumes[0] != test.context || s.Line != test.line {
			t.Errorf("%+v: the context is %s, and the line %d", test, s.Evidence.Assumes, s.Line)
		}
		if s.Line > 0 && !strings.HasPrefix(files[s.File][s.Offset:], s.Fixed) {
			t.Errorf("%+v: the fixed side is not at %s, byte %d", test, s.File, s.Offset)
		}
		if strings.Contains(s.Fixed, "\r") != strings.Contains(s.Vulnerable, "\r") {
			t.Errorf("%+v: the sides differ in their line ends", test)
		}
	}
}

func TestRepositoryIsReadAtEachCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	commit := func(files map[string]string) string {
		write(t, files)
		id, err := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q; git add -A
			git -c user.name=a -c user.email=a@example.org commit -qm x; git rev-parse HEAD`).Output()
		must(t, err)
		return strings.TrimSpace(string(id))
	}
	first := commit(map[string]string{"limit.h": "8", "lib/a.c": pairOf("get").Fixed})
	second := commit(map[string]string{"limit.h": "16", "lib/a.c": "\n\n" + pairOf("get").Fixed})
	write(t, map[string]string{"limit.h": "uncommitted"})
	c := open(t, check.Settings{Repositories: []string{"."}})
	for _, test := range []struct{ commit, file, context string }{
		{first, "lib/a.c", "lib/a.c:1 8"}, {second[:8], "", "lib/a.c:3 16"}, {"", "lib/a.c", "alone"},
		{strings.Repeat("1", 40), "lib/a.c", "alone"},
	} {
		pair := pairOf("get")
		pair.Commit, pair.File = test.commit, test.file
		s, err := c.Pair(pair)
		must(t, err)
		if s.Evidence.Assumes[0] != test.context {
			t.Errorf("%+v: the context is %s", test, s.Evidence.Assumes)
		}
	}
}

func TestRangesTurnFixedIntoVulnerable(t *testing.T) {
	c := open(t, check.Settings{})
	s, err := c.Pair(schema.Pair{Fixed: "a;\nif (count >= 8)\nb;\n", Vulnerable: "a;\nif (count > 8)\nb;\n"})
	must(t, err)
	if want := []schema.Range{{Start: 13, End: 15, Text: ">"}}; !slices.Equal(s.Edit.Ranges, want) {
		t.Errorf("the ranges are %+v", s.Edit.Ranges)
	}
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "é", "è", "=", "<", " ", ";", "\n", "\r\n"}))
	rapid.Check(t, func(t *rapid.T) {
		fixed, vulnerable := strings.Join(pieces.Draw(t, "fixed"), ""), strings.Join(pieces.Draw(t, "vulnerable"), "")
		s, err := c.Pair(schema.Pair{Fixed: fixed, Vulnerable: vulnerable})
		for _, r := range slices.Backward(s.Edit.Ranges) {
			if fixed = fixed[:r.Start] + r.Text + fixed[r.End:]; !utf8.ValidString(r.Text) {
				t.Errorf("%+v cuts a character", r)
			}
		}
		if err != nil || fixed != vulnerable || s.FlawLines[0] > 1+strings.Count(vulnerable, "\n") {
			t.Errorf("got %q, line %v, %v", fixed, s.FlawLines, err)
		}
	})
}
