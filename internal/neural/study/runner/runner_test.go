package runner

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAFolderKeepsItsDesign(t *testing.T) {
	type design struct{ Seed int }
	r := Runner{Folder: t.TempDir()}
	for range 2 {
		if err := Claim(r, "design.json", design{1}); err != nil {
			t.Fatal(err)
		}
	}
	if err := Claim(r, "design.json", design{2}); err == nil || !strings.Contains(err.Error(), "other options") {
		t.Errorf("another design: %v", err)
	}
	if err := Claim(r, "other.json", design{1}); err == nil || Exists(r.Path("other.json")) {
		t.Errorf("another kind of study: %v", err)
	}
}

func TestAFailureIsToldOnceAndStopsNoOtherTask(t *testing.T) {
	done := false
	fail := func() error { return os.ErrInvalid }
	tasks := []Task{{"first", fail}, {"second", fail}, {"third", func() error { done = true; return nil }}}
	err := Runner{Jobs: 1}.Run(t.Context(), 1, slices.Values(tasks))
	if !done || !errors.Is(err, os.ErrInvalid) || err.Error() != "first: "+os.ErrInvalid.Error() {
		t.Errorf("the last task is done: %v; error: %v", done, err)
	}
}

func TestNoTaskStartsAfterItsTime(t *testing.T) {
	late := func(yield func(Task) bool) {
		time.Sleep(time.Millisecond)
		yield(Task{"late", func() error { return os.ErrInvalid }})
	}
	if err := (Runner{Jobs: 1, StartWithin: time.Nanosecond}).Run(t.Context(), 1, late); err != nil {
		t.Error(err)
	}
}
