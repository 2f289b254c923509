package edit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Rule is one place of a [Pattern]: an expression or a run of statements, and what becomes of it. Both are C with
// holes.
//
//	$v1   a variable of the function; the same one in all the rules of a pattern
//	$p1   the same, for a pointer or an array
//	$e1   an expression or a type
//	$s1;  one or more statements
//
// A variable that no Before has is filled in turn with each of the function's other variables.
type Rule struct{ Before, After string }

// IsStatements reports whether the rule is about statements, and not an expression.
func (r Rule) IsStatements() bool {
	return strings.HasSuffix(r.Before, ";") || strings.HasSuffix(r.Before, "}") || strings.HasSuffix(r.Before, ":") ||
		strings.Contains(r.Before, "\n")
}

// Pattern changes a function at one or more places at once.
type Pattern struct {
	rules []compiledRule
	// needs holds the tokens that a function must have.
	needs tokenFilter
	// Size counts the tokens that are matched literally, and Written those that are new.
	Size, Written int
	// free lists the variables that only an After has.
	free []slot
}

type holeKind uint8

const (
	noHole holeKind = iota
	variableHole
	expressionHole
	statementsHole
)

var holeKinds = map[byte]holeKind{'v': variableHole, 'p': variableHole, 'e': expressionHole, 's': statementsHole}

// The most holes of each kind in a pattern, and the most that are free.
const (
	maxHoles = 16
	maxFree  = 2
)

// slot is a token of a rule, or a hole.
type slot struct {
	hash    uint32
	kind    holeKind
	index   uint8
	pointer bool
}

type compiledRule struct {
	before     []slot
	statements bool
	// The two sides agree in their first head and last tail slots, which are left as they are.
	head, tail int
	// after has the text between those, cut at its holes.
	after []writtenPiece
}

type writtenPiece struct {
	slot
	text Piece
}

// NewPattern compiles rules.
func NewPattern(rules []Rule) (*Pattern, error) {
	p := new(Pattern)
	var bound [statementsHole + 1][maxHoles]bool
	var written []slot
	for _, rule := range rules {
		before, _ := slotsOf(rule.Before)
		after, spans := slotsOf(rule.After)
		if len(before) == 0 || slices.Equal(before, after) {
			return nil, fmt.Errorf("the pattern %q changes nothing", rule.Before)
		}
		c := compiledRule{before: before, statements: rule.IsStatements()}
		most := min(len(before), len(after))
		for c.tail < most && before[len(before)-1-c.tail] == after[len(after)-1-c.tail] {
			c.tail++
		}
		if c.tail < most { // an insertion or a deletion of whole statements is kept whole
			for c.tail = 0; c.head < most && before[c.head] == after[c.head]; {
				c.head++
			}
			for c.head+c.tail < most && before[len(before)-1-c.tail] == after[len(after)-1-c.tail] {
				c.tail++
			}
		}
		changed := after[c.head : len(after)-c.tail]
		c.after = piecesOf(rule.After, changed, spans[c.head:])
		for _, s := range before {
			bound[s.kind][s.index] = true
			if s.kind == noHole {
				p.needs.add(s.hash)
				p.Size++
			}
		}
		p.rules, written = append(p.rules, c), append(written, changed...)
	}
	for _, s := range written {
		switch {
		case s.kind == noHole:
			p.Written++
		case bound[s.kind][s.index]:
		case s.kind == variableHole && len(p.free) < maxFree:
			p.free, bound[s.kind][s.index] = append(p.free, s), true
		default:
			return nil, fmt.Errorf("the pattern %q leaves a hole unfilled", rules[0].Before)
		}
	}
	return p, nil
}

// Places is the number of places that the pattern changes.
func (p *Pattern) Places() int { return len(p.rules) }

// slotsOf also returns the bytes that each slot covers.
func slotsOf(text string) (slots []slot, spans []syntax.Span) {
	tokens := syntax.Tokenize(text)
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		s := slot{hash: t.Hash}
		if len(t.Text) > 2 && t.Text[0] == '$' {
			kind := holeKinds[t.Text[1]]
			if number, err := strconv.Atoi(t.Text[2:]); err == nil && kind != noHole && 1 <= number &&
				number <= maxHoles {
				s = slot{kind: kind, index: uint8(number - 1), pointer: t.Text[1] == 'p'}
			}
		}
		if s.kind == statementsHole && i+1 < len(tokens) {
			i++
		}
		slots, spans = append(slots, s), append(spans, syntax.Span{First: int(t.Start), End: tokens[i].End()})
	}
	return slots, spans
}

func piecesOf(text string, slots []slot, spans []syntax.Span) []writtenPiece {
	if len(slots) == 0 {
		return nil
	}
	var pieces []writtenPiece
	at := spans[0].First
	upTo := func(end int) {
		if end > at {
			pieces = append(pieces, writtenPiece{text: Literal(text[at:end])})
		}
	}
	for i, s := range slots {
		if s.kind != noHole {
			upTo(spans[i].First)
			pieces, at = append(pieces, writtenPiece{slot: s}), spans[i].End
		}
	}
	upTo(spans[len(slots)-1].End)
	return pieces
}

// tokenFilter is a Bloom filter of tokens.
type tokenFilter [16]uint64

func (f *tokenFilter) add(hash uint32) { f[hash>>6%16] |= 1 << (hash % 64) }

func (f *tokenFilter) covers(other *tokenFilter) bool {
	for i, word := range other {
		if word&^f[i] != 0 {
			return false
		}
	}
	return true
}
