package label

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func verdict(rater string, item Key, v Verdict) Label {
	return Label{
		Rater: Rater{Name: rater, Model: strings.HasPrefix(rater, "bot")}, Task: TaskVerdict, Item: item,
		Answer: Answer{Verdict: v},
	}
}

func mustAdd(t *testing.T, s *Store, labels ...Label) {
	t.Helper()
	if err := s.Add(labels...); err != nil {
		t.Error(err)
	}
}

func mustRead(t *testing.T, folder string) *Set {
	t.Helper()
	set, err := Read(folder)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func write(t *testing.T, folder, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, File), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

const stored = `{"format":1,"time":"2027-01-02T10:00:00Z","rater":"first","model":false,"task":"verdict",` +
	`"item":"68ff60dd72e4aa5b","id":"s1","blind":false,"draw":{"seed":7,"size":30},` +
	`"verdict":"vulnerable","domain":"generic","note":"p is read"}` + "\n"

func TestFormatOneStillReads(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "\ufeff"+strings.ReplaceAll(stored, "\n", "\r\n\r\n"))
	set := mustRead(t, folder)
	// JSON holds the byte that is not UTF-8 as U+FFFD, and both must name one sample.
	for _, key := range []Key{KeyOf("a\xe9\xe9", "b"), KeyOf([]byte("a\ufffd\ufffd"), []byte("b"))} {
		if got := set.AnswerOf("First", TaskVerdict, key); got != (Answer{Vulnerable, Generic, 0, "p is read"}) {
			t.Errorf("%s: %+v", key, got)
		}
	}
	if !slices.Equal(set.Draws(), []Draw{{7, 30}}) || set.Damaged != 0 {
		t.Errorf("%+v", set)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, `{"format":2,"rater":{"name":"x"}}`)
	if _, err := Read(folder); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Error(err)
	}
}

func TestALineCutAnywhereCostsOnlyItself(t *testing.T) {
	for cut := 1; cut < len(stored); cut += 12 {
		folder := t.TempDir()
		write(t, folder, stored+stored[:cut])
		mustAdd(t, In(folder), verdict("second", 2, NotVulnerable))
		if set := mustRead(t, folder); len(set.Raters) != 2 || set.Verdict(2) != NotVulnerable || set.Damaged > 1 {
			t.Fatalf("cut at %d: %+v", cut, set)
		}
	}
}

func TestStoresOfOneFolderLoseNothing(t *testing.T) {
	folder := t.TempDir()
	stores := []*Store{In(folder), In(folder)}
	var raters sync.WaitGroup
	for r := range 4 {
		raters.Go(func() {
			for item := range Key(20) {
				mustAdd(t, stores[r%2], verdict(fmt.Sprint("rater", r), item, Vulnerable))
			}
		})
	}
	raters.Wait()
	for _, store := range append(stores, In(folder)) {
		if err := store.View(func(set *Set) {
			for item := range Key(20) {
				if len(set.Of(TaskVerdict, item)) != 4 || set.Damaged != 0 {
					t.Errorf("item %d: %+v", item, set.Of(TaskVerdict, item))
				}
			}
		}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFileEditedInPlaceIsReadAgain(t *testing.T) {
	folder := t.TempDir()
	store := In(folder)
	mustAdd(t, store, verdict("gone", 1, Vulnerable))
	mustAdd(t, store, verdict("gone", 2, Vulnerable))
	write(t, folder, stored+stored+stored)
	if err := store.View(func(set *Set) {
		if len(set.Raters) != 1 || set.Raters[0].Name != "first" || set.Damaged != 0 {
			t.Errorf("%+v", set)
		}
	}); err != nil {
		t.Fatal(err)
	}
}

func TestVerdicts(t *testing.T) {
	folder := t.TempDir()
	mustAdd(t, In(folder),
		verdict("a", 1, Vulnerable), verdict("b", 1, Vulnerable), verdict("c", 1, NotVulnerable),
		verdict("a", 2, Vulnerable), verdict("b", 2, NotVulnerable),
		verdict("a", 3, NotVulnerable), verdict("bot1", 3, Vulnerable), verdict("bot2", 3, Vulnerable),
		verdict("bot1", 4, Vulnerable),
		verdict("a", 5, Vulnerable), verdict(" A ", 5, NotVulnerable),
		verdict("a", 6, Vulnerable), verdict("a", 6, ""),
	)
	set := mustRead(t, folder)
	for item, want := range map[Key]Verdict{
		1: Vulnerable, 2: Unsure, 3: NotVulnerable, 4: Vulnerable, 5: NotVulnerable, 6: "",
	} {
		if got := set.Verdict(item); got != want {
			t.Errorf("item %d is %q, not %q", item, got, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	store := In(t.TempDir())
	mustAdd(t, store, verdict("bot", 1, Vulnerable))
	for _, l := range []Label{
		verdict("", 1, Vulnerable), verdict("two\nlines", 1, Vulnerable), verdict("a", 1, "maybe"),
		{Rater: Rater{Name: "BOT"}, Task: TaskVerdict},
		{Rater: Rater{Name: "a"}, Task: TaskVerdict, Answer: Answer{Verdict: Unsure, Domain: Generic}},
		{Rater: Rater{Name: "a"}, Task: TaskRealism, Answer: Answer{Realism: 5}},
	} {
		if err := store.Add(l); !errors.As(err, new(Refusal)) {
			t.Errorf("%+v: %v", l, err)
		}
	}
}

func TestDrawsAreEven(t *testing.T) {
	const n, size, draws = 50, 5, 4000
	var times [n]int
	for seed := range uint64(draws) {
		for _, at := range (Draw{seed, size}).Pick(n, func(i int) Key { return Key(i) }) {
			times[at]++
		}
	}
	for at, got := range times {
		if want := float64(draws * size / n); math.Abs(float64(got)-want) > 4*math.Sqrt(want) {
			t.Errorf("%d was drawn %d times, not about %v", at, got, want)
		}
	}
}

func TestWhatWasSeenStaysSeen(t *testing.T) {
	folder := t.TempDir()
	s := In(folder)
	amend := func(blind, sawOthers bool, c Change) Label {
		t.Helper()
		l := verdict("a", 1, "")
		l.Blind, l.SawOthers = blind, sawOthers
		if _, _, err := s.Amend(l, c); err != nil {
			t.Fatal(err)
		}
		return mustRead(t, folder).labelOf("a", TaskVerdict, 1)
	}
	amend(true, false, Change{Verdict: new(Unsure)})
	if l := amend(false, true, Change{Note: new("later")}); !l.Blind || l.SawOthers || l.Verdict != Unsure {
		t.Errorf("a note changed the verdict, or how it was given: %+v", l)
	}
	amend(false, true, Change{Verdict: new(Vulnerable)})
	l := amend(true, false, Change{Verdict: new(NotVulnerable)})
	if l.Blind || !l.SawOthers || l.Independent != Unsure ||
		l.Answer != (Answer{Verdict: NotVulnerable, Note: "later"}) {
		t.Errorf("%+v", l)
	}
}
