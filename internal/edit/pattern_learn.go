package edit

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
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
func Patterns(a, b *csyntax.Function, hunks []Hunk) (patterns []Change) {
	before, after := NewHasher(a.Tokens), NewHasher(b.Tokens)
	for _, loose := range []bool{false, true} {
		regions := regionsOf(a, hunks, loose)
		if len(regions) > maxPlaces {
			continue
		}
		for _, group := range groupsOf(a, regions) {
			x := abstraction{a: a, b: b, before: before, after: after, loose: loose}
			if rules, ok := x.rules(group); ok && !slices.ContainsFunc(patterns, func(p Change) bool { return slices.Equal(p.Rules, rules) }) {
				patterns = append(patterns, Change{rules, len(group) == len(regions)})
			}
		}
	}
	return patterns
}

// region is the code that one rule is about: neighbouring nodes of a, and the tokens that b has for them.
type region struct {
	roots []*csyntax.Node
	now   csyntax.Span
}

func (r region) span() csyntax.Span {
	return csyntax.Span{First: r.roots[0].First, End: r.roots[len(r.roots)-1].End}
}

// regionsOf widens hunks to whole nodes, and joins those that then overlap. It returns nil if one lies outside the body.
func regionsOf(f *csyntax.Function, hunks []Hunk, loose bool) []region {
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
	slices.SortStableFunc(all, func(x, y widened) int { return cmp.Or(x.span().First-y.span().First, y.span().End-x.span().End) })
	var regions []region
	shift := 0
	for _, w := range all {
		if last := len(regions) - 1; last < 0 || regions[last].span().End <= w.span().First {
			regions = append(regions, region{w.roots, csyntax.Span{First: w.span().First + shift}})
		} else {
			end := regions[last].span().End
			regions[last].roots = slices.Concat(regions[last].roots, slices.DeleteFunc(slices.Clone(w.roots), func(n *csyntax.Node) bool { return n.First < end }))
		}
		shift += w.growth
		regions[len(regions)-1].now.End = regions[len(regions)-1].span().End + shift
	}
	return regions
}

// rootsOf widens a hunk to the statements that it replaces, or follows; or to a part of a statement.
func rootsOf(hunk Hunk, loose bool) []*csyntax.Node {
	n, at := hunk.Before, hunk.Op.At
	if n.Kind == csyntax.Block {
		first := max(slices.IndexFunc(n.Kids, func(kid *csyntax.Node) bool { return kid.End >= at.First+min(at.Len(), 1) }), 0)
		end := min(first+1, len(n.Kids))
		for end < len(n.Kids) && n.Kids[end].End <= at.End {
			end++
		}
		return n.Kids[first:end]
	}
	if i := slices.IndexFunc(n.Kids, func(kid *csyntax.Node) bool { return kid.Span == at }); i >= 0 && len(n.Kids[i].Kids) > 0 &&
		len(n.Kids) == len(hunk.After.Kids) {
		n = n.Kids[i]
	}
	// The head of an if or a loop stands for itself, so that a rule holds whichever way its branches are written.
	for n.Parent != nil && !n.Kind.IsStatement() && n.Role == csyntax.NoRole && (!loose || n.Kind == csyntax.Declarator || len(n.Kids) == 0) {
		n = n.Parent
	}
	if !n.Kind.IsStatement() && len(n.Kids) == 0 {
		n = n.Statement()
	}
	return []*csyntax.Node{n}
}

