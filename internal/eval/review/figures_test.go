package review

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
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
	if slices.ContainsFunc(r.realism.Couples, func(c couple) bool { return !strings.HasPrefix(c.Real.ID, "lib/") }) {
		t.Errorf("%+v", r.realism.Couples)
	}
	if _, err := os.Stat(filepath.Join(folder, RealismFile)); err == nil {
		t.Error("the study was stored before it began")
	}
}
