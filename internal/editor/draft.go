package editor

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Draft is the text of a variant, which need not be C.
type Draft struct {
	Text  string
	Score float64
}

// Drafter is an editor that may write what it cannot propose. It is measured by all that it writes.
type Drafter interface {
	// Drafts returns variants of a function, best first.
	Drafts(f *syntax.Function) ([]Draft, error)
}

// Parse returns the draft's tree, or nil if it parses less well than the function that it was made from.
func (d Draft) Parse(original *syntax.Function) *syntax.Function {
	f, err := syntax.Parse(d.Text)
	if err != nil || f.Damaged && !original.Damaged || f.Name == "" && original.Name != "" ||
		len(f.Tokens)-f.Body.End > len(original.Tokens)-original.Body.End {
		return nil
	}
	return f
}
