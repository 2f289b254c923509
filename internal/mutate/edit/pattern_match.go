package edit

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Match says how a pattern fits a function.
type Match struct {
	Pattern *Pattern
	// Variables fill the pattern's holes. The last Free of them were chosen, not matched.
	Variables []*syntax.Variable
	Free      int
	// Places has the node at which each rule starts.
	Places []*syntax.Node
}

// Matcher finds where patterns fit one function. It serves one goroutine.
type Matcher struct {
	f   *syntax.Function
	has tokenFilter
	// The rest is filled in once a pattern passes the filter. outermost is by token, and nil where no node starts.
	outermost []*syntax.Node
	starts    map[slot][]int

	pattern   *Pattern
	variables [maxHoles]*syntax.Variable
	spans     [statementsHole + 1][maxHoles]syntax.Span
	places    []place
	steps     int
	found     []Edit
}

// place is where a rule has matched, and the part of that which it changes.
type place struct {
	root          *syntax.Node
	whole, change syntax.Span
}

// The limits on the work for one pattern in one function.
const (
	maxMatchSteps = 20_000
	maxMatches    = 64
)

// NewMatcher prepares to match patterns in f.
func NewMatcher(f *syntax.Function) *Matcher {
	m := &Matcher{f: f}
	for i := range f.Tokens {
		m.has.add(f.Tokens[i].Hash)
	}
	return m
}

// Edits returns the edits that a pattern makes. The slice holds until the next call.
func (m *Matcher) Edits(p *Pattern) []Edit {
	if !m.has.covers(&p.needs) {
		return nil
	}
	if m.outermost == nil {
		m.index()
	}
	m.pattern, m.steps, m.found = p, 0, m.found[:0]
	m.matchRules()
	return m.found
}

// startKey files a place by its first token, or with hash 0 by nothing but whether a statement starts there.
func startKey(hash uint32, statement bool) slot {
	if statement {
		return slot{hash: hash, kind: statementsHole}
	}
	return slot{hash: hash, kind: expressionHole}
}

func (m *Matcher) index() {
	m.outermost, m.starts = make([]*syntax.Node, len(m.f.Tokens)+1), map[slot][]int{}
	note := func(token int, statement bool) {
		for _, hash := range [...]uint32{0, m.f.Tokens[token].Hash} {
			key := startKey(hash, statement)
			if known := m.starts[key]; len(known) == 0 || known[len(known)-1] != token {
				m.starts[key] = append(known, token)
			}
		}
	}
	for _, n := range m.f.Nodes[m.f.Body.ID+1:] {
		if n.Len() == 0 {
			continue
		}
		if m.outermost[n.First] == nil {
			m.outermost[n.First] = n
		}
		if n.Kind.IsStatement() || len(n.Children) > 0 {
			note(n.First, n.Kind.IsStatement())
		}
	}
}

// inner returns the next node that starts where n does, or nil.
func inner(n *syntax.Node) *syntax.Node {
	if len(n.Children) > 0 && n.Children[0].First == n.First {
		return n.Children[0]
	}
	return nil
}

func (m *Matcher) isSpent() bool { return m.steps > maxMatchSteps || len(m.found) >= maxMatches }

// matchRules tries the first rule that has no place yet.
func (m *Matcher) matchRules() {
	if len(m.places) == len(m.pattern.rules) {
		m.fill(m.pattern.free)
		return
	}
	rule := &m.pattern.rules[len(m.places)]
	for _, token := range m.starts[startKey(rule.before[0].hash, rule.statements)] {
		m.matchSlots(rule, 0, place{whole: syntax.Span{First: token, End: token}})
	}
}

// matchSlots goes on from the slot i, which must fit where at.whole ends.
func (m *Matcher) matchSlots(rule *compiledRule, i int, at place) {
	m.steps++
	if m.isSpent() {
		return
	}
	for ; ; i++ {
		token := at.whole.End
		if i == rule.head {
			at.change.First = token
		}
		if i == len(rule.before)-rule.tail {
			at.change.End = token
		}
		if i == len(rule.before) {
			m.settle(rule, at)
			return
		}
		if token >= m.f.Body.End {
			return
		}
		s := rule.before[i]
		if s.kind != noHole {
			m.matchHole(s, token, func(end int) {
				at.whole.End = end
				m.matchSlots(rule, i+1, at)
			})
			return
		}
		if m.f.Tokens[token].Hash != s.hash {
			return
		}
		at.whole.End++
	}
}

