package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

// firstRelease holds what release 0.1.0 stored. The README beside it says how each file was made.
const firstRelease = "testdata/stored/0.1.0"

func TestStoredFilesOpenWhole(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: filepath.Dir(firstRelease), RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS(firstRelease)) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"keeps": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(keeps(ts.ReadFile(args[0]), ts.ReadFile(args[1])))
			},
		},
	})
	// No command prints these two whole, so they are read and written again.
	t.Run("benchmark key", func(t *testing.T) {
		key, err := benchmark.ReadKey(filepath.Join(firstRelease, "benchmark"))
		if err != nil {
			t.Fatal(err)
		}
		stored := storedText(t, "benchmark/answers.json")
		// A migration may raise the format.
		checkKept(t, strings.Replace(stored, `"format":1,`, "", 1), key)
	})
	t.Run("decoys", func(t *testing.T) {
		for line := range strings.Lines(storedText(t, "samples/decoys.jsonl")) {
			var decoy schema.Decoy
			if err := json.Unmarshal([]byte(line), &decoy); err != nil {
				t.Fatal(err)
			}
			checkKept(t, line, decoy)
		}
	})
}

func storedText(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(firstRelease, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func checkKept[T any](t *testing.T, stored string, opened T) {
	written, err := json.Marshal(opened)
	if err == nil {
		err = keeps(stored, string(written))
	}
	if err != nil {
		t.Error(err)
	}
}

// keeps fails unless a stream of JSON values holds all that the stored one does. Objects may have gained keys.
func keeps(stored, got string) error {
	var streams [2][]any
	for i, text := range []string{stored, got} {
		for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
			var value any
			if err := decoder.Decode(&value); err != nil {
				return err
			}
			streams[i] = append(streams[i], value)
		}
	}
	return keepsValue("records", streams[0], streams[1])
}

// scoreTolerance allows for the order in which processors add up a network's sums.
const scoreTolerance = 2e-4

func keepsValue(path string, stored, got any) error {
	switch stored := stored.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range stored {
			if err := keepsValue(path+"."+key, value, object[key]); err != nil {
				return err
			}
		}
		return nil
	case []any:
		list, _ := got.([]any)
		if len(list) != len(stored) {
			return fmt.Errorf("%s had %d items, and now has %d", path, len(stored), len(list))
		}
		for i, value := range stored {
			if err := keepsValue(fmt.Sprintf("%s[%d]", path, i), value, list[i]); err != nil {
				return err
			}
		}
		return nil
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-stored) <= scoreTolerance {
			return nil
		}
	}
	if stored != got {
		return fmt.Errorf("%s was %v, and is now %v", path, stored, got)
	}
	return nil
}