func groupsOf(f *csyntax.Function, regions []region) [][]region {
	if len(regions) == 0 {
		return nil
	}
	groups := [][]region{regions}
	if len(regions) == 1 {
		return groups
	}
	// A region's set is named by its first member.
	set, firstUser := make([]int, len(regions)), map[*csyntax.Variable]int{}
	for i, r := range regions {
		groups, set[i] = append(groups, regions[i:i+1]), i
		for token := r.span().First; token < r.span().End; token++ {
			v := variableAt(f, token)
			if user, used := firstUser[v]; !used {
				firstUser[v] = i
			} else if from, to := max(set[i], set[user]), min(set[i], set[user]); v != nil {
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
	a, b          *csyntax.Function
	before, after *Hasher
	loose         bool
	// holes lists, for each kind, the hashes of what its holes stand for; lengths has those of the statements.
	holes   [statementsHole + 1][]uint64
	lengths []int
	// now is the region's code in b, and nodes its nodes.
	now   csyntax.Span
	nodes []*csyntax.Node
	out   []csyntax.Token
}

func (x *abstraction) rules(regions []region) ([]Rule, bool) {
	rules := make([]Rule, len(regions))
	for i, r := range regions {
		if r.span().Len() > maxPlaceTokens || r.now.Len() > maxPlaceTokens || r.now.Len() < 0 {
			return nil, false
		}
		first, _ := slices.BinarySearchFunc(x.b.Nodes, r.now.First, func(n *csyntax.Node, token int) int { return n.First - token })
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
			if !x.loose && root.Len() <= maxAnchorTokens && x.staysWhole(root.Span) { // it only says where an insertion goes
				x.copyTokens(x.a, root.First, root.End)
			} else {
				x.writeBefore(root)
			}
			at = root.End
		}
		rules[i].Before = x.take()
		x.writeAfter()
		if rules[i].After = x.take(); rules[i].IsStatements() != r.roots[0].Kind.IsStatement() {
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
	x.out = append(x.out, csyntax.Token{Kind: csyntax.TokenName, Text: "$" + letter + strconv.Itoa(index+1)})
	if kind == statementsHole {
		x.out = append(x.out, csyntax.Token{Kind: csyntax.TokenPunct, Text: ";"})
	}
}

// copyTokens writes tokens of either function, with holes for the variables of a.
func (x *abstraction) copyTokens(f *csyntax.Function, first, end int) {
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
func (x *abstraction) staysWhole(run csyntax.Span) bool {
	return slices.ContainsFunc(x.nodes, func(n *csyntax.Node) bool {
		return n.Kind.IsStatement() && x.startsAt(n.First, x.before.Span(run), run.Len())
	})
}

func (x *abstraction) startsAt(token int, hash uint64, length int) bool {
	return length > 0 && token+length <= x.now.End && x.after.Span(csyntax.Span{First: token, End: token + length}) == hash
}

// isOpen reports whether an expression or a type becomes a hole in a loose rule: when it stays, or else has
// nothing in it that stays or that tells what the code does.
func (x *abstraction) isOpen(n *csyntax.Node) bool {
	isOperand := func(n *csyntax.Node) bool {
		return (n.Kind >= csyntax.Name || n.Kind == csyntax.Type) && n.Parent.Kind != csyntax.ExprStmt && (n.Parent.Kind != csyntax.Call || n != n.Parent.Kids[0])
	}
	stays := func(n *csyntax.Node) bool {
		hash := x.before.Span(n.Span)
		return isOperand(n) && slices.ContainsFunc(x.nodes, func(m *csyntax.Node) bool { return isOperand(m) && x.after.Span(m.Span) == hash })
	}
	if !isOperand(n) || stays(n) {
		return isOperand(n)
	}
	isLiteral := n.Kind == csyntax.Number || n.Kind == csyntax.Name && csyntax.IsUpper(n.Text) || n.Is(csyntax.Unary, "-") && n.Len() == 2
	return !isLiteral && !slices.ContainsFunc(x.a.Subtree(n), func(m *csyntax.Node) bool { return m.Kind == csyntax.Call || stays(m) })
}

func (x *abstraction) writeBefore(n *csyntax.Node) {
	at := n.First
	for i := 0; i < len(n.Kids); i++ {
		kid := n.Kids[i]
		x.copyTokens(x.a, at, kid.First)
		span := kid.Span
		switch {
		case kid.Kind.IsStatement() && (kid.Kind != csyntax.Block || n.Kind == csyntax.Block) && x.staysWhole(span):
			for n.Kind == csyntax.Block && i+1 < len(n.Kids) && x.staysWhole(csyntax.Span{First: span.First, End: n.Kids[i+1].End}) {
				i++
				span.End = n.Kids[i].End
			}
			x.hole(statementsHole, "s", x.before.Span(span), span.Len())
		case x.loose && x.isOpen(kid):
			x.hole(expressionHole, "e", x.before.Span(span), span.Len())
		default:
			x.writeBefore(kid)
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
		} else if n.Kind != csyntax.Declarator && slices.Contains(x.holes[expressionHole], hash) {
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
			case t.StartsDirective || previous.InDirective && !t.InDirective || brackets == 0 && (previous.IsOneOf(";", "{") || previous.Text == "}" && t.Text != ";"):
				text.WriteString("\n" + strings.Repeat("\t", max(braces, 0)))
			case isSpaced(x.out[:i], t) || csyntax.WouldFuse(previous.Text, t.Text):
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

func isSpaced(before []csyntax.Token, t csyntax.Token) bool {
	endsOperand := func(t csyntax.Token) bool {
		return t.Kind != csyntax.TokenPunct && t.Text != "return" || t.IsOneOf(")", "]")
	}
	previous := before[len(before)-1]
	isPrefix := previous.IsOneOf("-", "*", "&", "++", "--") && (len(before) == 1 || !endsOperand(before[len(before)-2]))
	return !isPrefix && !previous.IsOneOf("(", "[", ".", "->", "!", "~", "#") && !t.IsOneOf(")", "[", "]", ",", ";", ".", "->") &&
		(!t.IsOneOf("(", "++", "--") || previous.Kind != csyntax.TokenName && previous.Text != "sizeof")
}
