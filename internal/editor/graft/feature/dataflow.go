package feature

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// maxMentions is how many of a name's mentions, on either side of an edit, the features read.
const maxMentions = 8

// sinks lists the uses that need a checked value, the most demanding last.
var sinks = []useClass{
	passedOtherwise, inArithmetic, inLoopTest, passedToRelease, indexed, passedToAllocator, passedToLibrary, asShift,
	asIndex, asDivisor,
}

// addDataFlow adds where the first values of the lost code were set, and what is done with them afterwards.
func (x *Extractor) addDataFlow(subjects []subject, lost syntax.Span) {
	x.group = flowGroup
	for i, s := range subjects[:min(len(subjects), 2)] {
		tag := uint64(200 + 10*i)
		origin, checks := x.originOf(s, lost)
		x.add(tag, syntax.Mix(uint64(origin.class), origin.detail))
		sink, seen := 0, uint64(0)
		for at, tries := s.next, 0; at >= 0 && tries < maxMentions; at, tries = x.mentions[at].next, tries+1 {
			u := x.useAt(at)
			if seen&(1<<u.class) == 0 {
				x.add(tag+1, uint64(u.class))
			}
			seen |= 1 << u.class
			sink = max(sink, 1+slices.Index(sinks, u.class), int(flag(u.class >= dereferenced))*len(sinks)/2)
			checks += int(flag(u.class == tested || u.class == compared))
		}
		x.add(tag+2, uint64(origin.class)<<8|uint64(sink))
		for j, at := range [...]int32{int32(s.token), s.previous, s.next} {
			if at > 0 && int(at)+1 < len(x.Tokens) {
				x.add(tag+3+uint64(j), uint64(x.abstracted(int(at)-1))<<32|uint64(x.abstracted(int(at)+1)))
			}
		}
		if i == 0 {
			x.vector.Dense[denseSubjectOrigin], x.vector.Dense[denseSubjectChecks] = uint8(origin.class), scaled(checks)
		}
		x.vector.Dense[denseSink] = max(x.vector.Dense[denseSink], uint8(sink))
	}
}

// originOf returns the nearest earlier use that sets a subject, and how often the subject is tested after that.
func (c *context) originOf(of subject, lost syntax.Span) (origin use, checks int) {
	for at, tries := of.previous, 0; at >= 0 && tries < maxMentions; at, tries = c.mentions[at].previous, tries+1 {
		u := c.useAt(at)
		if u.class <= addressPassed && int(at) < lost.First {
			return u, checks
		}
		checks += int(flag(u.class == tested || u.class == compared))
	}
	return use{}, checks
}

// addSetting adds what an edit leaves, the shapes around it, and what kind of function it is in.
func (x *Extractor) addSetting(e *edit.Edit, statement *node, lost syntax.Span) {
	x.group = flowGroup
	if e.Kept != nil && e.Kind < edit.Rewrite {
		kept := clipped(e.Kept.Span)
		x.add(230, x.shape(kept))
		x.addNames(kept, 231, 2)
		x.add(233, uint64(x.vector.Dense[denseKeptKind])<<16|uint64(x.vector.Dense[denseKeptPlace])<<8|
			uint64(x.vector.Dense[denseOtherShared]))
	}
	for i, beside := range [...]*node{edit.Beside(statement, -1), edit.Beside(lastOf(e, statement), 1)} {
		if beside == nil {
			continue
		}
		head := beside.Span
		if condition := beside.Child(syntax.RoleCond); condition != nil {
			head = condition.Span
		}
		x.add(uint64(234+i), x.shape(head))
		x.add(uint64(236+i), syntax.Mix(x.signature(beside), uint64(x.shared(lost, beside))))
	}
	for i := lost.First; i < clipped(lost).End; i++ {
		if m := x.mentions[i]; x.Tokens[i].Kind == syntax.TokenName && x.names[m.name].role == calleeName {
			x.vector.Dense[denseCalleeBefore] = 1 + scaled(int(m.earlier))
			x.vector.Dense[denseCalleeAfter] = scaled(int(x.names[m.name].count - m.earlier))
			break
		}
	}
	if x.options.Source == FromFragment {
		return
	}
	if block := statement.Parent; block.Kind == syntax.Block && block != x.Body {
		x.add(238, x.style.spelling(clipped(block.Children[len(block.Children)-1].Span)))
		if outer := edit.Owner(statement); outer != nil {
			x.add(239, x.signature(edit.Beside(outer, -1)))
		}
	}
	x.addWords(240, x.Name, 3)
	x.add(241, x.style.spelling(x.Returns))
}
