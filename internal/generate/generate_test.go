package generate_test

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/generate/merge"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
)

// function has something to edit. The tests ask for no evidence, so that they hold whichever edit is chosen.
func function(name string) string {
	return fmt.Sprintf("int %s(int *p, int n) { if (!p || n > 8) return -1; note(n); return p[n]; }\n", name)
}

func record(keys, name string) string { return fmt.Sprintf(`{%s"func":%q}`+"\n", keys, function(name)) }

// enter makes a folder of files the current one.
func enter(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(name), 0o777))
		must(t, os.WriteFile(name, []byte(text), 0o666))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newJob(t *testing.T, settings generate.Settings) *generate.Job {
	settings.PerFunction, settings.MinEvidence = max(settings.PerFunction, 1), "none"
	options, err := settings.Load("", 0)
	must(t, err)
	return &generate.Job{Settings: settings, Options: options}
}

// checkHosts fails unless just the wanted functions give samples, and every other function is counted as skipped.
func checkHosts(t *testing.T, settings generate.Settings, want string) *generate.Summary {
	t.Helper()
	var names bytes.Buffer
	summary, err := newJob(t, settings).Print(t.Context(), &names, func(w io.Writer, s *schema.Sample) error {
		_, err := fmt.Fprintln(w, s.Function)
		return err
	})
	must(t, err)
	if got := strings.Join(slices.Sorted(strings.FieldsSeq(names.String())), " "); got != want {
		t.Errorf("%+v: hosts are %q, want %q; skipped %v", settings, got, want, summary.Skipped)
	}
	if summary.Skipped.Total() < summary.Functions-summary.Hosts {
		t.Errorf("%+v: a function was dropped uncounted: %+v", settings, summary)
	}
	return summary
}

func inputs(paths ...string) generate.Settings { return generate.Settings{Inputs: paths} }

func TestTestCodeAndGlobs(t *testing.T) {
	enter(t, map[string]string{
		"examples/p/latest.c": function("a"), "examples/p/lib/vendor/z.c": function("b"),
		"examples/p/tests/t.c": function("c"), "examples/p/lib/foo-test.c": function("d"),
		"test.jsonl": record(`"file":"lib/x.c",`, "e") + record(`"file":"fuzz/x.c",`, "f") + record("", "g") +
			record(`"file":"test.jsonl",`, "h"),
	})
	project := []string{"examples/p"}
	if summary := checkHosts(t, inputs("examples/p"), "a b"); summary.Functions != 4 {
		t.Errorf("counted %d functions", summary.Functions)
	}
	checkHosts(t, generate.Settings{Inputs: project, Tests: true}, "a b c d")
	checkHosts(t, inputs("examples/p/tests"), "c")
	checkHosts(t, generate.Settings{Inputs: []string{"examples/p/lib/foo-test.c"}, Skip: []string{"*.c"}}, "d")
	checkHosts(t, inputs("test.jsonl"), "e g h")
	checkHosts(t, generate.Settings{Inputs: []string{"test.jsonl"}, Tests: true, Skip: []string{"lib"}}, "f g h")
	for glob, want := range map[string]string{
		"vendor": "a", "vendor/": "a", "lib/vendor": "a", "./lib": "a", "lib/**/*.c": "a", "lib/*": "a", "la*.c": "b",
		"/vendor": "a b", "vend": "a b",
	} {
		summary := checkHosts(t, generate.Settings{Inputs: project, Skip: []string{glob}}, want)
		if isIdle := len(summary.Idle([]string{glob})) > 0; isIdle != (want == "a b") {
			t.Errorf("that %s left out nothing is %v", glob, isIdle)
		}
	}
	for _, glob := range []string{"[a", "", "../x"} {
		if (&generate.Settings{PerFunction: 1, MinEvidence: "flow", Skip: []string{glob}}).Check() == nil {
			t.Errorf("the glob %q was accepted", glob)
		}
	}
}

func TestBenchmarksGiveNoHosts(t *testing.T) {
	for _, marker := range []string{schema.BenchmarkMarker, "FLAWED-BENCHMARK.txt"} {
		enter(t, map[string]string{
			"p/own.c": function("own"), "p/out/" + marker: "", "p/out/trees/tree-001/lib/a.c": function("flawed"),
			"copied.jsonl": record(`"source":"flawgraft benchmark",`, "flawed") + record("", "other"),
		})
		must(t, os.Symlink("p/out/trees/tree-001/lib/a.c", "link.c"))
		checkHosts(t, inputs("p"), "own")
		checkHosts(t, inputs("copied.jsonl"), "other")
		for _, input := range []string{"p/out", "p/out/trees/tree-001/lib", "p/out/trees/tree-001/lib/a.c", "link.c"} {
			_, err := newJob(t, inputs(input)).Print(t.Context(), io.Discard, generate.JSONLines)
			if err == nil || !strings.Contains(err.Error(), "flawed on purpose") {
				t.Errorf("%s gave %v", input, err)
			}
		}
		// A detector must still be able to read them.
		read := 0
		for record := range generate.NewPlan([]string{"p/out"}).Definitions() {
			if record != nil {
				read++
			}
		}
		if read != 1 {
			t.Errorf("%d definitions were read", read)
		}
	}
}

