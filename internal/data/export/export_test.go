package export

import (
	"bytes"
	"encoding/csv"
	"flag"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// function draws C that is awkward to store: quotes, separators, carriage returns, and a start like a formula.
func function(t *rapid.T, mark string) string {
	statements := rapid.SliceOfN(rapid.SampledFrom([]string{
		"\tputs(\"a,\\\"b\\\";\");\n", "--n;\r\n", "/* é */ x = '\"';\n", "\n", "// c\n", "for (;;) { a - -b; }\n",
		"#define F(x) (x)\n", "#if 0\nit's\n#endif\n",
	}), 0, 12).Draw(t, "statements")
	return rapid.SampledFrom([]string{"", "\t", "=", " @", "\r\n"}).Draw(t, "start") + "void f(void)\n{\n" +
		strings.Join(statements, "") + mark + "();\n}"
}

func convert(t *testing.T, input string, options Options) (string, []dataset.Record) {
	t.Helper()
	options.Path = filepath.Join(t.TempDir(), "out")
	if _, err := Run(t.Context(), &dataset.Loader{Warnings: io.Discard}, []string{input}, options); err != nil {
		t.Fatal(err)
	}
	var records []dataset.Record
	for record, err := range dataset.Read(options.Path) {
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	return options.Path, records
}

func save(t *testing.T, records ...dataset.Record) string {
	var lines bytes.Buffer
	path := filepath.Join(t.TempDir(), "in.jsonl")
	for _, record := range records {
		if err := record.Encode(&lines); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(path, lines.Bytes(), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func pair(t *rapid.T) dataset.Record {
	return dataset.Record{Sample: schema.Sample{Pair: schema.Pair{
		ID: rapid.SampledFrom([]string{"=a", "'+a", "../a"}).Draw(t, "id"), Project: "-p",
		Vulnerable: function(t, "no"), Fixed: function(t, "ok"),
	}}}
}

func allSides(records []dataset.Record) (sides []dataset.Side) {
	for i := range records {
		for _, side := range records[i].Sides() {
			sides = append(sides, dataset.Side{Code: side.Code, Label: side.Label})
		}
	}
	return sides
}

func TestEveryFormatComesBack(t *testing.T) {
	pairs := rapid.SliceOfN(rapid.Custom(pair), 60, 60).Example(1)
	single := dataset.Record{Func: "void g(void) {}", Label: schema.LabelVulnerable}
	for _, format := range Formats {
		if format.explains { // one is not read back, and the other is divided
			continue
		}
		t.Run(format.Name, func(t *testing.T) {
			want := pairs
			if !format.onlyPairs {
				want = append(slices.Clone(pairs), single)
			}
			path, got := convert(t, save(t, append(slices.Clone(pairs), single)...), Options{Format: format})
			if !slices.Equal(allSides(got), allSides(want)) {
				t.Errorf("got %+v\nwant %+v", allSides(got), allSides(want))
			}
			if strings.HasSuffix(format.Name, "vul") && format.onlyLabelled {
				assertNoFormula(t, path)
			}
		})
	}
}

func assertNoFormula(t *testing.T, path string) {
	content, _ := os.ReadFile(path)
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	if err != nil || len(rows) == 0 {
		t.Fatal(len(rows), err)
	}
	for _, cell := range slices.Concat(rows...) {
		if strings.IndexAny(strings.TrimLeft(cell, " "), "=+-@\t\r") == 0 {
			t.Errorf("%q would run as a formula", cell)
		}
	}
}

func TestSampleKeepsItsEvidenceAndBytes(t *testing.T) {
	for name, comment := range map[string]string{"pairs": "\xe9", "patches": "\xe9", "parquet": "é"} {
		want := schema.Sample{
			Pair: schema.Pair{
				ID: "s", CWE: []string{"CWE-476"}, File: "a.c", Vulnerable: "f() { /*" + comment + "*/ }",
				Fixed: "f() { /*" + comment + "*/ g(); }",
			},
			Origin: "a.c:3", Line: 3, Offset: 20, Rank: 1, Score: 0.123456789012, FlawLines: []int{1},
			Edit:     schema.Edit{Kind: "delete", Ranges: []schema.Range{{Start: 1, End: 2}}},
			Evidence: schema.Evidence{Level: schema.LevelFlow, Why: "g checked"},
		}
		format, _ := FormatNamed(name)
		if _, got := convert(t, save(t, dataset.Record{Sample: want}),
			Options{Format: format}); !reflect.DeepEqual(got[0].Sample, want) {
			t.Errorf("%s: got %+v\nwant %+v", name, got[0].Sample, want)
		}
	}
}

func TestHunksApply(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := strings.ReplaceAll(function(t, "ok"), "\r", ""), strings.ReplaceAll(function(t, "no"), "\r", "")
		patch := bytes.NewBufferString("--- a/f.c\n+++ b/f.c\n")
		writeHunks(patch, from, to, 3)
		files, _, err := gitdiff.Parse(patch)
		var got bytes.Buffer
		if err == nil {
			err = gitdiff.Apply(&got, strings.NewReader("1\n2\n"+from+"\nend\n"), files[0])
		}
		if err != nil || got.String() != "1\n2\n"+to+"\nend\n" {
			t.Fatalf("%v: %q", err, got.String())
		}
	})
}

func TestTokenizeKeepsTokensFlawAndEdit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := pair(t)
		r.Evidence.Level, r.FlawLines = schema.LevelFlow, []int{strings.Count(r.Vulnerable, "\n")}
		before := syntax.Tokenize(r.Vulnerable)
		if err := (&Options{Tokenize: true}).prepare(&job{record: &r}); err != nil {
			t.Fatal(err)
		}
		again, _ := syntax.Reformat(syntax.Tokenize(r.Vulnerable))
		edit := r.Edit.Ranges[0]
		switch {
		case !syntax.SameTokens(before, syntax.Tokenize(r.Vulnerable)) || again != r.Vulnerable ||
			strings.Contains(again, "F (x"):
			t.Fatalf("the code changed: %q", r.Vulnerable)
		case strings.Split(r.Vulnerable, "\n")[r.FlawLines[0]-1] != "no ( ) ;":
			t.Fatalf("flaw at %v of %q", r.FlawLines, r.Vulnerable)
		case r.Fixed[:edit.Start]+edit.Text+r.Fixed[edit.End:] != r.Vulnerable:
			t.Fatalf("%+v does not give %q", edit, r.Vulnerable)
		}
	})
}
