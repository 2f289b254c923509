package analysis_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var (
	rangeSeed      = flag.Uint64("range-seed", 1, "the seed of the random functions whose values are compared")
	rangeFunctions = flag.Int("range-functions", 150, "how many there are")
)

// harness runs the functions. A run ends where one of the interpreter's stated beliefs is untrue: that arithmetic does
// not wrap, that a value fits the int or long that it is given, that a remainder's divisor is positive, and that a
// loop's steps are not negative and do not wrap. Other conversions may lose bits.
const harness = `
int printf(const char *, ...);
static void see(int place, long value) { printf("%d %ld\n", place, value); }
#define FITS(real, exact) if ((real) != (exact) || (exact) > 1L << 58 || (exact) < -(1L << 58)) return
#define OP(a, op, b) ({ __auto_type x = (a); __auto_type y = (b); typeof(x + y) cx = x, cy = y; \
	if (y == 0 && *#op == '/' || y <= 0 && *#op == '%' || y == -1 && x == -2147483648) return; \
	if ((__int128)cx != x || (__int128)cy != y) return; \
	__auto_type r = x op y; __int128 e = (__int128)x op (__int128)y; FITS(r, e); r; })
#define TO(type, a) ({ __auto_type x = (a); type r = x; __int128 e = x; if (sizeof r >= 4) { FITS(r, e); } r; })
#define STEP(type, a, op, b) ({ __auto_type s = (b); __int128 n = OP(a, op, s); \
	if (s < 0 || (type)n != n) return; n; })
static unsigned long state = 1;
static long any(void) {
	static const long edges[] = {127, 128, 255, 256, 32767, 65535, -128, -32768, 2147483647, -2147483648, 4294967295};
	unsigned bits = (state = state * 6364136223846793005 + 1442695040888963407) >> 33;
	return bits % 8 == 0 ? edges[bits / 8 % 11] : bits % 8 < 3 ? bits / 8 % 600 - 300L : bits / 8 % 14 - 3L;
}
#define RUN(f, a, b, c) for (int i = 0; i < 60; i++) { \
	a x = any(); b y = any(); c z = any(); if (1.0 * x + y + z < 1L << 58) f(x, y, z); }
`

// author writes random functions over integers. With the same seed, it writes the same ones for the interpreter and,
// if isChecked is set, for the harness.
type author struct {
	*rand.Rand
	isChecked bool
	// types has that of each variable, and then that of the array's elements.
	types         [6]string
	places, loops int
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a *author) operation(x, operator, y string) string {
	if a.isChecked {
		return fmt.Sprintf("OP(%s, %s, %s)", x, operator, y)
	}
	return fmt.Sprintf("(%s %s %s)", x, operator, y)
}

func (a *author) cast(to, x string) string {
	if a.isChecked {
		return fmt.Sprintf("TO(%s, %s)", to, x)
	}
	return fmt.Sprintf("((%s)%s)", to, x)
}

// converted is a value that an assignment converts.
func (a *author) converted(to, x string) string {
	if a.isChecked {
		return a.cast(to, x)
	}
	return x
}

func (a *author) integerType() string {
	return a.pick("signed char", "unsigned char", "short", "unsigned short", "int", "int", "unsigned", "long",
		"unsigned long")
}

func (a *author) constant() string {
	return a.pick("0", "1", "2", "3", "4", "7", "8", "10", "100", "255", "5u", "(-1)", "(-4)", "(-8)", "65535")
}

// target returns a variable or an element, and its type.
func (a *author) target() (text, typ string) {
	at := a.IntN(len(a.types))
	if at < len(a.types)-1 {
		return fmt.Sprint("v", at), a.types[at]
	}
	return "t[" + a.pick("0", "1", "3", "v0 & 3", fmt.Sprint("i", max(a.loops-1, 0), " & 3")) + "]", a.types[at]
}

func (a *author) expression(depth int) string {
	if depth == 0 {
		variable, _ := a.target()
		return a.pick(variable, variable, variable, a.constant(), fmt.Sprint("i", a.IntN(2)))
	}
	x, y := a.expression(depth-1), a.expression(a.IntN(depth))
	switch a.IntN(8) {
	case 0:
		return a.cast(a.integerType(), x)
	case 1:
		return a.operation(x, a.pick("<<", ">>"), a.pick("1", "3", "8", a.operation(y, "&", "7")))
	case 2:
		return fmt.Sprintf("(%s ? %s : %s)", a.condition(), a.cast("long", x), a.cast("long", y))
	case 3, 4:
		return a.operation(x, a.pick("+", "-", "*", "/", "%", "&", "|", "^"), a.constant())
	}
	return a.operation(x, a.pick("+", "+", "-", "-", "*", "/", "%", "&", "|", "^", "<", "=="), y)
}

func (a *author) condition() string {
	test := func() string {
		return a.operation(a.expression(a.IntN(4)/3), a.pick("<", "<=", ">", ">=", "==", "!="),
			a.pick(a.constant(), a.expression(0)))
	}
	return a.pick(test(), test(), test(), "!"+a.expression(0), "("+test()+a.pick(" && ", " || ")+test()+")")
}

func (a *author) observation(value string) string {
	a.places++
	return fmt.Sprintf("see(%d, %s);\n", a.places, a.converted("long", value))
}

