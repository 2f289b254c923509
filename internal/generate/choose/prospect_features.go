package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// nameOf tells edits apart as far as that says something of their effect.
func nameOf(e *edit.Edit) string {
	switch {
	case e.Operator != "":
		return e.Operator
	case e.Template != nil:
		return strings.ReplaceAll(e.Template.Before+"=>"+e.Template.After, " ", "")
	case e.Kind == edit.DeleteStatements && len(e.Removed) > 1:
		return "delete-several"
	case e.Kind == edit.SwapStatements:
		return "swap-" + e.Node.Kind.String() + "-" + e.Kept.Kind.String()
	case e.Kind == edit.KeepOperand && e.Node.Kind == syntax.Binary:
		return "keep-" + e.Node.Text
	}
	return e.Kind.String() + "-" + e.Node.Kind.String()
}

// eachFeature visits what the prospects know of an edit. A feature's name is its two parts joined.
func (s screen) eachFeature(e *edit.Edit, visit func(prefix, trait string)) {
	touched, name := e.Lost(), nameOf(e)
	if e.Kind == edit.SwapStatements {
		touched.End = e.Kept.End
	}
	site := s.host.Site(touched, s.interest)
	visit("", name)
	for _, traits := range [...][]string{site.Reliances, site.Guard, site.Tokens, site.Function} {
		for _, trait := range traits {
			visit("", trait)
		}
	}
	name += "/"
	for _, traits := range [...][]string{site.Reliances, s.sequelOf(e.Node)} {
		for _, trait := range traits {
			visit(name, trait)
		}
	}
}

// sequelOf says what next becomes of the first variable in some code, which mostly decides whether its edit matters.
//
//	int err = 0;
//	if (!n)
//		goto out; // "past-jump"
//	err = fill(n); // "before:=" and "as-deep"
func (s screen) sequelOf(n *node) (traits []string) {
	const farthest = 400
	own := s.TokensOf(n.Span)
	first := slices.IndexFunc(own, func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && s.Variable(t.Text) != nil
	})
	if first < 0 {
		return []string{"no-variable"}
	}
	depth, way := 0, "straight"
	for at := n.End; at < min(n.End+farthest, len(s.Tokens)-1); at++ {
		switch t := &s.Tokens[at]; {
		case t.Hash == own[first].Hash:
			use, level := "before:word", [...]string{"outside", "as-deep", "deeper"}[1+cmp.Compare(depth, 0)]
			if next := &s.Tokens[at+1]; next.Kind == syntax.TokenPunct {
				use = "before:" + next.Text
			}
			if before := &s.Tokens[at-1]; before.Kind == syntax.TokenPunct || before.Kind == syntax.TokenKeyword {
				traits = append(traits, "after:"+before.Text)
			}
			return append(traits, use, level, way, use+"/"+level+"/"+way)
		case t.Text == "goto":
			way = "past-jump"
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
		}
	}
	return []string{"no-sequel"}
}
