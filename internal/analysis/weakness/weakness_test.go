package weakness_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis/program"
	"github.com/flawgraft/flawgraft/internal/analysis/weakness"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// In the C of the cases, "// want RULE CWE" marks a line that some edit must make unsafe in that way.
// Any finding that is not marked is a fault, so a function without marks is a near miss.
var (
	marks  = regexp.MustCompile(` // want .*`)
	wanted = regexp.MustCompile(`want ([a-z-]+ \d+)`)
)

func TestRules(t *testing.T) {
	graft, err := registry.Open("")
	if err != nil {
		t.Fatal(err)
	}
	archives, _ := filepath.Glob("testdata/*.txtar")
	shown := map[weakness.Rule]bool{}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range archive.Files {
			file := syntax.Split(string(source.Data))
			file.Scope.Program = program.OfFile(string(source.Data))
			for _, definition := range file.Functions {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+definition.Name, func(t *testing.T) {
					f, err := syntax.Parse(marks.ReplaceAllString(definition.Text, ""))
					if err != nil || f.Damaged {
						t.Fatalf("does not parse: %v", err)
					}
					f.Scope = file.Scope
					proposals := graft.Propose(f, editor.Request{Harmful: true})
					afterBrace, _, _ := strings.Cut(string(source.Data)[definition.Start+len(definition.Text):], "\n")
					compare(t, definition.Text+afterBrace, f, proposals)
					for _, p := range proposals {
						shown[p.Finding.Rule] = true
					}
				})
			}
		}
	}
	for rule := weakness.NoRule + 1; rule < weakness.RuleCount; rule++ {
		if !shown[rule] {
			t.Errorf("no case shows the rule %s", rule)
		}
	}
}

// A tree that is large enough to show a field being cleared, and does not, gives no label for its check.
func TestFieldsThatAreNeverCleared(t *testing.T) {
	graft, err := registry.Open("")
	if err != nil {
		t.Fatal(err)
	}
	const (
		check  = "int size(struct s *s) { if (!s->part) return 0; return s->part->size; }\n"
		clears = "void cut(struct s *s) { if (s->part) s->part = NULL; }"
	)
	padding := "/*" + strings.Repeat(" ", 10_000) + "*/"
	for source, want := range map[string]int{check: 1, check + padding: 0, check + padding + clears: 1} {
		file := syntax.Split(source)
		f, err := syntax.Parse(file.Functions[0].Text)
		if err != nil {
			t.Fatal(err)
		}
		f.Scope, file.Scope.Program = file.Scope, program.OfFile(source)
		if got := len(graft.Propose(f, editor.Request{Harmful: true})); got != want {
			t.Errorf("%d bytes: got %d edits, want %d", len(source), got, want)
		}
	}
}

func compare(t *testing.T, marked string, f *syntax.Function, proposals []editor.Proposal) {
	var want, got []string
	for i, line := range strings.Split(marked, "\n") {
		for _, mark := range wanted.FindAllStringSubmatch(line, -1) {
			want = append(want, fmt.Sprintf("line %d: %s", i+1, mark[1]))
		}
	}
	for _, p := range proposals {
		finding := fmt.Sprintf("line %d: %s %d", f.Line(p.Finding.Token), p.Finding.Rule, p.Finding.CWE[0])
		if got = append(got, finding); !slices.Contains(want, finding) {
			t.Errorf("unwanted %s: %s\n%s", finding, p.Finding.Why(f), edit.Apply(f, p.Script).Text)
		}
		if why := p.Finding.Why(f); strings.ContainsAny(why, "\x00\n") || !strings.HasSuffix(why, ".") {
			t.Errorf("the reason is no sentence: %q", why)
		}
		for _, id := range p.Finding.CWE {
			if cwe.Titles[id] == "" {
				t.Errorf("CWE-%d has no title", id)
			}
		}
	}
	for _, finding := range want {
		if !slices.Contains(got, finding) {
			t.Errorf("missing %s", finding)
		}
	}
}
