package review

import (
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/realism"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func figuresSay(t *testing.T, folder string, phrases ...string) string {
	t.Helper()
	f, err := FiguresOf(folder)
	must(t, err)
	var text strings.Builder
	must(t, f.Page().WriteText(&text))
	for _, phrase := range phrases {
		if !strings.Contains(text.String(), phrase) {
			t.Errorf("no %q in\n%s", phrase, &text)
		}
	}
	return text.String()
}

func answerAll(t *testing.T, r *Review, rater, answer string) {
	t.Helper()
	for _, item := range itemsOf(get[listing](t, r, "/api/queue")) {
		say(t, r, rater, item, answer)
	}
}

func TestAnUndoneLabelDoesNotHideAStudy(t *testing.T) {
	folder := fixtureFolder(t, 12)
	answerAll(t, open(t, folder, Options{Size: new(5)}), "a", yes)
	finished := figuresSay(t, folder, "seed 1", "5 of the 5 items have a verdict, from 1 rater.")
	// The other draw holds items of the first, and items outside it.
	other := open(t, folder, Options{Seed: new(uint64(2)), Size: new(12)})
	var fresh label.Key
	for _, row := range get[listing](t, other, "/api/queue?rater=a").Rows {
		say(t, other, "a", row.Item, no)
		say(t, other, "a", row.Item, `"verdict": "`+string(row.Answer.Verdict)+`"`)
		if !row.Answer.IsGiven() {
			fresh = row.Item
		}
	}
	figuresSay(t, folder, finished)
	say(t, other, "a", fresh, no)
	figuresSay(t, folder, "seed 2", "6 of the 12 items", "not finished", "--seed 1 --sample 5")
}

func TestSamplesWithTheSameCodeCountOnce(t *testing.T) {
	folder := t.TempDir()
	writeLines(t, filepath.Join(folder, schema.SamplesFile), 0, 15, func(i int) schema.Sample {
		return fixtureSample(i % 13)
	})
	r := open(t, folder, Options{})
	answerAll(t, r, "a", yes)
	figuresSay(t, folder, "which leaves 13 items", "(13 of 13;")
	must(t, r.UpdateReport())
	page, err := os.ReadFile(filepath.Join(folder, "report.html"))
	if err != nil || !strings.Contains(string(page), "found 13 of 13 vulnerable") {
		t.Errorf("the report disagrees with the figures: %v", err)
	}
}

func TestRealismPrefersFunctionsThatNobodyKnows(t *testing.T) {
	folder := fixtureFolder(t, 30)
	answerAll(t, open(t, folder, Options{Size: new(20)}), "a", yes)
	answerAll(t, open(t, folder, Options{Realism: true, Size: new(8)}), "a", `"realism": 2`)
	// To label them afterwards takes nothing from the ratings.
	answerAll(t, open(t, folder, Options{Size: new(30)}), "a", yes)
	figuresSay(t, folder, "It was rated blind by 1 rater (a).", "8 generated flaws and 8 real ones")
}

func TestRealismMarksRatingsOfKnownFunctions(t *testing.T) {
	folder := fixtureFolder(t, 6)
	answerAll(t, open(t, folder, Options{}), "a", yes)
	r := open(t, folder, Options{Realism: true, Size: new(3)})
	answerAll(t, r, "b", `"realism": 2`)
	figuresSay(t, folder, "rated blind")
	answerAll(t, r, "a", `"realism": 2`)
	if text := figuresSay(t, folder, "not blind: 3 of the 12 ratings"); strings.Contains(text, "rated blind") {
		t.Error(text)
	}
}

