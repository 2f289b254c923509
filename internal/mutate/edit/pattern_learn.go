package edit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// The limits on a change that patterns are made of.
const (
	maxPlaces       = 8
	maxPlaceTokens  = 600
	maxAnchorTokens = 80
)

// Change is the rules that make all of a change, or a part of it.
type Change struct {
	Rules []Rule
	Whole bool
}

// Patterns abstracts the change from a to b, of which hunks is the diff. It gives the whole change, each set of
// places that share variables, and each place alone; each of them once nearly as it is, and once with holes for
// every expression that does not matter.
func Patterns(a, b *syntax.Function, hunks []Hunk) (patterns []Change) {
	before, after := NewHasher(a.Tokens), NewHasher(b.Tokens)
	for _, loose := range []bool{false, true} {
		regions := regionsOf(a, hunks, loose)
		if len(regions) > maxPlaces {
			continue
		}
		for _, group := range groupsOf(a, regions) {
			x := abstraction{a: a, b: b, before: before, after: after, loose: loose}
			if rules, ok := x.rules(group); ok && !slices.ContainsFunc(patterns, func(p Change) bool {
				return slices.Equal(p.Rules, rules)
			}) {
				patterns = append(patterns, Change{rules, len(group) == len(regions)})
			}
		}
	}
	return patterns
}

// region is the code that one rule is about: neighbouring nodes of a, and the tokens that b has for them.
type region struct {
	roots []*syntax.Node
	now   syntax.Span
}

func (r region) span() syntax.Span {
	return syntax.Span{First: r.roots[0].First, End: r.roots[len(r.roots)-1].End}
}

// regionsOf widens hunks to whole nodes, and joins those that then overlap. It returns nil if one lies outside the
// body.
func regionsOf(f *syntax.Function, hunks []Hunk, loose bool) []region {
	type widened struct {
		region
		growth int
	}
	var all []widened
	for _, hunk := range hunks {
		w := widened{region{roots: rootsOf(hunk, loose)}, hunk.Op.Growth()}
		if len(w.roots) == 0 || w.roots[0].ID <= f.Body.ID || !w.span().Contains(hunk.Op.At) {
			return nil
		}
		all = append(all, w)
	}
	slices.SortStableFunc(all, func(x, y widened) int {
		return cmp.Or(x.span().First-y.span().First, y.span().End-x.span().End)
	})
	var regions []region
	shift := 0
	for _, w := range all {
		if last := len(regions) - 1; last < 0 || regions[last].span().End <= w.span().First {
			regions = append(regions, region{w.roots, syntax.Span{First: w.span().First + shift}})
		} else {
			end := regions[last].span().End
			regions[last].roots = slices.Concat(regions[last].roots,
				slices.DeleteFunc(slices.Clone(w.roots), func(n *syntax.Node) bool { return n.First < end }))
		}
		shift += w.growth
		regions[len(regions)-1].now.End = regions[len(regions)-1].span().End + shift
	}
	return regions
}

// rootsOf widens a hunk to the statements that it replaces, or follows; or to a part of a statement.
func rootsOf(hunk Hunk, loose bool) []*syntax.Node {
	n, at := hunk.Before, hunk.Op.At
	if n.Kind == syntax.Block {
		first := max(slices.IndexFunc(n.Children, func(child *syntax.Node) bool {
			return child.End >= at.First+min(at.Len(), 1)
		}), 0)
		end := min(first+1, len(n.Children))
		for end < len(n.Children) && n.Children[end].End <= at.End {
			end++
		}
		return n.Children[first:end]
	}
	if i := slices.IndexFunc(n.Children, func(child *syntax.Node) bool {
		return child.Span == at
	}); i >= 0 && len(n.Children[i].Children) > 0 &&
		len(n.Children) == len(hunk.After.Children) {
		n = n.Children[i]
	}
	// The head of an if or a loop stands for itself, so that a rule holds whichever way its branches are written.
	for n.Parent != nil && !n.Kind.IsStatement() && n.Role == syntax.NoRole &&
		(!loose || n.Kind == syntax.Declarator || len(n.Children) == 0) {
		n = n.Parent
	}
	if !n.Kind.IsStatement() && len(n.Children) == 0 {
		n = n.Statement()
	}
	return []*syntax.Node{n}
}

