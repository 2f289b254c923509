package ir_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// lowerDeletion lowers a function with and without the text between two "@".
func lowerDeletion(t *testing.T, body string) (original, variant *ir.Function) {
	t.Helper()
	parts := strings.Split("int f(int x) { int y = 0; "+body+" return y; }", "@")
	kept, lost := len(syntax.Tokenize(parts[0])), len(syntax.Tokenize(parts[1]))
	edited := ir.Source{Tokens: syntax.Tokenize(parts[0] + parts[2])}
	for at := range edited.Tokens {
		if at >= kept {
			at += lost
		}
		edited.Origins = append(edited.Origins, int32(at))
	}
	scope := scopeOf("")
	original, err := scope.Lower(ir.Source{Tokens: syntax.Tokenize(strings.Join(parts, ""))})
	if err == nil {
		variant, err = scope.Lower(edited)
	}
	if err != nil {
		t.Fatal(err)
	}
	variant.MarkPathsTo(func(i *ir.Instr) bool { return i.Op == ir.Edited })
	return original, variant
}

func TestAVariantSharesWhatComesBeforeItsEdit(t *testing.T) {
	for _, c := range []struct{ name, body, want string }{
		{"after a branch", "a(); if (x) b(); c(); @d();@", "a c"},
		{"in a branch", "a(); if (x) { b(); @c();@ } d();", "a b"},
		{"after a loop", "a(); while (b()) c(); d(); @e();@", "a b d"},
		{"in a loop", "a(); while (b()) { c(); if (x) { d(); @e();@ } }", "a b"},
		{"the test of a result", "a(); if (x) b(); y = c(); if (x > 1) d(); e(); @if (y) return 1;@", "a c"},
		{"the jump of an error branch", "a(); if (x) { b(); if (y) c(); d(); @return -1;@ }", "a"},
		{"a variable's address", "a(); if (x) b(); c(); @d(&y);@", "a"},
	} {
		original, variant := lowerDeletion(t, c.body)
		var got []string
		for gate := range variant.SharedWith(original).Gates {
			instrs := variant.Instrs(&variant.Blocks[gate])
			if at := slices.IndexFunc(instrs, func(i ir.Instr) bool { return i.Call != nil }); at >= 0 {
				got = append(got, instrs[at].Call.Name)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: the gates call %v, want %s", c.name, got, c.want)
		}
	}
}
