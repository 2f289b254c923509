package review

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func say(t *testing.T, r *Review, rater string, item label.Key, answer string) {
	t.Helper()
	body := fmt.Sprintf(`{"rater": %q, "model": %t, "item": "%s", %s}`, rater, strings.HasPrefix(rater, "bot"), item,
		answer)
	if response := call(r, http.MethodPost, "/api/labels", body); response.Code != http.StatusOK {
		t.Fatalf("%s: %s", body, response.Body)
	}
}

func itemsOf(list listing) (items []label.Key) {
	for _, row := range list.Rows {
		items = append(items, row.Item)
	}
	return items
}

const (
	yes    = `"verdict": "vulnerable"`
	no     = `"verdict": "not-vulnerable"`
	unsure = `"verdict": "unsure"`
)

func TestFilters(t *testing.T) {
	r := open(t, fixtureFolder(t, 300), Options{})
	items := itemsOf(get[listing](t, r, "/api/samples"))
	say(t, r, "a", items[1], yes)
	say(t, r, "a", items[2], yes)
	say(t, r, "bot", items[2], no)
	say(t, r, "a", items[3], `"note": "later"`)
	for query, want := range map[string]int{
		"": 300, "cwe=CWE-787": 100, "cwe=CWE-787&project=odd": 50, "evidence=sanitizer": 1, "edit=other": 0,
		"min=0.1&max=0.109": 10, "trigger=failure": 60, "confidence=0.7": 30, "assumes=nothing": 60,
		"search=ODD": 150, "search=cwe-787": 100, "search=null+dereference": 200,
		"search=MADE29": 11, "search=sample-7&project=odd": 6, "search=LIMIT_15%3B": 1,
		"search=onerror%3D%22window": 1,
		"search=tif":                 0, "search=flaw_lines": 0, "search=%09if+(!p)": 300,
		"search=odd+CWE-787": 50, "search=cwe787+ODD+limit": 0, "search=cwe787+ODD+LIMIT_": 50, "search=odd+even": 0,
		"search=null-dereference": 200, "search=out+of+bounds": 100, "search=return+*p+0": 0, "search=-": 0,
		"search=null+pointer+dereference": 200, "search=odd+buffer-overflow": 50, "search=use-after-free": 0,
		"labelled=vulnerable": 2, "labelled=unlabelled": 298, "labelled=disputed": 1, "labelled=noted": 1,
	} {
		if got := get[listing](t, r, "/api/samples?"+query).Total; got != want {
			t.Errorf("%s: %d, not %d", query, got, want)
		}
	}
	var numbers []int
	for from, more := 0, true; more; more = from > 0 {
		list := get[listing](t, r, fmt.Sprint("/api/samples?order=score&cwe=CWE-476&from=", from))
		for _, row := range list.Rows {
			numbers = append(numbers, -row.Number)
		}
		from = list.Next
	}
	if !slices.IsSorted(numbers) || len(slices.Compact(numbers)) != 200 {
		t.Errorf("by score: %v", numbers)
	}
}

func TestLabelsAndTheDrawOutliveARewrite(t *testing.T) {
	folder := fixtureFolder(t, 200)
	before := open(t, folder, Options{Seed: new(uint64(7)), Size: new(10)})
	rows := get[listing](t, before, "/api/queue").Rows
	say(t, before, "a", rows[1].Item, yes)
	// As verify does: the first of the draw goes, and the rest change.
	writeLines(t, filepath.Join(folder, schema.SamplesFile), 1, 200, func(i int) schema.Sample {
		s := fixtureSample((rows[0].Number - 1 + i) % 200)
		s.ID, s.CWE, s.Evidence.Level = fmt.Sprint(i), []string{"CWE-125"}, schema.LevelSanitizer
		return s
	})
	after := get[listing](t, open(t, folder, Options{}), "/api/queue?rater=a")
	if !slices.Equal(itemsOf(after)[:9], itemsOf(listing{Rows: rows[1:]})) || after.Total != 10 ||
		after.Rows[0].Answer.Verdict != label.Vulnerable {
		t.Errorf("%+v", after)
	}
	if response := call(before, http.MethodGet, "/api/items/"+rows[2].Item.String(),
		""); !strings.Contains(response.Body.String(), "start review again") {
		t.Errorf("a file that was written over gave %s", response.Body)
	}
}

