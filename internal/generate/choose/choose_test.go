package choose_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

const (
	guarded = `int get(int at) { static int table[8]; if (at >= 8) return -1; return table[at]; }`
	summing = `int sum(int n) { int total = 0; while (n-- > 0) total += n; return total; }`
	// The branch that keeps the index away also does the function's work.
	working = `int put(unsigned at) { static int table[8]; if (at >= 8) { spill(at); store(at); count(at); }
		else table[at] = 1; return 0; }`
)

func variants(t *testing.T, r choose.Request, text string) (texts []string, reason error) {
	t.Helper()
	graft, err := registry.Open("")
	if err != nil {
		t.Fatal(err)
	}
	tree, function := choose.Analysed(t, text)
	choices, reason := r.Choose(graft, function)
	for _, c := range choices {
		texts = append(texts, edit.Apply(tree, c.Script).Text)
	}
	return texts, reason
}

func TestRequestsDecideWhatIsChosen(t *testing.T) {
	for _, c := range []struct {
		name, text string
		request    choose.Request
		want       error
	}{
		{"a guard", guarded, choose.Request{Limit: 1}, nil},
		{"another weakness", guarded, choose.Request{Limit: 1, CWE: []int{476}}, choose.ErrOtherKind},
		{
			"another weakness, and too unsure", guarded,
			choose.Request{Limit: 1, CWE: []int{476}, MinConfidence: new(0.999)}, choose.ErrOtherKind,
		},
		{"more confidence than it has", guarded, choose.Request{Limit: 1, MinConfidence: new(0.999)}, choose.ErrUnsure},
		{"less confidence than it has", guarded, choose.Request{Limit: 1, MinConfidence: new(0.1)}, nil},
		{"ordinary use by trigger", summing, choose.Request{Limit: 1, Triggers: schema.Triggers}, nil},
		{"ordinary use by weakness", summing, choose.Request{Limit: 1, CWE: []int{457}}, nil},
	} {
		texts, reason := variants(t, c.request, c.text)
		if !errors.Is(reason, c.want) || c.want == nil && texts == nil {
			t.Errorf("%s: got %q and %v, want %v", c.name, texts, reason, c.want)
		}
	}
}

func TestOrdinaryUseIsLeftOutByDefault(t *testing.T) {
	if texts, _ := variants(t, choose.Request{Limit: 1}, summing); texts != nil {
		t.Errorf("got %q", texts)
	}
}

func TestAFunctionKeepsItsWork(t *testing.T) {
	texts, reason := variants(t, choose.Request{Limit: 8}, working)
	if len(texts) == 0 {
		t.Fatal(reason)
	}
	for _, text := range texts {
		if !strings.Contains(text, "store(at)") {
			t.Errorf("the variant has lost more than its guard: %s", text)
		}
	}
}

func TestEditsThatGiveNoSuchFlawAreNotTried(t *testing.T) {
	for _, c := range []struct {
		name, text, variant string
		isWanted            bool
	}{
		{"a scan of rows", `int find(struct row *rows, char *key) { struct row *r;
			for (r = rows; r->name; r++) if (!strcmp(r->name, key)) return 1; return 0; }`, "; r; r++", false},
		{"a clamp", `void put(char *from, int n) { char to[8]; if (n >= 7) n = 7; memcpy(to, from, n); to[n] = 0;
			puts(to); }`, "n > 7", false},
		{"a limit", `void put(char *from, int n) { char to[8]; if (n >= 8) n = 7; memcpy(to, from, n); to[n] = 0;
			puts(to); }`, "n > 8", true},
	} {
		texts, _ := variants(t, choose.Request{Limit: 30, MinConfidence: new(0.0), Triggers: schema.Triggers}, c.text)
		if got := strings.Contains(strings.Join(texts, "\n"), c.variant); got != c.isWanted {
			t.Errorf("%s: a variant has %q: %v", c.name, c.variant, got)
		}
	}
}
