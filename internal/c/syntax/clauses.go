package syntax

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// With its names gone, a body is made of few distinct clauses: "x=x(x,x);" stands for a great many statements. So the
// grammar is asked about each simple statement and each condition alone, and about the skeleton that is left, and its
// answers are remembered:
//
//	{int x=x->x;x(x);if(x>=x)return-x;}   is   {x;if(x)x;}   with   int x=x->x;   x(x);   (x>=x)   return-x;

// parsed is the grammar's answer for a text without errors.
type parsed struct {
	text  string
	nodes []flatNode
	// isUsed is set if it has been recalled since another text last wanted its place.
	isUsed atomic.Bool
}

// remembered is fixed in size, so that memory does not grow with the tree.
var remembered [1 << 16]atomic.Pointer[parsed]

const maxRemembered = 160 // bytes; longer texts seldom come twice

// recall returns the nodes of a text, or nil if it has errors.
func (p *grammarParser) recall(text []byte) []flatNode {
	slot := &remembered[xxhash.Sum64(text)%uint64(len(remembered))]
	known := slot.Load()
	if known != nil && known.text == string(text) {
		if !known.isUsed.Load() {
			known.isUsed.Store(true)
		}
		return known.nodes
	}
	nodes, damaged, _ := p.parse(text)
	if damaged {
		return nil
	}
	nodes = slices.Clone(nodes)
	if len(text) <= maxRemembered && (known == nil || !known.isUsed.Swap(false)) {
		slot.Store(&parsed{text: string(text), nodes: nodes})
	}
	return nodes
}

// clause is a statement or a condition of the outline. One stand-in of the skeleton may take the place of several.
type clause struct {
	start, end uint32
	standIn    uint32
}

// skeleton is an outline with stand-ins for its clauses.
type skeleton struct {
	text []byte
	// firstAt and endAt map the offset at which a piece of text starts or ends to that in the outline.
	firstAt, endAt []uint32
	clauses        []clause
	alone          []byte
	nodes, frame   []flatNode
}

// parse gives what parser.parse gives for an outline.
func (s *skeleton) parse(parser *grammarParser, outline []byte) (nodes []flatNode, damaged bool, err error) {
	if s.cut(outline) && s.join(parser, outline) {
		return s.nodes, false, nil
	}
	return parser.parse(outline) // the recovery from an error needs the whole
}

func (s *skeleton) write(text []byte, start, end int) {
	for i := range text {
		s.firstAt, s.endAt = append(s.firstAt, uint32(min(start+i, end))),
			append(s.endAt, uint32(max(end-len(text)+i+1, start)))
	}
	s.text = append(s.text, text...)
}

// cut makes the skeleton, and reports whether the outline has the plain shape that allows it.
func (s *skeleton) cut(outline []byte) bool {
	s.text, s.firstAt, s.endAt, s.clauses = s.text[:0], s.firstAt[:0], append(s.endAt[:0], 0), s.clauses[:0]
	// governed is set where only one statement may stand, and inRun after one of several.
	governed, inRun := false, false
	for at := 0; at < len(outline); {
		head, governs := headOf(outline[at:])
		if head > 0 {
			s.write(outline[at:at+head], at, at+head)
			governed, inRun = governs || governed && outline[at] == ' ', false
			word := string(outline[at : at+min(head, len("switch"))])
			at += head
			if (word == "if" || word == "while" || word == "switch") && bytes.HasPrefix(outline[at:], []byte("(")) {
				end := at + groupLen(outline[at:])
				s.clauses = append(s.clauses, clause{uint32(at), uint32(end), uint32(len(s.text))})
				s.write([]byte("(x)"), at, end)
				at = end
			}
			continue
		}
		end := at
		for end < len(outline) && outline[end] != ';' && outline[end] != '}' {
			end += groupLen(outline[end:])
		}
		end++
		if end > len(outline) || outline[end-1] != ';' || governed && bytes.HasPrefix(outline[at:], []byte("int")) {
			return false
		}
		if !inRun {
			if at > 0 && wordBytes[outline[at-1]] { // else*x=0;
				s.write([]byte(" "), at, at)
			}
			s.write([]byte("x;"), at, end)
		}
		s.clauses, s.endAt[len(s.text)] = append(s.clauses, clause{
			uint32(at), uint32(end), uint32(len(s.text) - len("x;")),
		}), uint32(end)
		at, governed, inRun = end, false, !governed
	}
	return true
}