func (a *author) statement(depth int) string {
	target, typ := a.target()
	switch choice := a.IntN(10); {
	case choice < 2 && depth > 0:
		return fmt.Sprintf("if (%s) {\n%s} else {\n%s}\n", a.condition(), a.block(depth-1), a.block(depth-1))
	case choice < 4 && depth > 0 && a.loops < 2:
		heading := a.pick("for (i = 0; i < N; i++)", "for (i = N; i > 0; i--)", "for (i = 1; i <= N; i += 2)")
		heading = strings.NewReplacer("i", fmt.Sprint("i", a.loops), "N", a.pick("4", "(v1 & 7)")).Replace(heading)
		a.loops++
		defer func() { a.loops-- }()
		return heading + " {\n" + a.block(depth-1) + "}\n"
	case choice == 4 && a.loops > 0:
		return "if (" + a.condition() + ") " + a.pick("break;\n", "continue;\n")
	case choice == 4:
		return "if (" + a.condition() + ") return;\n"
	case choice == 5:
		return a.observation(a.expression(2))
	case choice == 6:
		operator, step := a.pick("+", "-"), a.pick("1", "2", a.expression(0))
		if a.isChecked && a.loops > 0 {
			return fmt.Sprintf("%s = STEP(%s, %[1]s, %[3]s, %s);\n", target, typ, operator,
				step) + a.observation(target)
		} else if a.isChecked {
			return target + " = " + a.cast(typ, a.operation(target, operator, step)) + ";\n" + a.observation(target)
		}
		return target + " " + operator + "= " + step + ";\n" + a.observation(target)
	}
	return target + " = " + a.converted(typ, a.expression(a.IntN(3))) + ";\n" + a.observation(target)
}

func (a *author) block(depth int) (text string) {
	for range 1 + a.IntN(3) {
		text += a.statement(depth)
	}
	return text + a.observation(a.expression(a.IntN(2)))
}

// functions returns the text of some functions, and the statements that run them.
func (a *author) functions(count int) (text, runs string) {
	for number := range count {
		for i := range a.types {
			a.types[i] = a.integerType()
		}
		t := a.types
		text += fmt.Sprintf("void f%d(%s v0, %s v1, %s v2) {\n", number, t[0], t[1], t[2])
		text += fmt.Sprintf("%s v3 = 0; %s v4 = 9; %s t[4] = {%s}; int i0 = 0, i1 = 0;\n%s%s}\n",
			t[3], t[4], t[5], a.pick("0", "1, 2, 3, 4"), a.block(2), a.block(1))
		runs += fmt.Sprintf("RUN(f%d, %s, %s, %s)\n", number, t[0], t[1], t[2])
	}
	return text, runs
}

// claim is what the interpreter says of one observation: a range for each path that reaches it.
type claim struct {
	function string
	ranges   [][2]int64
}

func claimsOf(t *testing.T, text string) map[int64]*claim {
	t.Helper()
	text = "void see(int, long);\n" + text
	index, claims := project.OfFile("a.c", text), map[int64]*claim{}
	in := absint.New(ir.NewSession(index), absint.NewProgram(index.Size()))
	watcher := &absint.Checker{Call: func(r *absint.Run, c *absint.Call) {
		lo, hi := r.State.Range(c.Values[1])
		own := claims[c.Values[0].K]
		own.ranges = append(own.ranges, [2]int64{lo, hi})
	}}
	for _, d := range syntax.Split(text).Functions {
		for range strings.Count(d.Text, "see(") {
			claims[int64(len(claims)+1)] = &claim{function: d.Text}
		}
		host := absint.Host{Scope: in.Session.Scope(0), Checkers: absint.Checkers{watcher}}
		run, err := in.Original(host, syntax.Tokenize(d.Text))
		if err != nil {
			t.Fatalf("%v:\n%s", err, d.Text)
		}
		run.Release()
	}
	return claims
}

func observe(t *testing.T, text, runs string) string {
	t.Helper()
	gcc, err := exec.LookPath("gcc")
	if err != nil || runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("no GCC for x86-64 Linux")
	}
	binary := filepath.Join(t.TempDir(), "a")
	compile := exec.Command(gcc, "-w", "-fwrapv", "-x", "c", "-", "-o", binary)
	compile.Stdin = strings.NewReader(harness + text + "int main(void) {\n" + runs + "}")
	if messages, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, messages)
	}
	printed, err := exec.Command(binary).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

func TestRealValuesStayWithinTheComputedRanges(t *testing.T) {
	write := func(isChecked bool) (text, runs string) {
		return (&author{Rand: rand.New(rand.NewPCG(*rangeSeed, 0)), isChecked: isChecked}).functions(*rangeFunctions)
	}
	plain, _ := write(false)
	checked, runs := write(true)
	claims, failed, reached, narrow := claimsOf(t, plain), map[string]bool{}, map[int64]bool{}, 0
	for line := range strings.Lines(observe(t, checked, runs)) {
		first, second, _ := strings.Cut(strings.TrimSpace(line), " ")
		place, _ := strconv.ParseInt(first, 10, 64)
		value, _ := strconv.ParseInt(second, 10, 64)
		c := claims[place]
		isWide := func(r [2]int64) bool { return r[0] < -100 || r[1] > 100 }
		holds := func(r [2]int64) bool { return r[0] <= value && value <= r[1] }
		if !reached[place] && !slices.ContainsFunc(c.ranges, isWide) {
			narrow++
		}
		reached[place] = true
		if !failed[c.function] && !slices.ContainsFunc(c.ranges, holds) {
			failed[c.function] = true
			t.Errorf("see(%d) got %d, which is outside %v, in\n%s", place, value, c.ranges, c.function)
		}
	}
	// Runs that all end early, or ranges that say nothing, would pass too.
	if 3*len(reached) < len(claims) || 4*narrow < len(reached) {
		t.Errorf("of %d observations, %d are reached, %d with narrow ranges", len(claims), len(reached), narrow)
	}
}
