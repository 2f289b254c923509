package lines

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
)

// The relations between statements. Messages run both ways along each. Models depend on these numbers.
const (
	flowsTo = iota
	reaches
	controls
	precedes       // in the source
	sharesVariable // with the next statement that names the same access path
	relations
)

// The templates of features, which keep equal values apart. Models depend on these numbers.
const (
	ofKind = iota + 1
	ofPlace
	ofDistanceFromStart
	ofDistanceFromEnd
	ofLength
	ofBorders
	ofToken
	ofBigram
	ofName
	ofSubword
	ofUseAndTest
	ofUseAndOrigin
	ofUseAndLastUse
	ofUseAndNextUse
	ofArgument
)

// encoded is a function as the network reads it. All its arrays have one type, to be stored alike.
type encoded struct {
	// counts has the number of features of each node, and features their hashes, node after node.
	counts, features []uint16
	// edges has three values for each: from, to and relation.
	edges []uint16
}

const valuesPerEdge = 3

func (e encoded) nodes() int { return len(e.counts) }

func (e encoded) bags() [][]uint16 {
	bags, rest := make([][]uint16, e.nodes()), e.features
	for node, count := range e.counts {
		bags[node], rest = rest[:count], rest[count:]
	}
	return bags
}

// encoder gives each statement a bag of hashed features: its tokens, and the history of the variables that it names.
// It reads the code alone.
type encoder struct {
	*statement.Outline
	// classes stand for the tokens, with each name and literal replaced by its sort.
	classes []uint64
	bags    [][]uint16
	edges   []uint16
	// histories is keyed by a hash of the access path.
	histories map[uint64]*history
}

// history is what the statements so far, in source order, did with an access path.
type history struct {
	lastNode int
	// lastUse, test and origin stand for the context of its last use, of its last test, and of its last assignment.
	lastUse, test, origin uint64
}

func encode(o *statement.Outline) encoded {
	e := encoder{
		Outline: o, classes: classesOf(o), bags: make([][]uint16, len(o.Nodes)), histories: map[uint64]*history{},
	}
	for node, s := range o.Statements {
		if node == 0 {
			s.Type = o.Heading()
		} else {
			e.link(node-1, node, precedes)
		}
		s.Code.End = min(s.Code.End, s.Code.First+statement.MaxWords)
		s.Type.End = min(s.Type.End, s.Type.First+statement.MaxWords)
		e.addPlace(node)
		e.addTokens(node, s.Type)
		e.addTokens(node, s.Code)
		e.addUses(node, s.Code)
	}
	for _, edge := range o.Edges {
		switch edge.Relation {
		case statement.FlowsTo:
			e.link(int(edge.From), int(edge.To), flowsTo)
		case statement.Reaches:
			e.link(int(edge.From), int(edge.To), reaches)
		case statement.Controls:
			e.link(int(edge.From), int(edge.To), controls)
		default:
		}
	}
	result := encoded{edges: e.edges}
	for _, bag := range e.bags {
		slices.Sort(bag)
		bag = slices.Compact(bag)
		result.counts, result.features = append(result.counts, uint16(len(bag))), append(result.features, bag...)
	}
	return result
}

func (e *encoder) link(from, to, relation int) {
	e.edges = append(e.edges, uint16(from), uint16(to), uint16(relation))
}

func combine(values ...uint64) (hash uint64) {
	for _, value := range values {
		hash = syntax.Mix(hash+1, value)
	}
	return hash
}

func (e *encoder) add(node int, templateAndValues ...uint64) {
	e.bags[node] = append(e.bags[node], uint16(syntax.Mix(combine(templateAndValues...), 0)>>48))
}

func magnitude(n int) uint64 { return uint64(bits.Len(uint(n))) }

func (e *encoder) addPlace(node int) {
	const parts = 8
	kind, code := uint64(e.Nodes[node].Kind), e.Statements[node].Code
	e.add(node, ofKind, kind)
	e.add(node, ofPlace, uint64(parts*node/len(e.Nodes)))
	e.add(node, ofDistanceFromStart, magnitude(node))
	e.add(node, ofDistanceFromEnd, magnitude(len(e.Nodes)-1-node))
	e.add(node, ofLength, magnitude(code.Len()))
	e.add(node, ofBorders, kind, e.class(code.First-1))
	e.add(node, ofBorders, kind, e.class(code.End), e.class(code.End+1))
}

// class is 0 outside the function.
func (e *encoder) class(token int) uint64 {
	if token < 0 || token >= len(e.classes) {
		return 0
	}
	return e.classes[token]
}

// The sorts of names and literals.
const (
	isCallee = iota + 1
	isField
	isConstant
	isVariable
	isPointer
	isArray
	isOtherName
	isNumber
	isText
)

func classesOf(o *statement.Outline) []uint64 {
	variables := map[string]uint64{}
	if o.Function != nil {
		for _, v := range o.Function.Variables {
			switch {
			case v.Array:
				variables[v.Name] = isArray
			case v.Pointers > 0:
				variables[v.Name] = isPointer
			default:
				variables[v.Name] = isVariable
			}
		}
	}
	classes := make([]uint64, len(o.Tokens))
	for i, t := range o.Tokens {
		switch {
		case t.Kind == syntax.TokenString || t.Kind == syntax.TokenChar:
			classes[i] = isText
		case t.Kind == syntax.TokenNumber && !t.IsOneOf("0", "1"):
			classes[i] = isNumber
		case t.Kind != syntax.TokenName || t.Text == "NULL":
			classes[i] = uint64(syntax.HashText(t.Text))
		case i+1 < len(o.Tokens) && o.Tokens[i+1].Text == "(":
			classes[i] = isCallee
		case i > 0 && o.Tokens[i-1].IsOneOf("->", "."):
			classes[i] = isField
		case variables[t.Text] != 0:
			classes[i] = variables[t.Text]
		case syntax.IsUpper(t.Text):
			classes[i] = isConstant
		default:
			classes[i] = isOtherName
		}
	}
	return classes
}

func (e *encoder) addTokens(node int, span syntax.Span) {
	for i := span.First; i < span.End; i++ {
		t, class := e.Tokens[i], e.classes[i]
		if t.InDirective {
			continue
		}
		e.add(node, ofToken, class)
		if i > span.First {
			e.add(node, ofBigram, e.classes[i-1], class)
		}
		if t.Kind != syntax.TokenName {
			continue
		}
		// A word means one thing in the name of a function, and another in that of data.
		sort := uint64(isVariable)
		if class == isCallee {
			sort = isCallee
			e.add(node, ofName, uint64(t.Hash))
		}
		for _, word := range subwords(t.Text) {
			e.add(node, ofSubword, sort, uint64(syntax.HashText(word)))
		}
	}
}

// subwords splits a name at underscores, digits and the humps of camel case.
func subwords(name string) (words []string) {
	for _, part := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		start := 0
		for i := 1; i <= len(part); i++ {
			if i == len(part) || unicode.IsUpper(rune(part[i])) && unicode.IsLower(rune(part[i-1])) {
				words, start = append(words, strings.ToLower(part[start:i])), i
			}
		}
	}
	return words
}
