package feature

import (
	"slices"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// ofFirstGuard describes the deletion of a function's first if statement.
func ofFirstGuard(t *testing.T, source string, dataFlow bool) *Vector {
	f, err := syntax.Parse(source)
	if err != nil {
		t.Fatal(err)
	}
	guard := f.Nodes[slices.IndexFunc(f.Nodes, func(n *node) bool { return n.Kind == syntax.If })]
	in := Input{Edit: edit.Deleting(guard)}
	in.Script = in.Edit.Script()
	options := Options{DataFlow: dataFlow, Templates: new(pattern.Templates)}
	return NewExtractor(f, edit.NewHasher(f.Tokens), options).Extract(&in)
}

const lookUp = "int f(int *t) { int i = next(); if (i > 7) return -1; note(i); return t[i]; }"

func TestLayoutAndCommentsAreNotSeen(t *testing.T) {
	plain := ofFirstGuard(t, lookUp, true)
	spaced := ofFirstGuard(t, `int f(int *t)
{
	int i = next();

	/* The table has eight entries. */
	if (i > 7)
		return -1;
	note(i);
	return t[i];
}`, true)
	if plain.Dense != spaced.Dense || !slices.Equal(plain.Sparse, spaced.Sparse) {
		t.Error("the same tokens have other features")
	}
}

func TestDataFlowReachesPastTheNearestUse(t *testing.T) {
	dense := ofFirstGuard(t, lookUp, true).Dense
	if got := useClass(dense[denseSubjectOrigin]); got != setByCall {
		t.Errorf("the origin is %d, and not a call", got)
	}
	if got := sinks[dense[denseSink]-1]; got != asIndex {
		t.Errorf("the sink is %d, and not an index", got)
	}
}

func TestFirstEditionGetsNoLaterFeature(t *testing.T) {
	v := ofFirstGuard(t, lookUp, false)
	if slices.Max(v.Dense[FirstEditionCount:]) > 0 ||
		slices.ContainsFunc(v.Sparse, func(s Sparse) bool { return s.Group() == flowGroup }) {
		t.Error("a feature was added that the model has no weights for")
	}
}
