package cpp_test

import (
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// table holds macros, and counts how often it is asked.
type table struct {
	macros  map[string]*cpp.Macro
	lookups int
}

func (t *table) Macro(name string, _ uint32) *cpp.Macro {
	t.lookups++
	return t.macros[name]
}

// define takes one definition a line, each without its "#define".
func define(lines string) *table {
	t := &table{macros: map[string]*cpp.Macro{}}
	for line := range strings.Lines(lines) {
		t.macros[syntax.Tokenize(line)[0].Text] = cpp.ParseMacro(line)
	}
	return t
}

func expand(macros *table, text string) []cpp.Token {
	var tokens []cpp.Token
	for at, t := range syntax.Tokenize(text) {
		tokens = append(tokens, cpp.Token{
			Text: t.Text, Hash: t.Hash, Kind: t.Kind, First: int32(at), End: int32(at + 1),
		})
	}
	return new(cpp.Expander).Expand(nil, tokens, macros, false)
}

func spelling(tokens []cpp.Token) string {
	var words []string
	for _, t := range tokens {
		words = append(words, t.Text)
	}
	return strings.Join(words, " ")
}

type expansion struct{ macros, use, want string }

// standard is what GCC gives too.
var standard = []expansion{
	{"N 4 + 4", "N * N", "4 + 4 * 4 + 4"},
	{"NONE", "a NONE b", "a b"},
	{"F(x) [x]", "F(1) F (2) F", "[ 1 ] [ 2 ] F"},
	{"F (x) x", "F(1)", "( x ) x ( 1 )"},
	{"F() 1", "F()", "1"},
	{"F(a,b) b a", "F(g(1,2),3)", "3 g ( 1 , 2 )"},
	{"F(a,b) <a b>", "F(,2)", "< 2 >"},
	{"F(x) (x+1)", "F(F(2))", "( ( 2 + 1 ) + 1 )"},
	{"G F\nF(x) -x", "G(1)", "- 1"},
	{"APPLY(f,x) f(x)\nF(x) -x", "APPLY(F,1)", "- 1"},
	{"n n + 1", "n", "n + 1"},
	{"f(x) f(x,0)", "f(f(1))", "f ( f ( 1 , 0 ) , 0 )"},
	{"A B\nB A", "A B", "A B"},
	{"A (B)\nB (A)", "A", "( ( A ) )"},
	{"CAT(a,b) a##b", "CAT(x,1) CAT(<,<)", "x1 <<"},
	{"CAT(a,b) a##b\nN 8", "CAT(u,N) CAT(N,u)", "uN Nu"},
	{"CAT(a,b) a##b\nJOIN(a,b) CAT(a,b)\nN 8", "JOIN(u,N)", "u8"},
	{"CAT(a,b) a##b\nxy 1 + 2", "CAT(x,y)", "1 + 2"},
	{"D(a,b) int a##b", "D(,y) D(x,) D(,)", "int y int x int"},
	{"D(a,b,c) int a##b##c", "D(,,z) D(x,,z) D(,y,z)", "int z int xz int yz"},
	{"D(a,b) f(0, a##b)", "D(,y)", "f ( 0 , y )"},
	{"P(...) f(__VA_ARGS__)", "P(1,(2,3)) P()", "f ( 1 , ( 2 , 3 ) ) f ( )"},
	{"P(s,rest...) f(s,rest)", "P(1,2,3)", "f ( 1 , 2 , 3 )"},
	{"P(s,...) f(s,##__VA_ARGS__)", "P(1) P(1,2)", "f ( 1 ) f ( 1 , 2 )"},
}

// approximate is where the package says that it departs from the standard.
var approximate = []expansion{
	{"S(x) #x x", "S(a)", `"#" a`},
	{`FENCE(x) asm("" : "+r"(x))`, "FENCE(a)", "FENCE ( a )"},
	{"F(x) x", "F(a", "F ( a"},
	{"A(x) x x x x x x\nB(x) A(A(x))\nC(x) B(B(x))", "C(1) A(2)", "C ( 1 ) 2 2 2 2 2 2"},
}

func TestExpansion(t *testing.T) {
	for _, c := range append(standard, approximate...) {
		if got := spelling(expand(define(c.macros), c.use)); got != c.want {
			t.Errorf("%s with %q gives %q, not %q", c.use, c.macros, got, c.want)
		}
	}
}

func TestPastedTokenHasItsOwnKind(t *testing.T) {
	for use, want := range map[string]syntax.TokenKind{
		"CAT(int,8_t)": syntax.TokenName, "CAT(in,t)": syntax.TokenKeyword, "CAT(1,UL)": syntax.TokenNumber,
		`CAT(L,"a")`: syntax.TokenString,
	} {
		if got := expand(define("CAT(a,b) a##b"), use); len(got) != 1 || got[0].Kind != want {
			t.Errorf("%s gives %+v", use, got)
		}
	}
}

func TestTokensPointAtTheirSource(t *testing.T) {
	got := expand(define("NEG(x) -x"), "a + NEG(b)")
	if sign, argument := got[2], got[3]; sign.First != 2 || sign.End != 6 || argument.First != 4 || argument.End != 5 {
		t.Errorf("got %+v", got)
	}
}

func TestNestedUsesTakeLinearWork(t *testing.T) {
	work := func(depth int) int {
		macros := define("TWICE(x) (x+x)")
		expand(macros, strings.Repeat("TWICE(", depth)+"n"+strings.Repeat(")", depth))
		return macros.lookups
	}
	if small, large := work(200), work(1600); large > 8*small {
		t.Errorf("%d lookups grew to %d at eight times the depth", small, large)
	}
}

func TestWhatAMacroDoes(t *testing.T) {
	for text, want := range map[string]cpp.Macro{
		"M(a,b) if (a) goto b": {Jumps: true},
		"M(a,b) (b) = a":       {Assigns: 0b10},
		"M(a,b) f(&a, b++)":    {Assigns: 0b11},
		"M(a,b) a == b":        {},
	} {
		if got := cpp.ParseMacro(text); got.Jumps != want.Jumps || got.Assigns != want.Assigns {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func (t *table) Defined(name string) cpp.Truth {
	if name == "MAYBE" {
		return cpp.Likely
	}
	return cpp.TruthOf(t.macros[name] != nil)
}

func (t *table) Value(name string) (*cpp.Macro, bool) { return t.macros[name], true }

func (*table) Query(string, string) cpp.Truth { return cpp.Unlikely }

func TestConditions(t *testing.T) {
	e := cpp.Evaluator{Environment: define("ZERO 0\nTWO (1 + 1)\nAT_LEAST(n) (TWO >= (n))\nHAS defined(ZERO)\n")}
	for text, want := range map[string]cpp.Truth{
		"if ZERO": cpp.False, "ifdef ZERO": cpp.True, "if defined ZERO && !defined(NO)": cpp.True, "if HAS": cpp.True,
		"if AT_LEAST(2)": cpp.True, "if AT_LEAST(3)": cpp.False, "if 1 + 2 * 3 == 7 ? TWO << 1 == 4 : 0": cpp.True,
		"if -1 < 0": cpp.True, "if -1 < 0u": cpp.False, "if 'a' == 97": cpp.True, "if NO": cpp.False,
		"if MAYBE": cpp.Likely, "if !MAYBE": cpp.Unlikely, "if MAYBE && ZERO": cpp.False, "if MAYBE || TWO": cpp.True,
		"if __has_include(<a/b.h>)": cpp.Unlikely, "if 1 / ZERO": cpp.Unlikely, "if 1 1": cpp.Likely,
	} {
		if got := e.Directive(syntax.Tokenize(text)); got != want {
			t.Errorf("%s: got %d, not %d", text, got, want)
		}
	}
}

func TestLive(t *testing.T) {
	e := cpp.Evaluator{Environment: define("YES 1")}
	holds := func(words []syntax.Token) bool { return e.Directive(words) > 0 }
	for text, want := range map[string]string{
		"#if 0; a; #else; b; #endif; c":                                      "bc",
		"#if 0x0L; a; #else; b; #endif":                                      "b",
		"#if 0x10; a; #else; b; #endif":                                      "a",
		"#ifdef MAYBE; a; #else; b; #endif":                                  "a",
		"#ifndef YES; a; #elif NO; b; #elif YES; c; #else; d":                "c",
		"#if defined(NO) || !defined YES; a; #endif":                         "",
		"#if NO && MAYBE || YES; a; #endif":                                  "a",
		"#if NO && (MAYBE || YES); a; #endif":                                "",
		"#if NO == 0; a; #endif":                                             "a",
		"#if 0; #if 1; a; #else; b; #endif; c; #else; d; #endif":             "d",
		"#if 1; #if 0; a; #else; b; #endif; c; #else; d; #endif":             "bc",
		"a; #else; b; #endif; #endif; #define X c; #pragma once; #; #if; d;": "ad",
	} {
		tokens, got := syntax.Tokenize(strings.ReplaceAll(text, ";", "\n")), ""
		for _, at := range cpp.Live(nil, tokens, holds, func(int32, []syntax.Token) {}) {
			got += tokens[at].Text
		}
		if got != want {
			t.Errorf("%s: got %q, not %q", text, got, want)
		}
	}
}
