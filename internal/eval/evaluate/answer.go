package evaluate

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// FirstChoice is the variant of a function that an editor is measured by. It is empty if there is none.
func FirstChoice(e editor.Editor, function string) (string, error) {
	f, _ := syntax.Parse(function) // what does not parse has no answer
	drafter, drafts := e.(editor.Drafter)
	switch {
	case f == nil:
	case drafts:
		written, err := drafter.Drafts(f)
		if err != nil || len(written) == 0 {
			return "", err
		}
		return written[0].Text, nil
	default:
		if proposals := e.Propose(f, editor.Request{Limit: 1}); len(proposals) > 0 {
			return edit.Apply(f, proposals[0].Script).Text, nil
		}
	}
	return "", nil
}

// ChangeBetween is what turning one text into another does to lines, whatever their layout.
func ChangeBetween(before, after string) Change {
	return changeOf(syntax.Tokenize(before), syntax.Tokenize(after))
}

// NewShare is count of some pairs.
func NewShare(count, of int) Share { return Share{count, of, stats.Wilson(count, of)} }

// Divide counts edits by what they do to lines.
func Divide(changes []Change) Changes {
	var counts [Replaces + 1]int
	for _, change := range changes {
		counts[change&Replaces]++
	}
	return Changes{
		NewShare(counts[Adds], len(changes)), NewShare(counts[Deletes], len(changes)),
		NewShare(counts[Replaces], len(changes)),
	}
}
