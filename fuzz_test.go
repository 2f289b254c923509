package flawgraft_test

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/export"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/score"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/neural/detector"
)

// testFiles returns the files of all packages' cases.
func testFiles(f *testing.F) (files []txtar.File) {
	paths, _ := filepath.Glob("internal/*/testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		files = append(files, archive.Files...)
	}
	return files
}

// FuzzC takes any text through all that reads C: the file's summary, the parser, the editor, the differ, the
// treatments and the detectors' graphs.
func FuzzC(f *testing.F) {
	for _, file := range testFiles(f) {
		functions := syntax.Split(string(file.Data)).Functions
		// Each seed has what precedes its function in the file, and the one before it.
		for i, d := range functions {
			from := 0
			if i > 1 {
				from = functions[i-2].Start + len(functions[i-2].Text)
			}
			f.Add(string(file.Data[from:d.Start+len(d.Text)]), i%4 == 0)
		}
	}
	var fault string
	generators := map[bool]*flawgraft.Generator{}
	for anyEdit, level := range map[bool]flawgraft.Level{true: flawgraft.LevelNone, false: flawgraft.LevelFlow} {
		var err error
		if generators[anyEdit],
			err = flawgraft.New(flawgraft.Options{PerFunction: 3, MinEvidence: level, OnSkip: func(s flawgraft.Skip) {
			if strings.HasPrefix(s.Reason, "internal error") {
				fault = s.Reason
			}
		}}); err != nil {
			f.Fatal(err)
		}
	}
	f.Fuzz(func(t *testing.T, text string, anyEdit bool) {
		fault = ""
		for _, sample := range generators[anyEdit].FromSource("a.c", text) {
			checkSample(t, text, &sample)
		}
		if fault != "" {
			t.Fatal(fault)
		}
		detector.Graphs([]detector.Function{detector.NewFunction("", syntax.Tokenize(text), schema.LabelNormal)})
	})
}

func checkSample(t *testing.T, file string, sample *flawgraft.Sample) {
	rebuilt := sample.Fixed
	for _, r := range slices.Backward(sample.Edit.Ranges) {
		rebuilt = rebuilt[:r.Start] + r.Text + rebuilt[r.End:]
	}
	if !strings.HasPrefix(file[sample.Offset:], sample.Fixed) || rebuilt != sample.Vulnerable ||
		rebuilt == sample.Fixed {
		t.Fatalf("the sample is not its edit of the input: %+v", sample)
	}
	if line := sample.FlawLines[0]; line < 1 || line > 1+strings.Count(sample.Vulnerable, "\n") {
		t.Fatalf("the flaw lies outside the variant: %+v", sample)
	}
	fixed, fixedErr := syntax.Parse(sample.Fixed)
	if variant, err := syntax.Parse(sample.Vulnerable); fixedErr == nil && err == nil {
		if script := edit.Diff(fixed,
			variant); edit.NewHasher(fixed.Tokens).Variant(script) != edit.NewHasher(variant.Tokens).Variant(nil) {
			t.Fatalf("the diff does not give the variant: %+v", sample)
		}
	}
	if sample.Rank == 1 {
		for _, treatment := range perturb.Treatments {
			_, _ = treatment.Pair(sample.Pair, 1)
		}
	}
}

// fuzzedNames choose the reader.
var fuzzedNames = []string{
	"a.jsonl", "a.json", "a.csv", "a.parquet", "a.patch", "a.sarif", "a.txt", "a_1.c", "CWE476_Null__char_01.c",
	label.File,
}

