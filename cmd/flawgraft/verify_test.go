package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// TestProofScripts covers verify, benchmark and score, mostly on samples that no rule or model chose.
func TestProofScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "proof"), RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"plant": plant, "listen": listen},
	})
}

// plant DIR SRC FILE TABLE adds a sample to DIR for each "id | function | CWE | old | new" of TABLE.
// A "\n" is a line break, and the flaw is on the line of the edit.
func plant(ts *testscript.TestScript, _ bool, args []string) {
	folder, file := ts.MkAbs(args[0]), args[2]
	ts.Check(os.MkdirAll(folder, 0o777))
	out, err := os.OpenFile(filepath.Join(folder, schema.SamplesFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	ts.Check(err)
	defer out.Close()
	functions := map[string]syntax.Definition{}
	for _, d := range syntax.Split(ts.ReadFile(filepath.Join(args[1], file))).Functions {
		functions[d.Name] = d
	}
	for line := range strings.Lines(ts.ReadFile(args[3])) {
		cells := strings.Split(line, " |")
		for i, cell := range cells {
			cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), `\n`, "\n")
		}
		d, old, text := functions[cells[1]], cells[3], cells[4]
		at := strings.Index(d.Text, old)
		if at < 0 {
			ts.Fatalf("%s has no %q", cells[1], old)
		}
		record := dataset.Record{Sample: schema.Sample{
			Pair: schema.Pair{
				ID: cells[0], CWE: []string{cells[2]}, File: file, Function: d.Name, Fixed: d.Text,
				Vulnerable: strings.Replace(d.Text, old, text, 1),
			},
			Line: d.Line, Offset: d.Start, Rank: 1, FlawLines: []int{1 + strings.Count(d.Text[:at], "\n")},
			Edit:     schema.Edit{Ranges: []schema.Range{{Start: at, End: at + len(old), Text: text}}},
			Evidence: schema.Evidence{Level: schema.LevelFlow, Why: "Planted.", Confidence: 0.8},
		}}
		ts.Check(record.Encode(out))
	}
}

// listen ADDRESS FILE is a service on a Unix socket, which makes FILE once anyone has connected to it.
func listen(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("unix", args[0])
	ts.Check(err)
	ts.Defer(func() { listener.Close() })
	file := ts.MkAbs(args[1])
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = os.WriteFile(file, nil, 0o666)
			connection.Close()
		}
	}()
}
