package syntax

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var update = flag.Bool("update", false, "rewrite the expected trees")

// outlineOf spells a tree as nested kinds, with the source of each leaf.
func outlineOf(f *Function, n *Node) string {
	if len(n.Children) == 0 {
		return fmt.Sprintf("%s‹%s›", n.Kind, strings.Join(strings.Fields(f.Text(n.Span)), " "))
	}
	var children []string
	for _, child := range n.Children {
		children = append(children, outlineOf(f, child))
	}
	return fmt.Sprintf("%s(%s)", strings.TrimSpace(n.Kind.String()+" "+n.Text), strings.Join(children, " "))
}

// describeFile lists each function with its line, its variables and its statements.
func describeFile(t *testing.T, src string) string {
	var out strings.Builder
	for _, d := range Split(src).Functions {
		if src[d.Start:d.Start+len(d.Text)] != d.Text {
			t.Errorf("%s is not at its offset", d.Name)
		}
		if d.Err != nil {
			fmt.Fprintf(&out, "%d %s: %v\n", d.Line, d.Name, d.Err)
			continue
		}
		f, err := Parse(d.Text)
		if err != nil || f.Damaged || f.Name != d.Name {
			t.Fatalf("%s: error %v, or damaged, or another name", d.Name, err)
		}
		var names []string
		for _, v := range f.Variables {
			names = append(names, strings.Repeat("*", v.Pointers)+v.Name)
		}
		fmt.Fprintf(&out, "%d %s %v\n", d.Line, d.Name, names)
		for _, statement := range f.Body.Children {
			fmt.Fprintf(&out, "\t%s\n", outlineOf(f, statement))
		}
	}
	return out.String()
}

// Each NAME.c of the archive is followed by what is read from it. CRLF, a BOM and Latin-1 must change nothing.
func TestReadingRealC(t *testing.T) {
	const path = "testdata/reading.txtar"
	archive, err := txtar.ParseFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 2 {
		src, want := string(archive.Files[i].Data), &archive.Files[i+1]
		t.Run(archive.Files[i].Name, func(t *testing.T) {
			if *update {
				want.Data = []byte(describeFile(t, src))
			}
			for _, saved := range []string{
				src, strings.ReplaceAll(src, "\n", "\r\n"), "\ufeff" + src, "/* caf\xe9 */" + src,
			} {
				if got := describeFile(t, saved); got != string(want.Data) {
					t.Fatalf("got\n%s\nwant\n%s", got, want.Data)
				}
			}
		})
	}
	if *update {
		if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTokenize(t *testing.T) {
	var got []string
	for _, token := range Tokenize("a->b<<=0x1e+2 /* c */ 1e+2 L\"x\\\"\" // d \\\n e\n'\\''...") {
		got = append(got, token.Text)
	}
	if want := []string{"a", "->", "b", "<<=", "0x1e", "+", "2", "1e+2", `L"x\""`, `'\''`, "..."}; !slices.Equal(got,
		want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDeclarationsBeforeTheFunction(t *testing.T) {
	f, err := Parse("#include <x.h>\nstruct s { int n; };\nstatic int t[8];\nint get(int i) { return t[i]; }")
	if err != nil {
		t.Fatal(err)
	}
	if f.Name != "get" || f.Variable("i") == nil || f.Damaged {
		t.Errorf("got %q with the body %s", f.Name, f.Text(f.Body.Span))
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]error{
		"int x;":              ErrNoFunction,
		"void f() { if (x) {": ErrUnbalanced,
		"void f() " + strings.Repeat("{", 10_000) + strings.Repeat("}", 10_000): ErrTooDeep,
		"void f() { return 1" + strings.Repeat("+1", 10_000) + "; }":            ErrTooDeep,
		"void f() {" + strings.Repeat("\n#if A", 10_000) + "\n}":                ErrTooDeep,
		"void f() {" + strings.Repeat("g();", MaxFunctionBytes/4) + "}":         ErrTooLarge,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%.30q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	archive, err := txtar.ParseFile("testdata/reading.txtar")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range archive.Files {
		f.Add(string(file.Data))
	}
	f.Fuzz(func(t *testing.T, src string) {
		texts := []string{src}
		for _, d := range Split(src).Functions {
			texts = append(texts, d.Text)
		}
		for _, text := range texts {
			function, err := Parse(text)
			if err != nil {
				continue
			}
			for _, n := range function.Nodes[1:] {
				if n.Len() < 0 || !n.Parent.Contains(n.Span) {
					t.Fatalf("%s %v lies outside its %s %v", n.Kind, n.Span, n.Parent.Kind, n.Parent.Span)
				}
			}
		}
	})
}
