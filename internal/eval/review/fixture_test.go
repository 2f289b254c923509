package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// markup must show as text wherever it is put.
const markup = `<img src=x onerror="window.ran=1">`

// fixtureSample is one of a series. Every third is of another weakness, every other of another project, every fifth
// has a trigger, and the first has markup in all its texts and a sanitizer's finding.
func fixtureSample(i int) schema.Sample {
	head, tail := fmt.Sprintf("int made%d(int *p)\n{\n", i),
		fmt.Sprintf("\treturn *p + LIMIT_%d; /* tabs and comments */\n}", i)
	s := schema.Sample{
		Pair: schema.Pair{
			ID: fmt.Sprint("sample-", i), Source: ownSource, Project: []string{"even", "odd"}[i%2], File: "src/made.c",
			Function: fmt.Sprint("made", i),
			CWE:      []string{[]string{"CWE-787", "CWE-476", "CWE-476"}[i%3]},
			Fixed:    head + "\tif (!p)\n\t\treturn 0;\n" + tail, Vulnerable: head + tail,
		},
		Rank: 1, Score: float64(i) / 1000, FlawLines: []int{3}, Edit: schema.Edit{Kind: "delete-statements"},
		Evidence: schema.Evidence{Level: schema.LevelFlow, Why: "`p` can be null."},
	}
	if i%5 == 1 {
		s.Evidence.Trigger, s.Evidence.Confidence = schema.TriggerFailure, []float64{0.9, 0.6}[i%2]
	}
	if i == 0 {
		s.File, s.Function, s.Project, s.Fixed = markup, markup, markup, s.Fixed+"/*</td>"+markup+"*/"
		s.Evidence = schema.Evidence{Level: schema.LevelSanitizer, Why: markup, Trial: schema.Trial{
			Outcome: schema.OutcomeConfirmed, Finding: &schema.Finding{
				Sanitizer: "address", Kind: "heap-buffer-overflow", Frames: []schema.Frame{{Function: markup}},
			},
		}}
		s.Evidence.Assumes, s.Evidence.Trace = []string{markup}, []schema.Step{{Function: markup, Note: markup}}
	}
	return s
}

func writeLines[T any](t testing.TB, path string, from, end int, record func(int) T) {
	t.Helper()
	var lines bytes.Buffer
	for i := from; i < end; i++ {
		must(t, schema.NewEncoder(&lines).Encode(record(i)))
	}
	must(t, os.WriteFile(path, lines.Bytes(), 0o666))
}

func fixtureFolder(t testing.TB, samples int) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "telling name")
	must(t, os.Mkdir(folder, 0o777))
	writeLines(t, filepath.Join(folder, schema.SamplesFile), 0, samples, fixtureSample)
	return folder
}

// realPair is laid out and described otherwise than a sample. Every fifth has lost its return type.
func realPair(i int) schema.Pair {
	head, tail := fmt.Sprintf("%sreal%d ( int * p ) {\r\n", []string{"", "int "}[min(i%5, 1)], i),
		fmt.Sprintf("  return * p + LIMIT_%d ; }\r\n", i)
	return schema.Pair{
		ID: fmt.Sprint("fix-", i), CVE: "CVE-2020-0001", CWE: []string{"CWE-476"}, Project: "upstream",
		File:  "lib/real.c",
		Fixed: head + "  if ( ! p ) return 0 ;\r\n" + tail, Vulnerable: head + tail,
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder string, o Options) *Review {
	t.Helper()
	r, err := Open(folder, o)
	must(t, err)
	t.Cleanup(func() { r.Close() })
	if o.Realism {
		pairs := filepath.Join(t.TempDir(), "real.jsonl")
		writeLines(t, pairs, 0, 40, realPair)
		must(t, r.PrepareRealism(t.Context(), &dataset.Loader{Warnings: io.Discard}, pairs, o))
		must(t, r.Begin())
	}
	_, err = r.index.all()
	must(t, err)
	return r
}

func call(r *Review, method, target, body string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, "http://localhost:1234"+target, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response := httptest.NewRecorder()
	r.Handler("127.0.0.1:1234").ServeHTTP(response, request)
	return response
}

func get[T any](t testing.TB, r *Review, target string) (value T) {
	t.Helper()
	response := call(r, http.MethodGet, target, "")
	if response.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", target, response.Code, response.Body)
	}
	must(t, json.Unmarshal(response.Body.Bytes(), &value))
	return value
}
