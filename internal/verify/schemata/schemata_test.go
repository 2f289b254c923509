package schemata

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// switchDriver prints, for some inputs, what f returns and the marks that it left on one variant.
const switchDriver = `
#include <stdio.h>
#include <stdlib.h>
static int watched, active, seen;
int flawgraft_on(int v, int marks) { if (v == watched) seen |= marks; return v == active; }
int flawgraft_when(int v, int marks, int infecting, int value) 
{ if (value == infecting) flawgraft_on(v, marks); return value; }
int next(int *n) { return ++*n; }
int main(int argc, char **argv)
{
	watched = atoi(argv[1]), active = atoi(argv[2]);
	for (int x = -1; x < 8; x++) {
		seen = 0;
		int result = f(x);
		printf("%d %d\n", result, seen);
	}
}`

type observation struct {
	result int
	seen   Marks
}

func buildDriver(t *testing.T, text string) func(watched, active int) []observation {
	program := filepath.Join(t.TempDir(), "driver")
	compile := exec.Command("cc", "-w", "-std=gnu11", "-x", "c", "-", "-o", program)
	compile.Stdin = strings.NewReader("int next(int *);\n" + text + switchDriver)
	if words, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%s\n%s", words, text)
	}
	return func(watched, active int) (all []observation) {
		out, err := exec.Command(program, fmt.Sprint(watched), fmt.Sprint(active)).Output()
		for line := range strings.Lines(string(out)) {
			var o observation
			if err == nil {
				_, err = fmt.Sscan(line, &o.result, &o.seen)
			}
			all = append(all, o)
		}
		if err != nil || len(all) == 0 {
			t.Fatal(err)
		}
		return all
	}
}

func editedSample(t *testing.T, fixed string, cells []string) *schema.Sample {
	sample := &schema.Sample{Pair: schema.Pair{Fixed: fixed, Vulnerable: fixed}}
	for ; len(cells) > 1; cells = cells[2:] {
		at := strings.Index(fixed, cells[0])
		if at < 0 {
			t.Fatalf("no %q", cells[0])
		}
		sample.Vulnerable = strings.Replace(sample.Vulnerable, cells[0], cells[1], 1)
		sample.Edit.Ranges = append(sample.Edit.Ranges, schema.Range{
			Start: at, End: at + len(cells[0]), Text: cells[1],
		})
	}
	return sample
}

// With all switches in one function, each must act as its variant does, and a variant that was not
// exercised must have acted as the original.
func TestSwitchesActAsTheirVariants(t *testing.T) {
	content, err := os.ReadFile("testdata/schemata.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for files := txtar.Parse(content).Files; len(files) > 0; files = files[2:] {
		file := &srctree.File{Name: files[0].Name, Text: string(files[0].Data)}
		f, err := syntax.Parse(file.Text)
		if err != nil {
			t.Fatal(err)
		}
		var variants []*Variant
		edits := strings.Split(strings.TrimSpace(string(files[1].Data)), "\n")
		for i, line := range edits {
			cells := strings.Split(line, "¦")
			for i, cell := range cells {
				cells[i] = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(strings.TrimSpace(cell))
			}
			v := &Variant{Site: srctree.Site{Sample: editedSample(t, file.Text, cells[1:]), In: file}, Number: i}
			v.Wire(f)
			got := []string{"unwired", "probed", "switched"}[v.Wiring]
			if strings.Contains(fmt.Sprint(v.wraps), "flawgraft_when") {
				got = "exact"
			}
			variants = append(variants, v)
			if got != cells[0] {
				t.Errorf("%s: is %s", line, got)
			}
		}
		shared, original := buildDriver(t, Text(file, variants, false)), buildDriver(t, file.Text)(-1, -1)
		for i, v := range variants {
			off, on, alone := shared(i, -1), shared(i, i), buildDriver(t, v.Vulnerable)(-1, -1)
			for x := range original {
				switch {
				case off[x].result != original[x].result:
					t.Errorf("%s: input %d gives %d with all switches off, not %d", edits[i], x-1, off[x].result,
						original[x].result)
				case v.Wiring == Switched && on[x].result != alone[x].result:
					t.Errorf("%s: input %d gives %d when switched on, not %d", edits[i], x-1, on[x].result,
						alone[x].result)
				case off[x].seen&Exercised == 0 && alone[x].result != original[x].result:
					t.Errorf("%s: input %d tells it apart, but was not recorded", edits[i], x-1)
				}
			}
		}
	}
}
