package perturb

import (
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// cutContext removes each statement that is the same on both sides, unless it is next to one that is not.
func cutContext(s sides) (texts [2]string) {
	var same []counterparts
	unchanged := map[*syntax.Node]bool{nil: true}
	for _, c := range counterpartsIn(s) {
		if syntax.SameTokens(s[0].TokensOf(c[0].Span), s[1].TokensOf(c[1].Span)) {
			same, unchanged[c[0]], unchanged[c[1]] = append(same, c), true, true
		}
	}
	isFar := func(n *syntax.Node) bool { return unchanged[n.Sibling(-1)] && unchanged[n.Sibling(1)] }
	var scripts [2]edit.Script
	end := 0
	for _, c := range same {
		if c[0].First < end {
			continue // inside a statement that is dealt with
		}
		end = c[0].End
		if isFar(c[0]) && isFar(c[1]) && s[0].Plain(c[0].Span) {
			for side, n := range c {
				scripts[side] = append(scripts[side], edit.Op{Action: edit.Delete, At: n.Span})
			}
		}
	}
	return [2]string{edit.Apply(s[0], scripts[0]).Text, edit.Apply(s[1], scripts[1]).Text}
}