func TestLabelledFilesGiveOnlyNormalHosts(t *testing.T) {
	enter(t, map[string]string{
		"ours/0000001-x_1.c": function("flawed"), "ours/0000001-x_0.c": function("normal"),
		"alone/0000007-y_1.c": function("flawed"),
		"theirs/7_qemu_1.c":   function("flawed"), "theirs/8_qemu_1.c": function("flawed"),
		"twins/f_1.c": function("flawed"), "twins/f_0.c": function("normal"), "twins/main.c": function("other"),
		"hash/sha_1.c": function("sha1"), "hash/sha_2.c": function("sha2"), "single/sha_1.c": function("sha1"),
		"uart/port_0.c": "#include <a.h>\n" + function("port0"),
		"uart/port_1.c": "#include <a.h>\n" + function("port1"),
	})
	for input, want := range map[string]string{
		"ours": "normal", "alone": "", "theirs": "", "theirs/7_qemu_1.c": "", "twins": "normal other",
		"hash": "sha1 sha2", "single": "sha1", "uart": "port0 port1",
	} {
		checkHosts(t, inputs(input), want)
	}
}

func TestJulietGivesOnlyGoodHosts(t *testing.T) {
	const name = "CWE617_Bad_Input__int_41"
	var text string
	for f := range strings.FieldsSeq(name + "_bad badSink helperBad goodG2BSink goodB2GSource goodG2B goodB2GSink") {
		text += function(f)
	}
	enter(t, map[string]string{
		"suite/" + name + ".c": text + function(name+"_good"), "renamed.c": "#ifndef OMITBAD\n" + text + "#endif\n",
		"plain.c":   function("bad_block") + function("badSink"),
		"cut.jsonl": record("", name+"_bad") + record("", "bad"),
	})
	checkHosts(t, inputs("suite"), name+"_good goodB2GSink goodG2B")
	checkHosts(t, inputs("renamed.c"), "goodB2GSink goodG2B")
	checkHosts(t, inputs("plain.c"), "badSink bad_block")
	checkHosts(t, inputs("cut.jsonl"), "bad")
}

func TestExcludedOriginsAreCounted(t *testing.T) {
	enter(t, map[string]string{"p/a.c": function("a") + function("b"), "ids.txt": "a.c:2\n"})
	settings := generate.Settings{Inputs: []string{"p"}, Exclude: []string{"ids.txt"}}
	if got := checkHosts(t, settings, "a").Skipped["excluded"]; got != 1 {
		t.Errorf("%d functions were excluded", got)
	}
}

func mixedInput(t *testing.T) generate.Settings {
	files := map[string]string{"p/empty.c": "", "p/tests/t.c": function("t"), "p/out/FLAWED-BENCHMARK.txt": ""}
	for i := range 40 {
		files[fmt.Sprintf("p/f%d.c", i%3)] += "\n" + function(fmt.Sprint("f", i))
		files["records.jsonl"] += record("", fmt.Sprint("r", i))
	}
	files["p/out/a.c"] = function("flawed")
	enter(t, files)
	return generate.Settings{Inputs: []string{"p", "missing.c", "records.jsonl"}, PerFunction: 2, Decoys: true}
}

func TestSamplesFitTheirSource(t *testing.T) {
	manifest, err := newJob(t, mixedInput(t)).WriteFolder(t.Context(), "out", false)
	must(t, err)
	ids := map[string]bool{}
	for s, err := range dataset.Read("out") {
		must(t, err)
		ids[s.ID] = true
		edited := s.Fixed
		for _, r := range slices.Backward(s.Edit.Ranges) {
			edited = edited[:r.Start] + r.Text + edited[r.End:]
		}
		if edited != s.Vulnerable || edited == s.Fixed {
			t.Errorf("%s: the ranges give %q, and the variant is %q", s.Origin, edited, s.Vulnerable)
		}
		if s.Line == 0 {
			continue
		}
		text, err := os.ReadFile(filepath.Join("p", s.File))
		must(t, err)
		if !bytes.HasPrefix(text[s.Offset:], []byte(s.Fixed)) ||
			bytes.Count(text[:s.Offset], []byte("\n"))+1 != s.Line {
			t.Errorf("%s is not at its line and offset", s.Origin)
		}
	}
	if len(ids) != manifest.Samples || manifest.Hosts != 80 || manifest.Functions != 81 {
		t.Errorf("%d different ids, and the manifest counts %+v", len(ids), manifest.Summary)
	}
}

func TestShardsMergeIntoTheWholeRun(t *testing.T) {
	const count = 7
	job := newJob(t, mixedInput(t))
	job.Options.Jobs = 1
	_, err := job.WriteFolder(t.Context(), "whole", false)
	must(t, err)
	job.Options.Jobs = 3
	var parts []string
	for index := range count {
		job.Shard, parts = shard.Shard{Index: index, Count: count}, append(parts, fmt.Sprint("part", index))
		_, err := job.WriteFolder(t.Context(), parts[index], false)
		must(t, err)
	}
	mergeInto := func(path string) error {
		receipts, err := shard.Gather(parts)
		must(t, err)
		folder, err := output.CreateFolder(path, output.Options{})
		must(t, err)
		defer folder.Abort()
		if _, err := merge.Generated(t.Context(), receipts, folder); err != nil {
			return err
		}
		return folder.Commit()
	}
	must(t, mergeInto("merged"))
	names, err := output.Names("whole")
	must(t, err)
	for _, name := range names {
		whole, _ := os.ReadFile(filepath.Join("whole", name))
		if merged, err := os.ReadFile(filepath.Join("merged", name)); err != nil || !bytes.Equal(merged, whole) {
			t.Errorf("%s differs from the whole run's: %v", name, err)
		}
	}
	must(t, os.Truncate(filepath.Join(parts[2], schema.SamplesFile), 0))
	if err := mergeInto("short"); err == nil || !strings.Contains(err.Error(), "shard 2/7") {
		t.Errorf("a shard that lost its samples gave %v", err)
	}
}
