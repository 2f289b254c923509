package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/report/browsertest"
)

func TestReportsInChromium(t *testing.T) {
	folder := t.TempDir()
	inputs, err := txtar.ParseFile("testdata/review.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if err := txtar.Write(inputs, folder); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"generate lib.c real/test.jsonl --min-evidence none --shard 0/2 -o first",
		"generate lib.c real/test.jsonl --min-evidence none --shard 1/2 -o second",
		"merge first second -o merged",
		"study --pairs real --editors graft -o study",
	} {
		command := exec.Command("flawgraft", strings.Fields(line)...)
		command.Dir = folder
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	browser := browsertest.Start(t)
	for output, phrases := range map[string][]string{
		"merged": {"The options were", "None has been compiled", "Beside real fixes"},
		"study":  {"Table 5", "Figure 5"},
	} {
		t.Run(output, func(t *testing.T) {
			tab := browser.Open(t, "file://"+filepath.Join(folder, output, report.File))
			for _, phrase := range phrases {
				tab.Sees(".report", phrase)
			}
			tab.Lacks(".report", "--shard")
			tab.Lacks(".report", "NaN")
			tab.Until("[...document.querySelectorAll('svg rect')].some(bar => bar.getBoundingClientRect().width > 20)")
			tab.IsLegible()
			tab.Resize(browsertest.Narrow)
			tab.IsLegible()
		})
	}
}
