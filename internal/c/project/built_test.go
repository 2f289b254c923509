package project

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Each archive is a project, in which a function's name starts with what holds of it.
func TestWhatIsBuiltAndPublic(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range archives {
		archive, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, newline := range []string{"\n", "\r\n"} {
			x, checked := linkedWith(string(archive), newline), 0
			x.eachDefined(func(v *View, d syntax.Definition) {
				checked++
				got := v.describe(d)
				rest, agrees := strings.CutPrefix(d.Name, got)
				word, _, _ := strings.Cut(rest, "_")
				if !agrees || word == "guess" || word == "public" || word == "indirect" {
					t.Errorf("%s with %q: %s is %s", name, newline, d.Name, got)
				}
			})
			if checked == 0 {
				t.Errorf("%s has no function", name)
			}
		}
	}
}

func (x *Index) eachDefined(visit func(*View, syntax.Definition)) {
	for file := range int32(len(x.files)) {
		for _, d := range syntax.Split(x.Text(file)).Functions {
			if strings.Contains(d.Name, "built_") {
				visit(x.From(file), d)
			}
		}
	}
}

func (v *View) describe(d syntax.Definition) string {
	last := d.Start + len(d.Text) - 1
	isUnbuilt, isGuess := v.Built(last)
	flags, words := v.Definition(v.FunctionAt(d.Name, last)).Flags, ""
	for i, holds := range []bool{isUnbuilt, true, isGuess, flags.Has(Public), flags.Has(Indirect)} {
		if holds {
			words += []string{"un", "built_", "guess_", "public_", "indirect_"}[i]
		}
	}
	return words
}

func TestOnlyABuiltDefinitionCounts(t *testing.T) {
	v := linked(`
-- Makefile --
-- a.c --
#include "util.h"
#ifdef _WIN32
#define SLOTS 1024
#define close _close
#else
#define SLOTS 8
#endif
-- util.h.in --
#define RELEASE(p) free(p)
-- ready.h --
#define READY 1
-- ready.h.in --
#define READY @READY@
`).viewOf("a.c")
	for name, want := range map[string]string{
		"SLOTS": "SLOTS 8", "RELEASE": "RELEASE(p) free(p)", "READY": "READY 1", "close": "",
	} {
		m := v.find(name)
		if d := v.Definition(m.ID); v.Text(d.File)[d.Start:d.End] != want || m.Rival != 0 {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}

// Files of every kind are read outside any function, where a fault would cost the whole run.
func TestDamagedProjectsLink(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	random, pieces := rand.New(rand.NewPCG(1, 0)), regexp.MustCompile(`(?m)^-- .* --\n|\w+|(?s:.)`)
	for _, name := range archives {
		archive, _ := os.ReadFile(name)
		whole := pieces.FindAllString(string(archive), -1)
		for range 100 {
			damaged := slices.Clone(whole)
			for range 1 + random.IntN(len(whole)/8) {
				at, other := random.IntN(len(whole)), whole[random.IntN(len(whole))]
				if !strings.HasPrefix(whole[at]+other, "-- ") && !strings.HasPrefix(other, "-- ") {
					damaged[at] = []string{"", other, other + whole[at]}[random.IntN(3)]
				}
			}
			x := linked(strings.Join(damaged, ""))
			if at := slices.IndexFunc(x.definitions[1:], func(d Definition) bool { return d.Built == 0 }); at >= 0 {
				t.Fatalf("%s: nothing says whether %+v is built", name, x.definitions[at+1])
			}
		}
	}
}

func TestWhatIsUnused(t *testing.T) {
	archive, err := os.ReadFile("testdata/unused.txtar")
	if err != nil {
		t.Fatal(err)
	}
	linked(string(archive)).eachDefined(func(v *View, d syntax.Definition) {
		got := v.Definition(v.FunctionAt(d.Name, d.Start+len(d.Text)-1)).Flags.Has(Unused)
		if strings.HasPrefix(d.Name, "built_") && got != strings.Contains(d.Name, "_unused_") {
			t.Errorf("%s: unused is %v", d.Name, got)
		}
	})
}