func groupsOf(f *syntax.Function, regions []region) [][]region {
	if len(regions) == 0 {
		return nil
	}
	groups := [][]region{regions}
	if len(regions) == 1 {
		return groups
	}
	// A region's set is named by its first member.
	set, firstUser := make([]int, len(regions)), map[*syntax.Variable]int{}
	for i, r := range regions {
		groups, set[i] = append(groups, regions[i:i+1]), i
		for token := r.span().First; token < r.span().End; token++ {
			v := variableAt(f, token)
			if user, used := firstUser[v]; !used {
				firstUser[v] = i
			} else if v != nil {
				from, to := max(set[i], set[user]), min(set[i], set[user])
				for j := range set[:i+1] {
					if set[j] == from {
						set[j] = to
					}
				}
			}
		}
	}
	for name := range regions {
		var members []region
		for i, r := range regions {
			if set[i] == name {
				members = append(members, r)
			}
		}
		if len(members) > 1 && len(members) < len(regions) {
			groups = append(groups, members)
		}
	}
	return groups
}

// abstraction writes the rules of one pattern.
type abstraction struct {
	a, b          *syntax.Function
	before, after *Hasher
	loose         bool
	// holes lists, for each kind, the hashes of what its holes stand for; lengths has those of the statements.
	holes   [statementsHole + 1][]uint64
	lengths []int
	// now is the region's code in b, and nodes its nodes.
	now   syntax.Span
	nodes []*syntax.Node
	out   []syntax.Token
}

func (x *abstraction) rules(regions []region) ([]Rule, bool) {
	rules := make([]Rule, len(regions))
	for i, r := range regions {
		if r.span().Len() > maxPlaceTokens || r.now.Len() > maxPlaceTokens || r.now.Len() < 0 {
			return nil, false
		}
		first, _ := slices.BinarySearchFunc(x.b.Nodes, r.now.First, func(n *syntax.Node, token int) int {
			return n.First - token
		})
		x.now, x.nodes = r.now, nil
		for _, n := range x.b.Nodes[first:] {
			if n.First >= r.now.End {
				break
			} else if n.End <= r.now.End {
				x.nodes = append(x.nodes, n)
			}
		}
		at := r.span().First
		for _, root := range r.roots {
			x.copyTokens(x.a, at, root.First)
			// it only says where an insertion goes
			if !x.loose && root.Len() <= maxAnchorTokens && x.staysWhole(root.Span) {
				x.copyTokens(x.a, root.First, root.End)
			} else {
				x.writeBefore(root)
			}
			at = root.End
		}
		rules[i].Before = x.take()
		x.writeAfter()
		rules[i].After = x.take()
		if rules[i].IsStatements() != r.roots[0].Kind.IsStatement() {
			return nil, false
		}
	}
	return rules, !slices.ContainsFunc(x.holes[:], func(holes []uint64) bool { return len(holes) > maxHoles })
}

func (x *abstraction) hole(kind holeKind, letter string, hash uint64, length int) {
	index := slices.Index(x.holes[kind], hash)
	if index < 0 {
		index, x.holes[kind] = len(x.holes[kind]), append(x.holes[kind], hash)
		if kind == statementsHole {
			x.lengths = append(x.lengths, length)
		}
	}
	x.out = append(x.out, syntax.Token{Kind: syntax.TokenName, Text: "$" + letter + strconv.Itoa(index+1)})
	if kind == statementsHole {
		x.out = append(x.out, syntax.Token{Kind: syntax.TokenPunct, Text: ";"})
	}
}

// copyTokens writes tokens of either function, with holes for the variables of a.
func (x *abstraction) copyTokens(f *syntax.Function, first, end int) {
	for i := first; i < end; i++ {
		switch t := f.Tokens[i]; {
		case variableAt(f, i) == nil || x.a.Variable(t.Text) == nil:
			x.out = append(x.out, t)
		case isPointer(x.a.Variable(t.Text)):
			x.hole(variableHole, "p", uint64(t.Hash), 1)
		default:
			x.hole(variableHole, "v", uint64(t.Hash), 1)
		}
	}
}

// staysWhole reports whether b has the same statements in the region.
func (x *abstraction) staysWhole(run syntax.Span) bool {
	return slices.ContainsFunc(x.nodes, func(n *syntax.Node) bool {
		return n.Kind.IsStatement() && x.startsAt(n.First, x.before.Span(run), run.Len())
	})
}

func (x *abstraction) startsAt(token int, hash uint64, length int) bool {
	return length > 0 && token+length <= x.now.End &&
		x.after.Span(syntax.Span{First: token, End: token + length}) == hash
}

