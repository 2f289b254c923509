package disguise

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
)

const prelude = `#include <stdio.h>
#include <stddef.h>
typedef unsigned char byte;
struct box { int n, *at; };
#define TWICE(x) x * 2
#define SPAN 3 + 1
#define BUMP (total++)
#define TWO(x) x++; x++
static int less(int x) { return x - 3; }
`

// source has each construct that is rewritten, beside the near misses that would change its result if they were.
const source = `int NAME(int a, int b, int *p)
{
	int total = 0;
	unsigned mask = 0x1f;
	int i, n = a;
	struct box box;
	long first;
	long second = 2;
	if (a < 0 || b > 12) /* the guard */
		return -1;
	if (!p) {
		return 17;
	}
	box.n = b;
	box.at = p;
	for (i = 0; i < 4 && n != 0; i++) {
		if (box.at[i] == b)
			continue;
		total += p[i] * n;
		n -= SPAN;
		--box.n;
	}
	for (i = 0; i < b; i++)
		second = second + i;
	first = less(a);
	if (first == 0)
		second++;
	if ((first = less(b)) > 7) {
		if (second)
			return (99);
	}
	if ((a > 7) && p)
		return second;
	else
		total -= second;
	if (a < b)
		total += 5;
	else
		total -= 2;
	if (a > 2 && b)
		total ^= mask;
	if (b & 1)
		TWO(total);
	if (a == 3)
		total -= a - b + n;
	else {
		total *= 3;
	}
#ifdef NEVER
	total = 99;
#endif
	total += TWICE(a + b) + (b ?: 5);
	total += (byte)(total) == 44 ? 1 : (a < b < 1);
	switch (a) {
	case 1:
		BUMP;
		break;
	default:
		if (b == 2)
			break;
		total++;
	}
	return total + box.n;
}`

const guard = "\tif (a < 0 || b > 12) /* the guard */\n\t\treturn -1;\n"

var macros = perturb.Macros{
	IsMacro:  func(name string) bool { return strings.Contains(prelude, "#define "+name) },
	Captures: func(variable string) bool { return variable == "total" },
}

func write(b *Balancer, flawed string, seed uint64) (Side, Side) {
	return b.Write(Prepare(Input{
		Original: TextOf(source), Flawed: TextOf(flawed), Macros: macros, AgainstMemory: true, Seed: seed,
	}))
}

func TestBothSidesComputeWhatTheyDid(t *testing.T) {
	flawed := strings.Replace(source, guard, "", 1)
	named := func(code, name string) string { return strings.Replace(code, "NAME", name, 1) + "\n" }
	program, checks := prelude+named(flawed, "flawed")+named(source, "safe"), ""
	var b Balancer
	for seed := range uint64(60) {
		f, s := write(&b, flawed, seed)
		for side, code := range map[string]string{"flawed": f.Code, "safe": s.Code} {
			name := fmt.Sprint(side, seed)
			program += named(code, name)
			checks += fmt.Sprintf("if (%s(a, b, p) != %s(a, b, p)) { puts(%[2]q); return 1; }\n", side, name)
		}
	}
	program += "int main(void) { int a, b, k, t[] = {2, 0, 7, 5};\n" +
		"for (a = -1; a < 9; a++) for (b = 0; b < 15; b++) for (k = 0; k < 2; k++) { int *p = k ? t : NULL;\n" +
		checks + "}\nreturn 0; }\n"
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "a.c"), []byte(program), 0o666); err != nil {
		t.Fatal(err)
	}
	run := exec.Command("sh", "-c", "cc -std=gnu89 -Werror=declaration-after-statement a.c && ./a.out")
	run.Dir = folder
	if out, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTheSourceHasEveryStyle(t *testing.T) {
	isOffered := map[perturb.Style]bool{}
	versions := []*perturb.Editable{{Tokens: TextOf(source).Tokens}, {Tokens: TextOf("void f() { g(); h(); }").Tokens}}
	perturb.FindRewrites(macros, versions...)
	for _, rewrite := range append(versions[0].Rewrites, versions[1].Rewrites...) {
		isOffered[rewrite.Style] = true
	}
	for style := range perturb.StyleCount {
		if !isOffered[style] {
			t.Errorf("style %d is never offered", style)
		}
	}
}

