package analysis

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestOnlyWhatDoesNothingIsAnIdleLoss(t *testing.T) {
	for _, c := range []struct {
		name, original, variant string
		// want has the token after each idle gap.
		want []string
	}{
		{"a label", "a(); out: b(); c();", "a(); b(); c();", []string{"b"}},
		{"a label with its statement", "a(); out: b(); c();", "a(); c();", nil},
		{"a variable", "char *p = s->text; long n; a();", "long n; a();", []string{"long"}},
		{"one of two variables", "int n, err = 0; a(n);", "int n; a(n);", []string{";"}},
		{"a variable that hid another", "int n; a(n);", "a(n);", nil},
		{"an initialiser", "int n = limit; a(n);", "int n; a(n);", nil},
		{"a part of a type", "unsigned int n; a(n);", "int n; a(n);", nil},
		{"a variable that a call sets", "int err = lock(m); a();", "a();", nil},
		{"a jump", "a(); return err; b();", "a(); b();", nil},
	} {
		original, variant := syntax.Tokenize("void f() {"+c.original+"}"), syntax.Tokenize("void f() {"+c.variant+"}")
		var got []string
		for _, at := range (&Host{tokens: original}).sourceOf(variant).IdleGaps {
			got = append(got, variant[at].Text)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: idle gaps before %q, want %q", c.name, got, c.want)
		}
	}
}