// matchHole calls next with the end of each thing at a token that can fill a hole.
func (m *Matcher) matchHole(s slot, token int, next func(end int)) {
	if s.kind == variableHole {
		switch v, bound := variableAt(m.f, token), &m.variables[s.index]; {
		case v == nil || isPointer(v) != s.pointer:
		case v == *bound:
			next(token + 1)
		case *bound == nil && !slices.Contains(m.variables[:], v):
			*bound = v
			next(token + 1)
			*bound = nil
		}
		return
	}
	bound := &m.spans[s.kind][s.index]
	if bound.Len() > 0 {
		if here := (syntax.Span{First: token, End: token + bound.Len()}); here.End <= len(m.f.Tokens) &&
			m.f.Same(*bound, here) {
			next(here.End)
		}
		return
	}
	for n := m.outermost[token]; n != nil; n = inner(n) {
		if n.Kind.IsStatement() != (s.kind == statementsHole) {
			continue
		}
		for last := n; last != nil && !m.isSpent(); last = nextInBlock(last) {
			*bound = syntax.Span{First: token, End: last.End}
			next(last.End)
		}
	}
	*bound = syntax.Span{}
}

func nextInBlock(n *syntax.Node) *syntax.Node {
	if n.Parent.Kind != syntax.Block {
		return nil
	}
	return n.Sibling(1)
}

// variableAt returns the variable that a token names, or nil.
func variableAt(f *syntax.Function, token int) *syntax.Variable {
	if t := &f.Tokens[token]; t.Kind == syntax.TokenName && !t.InDirective &&
		(token == 0 || !f.Tokens[token-1].IsOneOf(".", "->", "struct")) {
		return f.Variable(t.Text)
	}
	return nil
}

func isPointer(v *syntax.Variable) bool { return v.Pointers > 0 || v.Array }

// settle takes a rule's place if it is a whole node or a run of statements, and clear of the other places.
func (m *Matcher) settle(rule *compiledRule, at place) {
	if slices.ContainsFunc(m.places, func(p place) bool {
		return p.whole.First < at.whole.End && at.whole.First < p.whole.End
	}) {
		return
	}
	for n := m.outermost[at.whole.First]; n != nil && at.root == nil; n = inner(n) {
		for last := n; last != nil && last.End <= at.whole.End &&
			n.Kind.IsStatement() == rule.statements; last = nextInBlock(last) {
			if last.End == at.whole.End {
				at.root = n
			}
		}
	}
	if at.root == nil || at.root.Parent.Kind != syntax.Block && len(rule.after)+rule.head+rule.tail == 0 {
		return
	}
	m.places = append(m.places, at)
	m.matchRules()
	m.places = m.places[:len(m.places)-1]
}

// fill gives each free hole each variable that is declared by the last place and plays no other part.
func (m *Matcher) fill(free []slot) {
	if len(free) == 0 {
		m.found = append(m.found, m.edit())
		return
	}
	last := slices.MaxFunc(m.places, func(a, b place) int { return a.whole.First - b.whole.First })
	for i := len(m.f.Variables) - 1; i >= 0 && !m.isSpent(); i-- {
		if v := &m.f.Variables[i]; v.NameToken < last.whole.End && isPointer(v) == free[0].pointer &&
			m.f.Variable(v.Name) == v && !slices.Contains(m.variables[:], v) {
			m.variables[free[0].index] = v
			m.fill(free[1:])
			m.variables[free[0].index] = nil
		}
	}
}

func (m *Matcher) edit() Edit {
	e := Edit{Kind: Learnt, Match: &Match{Pattern: m.pattern, Free: len(m.pattern.free)}}
	for index, v := range m.variables {
		if v != nil && !slices.ContainsFunc(m.pattern.free, func(s slot) bool { return int(s.index) == index }) {
			e.Match.Variables = append(e.Match.Variables, v)
		}
	}
	for _, s := range m.pattern.free {
		e.Match.Variables = append(e.Match.Variables, m.variables[s.index])
	}
	longest := 0
	for i, at := range m.places {
		rule := &m.pattern.rules[i]
		if len(rule.before) > longest {
			e.Node, longest = at.root, len(rule.before)
		}
		op := Op{Action: Replace, At: at.change}
		for _, written := range rule.after {
			op.With = append(op.With, m.piece(written, at.root))
		}
		e.Ops, e.Match.Places = append(e.Ops, op), append(e.Match.Places, at.root)
	}
	return e
}

func (m *Matcher) piece(written writtenPiece, beside *syntax.Node) Piece {
	switch piece := written.text; {
	case written.kind == variableHole:
		name := m.variables[written.index].NameToken
		return Piece{From: syntax.Span{First: name, End: name + 1}}
	case written.kind != noHole:
		return Piece{From: m.spans[written.kind][written.index]}
	case strings.Contains(piece.Text, "\n"):
		l := newLayout(m.f)
		piece.Text = strings.ReplaceAll(piece.Text, "\n", l.newline+l.indentAt(l.start(beside.First)))
		return piece
	default:
		return piece
	}
}