func TestRealismDrawsNoHarnessAndStoresNothingUntilItBegins(t *testing.T) {
	folder, pairs := fixtureFolder(t, 30), filepath.Join(t.TempDir(), "real.jsonl")
	writeLines(t, pairs, 0, 40, func(i int) schema.Pair {
		p := realPair(i)
		p.File = []string{"tests/t.c", "examples/llvmfuzz.c", "", "lib/latest.c"}[i%4]
		if p.File == "" {
			p.Fixed = strings.Replace(p.Fixed, "real", "LLVMFuzzerTestOneInput", 1)
		}
		p.ID = p.File
		return p
	})
	o := Options{Realism: true, Size: new(8)}
	r, err := Open(folder, o)
	must(t, err)
	defer r.Close()
	must(t, r.PrepareRealism(t.Context(), &dataset.Loader{Warnings: io.Discard}, pairs, o))
	if slices.ContainsFunc(r.realism.Couples, func(c realism.Couple) bool {
		return !strings.HasPrefix(c.Real.ID, "lib/")
	}) {
		t.Errorf("%+v", r.realism.Couples)
	}
	if _, err := os.Stat(filepath.Join(folder, realism.File)); err == nil {
		t.Error("the study was stored before it began")
	}
}

// rateRealism answers each item of the study by whether it is real.
func rateRealism(t *testing.T, r *Review, rater string, ofReal, ofGenerated int) {
	t.Helper()
	for _, item := range itemsOf(get[listing](t, r, "/api/queue")) {
		rating := ofGenerated
		if strings.Contains(get[shown](t, r, "/api/items/"+item.String()).Diff, "real") {
			rating = ofReal
		}
		say(t, r, rater, item, fmt.Sprint(`"realism": `, rating))
	}
}

func reportSays(t *testing.T, r *Review, phrases ...string) {
	t.Helper()
	must(t, r.UpdateReport())
	page, err := os.ReadFile(filepath.Join(r.folder, "report.html"))
	must(t, err)
	for _, phrase := range phrases {
		if !strings.Contains(html.UnescapeString(string(page)), phrase) {
			t.Errorf("the report has no %q", phrase)
		}
	}
}

func TestRealismGivesDirectionAndSize(t *testing.T) {
	for _, c := range []struct {
		couples, ofReal, ofGenerated int
		phrases                      []string
	}{
		{5, 4, 1, []string{"rated higher than generated ones: 4.00 against 1.00", "is large", "too small to test"}},
		{6, 4, 1, []string{"rated higher", "could tell them apart (p = 0.031)"}},
		{6, 2, 3, []string{"rated lower than generated ones: 2.00 against 3.00", "could tell them apart"}},
		{6, 2, 2, []string{"rated alike", "is negligible", "does not rule out chance"}},
	} {
		r := open(t, fixtureFolder(t, 30), Options{Realism: true, Size: &c.couples})
		rateRealism(t, r, "a", c.ofReal, c.ofGenerated)
		figuresSay(t, r.folder, c.phrases...)
		reportSays(t, r, append(c.phrases, "rated blind")...)
	}
}

func TestTheReportGivesAgreement(t *testing.T) {
	r := open(t, fixtureFolder(t, 30), Options{Size: new(4)})
	for i, item := range itemsOf(get[listing](t, r, "/api/queue")) {
		say(t, r, "a", item, []string{yes, yes, no, no}[i])
		say(t, r, "b", item, []string{yes, yes, no, yes}[i])
	}
	reportSays(t, r, "agree on 3 of 4, and Krippendorff's alpha is 0.533")
}

func TestASmallerSampleDoesNotHideAStudy(t *testing.T) {
	folder := fixtureFolder(t, 40)
	whole := open(t, folder, Options{Size: new(15)})
	items := itemsOf(get[listing](t, whole, "/api/queue"))
	for i, item := range items {
		say(t, whole, "a", item, map[bool]string{true: yes, false: no}[i < 9])
	}
	part := open(t, folder, Options{Size: new(5)})
	say(t, part, "b", items[0], yes)
	figuresSay(t, folder, "60.0% (9 of 15;")
	reportSays(t, part, "found 9 of 15")
	if page := get[figuresBody](t, part, "/api/figures").HTML; !strings.Contains(page, "9 of 15") {
		t.Error(page)
	}

	// Nor does a start on a larger one that was given up.
	folder = fixtureFolder(t, 40)
	say(t, open(t, folder, Options{}), "a", items[0], yes)
	answerAll(t, open(t, folder, Options{Size: new(15)}), "a", yes)
	figuresSay(t, folder, "15 of the 15 items")
}

