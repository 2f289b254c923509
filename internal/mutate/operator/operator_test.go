package operator

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// Each operator has an archive. A file named "case" is followed by all the variants that the operator makes of it,
// and a "near miss" has none.
func TestOperators(t *testing.T) {
	for _, o := range All {
		t.Run(o.Name, func(t *testing.T) {
			archive, err := txtar.ParseFile("testdata/" + o.Name + ".txtar")
			if err != nil {
				t.Fatal(err)
			}
			counts := map[string]int{}
			for i, file := range archive.Files {
				counts[file.Name]++
				if file.Name == "variant" {
					continue
				}
				var want []string
				for next := i + 1; next < len(archive.Files) && archive.Files[next].Name == "variant"; next++ {
					want = append(want, string(archive.Files[next].Data))
				}
				if got := variants(t, o, string(file.Data)); !slices.Equal(got, want) {
					t.Errorf("got\n%s\nwant\n%s", strings.Join(got, ""), strings.Join(want, ""))
				}
			}
			if counts["variant"] == 0 || counts["near miss"] == 0 || o.Doc == "" {
				t.Error("an operator needs a description, a case and a near miss")
			}
		})
	}
}

func variants(t *testing.T, o *Operator, source string) (texts []string) {
	f, err := syntax.Parse(source)
	if err != nil || f.Damaged {
		t.Fatalf("does not parse (%v):\n%s", err, source)
	}
	var edits []edit.Edit
	Edits(f, func(e *edit.Edit) {
		if e.Operator == o.Name {
			edits = append(edits, e.Clone())
		}
	})
	tidier := edit.NewTidier(f)
	for i := range edits {
		if script, clean := tidier.Tidy(&edits[i]); clean {
			texts = append(texts, edit.Apply(f, script).Text)
		}
	}
	return texts
}
