package graft

import (
	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
	"github.com/flawgraft/flawgraft/internal/idiom"
)

// A cue is a hashed fact about an edit, such as "a guard that names the word 'len'". Trees cannot split on
// so many, so a linear stage weighs them and passes on one sum for each group.
type cue uint32

// The groups of cues.
const (
	shapeCues   = iota // the lost code with names abstracted
	wordCues           // its names and their words
	contextCues        // the statements around it
	placeCues          // the function's name, and the columns one by one
	cueGroups
)

// cueBits is the size of the table of weights. The two bits above it hold a cue's group.
const cueBits = 19

func (c cue) slot() int  { return int(c & (1<<cueBits - 1)) }
func (c cue) group() int { return int(c >> cueBits) }

// cueList collects the cues of one edit.
type cueList struct {
	cues  []cue
	group int
	// sort tells edits of different sorts apart, so that one word can speak for one and against another.
	sort uint64
}

func (l *cueList) add(tag, value uint64) {
	hash := csyntax.Mix(csyntax.Mix(l.sort, tag), value)
	l.cues = append(l.cues, cue(hash>>(64-cueBits))|cue(l.group)<<cueBits)
}

func (l *cueList) addWords(tag uint64, name string, most int) {
	for _, word := range idiom.Words(name) {
		if most--; most < 0 {
			return
		}
		l.add(tag, uint64(csyntax.HashText(word)))
	}
}

// cueColumns are the columns that the linear stage sees too, so that its total is a fair first ranking.
var cueColumns = []int{
	colRule, colLostTokens, colStatementsRemoved, colTidyOps, colRepeats, colPreviousClass, colNextClass, colOwnerClass, colDepth,
	colCopies, colNamesOnlyHere, colSharedAfter, colOperator, colParentKind, colStatements, colOrder, colLastClass,
}

// appendCues adds the cues of a candidate whose row has been described.
func (s *survey) appendCues(cues []cue, c *candidate, r *row) []cue {
	e := &c.edit
	l := cueList{cues: cues, sort: uint64(e.Kind)<<8 | uint64(flag(len(e.Removed) > 1))}
	if e.Kind == edit.DeleteStatements || e.Kind == edit.SwapStatements {
		l.sort |= uint64(r[colClass]) << 16
	} else {
		l.sort |= uint64(e.Node.Kind)<<16 | uint64(r[colInCondition])<<24
	}
	lost := clipped(lostSpan(e))
	if e.Template != nil {
		l.add(1, csyntax.Mix(uint64(csyntax.HashText(e.Template.Before)), uint64(csyntax.HashText(e.Template.After))))
		l.sort = csyntax.Mix(l.sort, uint64(csyntax.HashText(e.Template.After)))
	}
	l.add(2, 0)
	l.add(3, s.shape(lost))
	var window uint64
	for i := lost.First; i < min(lost.End, lost.First+20); i++ {
		if text := s.Tokens[i].Text; text != "{" && text != "}" {
			if window = window<<21 | uint64(s.abstracted(i))&(1<<21-1); i > lost.First {
				l.add(4, window<<1)
			}
		}
	}

	l.group = wordCues
	s.addNames(&l, lost, 5, 7)

	l.group = contextCues
	statement := e.Node.Statement()
	for tag, beside := range []*node{sibling(statement, -1), sibling(lastOf(e, statement), 1), owner(statement)} {
		if beside != nil {
			s.addNames(&l, clipped(beside.Span), uint64(10+2*tag), 2)
		}
	}
	l.add(19, uint64(r[colPreviousClass])<<8|uint64(r[colNextClass]))
	if e.Node != statement {
		s.addNames(&l, clipped(statement.Span), 20, 2)
	}

	l.group = placeCues
	l.addWords(30, s.Name, 5)
	for _, column := range cueColumns {
		l.add(uint64(100+column), uint64(r[column]))
	}
	return l.cues
}

// addNames adds the first few names of a span, whole and by their words.
func (s *survey) addNames(l *cueList, span csyntax.Span, tag uint64, most int) {
	for i := span.First; i < span.End && most > 0; i++ {
		switch t := &s.Tokens[i]; t.Kind {
		case csyntax.TokenName:
			most--
			l.add(tag, uint64(t.Hash))
			l.addWords(tag+1, t.Text, 4)
		case csyntax.TokenString:
			most--
			l.addWords(tag+1, t.Text, 6)
		default:
		}
	}
}
