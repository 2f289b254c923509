package project

import (
	"os"
	"path/filepath"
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
				if word, _, _ := strings.Cut(rest, "_"); !agrees || strings.Contains(" guess public indirect ", " "+word+" ") {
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