// FuzzReaders gives any bytes to all that reads a user's file. Each reader must end, and whatever it accepts
// must come back from our own format.
func FuzzReaders(f *testing.F) {
	folder := f.TempDir()
	seedReaders(f, folder)
	key := &benchmark.Key{Trees: []string{"tree-001"}, Files: []string{"a.c"}, Items: []benchmark.Item{{
		CWE: []string{"CWE-787"}, Tree: "tree-001", File: "a.c", FlawLines: []int{1}, Counterparts: []int{1, 3},
		Flawed:   benchmark.Version{ID: "f1", FirstLine: 1, LastLine: 2},
		Original: benchmark.Version{ID: "f0", FirstLine: 1, LastLine: 3},
	}}}
	f.Fuzz(func(t *testing.T, name uint8, data []byte) {
		path := filepath.Join(folder, fuzzedNames[int(name)%len(fuzzedNames)])
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		defer os.Remove(path)
		var written bytes.Buffer
		accepted := 0
		for record, err := range (dataset.Reader{Fragments: true}).Read(path) {
			if err == nil {
				if _, err := record.Check(); err == nil && record.Encode(&written) == nil {
					accepted++
				}
			}
		}
		if accepted > 0 {
			checkComesBack(t, filepath.Join(folder, "again.jsonl"), written.Bytes(), accepted)
		}
		dataset.ReadPredictions(path)(func(dataset.Prediction, error) bool { return true })
		for range dataset.Skim(bytes.NewReader(data), func(*int, *dataset.Heading) {}) {
			continue
		}
		scorer := score.NewScorer(key, score.Options{Warnings: io.Discard})
		_ = scorer.Add(t.Context(), path)
		_, _ = scorer.Report()
		_, _ = dataset.LoadExclusions([]string{path})
		_, _, _ = dataset.ReadFixes(path)
		_, _ = label.Read(folder)
		_, _ = modelfile.Open(data)
	})
}

func checkComesBack(t *testing.T, path string, text []byte, want int) {
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, err := range dataset.Read(path) {
		want--
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
	}
	if want != 0 {
		t.Fatalf("%d records are lost from\n%s", want, text)
	}
}

func seedReaders(f *testing.F, folder string) {
	add := func(name string, data []byte) {
		for i, fuzzed := range fuzzedNames {
			if filepath.Ext(fuzzed) == filepath.Ext(name) &&
				(filepath.Ext(name) != ".c" || strings.Contains(name, "_")) {
				f.Add(uint8(i), data)
			}
		}
	}
	for _, file := range testFiles(f) {
		add(file.Name, file.Data)
	}
	const pair = `{"id":"a","cwe":["CWE-476"],"fixed":"int f(int *p)\n{\n\tif (!p) return 0;\n\treturn *p;\n}",` +
		`"vulnerable":"int f(int *p)\n{\n\treturn *p;\n}"}`
	source := filepath.Join(folder, "seed.jsonl")
	if err := os.WriteFile(source, []byte(pair), 0o666); err != nil {
		f.Fatal(err)
	}
	for name, pattern := range map[string]string{"parquet": "seed.parquet", "patches": "seed.patches/*.patch"} {
		format, _ := export.FormatNamed(name)
		if _, err := export.Run(f.Context(), new(dataset.Loader), []string{source}, export.Options{
			Format: format, Path: filepath.Join(folder, "seed."+name),
		}); err != nil {
			f.Fatal(err)
		}
		paths, _ := filepath.Glob(filepath.Join(folder, pattern))
		data, err := os.ReadFile(paths[0])
		if err != nil {
			f.Fatal(err)
		}
		add(pattern, data)
	}
	add(".sarif", []byte(`{"runs":[{"tool":{"driver":{"name":"t",`+
		`"rules":[{"id":"r","properties":{"tags":["CWE-787"]}}]}},"artifacts":[{"location":{"uri":"a.c"}}],`+
		`"originalUriBaseIds":{"B":{"uri":"file:///trees/tree-001/"}},`+
		`"results":[{"ruleIndex":0,"locations":[{"physicalLocation":`+
		`{"artifactLocation":{"uri":"a.c","uriBaseId":"B","index":0},"region":{"startLine":1,"endLine":2}}}]}]}]}`))
	add(".jsonl", []byte(`{"id":"f1","probability":0.7,"lines":[1],"cwe":"CWE-787","prediction":"int f() {}"}`+"\n"))
	add(".csv", []byte("id;prediction\r\nf0;1\r\n"))
	add(".txt", []byte("0123456789abcdef0123456789abcdef01234567 CVE-2020-1234 CWE-787\n"))
}
