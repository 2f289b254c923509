package split

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// record draws a pair or a function. Those with one Function are versions of one, under any names.
func record(t *rapid.T) dataset.Record {
	pick := func(n int) int { return rapid.IntRange(0, n).Draw(t, "choice") }
	function, name := pick(40), fmt.Sprint("name", pick(1))
	code := func(last int) string {
		text := "void f(int " + name + ") {"
		for i := range 12 {
			text += fmt.Sprintf(" %s += %d;", name, function*100+i)
		}
		return text + fmt.Sprintf(" return %d; }", last)
	}
	var r dataset.Record
	r.Function, r.Commit, r.CVE = fmt.Sprint(function), fmt.Sprintf("%07x", pick(200)),
		fmt.Sprintf("CVE-2020-%04d", pick(200))
	r.Project, r.Date = fmt.Sprint("p", pick(6)), fmt.Sprintf("2020-01-%02d", 1+pick(20))
	if pick(3) == 0 {
		r.Func, r.Label = code(pick(2)), schema.Label(pick(2))
	} else {
		r.Vulnerable, r.Fixed = code(pick(3)), code(pick(3))
	}
	return r
}

// tester is a *testing.T or a *rapid.T.
type tester interface {
	rapid.TB
	Context() context.Context
}

func run(t tester, dir string, records []dataset.Record, options Options) (Report, [parts][]dataset.Record) {
	var lines bytes.Buffer
	for _, r := range records {
		_ = r.Encode(&lines)
	}
	input, out := filepath.Join(dir, "in.jsonl"), filepath.Join(dir, "out")
	folder, err := output.CreateFolder(out, output.Options{Force: true})
	if err = errors.Join(err, os.WriteFile(input, lines.Bytes(), 0o666)); err != nil {
		t.Fatal(err)
	}
	defer folder.Abort()
	report, err := Run(t.Context(), &dataset.Loader{Warnings: io.Discard}, []string{input}, folder, options)
	if errors.Is(err, ErrNothing) {
		t.Skip()
	}
	if err = errors.Join(err, folder.Commit()); err != nil {
		t.Fatal(err)
	}
	var written [parts][]dataset.Record
	for part, name := range PartNames {
		for r, err := range dataset.Read(filepath.Join(out, name+".jsonl")) {
			if err != nil {
				t.Fatal(err)
			}
			written[part] = append(written[part], r)
		}
	}
	return report, written
}

func TestNothingLeaksOrVanishes(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		records := rapid.SliceOfN(rapid.Custom(record), 10, 60).Draw(t, "records")
		options := Options{
			Method: rapid.SampledFrom([]Method{ByGroup, ByTime, ByProject}).Draw(t, "method"),
			Ratio:  Ratio{0.5, 0.25, 0.25},
			Seed:   rapid.Uint64().Draw(t, "seed"), KeepNearCopies: rapid.Bool().Draw(t, "keep"), EditSample: 1,
		}
		report, written := run(t, dir, records, options)
		if kept := len(slices.Concat(written[:]...)); kept != report.Kept ||
			kept+report.Skipped.Total() != len(records) {
			t.Fatalf("%d records became %d and %v", len(records), kept, report.Skipped)
		}
		for part := range parts {
			for _, earlier := range slices.Concat(written[:part]...) {
				for _, r := range written[part] {
					if r.Function == earlier.Function || r.Commit == earlier.Commit || r.CVE == earlier.CVE ||
						options.Method == ByTime && r.Date <= earlier.Date || options.Method == ByProject &&
						r.Project == earlier.Project {
						t.Fatalf("%+v leaks into %+v", earlier, r)
					}
				}
			}
		}
		if _, again := run(t, dir, records, options); !reflect.DeepEqual(written, again) {
			t.Fatal("one seed gave two splits")
		}
	})
}

func TestDealMeetsTheRatioAndFollowsTheSeed(t *testing.T) {
	deal := func(seed uint64) (assigned []int) {
		s := splitter{Options: Options{Ratio: Ratio{0.7, 0, 0.3}, Seed: seed}}
		for range 100 {
			s.items = append(s.items, new(item))
		}
		s.deal(groupBy(s.items, func(i int) int { return min(i, 60) }))
		var sizes [parts]int
		for _, it := range s.items {
			assigned, sizes[it.part] = append(assigned, it.part), sizes[it.part]+1
		}
		if sizes != [parts]int{70, 0, 30} {
			t.Errorf("sizes %v", sizes)
		}
		return assigned
	}
	if slices.Equal(deal(1), deal(2)) {
		t.Error("two seeds gave one split")
	}
}

func TestParseRatio(t *testing.T) {
	for text, want := range map[string]Ratio{
		"2:1:1": {.5, .25, .25}, "0.75,0.25": {.75, 0, .25}, "1": {}, "0:0:0": {}, "2:-1:1": {}, "NaN:1:1": {},
	} {
		if got, err := ParseRatio(text); (err != nil) != (want == Ratio{}) || err == nil && got != want {
			t.Errorf("%s: %v, %v", text, got, err)
		}
	}
}

func TestNoNearCopyCrossesAmidBoilerplate(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	records := make([]dataset.Record, 1500)
	for i := range records {
		lines := make([]string, 30)
		for at := range lines {
			lines[at] = fmt.Sprintf("slot%d = load%d(base, %d);", at, at, at)
		}
		for range 6 {
			lines[random.IntN(len(lines))] = fmt.Sprintf("z = mix(%d) ^ %d;", random.Int32(), random.Int32())
		}
		records[i].Func, records[i].Label = "void f(int base) {"+strings.Join(lines, " ")+"}", schema.Label(1+i%2)
	}
	_, written := run(t, t.TempDir(), records, Options{
		Method: ByGroup, Ratio: Ratio{0.5, 0, 0.5}, KeepNearCopies: true,
	})
	if kept := len(written[train]) + len(written[test]); kept != len(records) {
		t.Errorf("%d of %d functions are kept, though near copies could have stayed together", kept, len(records))
	}
	var trained []*clone.Profile
	for _, r := range written[train] {
		trained = append(trained, clone.ProfileOf(r.Func))
	}
	if len(written[test]) < 100 {
		t.Fatalf("only %d functions are left to test on", len(written[test]))
	}
	for _, r := range written[test] {
		tested := clone.ProfileOf(r.Func)
		if slices.ContainsFunc(trained, func(p *clone.Profile) bool { return clone.Near(p, tested) }) {
			t.Fatalf("%s has a near copy in train", r.ID)
		}
	}
}
