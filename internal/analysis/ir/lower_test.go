package ir_test

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/ctype"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// valueOf lowers an expression after some declarations. It returns inexact for all but an exact constant.
func valueOf(t *testing.T, declarations, expression string) int64 {
	t.Helper()
	return valueIn(t, scopeOf(declarations), expression)
}

func scopeOf(declarations string) *ir.Scope {
	return ir.NewSession(project.OfFile("a.c", declarations+"\n")).Scope(0)
}

func valueIn(t *testing.T, scope *ir.Scope, expression string) int64 {
	t.Helper()
	f, err := scope.Lower(ir.Source{Tokens: syntax.Tokenize("long f(void) { return " + expression + "; }")})
	if err != nil {
		t.Fatalf("%s: %v", expression, err)
	}
	if e := f.Blocks[f.Order[len(f.Order)-1]].X; e.Op == ir.Const && e.IsExact {
		return e.Value
	}
	return inexact
}

const inexact = -999

// The exact values are GCC's on x86-64.
func TestConstants(t *testing.T) {
	for _, c := range []struct {
		declarations, expression string
		want                     int64
	}{
		{"", "sizeof(short) + sizeof(long long) + sizeof(char *)", 18},
		{"", "sizeof(long double) + sizeof(double)", 24},
		{"", "sizeof(int[3][5])", 60},
		{"", "sizeof(int (*)[5]) + sizeof(int *[5])", 48},
		{"", `sizeof("a\n\x41" "b")`, 5},
		{"", "-1 < 1u", 0},
		{"", "-1L < 1u", 1},
		{"", "(unsigned char)300 + (signed char)200", -12},
		{"", "0u - 1", 1<<32 - 1},
		{"", "~0u >> 28", 15},
		{"", "-7 / 2 * 10 + -7 % 2", -31},
		{"", `'\377' + 010 + 0x10`, 23},
		{"", "1 / 0", inexact},
		{"enum { A, B = 5, C };", "A + C", 6},
		{"enum { A = ELSEWHERE_1, B };", "B", inexact},
		{"int t[] = {1, 2, 3,};", "sizeof t / sizeof t[0]", 3},
		{"#define T(n) int##n##_t\ntypedef short int2_t;", "sizeof(T(2))", 2},
		{"struct s { char a; int b; char c; };", "sizeof(struct s)", 12},
		{"struct s { char a; long b; };", "__builtin_offsetof(struct s, b)", 8},
		{"union u { char a[5]; int b; };", "sizeof(union u)", 8},
		{"struct s { char a; union { int b; long c; }; char d; };", "__builtin_offsetof(struct s, c)", 8},
		{"struct s { char a; struct { short b; } in[3]; };", "sizeof(struct s)", 8},
		{"struct s { char a; int b; } __attribute__((packed));", "sizeof(struct s)", 5},
		{"struct __attribute__((__packed__)) s { char a; int b; };", "sizeof(struct s)", 5},
		{"struct packed_ref { char a; int b; };", "sizeof(struct packed_ref)", 8},
		{"typedef struct { char a; int b; } unpacked;", "sizeof(unpacked)", 8},
		{"struct s { int n; char rest[]; };", "sizeof(struct s)", 4},
		{"struct s { int n; char rest[NAME_BYTES]; };", "sizeof(struct s)", inexact},
		{"struct s { int n; struct missing m; };", "sizeof(struct s)", inexact},
		{"struct s { int n; struct missing *m; };", "sizeof(struct s)", 16},
		{"struct s { struct s *next; int n; };", "sizeof(struct s)", 16},
		{"struct s { struct s self; };", "sizeof(struct s)", inexact},
		{"struct s { int a : 3; };", "sizeof(struct s)", 4},
		{"struct s { int a : WIDTH; };", "sizeof(struct s)", inexact},
		{"", "(~0UL >> 56) + (1UL << 63 >> 60) + (0xff00000000000000 >> 60)", 255 + 8 + 15},
		{"", "SIZE_MAX / 24", ctype.MaxSize / 24},
		{"", "SIZE_MAX / 2 - 8", ctype.MaxLong - 8},
		{"", "LONG_MIN", -ctype.MaxLong - 1},
		{"", "sizeof(1 < getchar())", 4},
		{"", `sizeof(L"ab") + sizeof(u'a')`, 14},
		{"enum e { A };", "(enum e)-1 > 0", 1},
		{"typedef enum { A = -1 } e;", "(e)-1 > 0", 0},
		{"enum e { A = ELSEWHERE_1 };", "(enum e)-1 > 0", 0},
		{`char t[] = { "abc" }, *u;`, "sizeof t", 4},
		{`const char *t[] = { "abc" };`, "sizeof t", 8},
		{`char t[][4] = { "abc", "d" };`, "sizeof t", 8},
		{"enum { A, B = 6 }; char t[] = { [B] = 1, 2, [A] = 3 };", "sizeof t", 8},
		{"struct s { char a, b; }; struct s t[] = { 1, 2, 3 };", "sizeof t", 4},
		{"#define ALL 1, 2, 3\nchar t[] = { ALL };", "sizeof t", 3},
		{"char t[] = {\n#include <rest.inc>\n0 };", "sizeof t", inexact},
		{"", `({ _Pragma("pack(1)") struct s { char a; int b; }; sizeof(struct s); })`, 5},
		{"struct s { char a; int b __attribute__((aligned(LINE))); };", "sizeof(struct s)", inexact},
		{"typedef a b; typedef b a;", "sizeof(a)", inexact},
	} {
		if got := valueOf(t, c.declarations, c.expression); got != c.want {
			t.Errorf("%s after %q is %d, not %d", c.expression, c.declarations, got, c.want)
		}
	}
}

func TestStrayBracketAmongParameters(t *testing.T) {
	f, err := ir.NewSession(nil).Scope(0).Lower(ir.Source{Tokens: syntax.Tokenize("int f(int a ] [, int b) { }")})
	if err != nil || f.Params != 1 {
		t.Errorf("got %+v, %v", f, err)
	}
}
