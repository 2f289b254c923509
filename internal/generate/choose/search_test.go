package choose

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func TestOnlyAGuardWhoseLossGaveNothingIsLeftAlone(t *testing.T) {
	tree, function := Analysed(t, `int get(int at) {
		static int table[8];
		if (prepare()) return -1;
		if (at >= 8) return -1;
		return table[at];
	}`)
	s := search{Request: Request{Limit: 1, MinConfidence: new(0.0)}, Function: function}
	needless, needed := tree.Body.Children[1], tree.Body.Children[2]
	for _, guard := range []*node{needless, needed} {
		deletion := &edit.Edit{Kind: edit.DeleteStatements, Node: guard, Removed: []*node{guard}}
		script := edit.Script{edit.Deletion(guard.Span)}
		s.tokens = script.Tokens(nil, tree.Tokens)
		s.judge(Choice{Proposal: editor.Proposal{Edit: deletion, Script: script}, lift: 1})
	}
	for name, c := range map[string]struct {
		edit edit.Edit
		want bool
	}{
		"ignoring the needless guard":  {edit.Edit{Kind: edit.IgnoreResult, Node: needless}, true},
		"rewriting the needless guard": {edit.Edit{Kind: edit.Rewrite, Node: needless}, false},
		"delaying the needed guard":    {edit.Edit{Kind: edit.SwapStatements, Node: needed}, false},
	} {
		if got := s.isWeakerThanBarren(&c.edit); got != c.want {
			t.Errorf("%s is left out: %v", name, got)
		}
	}
}
