package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// filesUnder reads a file or all in a folder. It is empty if there is none.
func filesUnder(root string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		if data, err := os.ReadFile(path); err == nil {
			files[path] = string(data)
		}
		return nil
	})
	return files
}

// TestFaultsLeaveOutputsWhole is a small part of bench/faults.py.
func TestFaultsLeaveOutputsWhole(t *testing.T) {
	work := t.TempDir()
	shell := func(line string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", line)
		cmd.Dir = work
		return cmd
	}
	must := func(t *testing.T, line string) {
		if words, err := shell(line).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, words)
		}
	}
	var source strings.Builder
	for i := range 200 {
		fmt.Fprintf(&source, "int f%d(int *p)\n{\n\tif (!p)\n\t\treturn %[1]d;\n\treturn g%[1]d(*p %c %[1]d);\n}\n", i,
			"+-*&|^"[i%6])
	}
	if err := os.WriteFile(filepath.Join(work, "a.c"), []byte(source.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	must(t, "flawgraft generate a.c -o samples && flawgraft generate a.c --shard 0/1 -o part")
	for _, command := range []string{
		"generate a.c", "merge part", "convert samples --to parquet", "split samples --by random --keep-near-copies",
		"benchmark samples --project .",
	} {
		t.Run(command, func(t *testing.T) {
			folder := t.TempDir()
			out, random := filepath.Join(folder, "out"), rand.New(rand.NewPCG(1, 0))
			line := "exec flawgraft " + command + " --force -o " + out
			began := time.Now()
			must(t, line)
			took, whole := time.Since(began), filesUnder(out)
			for range 4 {
				cmd := shell(line)
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Duration(random.Float64() * float64(took)))
				_, _ = cmd.Process.Kill(), cmd.Wait()
				// A kill between two renames leaves the earlier folder aside, for the next writer to put back.
				if left := filesUnder(out); len(left) > 0 && !maps.Equal(left, whole) {
					t.Fatal("a kill has left half an output")
				}
			}
			if words, err := shell("ulimit -f 4; " + line).CombinedOutput(); err == nil ||
				!strings.Contains(string(words), "file too large") {
				t.Errorf("with no room: %v\n%s", err, words)
			}
			if entries, _ := os.ReadDir(folder); len(entries) != 1 || !maps.Equal(filesUnder(out), whole) {
				t.Errorf("the earlier output is not all that is left: %v", entries)
			}
		})
	}
}
