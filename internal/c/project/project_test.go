package project

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// linked indexes an archive. The word BULK makes a file large enough for its part to count as whole.
func linked(archive string) *Index { return linkedWith(archive, "\n") }

func linkedWith(archive, newline string) *Index {
	var units []*Unit
	var texts []string
	for _, f := range txtar.Parse([]byte(archive)).Files {
		text := strings.NewReplacer("BULK", strings.Repeat(" ", wholeBytes), "\n", newline).Replace(string(f.Data))
		units, texts = append(units, Read(f.Name, text)), append(texts, text)
	}
	return Link(units, func(file int32) (string, error) { return texts[file], nil })
}

func (x *Index) viewOf(path string) *View { return x.From(x.fileAt[path]) }

func (v *View) find(name string) Match { return v.Lookup(name, syntax.HashText(name)) }

func TestWhichDefinitionANameMeans(t *testing.T) {
	x := linked(`
-- net/send.c --
#include "limits.h"
#include <lib/api.h>
static int helper(void) { return 1; }
-- net/limits.h --
#include "limits.h"
#define LIMIT 1
-- disk/write.c --
#include "limits.h"
static int helper(void) { return 2; }
int flush(void) { return 0; }
-- disk/limits.h --
#define LIMIT 2
#define lower 3
-- tool/up.c --
#include "../disk/limits.h"
-- include/lib/api.h --
#include "deep.h"
int flush(void);
-- include/lib/deep.h --
#include "api.h"
#define DEEP 1
-- net/notlib/api.h --
#define DEEP 2
-- tests/mock.c --
int flush(void) { return 1; }
int mocked(void) { return 1; }
-- vendor/Makefile --
-- vendor/own.c --
int vendored(void) { return 0; }
`)
	for _, c := range [][3]string{
		{"net/send.c", "LIMIT", "net/limits.h"},
		{"disk/write.c", "LIMIT", "disk/limits.h"},
		{"tool/up.c", "LIMIT", "disk/limits.h"},
		{"net/send.c", "DEEP", "include/lib/deep.h"},
		{"net/send.c", "helper", "net/send.c"},
		{"disk/write.c", "helper", "disk/write.c"},
		{"tool/up.c", "helper", ""},
		{"net/send.c", "flush", "disk/write.c"},
		{"tests/mock.c", "flush", "tests/mock.c"},
		{"net/send.c", "mocked", ""},
		{"net/send.c", "vendored", ""},
		{"net/send.c", "lower", ""},
		{"tool/up.c", "lower", "disk/limits.h"},
	} {
		got := ""
		if m := x.viewOf(c[0]).find(c[1]); m.ID != 0 {
			got = x.Path(x.Definition(m.ID).File)
		}
		if got != c[2] {
			t.Errorf("%s finds %s in %q, not %q", c[0], c[1], got, c[2])
		}
	}
}

func TestBranchesOfAnIfAreRivals(t *testing.T) {
	v := OfFile("a.c", "#ifdef BIG\n#define N 4096\n#else\n#define N 8\n#endif\n#define M 1\n").From(0)
	if v.find("N").Rival == 0 || v.find("M").Rival != 0 {
		t.Errorf("N is %+v, and M %+v", v.find("N"), v.find("M"))
	}
}

const program = `
-- Makefile.am --
app_SOURCES = main.c \
	util.c
EXTRA_DIST = spare.c
-- util.h --
int used(void); int forgotten(void); int tested(void);
#define CALL() by_macro()
-- main.c --
BULK
#include "util.h"
static int callback(void) { return 0; }
static int (*table[])(void) = { callback };
int main(void) { return used() + CALL(); }
-- util.c --
#include "util.h"
int by_macro(void) { return 0; }
static int leaf(void) { return 0; }
static int only_for_forgotten(void) { return 0; }
int used(void) { return leaf(); }
int forgotten(void) { return leaf() + only_for_forgotten(); }
int tested(void) { return 0; }
-- spare.c --
int spare(void) { return 0; }
-- tests/check.c --
int main(void) { return tested() + used(); }
`

func TestUnusedFunctions(t *testing.T) {
	v := linked(program).viewOf("util.c")
	for name, want := range map[string]bool{
		"used": false, "leaf": false, "by_macro": false,
		"forgotten": true, "only_for_forgotten": true, "tested": true, "spare": true,
	} {
		if m := v.find(name); m.ID == 0 || m.Flags.Has(Unused) != want {
			t.Errorf("%s: got %+v", name, m)
		}
	}
	if m := v.viewOf("main.c").find("callback"); m.Flags.Has(Unused) || !m.Flags.Has(Indirect) {
		t.Errorf("callback: got %+v", m)
	}
	for name, archive := range map[string]string{
		"a library":  strings.Replace(program, "int main", "int start", 1),
		"a fragment": strings.Replace(program, "BULK", "", 1),
	} {
		if linked(archive).viewOf("util.c").find("forgotten").Flags.Has(Unused) {
			t.Errorf("a function of %s, which others may call, counts as unused", name)
		}
	}
}

func TestCallersLeaveOutTestsAndUnusedCode(t *testing.T) {
	v := linked(program).viewOf("util.c")
	for callee, caller := range map[string]ID{
		"leaf": v.find("used").ID, "used": v.viewOf("main.c").find("main").ID, "by_macro": v.find("CALL").ID,
	} {
		if got := v.Callers(v.find(callee).ID); !slices.Equal(got, []ID{caller}) {
			t.Errorf("%s has the callers %v, not %v", callee, got, caller)
		}
	}
}

func TestALongCycleOfCallsIsCut(t *testing.T) {
	const functions = 2*maxCallDepth + maxCallDepth/2
	var text strings.Builder
	for i := range functions {
		fmt.Fprintf(&text, "int f%d(void) { return f%d(); }\n", i, (i+1)%functions)
	}
	x, cuts := OfFile("a.c", text.String()), 0
	for caller := ID(1); caller <= functions; caller++ {
		if !x.Precedes(caller%functions+1, caller) {
			cuts++
		}
	}
	if cuts != 3 {
		t.Errorf("it is cut %d times, not once for the cycle and twice for its length", cuts)
	}
}
