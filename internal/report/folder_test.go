package report

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func reportOf(t *testing.T, files map[string]string) []byte {
	t.Helper()
	folder := folderWith(t, files)
	if err := WriteSamples(folder); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(filepath.Join(folder, File))
	if bytes.Contains(page, []byte("NaN")) {
		t.Errorf("a plot has no place for a value:\n%s", page)
	}
	return page
}

func samples(count int, level schema.Level, outcome schema.Outcome) (lines string) {
	for i := range count {
		lines += fmt.Sprintf(
			`{"function": "%s%d", "cwe": ["CWE-476"], "score": 0.%d, "fixed": "a", "vulnerable": "b", `+
				`"evidence": {"level": %q, "outcome": %q}}`+"\n",
			outcome, i, i, level, outcome)
	}
	return lines
}

func TestTheReportCountsWhatTheFolderHolds(t *testing.T) {
	files := map[string]string{
		schema.ManifestFile: `{"functions": 2000, "functions_with_sample": 20}`,
		schema.SamplesFile: samples(9, schema.LevelFlow, schema.OutcomeNotReached) + samples(6, schema.LevelFlow,
			schema.OutcomePasses) +
			samples(2, schema.LevelSanitizer, schema.OutcomeConfirmed),
		schema.RejectedFile: samples(3, schema.LevelFlow, schema.OutcomeDoesNotCompile),
	}
	page := reportOf(t, files)
	for _, want := range []string{
		"<strong>17</strong>", "<strong>1.0%</strong>", ">2,000<", "9 · 45.0%", "25.0% (7.1-59.1)",
		"<code>confirmed1</code>",
		"a sanitizer has proven 2; static analysis alone, which can be wrong, finds the flaw in 15",
		"tried to build and run 20: 3 did not compile (left out), 2 drew a sanitizer&#39;s report, 6 ran without a " +
			"report and 9 never ran",
		`not reached by a test</span><svg><rect class="s5"`, `<span>confirmed</span><svg><rect class="s2"`,
	} {
		if !bytes.Contains(page, []byte(want)) {
			t.Errorf("no %s", want)
		}
	}
	// Blank lines move the ends of the stretches that the cores share out.
	files[schema.SamplesFile] = strings.ReplaceAll(files[schema.SamplesFile], "\n", strings.Repeat("\n", 100_000))
	if !bytes.Equal(page, reportOf(t, files)) {
		t.Error("the same samples gave another report")
	}
}

func says(t *testing.T, page []byte, phrases map[string]bool) {
	t.Helper()
	_, body, _ := strings.Cut(string(page), "<body>")
	for phrase, want := range phrases {
		if strings.Contains(body, phrase) != want {
			t.Errorf("has %q: %t, want %t, in\n%s", phrase, !want, want, body)
		}
	}
}

func TestTheReportOfAFolderThatWasNeverRun(t *testing.T) {
	const line = `{"project": %q, "cwe": [%q], "score": 0.1, "fixed": "a\nb\nc\n", "vulnerable": %q, ` +
		`"edit": {"kind": "drop-else"}, "evidence": {"level": "flow", "trigger": %q, "confidence": %g}}` + "\n"
	says(t, reportOf(t, map[string]string{
		schema.ManifestFile: `{"program": "p", "decoys": 3, "options": {"inputs": ["/home/x"], "per_function": 2,
			"exclude": ["/home/my test.jsonl"], "decoys": true, "tests": false}}`,
		schema.SamplesFile: strings.Repeat(fmt.Sprintf(line, "one", "CWE-787", "a\nc\n", "input", 0.9), 3) +
			fmt.Sprintf(line, "two", "CWE-401", "a\n", "failure", 0.5),
	}), map[string]bool{
		"has 4 samples, from one and two.": true, "also has 3 decoys": true, "mean confidence is 80%": true,
		"--decoys --exclude &#39;my test.jsonl&#39; --per-function 2<": true, "/home": false,
		"None has been compiled": true, "No random sample has been reviewed": true, "confirmed by": false,
		"an else branch removed": true, "drop-else": false, "Precision": false,
		"75% · real 33%": true, "75% · real 66%": true, "25% · real 18%": true,
	})
}

func TestTheReportOfCheckedPairs(t *testing.T) {
	const line = `{"fixed": "a", "vulnerable": "b", "edit": {"kind": "given"}, "evidence": {"level": "none"}}` + "\n"
	says(t, reportOf(t, map[string]string{schema.SamplesFile: line + "{\n" + line}), map[string]bool{
		"Checked pairs": true, "no flaw was shown in 2 samples, which is not to say that none is there": true,
		"leaves out 1 line that could not be read": true,
		"on purpose": false, "harmless": false, "Score": false, "decoy": false,
	})
}

func TestAFolderWithNoSamplesHasAReport(t *testing.T) {
	if page := reportOf(t, map[string]string{schema.SamplesFile: ""}); !bytes.Contains(page,
		[]byte("<strong>0</strong>")) {
		t.Errorf("%s", page)
	}
}

func TestSomeoneElsesReportStays(t *testing.T) {
	folder := folderWith(t, map[string]string{schema.SamplesFile: "", File: "mine"})
	err := WriteSamples(folder)
	if kept, _ := os.ReadFile(filepath.Join(folder, File)); err == nil || string(kept) != "mine" {
		t.Errorf("%v: %.20s", err, kept)
	}
}

func TestAxesEndOnRoundValues(t *testing.T) {
	for span, want := range map[[2]float64][]string{
		{0, 1}: {"0%", "20%", "40%", "60%", "80%", "100%"}, {-0.013, 0.289}: {"-10%", "0%", "10%", "20%", "30%"},
		{0, 0.068}: {"0%", "2%", "4%", "6%", "8%"},
	} {
		var got []string
		for _, tick := range axisOver(span[0], span[1]) {
			got = append(got, wholePercent(tick))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%v: %v", span, got)
		}
	}
}

func TestTheReportNamesEveryProject(t *testing.T) {
	for _, count := range []int{7, 40} {
		lines, phrases := "", map[string]bool{}
		for i := range count {
			lines += fmt.Sprintf(`{"project": "lib%02d", "fixed": "a", "vulnerable": "b"}`+"\n", i)
			phrases[fmt.Sprintf("lib%02d", i)] = true
		}
		says(t, reportOf(t, map[string]string{schema.SamplesFile: lines}), phrases)
	}
}

func TestTheReportCountsFilesAndFunctionsApart(t *testing.T) {
	const counts = `{"functions": 9, "functions_with_sample": 1, "skipped": {"no edit": 6, "by --skip": 5}`
	files := map[string]string{schema.SamplesFile: samples(1, schema.LevelFlow, "")}
	files[schema.ManifestFile] = counts + `, "skipped_files": {"by --skip": 3}}`
	says(t, reportOf(t, files), map[string]bool{
		"Functions that gave no sample: 8": true, "6 · 75.0%": true, "could not be read: 3": true, "3 · 100.0%": true,
	})
	files[schema.ManifestFile] = counts + "}"
	says(t, reportOf(t, files), map[string]bool{"Files and functions that gave no sample: 11": true})
}
