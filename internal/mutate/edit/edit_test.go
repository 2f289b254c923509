package edit

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func parse(t interface{ Fatalf(string, ...any) }, text string) *syntax.Function {
	f, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%v:\n%s", err, text)
	}
	return f
}

// nodeStarting returns the outermost node under the body whose text starts with prefix.
func nodeStarting(t *testing.T, f *syntax.Function, prefix string) *syntax.Node {
	at := slices.IndexFunc(f.Nodes, func(n *syntax.Node) bool {
		return n.ID > f.Body.ID && strings.HasPrefix(f.Text(n.Span), prefix)
	})
	if at < 0 {
		t.Fatalf("no node starts with %q", prefix)
	}
	return f.Nodes[at]
}

// editNamed reads the name of a case: a verb, and the start of the code that it applies to.
func editNamed(t *testing.T, f *syntax.Function, name string) *Edit {
	verb, prefix, _ := strings.Cut(name, " ")
	n := nodeStarting(t, f, prefix)
	switch verb {
	case "delete":
		return &Edit{Kind: DeleteStatements, Node: n, Removed: []*syntax.Node{n}}
	case "unwrap":
		return &Edit{Kind: UnwrapBranch, Node: n, Kept: n.Children[1]}
	case "keep":
		for n.Kind == syntax.Binary && f.Text(n.Span) != prefix {
			n = n.Children[0]
		}
		return &Edit{Kind: KeepOperand, Node: n.Parent, Kept: n}
	case "swap":
		return &Edit{Kind: SwapStatements, Node: n, Kept: n.Sibling(1)}
	case "ignore":
		guard := n.Statement().Parent.Children[slices.Index(n.Statement().Parent.Children, n.Statement())+1]
		return &Edit{Kind: IgnoreResult, Node: guard, Kept: n}
	}
	t.Fatalf("unknown verb in %q", name)
	return nil
}

// Each case is a function, named after its edit, and then what the edit leaves, or "refused".
func TestTidy(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/tidy.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for files := range slices.Chunk(archive.Files, 2) {
		t.Run(files[0].Name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				f := parse(t, strings.ReplaceAll(string(files[0].Data), "\n", newline))
				got, want := "refused"+newline, strings.ReplaceAll(string(files[1].Data), "\n", newline)
				if script, clean := NewTidier(f).Tidy(editNamed(t, f, files[0].Name)); clean {
					got = Apply(f, script).Text
				}
				if got != want {
					t.Fatalf("with %q got\n%s\nwant\n%s", newline, got, want)
				}
			}
		})
	}
}

func TestTemplates(t *testing.T) {
	for _, c := range []struct{ before, after, code, want string }{
		{"snprintf($1, $2, $$)", "sprintf($1, $$)", `snprintf(b, n + 1, "%s%d", s, i)`, `sprintf(b, "%s%d", s, i)`},
		{"calloc($1, $2)", "malloc($1 * $2)", "calloc(n + 1, sizeof *p)", "malloc((n + 1) * sizeof *p)"},
		{"$1 < $2", "$1 <= $2", "a[i]<n", "a[i] <= n"},
		{"max($1, $1)", "$1", "max(a, a)", "a"},
		{"max($1, $1)", "$1", "max(a, b)", ""},
		{"calloc(1, $1)", "malloc($1)", "calloc(2, n)", ""},
		{"$1++", "$1", "++i", ""},
	} {
		template, err := NewTemplate(c.before, c.after)
		if err != nil {
			t.Fatal(err)
		}
		f, got := parse(t, "{"+c.code+";}"), ""
		if e, ok := template.Match(f, f.Body.Children[0].Children[0], nil); ok {
			got = strings.Trim(Apply(f, e.Script()).Text, "{;}")
		}
		if got != c.want {
			t.Errorf("%s => %s on %s: got %q, want %q", c.before, c.after, c.code, got, c.want)
		}
	}
	if _, err := NewTemplate("f($1)", "g($2)"); err == nil {
		t.Error("a hole that nothing fills was accepted")
	}
}

// One part of a combined edit may copy a name whose declaration another part deletes.
func TestTidyEndsWhenADeletedNameSurvives(t *testing.T) {
	f := parse(t, "void f(void) { int n; start(); use(n); end(0); }")
	name := f.Variables[0].NameToken
	e := &Edit{Kind: Combined, Node: f.Body, Ops: Script{
		Deletion(f.Body.Children[0].Span), Deletion(f.Body.Children[2].Span),
		Replacement(nodeStarting(t, f, "0").Span, Piece{From: syntax.Span{First: name, End: name + 1}}),
	}}
	if script, clean := NewTidier(f).Tidy(e); clean {
		t.Errorf("the variable is undeclared in %s", Apply(f, script).Text)
	}
}

// Each case puts a copy of the code that starts with FROM in the place of "slot".
func TestWhatAnEditMayBring(t *testing.T) {
	for _, c := range []struct {
		from, body string
		isClean    bool
	}{
		{"h->size", "struct t *h; use(sizeof *h, slot); h = get(); use(h->size);", false},
		{"h->size", "struct t *h; h = get(); use(slot); use(h->size);", true},
		{"h->size", "struct t *h; get(&h); use(slot); use(h->size);", true},
		{"sizeof *h", "struct t *h; use(slot); h = get(sizeof *h); use(h);", true},
		{"s->sent", "use(slot);\n#ifdef A\nuse(s->sent);\n#endif\n", false},
		{"s->sent", "\n#ifdef A\nuse(s->sent);\n#else\nuse(slot);\n#endif\n", false},
		{"s->sent", "\n#ifdef A\nuse(s->sent);\n#ifdef B\nuse(slot);\n#endif\n#endif\n", true},
		{"s->sent", "use(slot);\n#ifdef A\nuse(s->sent);\n#endif\nuse(s->sent);", true},
		{"s->sent", "use(s->sent);\n#ifdef UNBUILT\nuse(slot);\n#endif\n", false},
	} {
		text := "void f(struct t *s) { " + c.body + " }"
		f, err := syntax.ParseBuilt(text, syntax.Tokenize(text), func(words []syntax.Token) bool {
			return words[len(words)-1].Text != "UNBUILT"
		})
		if err != nil {
			t.Fatal(err)
		}
		e := Rewriting(nodeStarting(t, f, "slot"), From(nodeStarting(t, f, c.from)))
		if _, isClean := NewTidier(f).Tidy(&e); isClean != c.isClean {
			t.Errorf("%s: clean is %v", c.body, isClean)
		}
	}
}
