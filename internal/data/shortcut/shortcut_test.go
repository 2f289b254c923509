package shortcut

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func TestEachLeakIsFoundAndNoOther(t *testing.T) {
	for _, leak := range []string{"none", "length", "layout", "origin"} {
		var p Probe
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 1000 {
			r, label, statements, end := &dataset.Record{}, schema.LabelNormal+schema.Label(i%2), 20+random.IntN(10), ""
			switch r.ID = fmt.Sprint(i); {
			case label == schema.LabelNormal:
			case leak == "length":
				statements += 10
			case leak == "layout":
				end = "\n"
			case leak == "origin":
				r.Project = "other"
			}
			code := "void f(void)\n{\n" + strings.Repeat("\tg();\n", statements) + "}" + end
			p.Add(TraitsOf(r, code, syntax.Tokenize(code), label))
		}
		f := p.Figures()
		for name, auc := range map[string]float64{"length": f.Length, "layout": f.Layout, "origin": f.Origin} {
			if name == leak && auc < 0.99 || name != leak && auc > 0.55 {
				t.Errorf("with the leak %s: %s", leak, f)
			}
		}
	}
}

func TestALargeSetIsSampled(t *testing.T) {
	var p Probe
	for i := range uint64(3 * most) {
		p.Add(Traits{group: syntax.Mix(i, 1)})
		if i == 9 && p.Figures() != nil {
			t.Error("one class gave figures")
		}
	}
	if len(p.kept) > most || len(p.kept) < most/3 {
		t.Errorf("%d are kept", len(p.kept))
	}
}

func TestPairsThatLengthOrdersAreCountedThoughTheAUCIsChance(t *testing.T) {
	var pairs []schema.Pair
	for i := range 100 {
		body := "void f(void) {" + strings.Repeat("g();", 5*i)
		pair := schema.Pair{ID: fmt.Sprint(i), Vulnerable: body + "}", Fixed: body + "check(); }"}
		switch i % 10 {
		case 0:
			pair.Vulnerable, pair.Fixed = pair.Fixed, pair.Vulnerable
		case 1:
			pair.Vulnerable = body + "other(); }"
		}
		pairs = append(pairs, pair)
	}
	if f := OfPairs(pairs); f.Length > 0.52 || f.Pairs != 100 || f.PairsByLength != 0.85 {
		t.Errorf("80 pairs are shorter, 10 longer and 10 equal, but: %s", f)
	}
}