func TestFiguresKeepPeopleAndModelsApart(t *testing.T) {
	r := open(t, fixtureFolder(t, 50), Options{Size: new(4)})
	items := itemsOf(get[listing](t, r, "/api/queue"))
	for i, answer := range []string{yes + `, "domain": "domain-specific"`, yes + `, "domain": "generic"`, no, unsure} {
		say(t, r, "bot", items[i], answer)
	}
	chosen := slices.DeleteFunc(itemsOf(get[listing](t, r, "/api/samples")), func(k label.Key) bool {
		return slices.Contains(items, k)
	})[0]
	say(t, r, "a", chosen, yes)
	f, err := r.Figures()
	must(t, err)
	if m := f.Models; f.People != nil || m.Success.Count != 2 || m.Success.Of != 4 || m.Unsure != 1 ||
		m.Specific.Value != 0.5 || math.Abs(m.Success.Low-0.15) > 0.001 {
		t.Errorf("%+v, %+v", f.People, m)
	}
	for i, answer := range []string{yes, no, no} {
		say(t, r, "a", items[i], answer)
	}
	f, err = r.Figures()
	must(t, err)
	if p := f.Pairings[0]; f.People.Success.Count != 1 || f.People.Success.Of != 3 || f.Models.Success.Count != 2 ||
		p.Same.Count != 2 || *p.Kappa != 0.4 {
		t.Errorf("%+v, %+v", f.People, p)
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	r := open(t, fixtureFolder(t, 3), Options{})
	body := fmt.Sprintf(`{"rater": "a", "item": "%s", %s}`, get[listing](t, r, "/api/queue").Rows[0].Item, yes)
	for _, headers := range [][]string{
		{"Host", "other.example"}, {"Host", "localhost.other.example:1234"}, {"Host", "192.0.2.1"},
		{"Origin", "http://other.example"},
		{"Origin", "http://localhost:9"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"},
		{"Content-Type", "text/plain"},
	} {
		if code := call(r, http.MethodPost, "/api/labels", body, headers...).Code; code/100 != 4 {
			t.Errorf("%v: %d", headers, code)
		}
	}
	if code := call(r, http.MethodGet, "/api/samples", "", "Host", "other.example").Code; code != http.StatusForbidden {
		t.Errorf("read by another host: %d", code)
	}
	if total := get[listing](t, r, "/api/samples?labelled=unlabelled").Total; total != 3 {
		t.Errorf("%d are unlabelled", total)
	}
	if code := call(r, http.MethodPost, "/api/labels", body, "Host", "[::1]:80", "Origin",
		"http://[::1]:80").Code; code != http.StatusOK {
		t.Errorf("through a tunnel: %d", code)
	}
	if !isOurs("192.0.2.1:80", ":80") || isOurs("other.example:80", "0.0.0.0:80") ||
		!isOurs("Lab.example:80", "lab.example:80") {
		t.Error("the hosts of a shared server are wrong")
	}
}

func TestNothingTellsRealFromGenerated(t *testing.T) {
	r := open(t, fixtureFolder(t, 60), Options{Realism: true, Size: new(15)})
	for _, path := range []string{"samples", "choices", "figures", "../" + realism.File, "../" + schema.SamplesFile} {
		if code := call(r, http.MethodGet, filepath.Clean("/api/"+path), "").Code; code != http.StatusNotFound {
			t.Errorf("%s: %d", path, code)
		}
	}
	first, second := itemsOf(get[listing](t, r, "/api/queue?rater=a")),
		itemsOf(get[listing](t, r, "/api/queue?rater=b"))
	if len(first) != 30 || slices.Equal(first, second) ||
		!slices.Equal(slices.Sorted(slices.Values(first)), slices.Sorted(slices.Values(second))) {
		t.Errorf("the orders are %v and %v", first, second)
	}
	if rest := regexp.MustCompile(`\{"item":"\w{16}","answer":\{\}\},?`).ReplaceAllString(call(r, http.MethodGet,
		"/api/queue", "").Body.String(), ""); !strings.HasPrefix(rest, `{"rows":[],`) {
		t.Errorf("the queue also tells %s", rest)
	}
	// The fixtures have the same tokens but for their names, so all else in a response must be the same.
	names, kinds := regexp.MustCompile(`(made|real|LIMIT_)\d+`), map[string]int{}
	for _, item := range first {
		body := call(r, http.MethodGet, "/api/items/"+item.String()+"?others=true&number=1", "").Body.String()
		isReal := strings.Contains(body, "real")
		kinds[names.ReplaceAllString(body, "NAME")] += map[bool]int{true: 1, false: -1}[isReal]
		say(t, r, "a", item, map[bool]string{true: `"realism": 4`, false: `"realism": 2`}[isReal])
	}
	for body, surplus := range kinds {
		if surplus != 0 {
			t.Errorf("%d more real than generated items are like %s", surplus, body)
		}
	}
	f, err := FiguresOf(r.folder)
	must(t, err)
	if got := f.People.Realism; got.Delta != 1 || got.Wilcoxon.P > 0.001 || len(got.Real) != 15 || got.Real[0] != 4 ||
		f.Models != nil {
		t.Errorf("%+v", got)
	}
}