// headOf returns the length of the brace, keyword or label that text starts with, or 0, and whether one statement
// belongs to it.
func headOf(text []byte) (length int, governs bool) {
	switch text[0] {
	case '{', '}', ';', ' ':
		return 1, false
	case 'f':
		if bytes.HasPrefix(text, []byte("for(")) {
			return len("for") + groupLen(text[len("for"):]), true
		}
	}
	for _, head := range [...]string{"x:", "if", "else", "case 0:", "while", "switch", "default:", "do"} {
		if len(text) >= len(head) && string(text[:len(head)]) == head {
			return len(head), true
		}
	}
	return 0, false
}

// groupLen is the length of the brackets that text starts with, or 1.
func groupLen(text []byte) int {
	depth := 0
	for i, c := range text {
		switch c {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return len(text)
}

// join puts the nodes of the clauses in place of those of their stand-ins, and reports whether all could be parsed.
func (s *skeleton) join(parser *grammarParser, outline []byte) bool {
	if !s.parseFrame(parser) {
		return false
	}
	s.frame, s.nodes = s.nodes, s.frame[:0]
	frame, clauses := s.frame, s.clauses
	for i := 0; i < len(frame); i++ {
		n := frame[i]
		if len(clauses) == 0 || n.start != clauses[0].standIn {
			n.start, n.end = s.firstAt[min(int(n.start), len(s.firstAt)-1)], s.endAt[n.end]
			s.nodes = append(s.nodes, n)
			continue
		}
		if n.end-n.start == 1 { // the grammar did not take it for a statement
			return false
		}
		for ; len(clauses) > 0 && clauses[0].standIn == n.start; clauses = clauses[1:] {
			if !s.add(parser, outline, clauses[0], n.depth) {
				return false
			}
		}
		i++ // past the x
	}
	return len(clauses) == 0
}

// parseFrame makes the nodes of the skeleton. Whole skeletons seldom come twice, but their outermost statements do.
func (s *skeleton) parseFrame(parser *grammarParser) bool {
	text := s.text
	s.nodes = append(s.nodes[:0], parser.recall([]byte("{}"))...)
	for i := range s.nodes {
		s.nodes[i].end = uint32(len(text))
	}
	start, last := 1, len(text)-1
	for at := start; at < last; {
		c := text[at]
		// a case outside any block takes in all that follows
		if bytes.HasPrefix(text[at:], []byte("case")) || bytes.HasPrefix(text[at:], []byte("default")) {
			return false
		}
		at += groupLen(text[at:])
		if rest := text[at:]; (c == ';' || c == '{') && !bytes.HasPrefix(rest, []byte("else")) &&
			!bytes.HasPrefix(rest, []byte("while(x);")) || at == last {
			if !s.add(parser, text, clause{start: uint32(start), end: uint32(at)}, uint16(2)) {
				return false
			}
			start = at
		}
	}
	return start == last && text[0] == '{'
}

// add parses a clause as the only statement of a block, and appends its nodes at a depth.
func (s *skeleton) add(parser *grammarParser, outline []byte, c clause, depth uint16) bool {
	wrappers := uint16(2) // the file and the block
	s.alone = append(append(s.alone[:0], '{'), outline[c.start:c.end]...)
	if outline[c.end-1] == ')' {
		s.alone, wrappers = append(s.alone, ';'), wrappers+1
	}
	nodes := parser.recall(append(s.alone, '}'))
	if len(nodes) <= int(wrappers) || nodes[wrappers].end-nodes[wrappers].start != c.end-c.start {
		return false
	}
	for _, n := range nodes[wrappers:] {
		if n.start, n.end, n.depth = n.start+c.start-1, n.end+c.start-1,
			n.depth+depth-wrappers; n.depth > maxTreeDepth {
			return false
		}
		s.nodes = append(s.nodes, n)
	}
	return true
}