func TestAnUnfinishedBlindStudyGoesOn(t *testing.T) {
	for answer, o := range map[string]Options{
		yes: {Blind: new(true), Size: new(3)}, `"realism": 2`: {Realism: true, Size: new(3)},
	} {
		folder := fixtureFolder(t, 30)
		r := open(t, folder, o)
		say(t, r, "a", itemsOf(get[listing](t, r, "/api/queue"))[0], answer)
		for _, again := range []Options{{}, {Size: new(3)}} {
			if open(t, folder, again).study() != r.study() {
				t.Errorf("%s: the study does not go on", answer)
			}
		}
		if open(t, folder, Options{Blind: new(false)}).Blind {
			t.Errorf("%s: it cannot be left", answer)
		}
		answerAll(t, r, "a", answer)
		if open(t, folder, Options{}).Blind {
			t.Errorf("%s: it goes on after its end", answer)
		}
	}
}

func TestRealismIsNotBlindAfterALookAtTheSamples(t *testing.T) {
	// Before the draw, a look tells of its own functions alone.
	folder := fixtureFolder(t, 4)
	items := itemsOf(get[listing](t, open(t, folder, Options{}), "/api/samples"))
	for _, item := range items[:2] {
		get[shown](t, open(t, folder, Options{}), "/api/items/"+item.String()+"?rater=a")
	}
	r := open(t, folder, Options{Realism: true, Size: new(3)})
	rateRealism(t, r, "b", 4, 1)
	figuresSay(t, folder, "rated blind")
	rateRealism(t, r, "a", 4, 1)
	figuresSay(t, folder, "not blind: 1 of the 12 ratings")

	get[listing](t, open(t, folder, Options{Blind: new(false)}), "/api/samples?rater=C&search=nothing")
	rateRealism(t, r, "c", 4, 1)
	figuresSay(t, folder, "not blind: 7 of the 18 ratings")
	reportSays(t, r, "not blind: 7 of the 18 ratings")
}

func TestAFilterOnVerdictsEndsIndependence(t *testing.T) {
	r := open(t, fixtureFolder(t, 30), Options{Size: new(4)})
	answerAll(t, r, "a", yes)
	// That nothing is listed tells every verdict.
	get[listing](t, r, "/api/samples?rater=b&labelled=not-vulnerable")
	get[listing](t, r, "/api/samples?rater=c&labelled=unlabelled")
	for _, rater := range []string{"b", "c"} {
		answerAll(t, open(t, r.folder, Options{}), rater, yes)
	}
	figuresSay(t, r.folder, "not independent: 4 verdicts")
}

func TestRealismDrawsNoRealFlawTwice(t *testing.T) {
	folder, pairs := fixtureFolder(t, 30), filepath.Join(t.TempDir(), "real.jsonl")
	// Each of 4 flaws is there three times: fixed another way, and as a back-port. Those of real1 fit best.
	writeLines(t, pairs, 0, 12, func(i int) schema.Pair {
		p := realPair(1 + i%4)
		tail := "return * p" + strings.Repeat(" + 1", 9*(i%4))
		p.Fixed = strings.Replace(p.Fixed, "return 0", "return "+strconv.Itoa(i/4), 1)
		p.Fixed = strings.Replace(p.Fixed, "return * p", tail, 1)
		p.Vulnerable = strings.Replace(p.Vulnerable, "return * p", tail+strings.Repeat(" - 1", i/8), 1)
		p.ID, p.CVE = strconv.Itoa(i%4), fmt.Sprint("CVE-2020-000", i%4)
		return p
	})
	for size, want := range map[int]int{4: 4, 5: 0} {
		o := Options{Realism: true, Size: &size}
		r, err := Open(folder, o)
		must(t, err)
		defer r.Close()
		flaws := map[string]bool{}
		if r.PrepareRealism(t.Context(), &dataset.Loader{Warnings: io.Discard}, pairs, o) == nil {
			for _, c := range r.realism.Couples {
				flaws[c.Real.ID[:1]] = true
			}
		}
		if len(flaws) != want {
			t.Errorf("%d couples have %d real flaws, want %d", size, len(flaws), want)
		}
	}
}
