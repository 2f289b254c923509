package ir_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var seed = flag.Uint64("seed", 1, "the seed of the random C that is compared with GCC")

// writer makes random C.
type writer struct {
	*rand.Rand
	// types lists the complete types so far, and integers those among them that a bit-field can have.
	types, integers []string
	names           int
}

var integerTypes = []string{
	"char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long long",
}

func newWriter() *writer {
	return &writer{
		Rand: rand.New(rand.NewPCG(*seed, 0)), integers: integerTypes,
		types: append([]string{"_Bool", "void *", "float", "double", "long double", "__int128"}, integerTypes...),
	}
}

func (w *writer) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

// seldom returns one of some texts one time in six, and otherwise nothing.
func (w *writer) seldom(choices ...string) string {
	if w.IntN(6) > 0 {
		return ""
	}
	return w.pick(choices...)
}

func (w *writer) name() string {
	w.names++
	return fmt.Sprint("n", w.names)
}

func (w *writer) literal() string {
	return w.pick("0", "1", "7", "255", "0x7fffffff", "0x80000000", "2147483648", "0xffffffff", "0x7fffffffffffffff",
		"0x8000000000000000", "0xffffffffffffffff", "0x9e3779b97f4a7c15", fmt.Sprint(w.Int64()>>w.IntN(63))) +
		w.pick("", "", "u", "L", "UL")
}

func (w *writer) expression(depth int) string {
	if depth == 0 {
		return w.pick(w.literal(), w.literal(), w.literal(), `'\377'`, `L'\xff'`, "sizeof(short)")
	}
	operand := func() string { return "(" + w.expression(w.IntN(depth)) + ")" }
	switch w.IntN(7) {
	case 0:
		return w.pick("-", "~", "!", "+", "sizeof") + operand()
	case 1:
		return "(" + w.pick(append(integerTypes, "_Bool")...) + ")" + operand()
	case 2:
		return fmt.Sprint("(", operand(), " + 0L)", w.pick("<<", ">>"), w.IntN(64))
	case 3:
		return operand() + w.pick("/", "%") + "(" + operand() + " & ~1 | 2)" // neither 0 nor -1
	case 4:
		return operand() + " ? " + operand() + " : " + operand()
	}
	return operand() + w.pick("+", "-", "*", "&", "|", "^", "<", ">=", "==", "&&", "||") + operand()
}

func (w *writer) attribute() string {
	return w.seldom(" __attribute__((packed))", " __attribute__((aligned(4)))", " __attribute__((__aligned__))")
}

// record returns the braces of a structure or a union, and the paths of the members that have an offset.
func (w *writer) record(depth int) (text string, paths []string) {
	text = "{ char " + w.name() + "; "
	for range 1 + w.IntN(5) {
		switch name := w.name(); w.IntN(8) {
		case 0, 1:
			text += fmt.Sprint(w.pick(w.integers...), " ", name, " : ", 1+w.IntN(8), "; ")
		case 2:
			text += fmt.Sprint("int ", w.pick(name+" : 27", ": 0", ": 5"), "; ")
		case 3:
			text += fmt.Sprint(w.pick(w.types...), " ", name, "[3]; ")
			paths = append(paths, name+"[2]")
		case 4:
			if depth > 0 {
				inner, innerPaths := w.record(depth - 1)
				name = w.pick(name, "")
				text += w.pick("struct ", "union ") + inner + w.attribute() + " " + name + "; "
				for _, path := range innerPaths {
					paths = append(paths, strings.TrimPrefix(name+"."+path, "."))
				}
			}
		default:
			text += w.pick(w.types...) + " " + name + w.attribute() + "; "
			paths = append(paths, name)
		}
	}
	return text + "}", paths
}

// declaration returns that of a new type, and some constants that depend on it.
func (w *writer) declaration() (text string, constants []string) {
	name := w.name()
	if w.IntN(4) == 0 {
		last := w.name()
		text = fmt.Sprintf("enum %s { %s = %s, %s }%s;\n", name, w.name(),
			w.pick("0", "-1", "200", "-129", "70000", "0x80000000", "0x100000000"), last,
			w.seldom(" __attribute__((packed))"))
		name = "enum " + name
		constants = []string{"(" + name + ")-1 > 0", last, "sizeof " + last, "-" + last + " < 0"}
	} else {
		body, paths := w.record(2)
		name = w.pick("struct ", "struct ", "union ") + name
		text = w.pragma() + name + body + w.attribute() + ";\n"
		for _, path := range paths {
			constants = append(constants, "__builtin_offsetof("+name+", "+path+")")
		}
	}
	if w.IntN(4) == 0 && len(w.types) < 24 { // more would make types that are too large
		w.types = append(w.types, name)
	}
	return text, append(constants, "sizeof("+name+")", "_Alignof("+name+")")
}

func (w *writer) pragma() string {
	return w.seldom("#pragma pack(1)\n", "#pragma pack(push, 2)\n", "#pragma pack(push)\n", "#pragma pack(4)\n") +
		w.seldom("#pragma pack()\n", "#pragma pack(pop)\n")
}

// agreeWithGCC compares the bits of each constant, a part at a time, as the interpreter's values have only 62.
func agreeWithGCC(t *testing.T, declarations string, constants []string, value func(string) int64) {
	t.Helper()
	gcc, err := exec.LookPath("gcc")
	if err != nil || runtime.GOARCH != "amd64" || runtime.GOOS != "linux" {
		t.Skip("no GCC for x86-64 Linux")
	}
	program, binary := declarations+"int printf(const char *, ...);\nint main(void) {\n",
		filepath.Join(t.TempDir(), "a")
	for _, constant := range constants {
		program += `printf("%ld\n", (long)(` + constant + "));\n"
	}
	compile := exec.Command(gcc, "-w", "-fwrapv", "-x", "c", "-", "-o", binary)
	compile.Stdin = strings.NewReader(program + "}")
	if messages, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, messages)
	}
	printed, err := exec.Command(binary).Output()
	wanted := strings.Fields(string(printed))
	if err != nil || len(wanted) != len(constants) {
		t.Fatalf("%d values for %d constants: %v", len(wanted), len(constants), err)
	}
	for i, constant := range constants {
		got := value("(long)("+constant+") >> 32")<<32 + value("(unsigned)("+constant+")")
		if fmt.Sprint(got) != wanted[i] {
			t.Fatalf("%s%s is %d, not %s", declarations, constant, got, wanted[i])
		}
	}
}

func TestConstantsFoldAsInGCC(t *testing.T) {
	w := newWriter()
	var constants []string
	for range 1500 {
		constants = append(constants, w.expression(4))
	}
	agreeWithGCC(t, "", constants, func(constant string) int64 { return valueOf(t, "", constant) })
}

func TestLayoutsAreThoseOfGCC(t *testing.T) {
	w, declarations := newWriter(), ""
	var constants []string
	for range 150 {
		text, own := w.declaration()
		declarations, constants = declarations+w.seldom("")+text, append(constants, own...)
	}
	scope := scopeOf(declarations)
	agreeWithGCC(t, declarations, constants, func(constant string) int64 { return valueIn(t, scope, constant) })
}
