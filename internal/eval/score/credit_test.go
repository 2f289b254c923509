package score

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
)

const otherFile, testFile = `{"uri":"tree-001/src/other.c"}`, `{"uri":"tree-001/test/a b.c"}`

// twoItems has the same flaw in two files. They share a fault, and a caller at line 4 of a test.
func twoItems() *benchmark.Key {
	key := oneItem()
	key.Items[0].Path = []benchmark.Place{{File: "src/a b.c", Line: 200}, {File: "test/a b.c", Line: 4}}
	key.Files = append(key.Files, "a.h")
	second := key.Items[0]
	second.File, second.Flawed.ID, second.Original.ID = "src/other.c", "f3", "f2"
	key.Items = append(key.Items, second)
	return key
}

func through(locations ...string) string {
	return tagged + `,"codeFlows":[{"threadFlows":[{"locations":[{"location":` +
		strings.Join(locations, `},{"location":`) + `}]}]}]`
}

func TestAFindingCountsForOneFlaw(t *testing.T) {
	first, second := location(flawed, 104), location(otherFile, 103)
	oldCaller, oldEdit := `{"uri":"original/test/a b.c"}`, location(`{"uri":"original/src/other.c"}`, 106)
	inCaller := result(testFile, 4, through(second))
	for name, c := range map[string]struct {
		results []string
		want    string
	}{
		"in a shared caller":        {[]string{result(testFile, 4, tagged)}, "false false"},
		"there, by way of one edit": {[]string{inCaller}, "false true"},
		"there, by way of both":     {[]string{result(testFile, 4, through(first, second))}, "false true"},
		"past the edit":             {[]string{result(testFile, 4, through(location(flawed, 109)))}, "false false"},
		"by way of the original":    {[]string{result(testFile, 4, through(location(original, 104)))}, "false false"},
		"there in the original too": {
			[]string{inCaller, result(oldCaller, 4, tagged)}, "false false",
		},
		"moved to another line of it": {[]string{inCaller, result(oldCaller, 9, through(oldEdit))}, "false false"},
		"at the edit, as one afar goes": {
			[]string{result(otherFile, 104, tagged), result(oldCaller, 9, through(oldEdit))}, "false true",
		},
		"at the shared fault":      {[]string{result(flawed, 200, tagged)}, "true false"},
		"there, by way of an edit": {[]string{result(flawed, 200, through(second))}, "false true"},
		"there, twice by one way":  {slices.Repeat([]string{result(flawed, 200, through(second))}, 2), "false true"},
		"there, once by way of each": {
			[]string{result(flawed, 200, through(first)), result(flawed, 200, through(second))}, "true true",
		},
	} {
		report, _ := scored(t, twoItems(), "f.sarif", sarif("", c.results...))
		v := report.Tools[0].verdicts
		if got := fmt.Sprint(v[0].by != nil, v[1].by != nil); got != c.want {
			t.Errorf("%s: found %s, want %s", name, got, c.want)
		}
	}
}

func TestAKeyOfFormat2TakesNoCallerForAFault(t *testing.T) {
	callee, caller := benchmark.Place{File: "b.c", Line: 9}, benchmark.Place{File: "t.c", Line: 4}
	for _, c := range []struct {
		level   schema.Level
		code    string
		crosses bool
		want    []benchmark.Place
	}{
		{schema.LevelSanitizer, "int f(void) {", true, []benchmark.Place{callee}},
		{schema.LevelSanitizer, "int f(void) {", false, nil},
		{schema.LevelSanitizer, "int NAME(f)(void) {", true, nil},
		{schema.LevelFlow, "int f(void) {", true, []benchmark.Place{caller}}, // without a stack it is a second callee
	} {
		key, folder := oneItem(), t.TempDir()
		item := &key.Items[0]
		key.Format, item.Faults, item.Function = 2, nil, "f"
		item.Path = []benchmark.Place{{File: item.File, Line: 104}, callee, caller}
		item.Level, item.Flawed.Code, item.CrossesFunctions = c.level, c.code, &c.crosses
		text, _ := json.Marshal(key)
		if err := os.WriteFile(filepath.Join(folder, benchmark.KeyFile), text, 0o600); err != nil {
			t.Fatal(err)
		}
		read, err := benchmark.ReadKey(folder)
		if err != nil || !slices.Equal(read.Items[0].Faults, c.want) {
			t.Errorf("%+v: %+v, %v", c, read, err)
		}
	}
}

func TestAPartialRunIsScoredOnWhatItGotTo(t *testing.T) {
	const expired = `{"custom_id":"f2","response":null,"error":{"code":"batch_expired"}}`
	const header = `{"uri":"tree-001/a.h"}`
	const failed = `"invocations":[{"toolExecutionNotifications":[{"level":"error","locations":[%s]}]}],`
	pair, hit := reply("f1", "yes")+reply("f0", "no"), result(flawed, 104, tagged)
	for name, c := range map[string]struct{ file, text, want string }{
		"replies":            {"r.jsonl", pair + reply("f3", "no"), "1 of 1"},
		"an expired request": {"r.jsonl", pair + reply("f3", "yes") + expired, "1 of 1"},
		"no whole pair":      {"r.jsonl", reply("f1", "no") + reply("f2", "no"), "0 of 0"},
		"a refusal":          {"r.jsonl", pair + reply("f3", "I cannot help.") + reply("f2", "no"), "1 of 2"},
		"a table":            {"p.csv", "id,prediction\nf1,1\nf0,0\n", "1 of 1"},
		"only the flagged":   {"p.csv", "id,prediction\nf1,1\n", "1 of 2"},
		"a failed file":      {"f.sarif", sarif(fmt.Sprintf(failed, location(otherFile, 1)), hit), "1 of 1"},
		"a failed header":    {"f.sarif", sarif(fmt.Sprintf(failed, location(header, 1)), hit), "1 of 1"},
		"a find in it":       {"f.sarif", sarif(fmt.Sprintf(failed, location(flawed, 1)), hit), "1 of 2"},
	} {
		report, _ := scored(t, twoItems(), c.file, c.text)
		r := report.Tools[0]
		got := fmt.Sprintf("%d of %d", r.All.ByFunction.Found, r.All.Items)
		var page strings.Builder
		if err := report.WriteHTML(&page); err != nil {
			t.Fatal(err)
		}
		if isPartial := r.All.Items < 2; got != c.want || r.Partial != isPartial || r.CollapsedTo != "" ||
			strings.Contains(page.String(), "the run is partial") != isPartial {
			t.Errorf("%s: found %s, want %s: %+v", name, got, c.want, r)
		}
		if _, err := json.Marshal(report); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestToolsOfOtherNamesAreCompared(t *testing.T) {
	const finds, misses = "id,prediction\nf1,1\nf0,0\n", "id,prediction\nf1,0\nf0,0\n"
	before, _ := scored(t, oneItem(), "a.csv", finds, "b.csv", misses)
	now, _ := scored(t, oneItem(), "c.csv", misses, "d.csv", finds)
	now.Compare(before)
	if c := now.Changes; len(c[0].Lost) != 1 || len(c[1].Gained) != 1 || filepath.Base(c[0].Tool) != "c.csv" {
		t.Errorf("%+v", c)
	}
}