// isOpen reports whether an expression or a type becomes a hole in a loose rule: when it stays, or else has
// nothing in it that stays or that tells what the code does.
func (x *abstraction) isOpen(n *syntax.Node) bool {
	isOperand := func(n *syntax.Node) bool {
		return (n.Kind >= syntax.Name || n.Kind == syntax.Type) && n.Parent.Kind != syntax.ExprStmt &&
			(n.Parent.Kind != syntax.Call || n != n.Parent.Children[0])
	}
	stays := func(n *syntax.Node) bool {
		hash := x.before.Span(n.Span)
		return isOperand(n) && slices.ContainsFunc(x.nodes, func(m *syntax.Node) bool {
			return isOperand(m) && x.after.Span(m.Span) == hash
		})
	}
	if !isOperand(n) || stays(n) {
		return isOperand(n)
	}
	isLiteral := n.Kind == syntax.Number || n.Kind == syntax.Name && syntax.IsUpper(n.Text) ||
		n.Is(syntax.Unary, "-") && n.Len() == 2
	return !isLiteral && !slices.ContainsFunc(x.a.Subtree(n), func(m *syntax.Node) bool {
		return m.Kind == syntax.Call || stays(m)
	})
}

func (x *abstraction) writeBefore(n *syntax.Node) {
	at := n.First
	for i := 0; i < len(n.Children); i++ {
		child := n.Children[i]
		x.copyTokens(x.a, at, child.First)
		span := child.Span
		switch {
		case child.Kind.IsStatement() && (child.Kind != syntax.Block || n.Kind == syntax.Block) && x.staysWhole(span):
			for n.Kind == syntax.Block && i+1 < len(n.Children) &&
				x.staysWhole(syntax.Span{First: span.First, End: n.Children[i+1].End}) {
				i++
				span.End = n.Children[i].End
			}
			x.hole(statementsHole, "s", x.before.Span(span), span.Len())
		case x.loose && x.isOpen(child):
			x.hole(expressionHole, "e", x.before.Span(span), span.Len())
		default:
			x.writeBefore(child)
		}
		at = span.End
	}
	x.copyTokens(x.a, at, n.End)
}

func (x *abstraction) writeAfter() {
	at := x.now.First
	for _, n := range x.nodes {
		if n.First < at {
			continue
		}
		kind, letter, hash, length := expressionHole, "e", x.after.Span(n.Span), 0
		if n.Kind.IsStatement() {
			kind, letter = statementsHole, "s"
			for i, run := range x.holes[statementsHole] {
				if x.lengths[i] > length && x.startsAt(n.First, run, x.lengths[i]) {
					hash, length = run, x.lengths[i]
				}
			}
		} else if n.Kind != syntax.Declarator && slices.Contains(x.holes[expressionHole], hash) {
			length = n.Len()
		}
		if length > 0 {
			x.copyTokens(x.b, at, n.First)
			x.hole(kind, letter, hash, length)
			at = n.First + length
		}
	}
	x.copyTokens(x.b, at, x.now.End)
}

// take returns what has been written, in one layout whatever the code's was.
func (x *abstraction) take() string {
	var text strings.Builder
	braces, brackets := 0, 0
	for i, t := range x.out {
		if t.Text == "}" {
			braces--
		}
		if i > 0 {
			previous := x.out[i-1]
			switch {
			case t.StartsDirective || previous.InDirective && !t.InDirective ||
				brackets == 0 && (previous.IsOneOf(";", "{") || previous.Text == "}" && t.Text != ";"):
				text.WriteString("\n" + strings.Repeat("\t", max(braces, 0)))
			case isSpaced(x.out[:i], t) || syntax.WouldFuse(previous.Text, t.Text):
				text.WriteByte(' ')
			}
		}
		text.WriteString(t.Text)
		switch t.Text {
		case "{":
			braces++
		case "(":
			brackets++
		case ")":
			brackets--
		}
	}
	x.out = x.out[:0]
	return text.String()
}

func isSpaced(before []syntax.Token, t syntax.Token) bool {
	endsOperand := func(t syntax.Token) bool {
		return t.Kind != syntax.TokenPunct && t.Text != "return" || t.IsOneOf(")", "]")
	}
	previous := before[len(before)-1]
	isPrefix := previous.IsOneOf("-", "*", "&", "++", "--") && (len(before) == 1 || !endsOperand(before[len(before)-2]))
	return !isPrefix && !previous.IsOneOf("(", "[", ".", "->", "!", "~", "#") &&
		!t.IsOneOf(")", "[", "]", ",", ";", ".", "->") &&
		(!t.IsOneOf("(", "++", "--") || previous.Kind != syntax.TokenName && previous.Text != "sizeof")
}