func TestALostGuardCannotBeToldByCounting(t *testing.T) {
	var b Balancer
	var length, distance shortcut.Ordering
	for seed := range uint64(40) {
		flawed, safe := write(&b, strings.Replace(source, guard, "", 1), seed)
		length.Add(len(flawed.Code), len(safe.Code))
		distance.Add(flawed.Distance, safe.Distance)
		if safe.Distance == 0 || strings.Contains(safe.Code, "guard") || strings.Contains(safe.Code, " mask") {
			t.Fatalf("the safe side is too like the source:\n%s", safe.Code)
		}
		heading := func(s Side) string { return strings.Split(s.Code, "\n")[0] }
		if heading(flawed) != heading(safe) {
			t.Fatalf("the sides start with %q and %q", heading(flawed), heading(safe))
		}
		const storeLine = 13
		lines := flawed.Follow(storeLine)
		if len(lines) != 1 || !strings.Contains(strings.Split(flawed.Code, "\n")[lines[0]-1], ".at = ") {
			t.Fatalf("the flaw has gone to lines %v of:\n%s", lines, flawed.Code)
		}
	}
	if length.Share() > 0.6 || distance.Share() > 0.6 {
		t.Errorf("length orders %.2f of the pairs, and distance %.2f", length.Share(), distance.Share())
	}
}

// An answer may speak of "the first" of two like operations.
func TestQuotesKeepTheirOrderAndCount(t *testing.T) {
	const code = "int f(int *p, int a, int b) { if (a == b) return *p + 1; else b = *p + 2; " +
		"if (a < 0 || b < 0) return *p + 3; return 0; }"
	in := Input{
		Original: TextOf(code), Flawed: TextOf(strings.Replace(code, "b < 0", "b < 1", 1)), Quotes: []string{"*p +"},
	}
	var b Balancer
	for in.Seed = range uint64(40) {
		flawed, safe := b.Write(Prepare(in))
		for _, side := range []string{flawed.Code, safe.Code} {
			if strings.Count(side, "*p +") != 3 || strings.Index(side, "*p + 1") > strings.Index(side, "*p + 2") {
				t.Fatalf("got\n%s", side)
			}
		}
	}
}

func TestQuotesStayAndAShorterDecoyIsTheSafeSide(t *testing.T) {
	quotes := []string{"a < 0 || b > 12", "total += p[i] * n", "!p"}
	in := Input{
		Original: TextOf(source), Flawed: TextOf(strings.Replace(source, "--box.n;", "", 1)), Macros: macros,
		Quotes: quotes,
	}
	var b Balancer
	for in.Seed = range uint64(20) {
		flawed, safe := b.Write(Prepare(in))
		for _, quote := range quotes {
			if !strings.Contains(flawed.Code, quote) || !strings.Contains(safe.Code, quote) {
				t.Fatalf("%q is lost:\n%s\n%s", quote, flawed.Code, safe.Code)
			}
		}
	}
	for decoy, want := range map[string]bool{
		strings.Replace(source, "box.n = b;", "", 1):   true,
		strings.Replace(source, guard, "", 1):          false, // it lacks a quote
		strings.Replace(source, "n != 0", "0 != n", 1): false,
	} {
		if in.Decoy = TextOf(decoy); Prepare(in).UsesDecoy != want {
			t.Errorf("want %v for:\n%s", want, decoy)
		}
	}
}

func BenchmarkPair(b *testing.B) {
	in := Input{Original: TextOf(source), Flawed: TextOf(strings.Replace(source, guard, "", 1)), Macros: macros}
	var balancer Balancer
	for b.Loop() {
		balancer.Write(Prepare(in))
	}
}
