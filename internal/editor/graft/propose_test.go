package graft

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/models"
)

func embedded(t testing.TB) *Model { return loaded(t, models.Default) }

func loaded(t testing.TB, stored []byte) *Model {
	file, err := modelfile.Open(stored)
	if err != nil {
		t.Fatal(err)
	}
	m, err := Load(file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// Whatever the text, proposing must not fail. For C that parses, every variant must be new, be what
// its script says, keep all other bytes, and, if it is a single edit, parse again.
func FuzzPropose(f *testing.F) {
	m := embedded(f)
	paths, _ := filepath.Glob("../../*/*/testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for _, file := range archive.Files {
			for _, d := range syntax.Split(string(file.Data)).Functions {
				f.Add(d.Text, false)
				f.Add(d.Text, true)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string, strict bool) {
		function, err := syntax.Parse(text)
		if err != nil {
			return
		}
		seen := map[uint64]bool{syntax.Fingerprint(function.Tokens): true}
		var request editor.Request
		if strict {
			request.Filter = func(e *edit.Edit) bool { return len(e.Script()) > 0 }
		}
		for _, p := range m.Propose(function, request) {
			variant := edit.Apply(function, p.Script)
			if rebuilt := splice(text, variant.Ranges); rebuilt != variant.Text {
				t.Fatalf("the ranges give\n%s\nbut the text is\n%s", rebuilt, variant.Text)
			}
			if p.Score <= 0 || p.Score >= 1 {
				t.Fatalf("the score %v is no probability", p.Score)
			}
			if function.Damaged || !isSound(function) {
				continue
			}
			tokens := syntax.Tokenize(variant.Text)
			if edit.NewHasher(tokens).Variant(nil) != edit.NewHasher(function.Tokens).Variant(p.Script) ||
				seen[syntax.Fingerprint(tokens)] {
				t.Fatalf("%s: not the tokens of its script, or not new:\n%s", p.Kind, variant.Text)
			}
			seen[syntax.Fingerprint(tokens)] = true
			if again, err := syntax.Parse(variant.Text); strict && (err != nil || again.Damaged) {
				t.Fatalf("%s: does not parse:\n%s", p.Kind, variant.Text)
			}
		}
	})
}

// isSound leaves out text that no compiler would read: literals left open, stray backslashes and stray "#".
func isSound(f *syntax.Function) bool {
	for _, t := range f.Tokens {
		quoted := t.Kind == syntax.TokenString || t.Kind == syntax.TokenChar
		if quoted && len(syntax.Tokenize(t.Text+" x")) != 2 || t.Text == "\\" || t.Text == "#" && !t.StartsLine {
			return false
		}
	}
	return true
}

func splice(text string, ranges []edit.Range) string {
	for i := len(ranges) - 1; i >= 0; i-- {
		text = text[:ranges[i].Start] + ranges[i].Text + text[ranges[i].End:]
	}
	return text
}
