package absint

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestBoundsUnpackAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	all := []int64{0, 1, -1, math.MaxInt64, -math.MaxInt64, math.MinInt64}
	for range 1000 {
		all = append(all, int64(random.Uint64())>>random.IntN(64))
	}
	for _, want := range all {
		var c codec
		var got int64
		c.bounds(new(want))
		if (&codec{data: c.data, isUnpacking: true}).bounds(&got); got != want {
			t.Errorf("%d became %d", want, got)
		}
	}
}

// The checkers' cases have every kind of operation, so a field that is added and not packed shows here.
func TestSummariesUnpackAsTheyWere(t *testing.T) {
	edits := regexp.MustCompile(`(?s)\[\[(.*?)\|=>\|.*?\]\]([^\]]|$)`)
	paths, _ := filepath.Glob("../check/*/testdata/*.txtar")
	compared := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range txtar.Parse(text).Files {
			code, calls := edits.ReplaceAllString(string(file.Data), "$1$2"), ""
			for _, d := range syntax.Split(code).Functions {
				calls += d.Name + "();"
			}
			index := project.OfFile("a.c", code+"void caller(void) {"+calls+"}")
			in := New(ir.NewSession(index), NewProgram(index.Size()))
			for id := range project.ID(index.Size()) {
				if index.Definition(id).Kind != project.Function {
					continue
				}
				want := in.summarise(id)
				compared += len(want.symbols)
				if want != unsummarised && !reflect.DeepEqual(unpack(want.pack(nil)), want) {
					t.Errorf("%s: %+v became %+v", path, want, unpack(want.pack(nil)))
				}
			}
		}
	}
	if compared < 500 {
		t.Errorf("only %d symbols were compared", compared)
	}
}

func TestTheArchiveGivesBackEachSummary(t *testing.T) {
	const count = 3 * recentPages
	summaryOf := func(id project.ID) *summary {
		return &summary{portable: portable{names: strings.Repeat("n", pageBytes/3)}, caseSymbols: int32(id)}
	}
	a := archive{places: map[project.ID]pagePlace{}}
	for id := range project.ID(count + 4) {
		a.store(id, summaryOf(id))
	}
	// The first and the last full page take each other's place among the recent ones.
	for _, id := range []project.ID{0, 1, count, 2, count + 3, count + 1, 100} {
		if got := a.load(id); !reflect.DeepEqual(got, summaryOf(id)) {
			t.Errorf("summary %d came back as another", id)
		}
	}
	if a.load(count+4) != nil {
		t.Error("a summary came back that was never stored")
	}
}

func TestAProgramGivesBackMoreSummariesThanItKeepsUnpacked(t *testing.T) {
	const count = 3 * maxUnpacked
	p := NewProgram(count)
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			for id := range project.ID(count) {
				p.keep(id, &summary{caseSymbols: int32(id)})
				if s := p.summary(id / 2); s == nil || s.caseSymbols != int32(id/2) {
					t.Errorf("summary %d came back as %+v", id/2, s)
					return
				}
			}
		})
	}
	workers.Wait()
}
