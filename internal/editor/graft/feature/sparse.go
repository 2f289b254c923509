package feature

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

func (x *Extractor) add(tag, value uint64) {
	hash := syntax.Mix(syntax.Mix(0, tag), value)
	x.vector.Sparse = append(x.vector.Sparse, Sparse(hash>>(64-SparseBits))|Sparse(x.group)<<SparseBits)
}

func (x *Extractor) addWords(tag uint64, name string, most int) {
	for _, word := range word.Split(name) {
		most--
		if most < 0 {
			return
		}
		x.add(tag, uint64(syntax.HashText(word)))
	}
}

// addNames adds the first few names of a span, whole and by their words.
func (x *Extractor) addNames(span syntax.Span, tag uint64, most int) {
	for i := span.First; i < span.End && most > 0; i++ {
		switch t := &x.Tokens[i]; t.Kind {
		case syntax.TokenName:
			most--
			x.add(tag, uint64(t.Hash))
			x.addWords(tag+1, t.Text, 4)
		case syntax.TokenString:
			most--
			x.addWords(tag+1, t.Text, 6)
		default:
		}
	}
}

// linearDense are the dense features that the linear model sees too, so that its total is a fair first ranking.
var linearDense = []int{
	denseUnused, denseLostTokens, denseStatementsRemoved, denseTidyOps, denseRepeats, densePreviousClass,
	denseNextClass, denseOwnerClass, denseDepth, denseCopies, denseNamesOnlyHere, denseSharedAfter, denseOperator,
	denseParentKind, denseStatements, denseOrder, denseLastClass, denseSource, denseOtherDistance, denseOtherCount,
	denseNovelty, denseUseBefore, denseUseAfter, densePatternMatches, densePatternWhole, densePatternPlaces,
}

func (x *Extractor) addDense() {
	x.group = PlaceGroup
	for _, index := range linearDense {
		if value := x.vector.Dense[index]; value != Unknown {
			x.add(uint64(100+index), uint64(value))
		}
	}
}

func (x *Extractor) setType(e *edit.Edit) {
	editType := uint64(e.Finish)<<32 | uint64(e.Kind)<<8 | uint64(flag(len(e.Removed) > 1))
	switch e.Kind {
	case edit.DeleteStatements, edit.SwapStatements, edit.MoveStatements:
		editType |= uint64(x.vector.Dense[denseClass]) << 16
	case edit.Learnt:
		editType |= uint64(flag(x.vector.Dense[denseLostTokens] == 0)) << 16
	default:
		editType |= uint64(e.Node.Kind)<<16 | uint64(x.vector.Dense[denseInCondition])<<24
	}
	x.group = shapeGroup
	if e.Template != nil {
		x.add(1, syntax.Mix(uint64(syntax.HashText(e.Template.Before)), uint64(syntax.HashText(e.Template.After))))
		editType = syntax.Mix(editType, uint64(syntax.HashText(e.Template.After)))
	}
	if e.Operator != "" {
		editType = uint64(syntax.HashText(e.Operator))
	}
	x.vector.Type = Sparse(syntax.Mix(1, editType) >> (64 - SparseBits))
	x.add(2, editType)
}

func (x *Extractor) addShape(lost syntax.Span) {
	x.add(3, x.shape(lost))
	var window uint64
	for i := lost.First; i < min(lost.End, lost.First+20); i++ {
		if text := x.Tokens[i].Text; text != "{" && text != "}" {
			window = window<<21 | uint64(x.abstracted(i))&(1<<21-1)
			if i > lost.First {
				x.add(4, window<<1)
			}
		}
	}
}

func (x *Extractor) addContext(e *edit.Edit, statement *node) {
	x.group = contextGroup
	for tag, beside := range []*node{
		edit.Beside(statement, -1), edit.Beside(lastOf(e, statement), 1), edit.Owner(statement),
	} {
		if beside != nil && (x.options.Source != FromFragment || beside.Kind != syntax.If ||
			!beside.Children[0].Is(syntax.Name, "outer")) {
			x.addNames(clipped(beside.Span), uint64(10+2*tag), 2)
		}
	}
	if x.options.Source != FromFragment {
		x.add(19, uint64(x.vector.Dense[densePreviousClass])<<8|uint64(x.vector.Dense[denseNextClass]))
	}
	if e.Node != statement {
		x.addNames(clipped(statement.Span), 20, 2)
	}
}

// addDetails adds the parts of a test, the neighbours' calls, and what the edit brings in.
func (x *Extractor) addDetails(in *Input, statement *node, lost syntax.Span) {
	e := &in.Edit
	x.group = shapeGroup
	if statement.Kind == syntax.If {
		x.add(40, x.shape(statement.Children[0].Span))
		var classes uint64
		body := statement.Children[1].Statements()
		for _, n := range body[:min(len(body), 6)] {
			classes = classes<<8 | uint64(x.class(n))
		}
		x.add(41, classes)
		if len(body) > 0 {
			x.add(42, x.style.spelling(body[len(body)-1].Span))
		}
	}
	x.group = wordGroup
	own := x.signature(statement)
	x.add(43, own)
	for i, numbers := lost.First, 0; i < clipped(lost).End && numbers < 2; i++ {
		if t := &x.Tokens[i]; t.Kind == syntax.TokenNumber {
			x.add(44, uint64(t.Hash))
			numbers++
		}
	}
	if e.Kept != nil && e.Kind >= edit.Rewrite {
		x.addNames(clipped(e.Kept.Span), 45, 2)
		x.add(47, syntax.Mix(x.shape(e.Kept.Span), x.shape(lost)))
		x.add(48, syntax.Mix(own, x.signature(e.Kept.Statement())))
	} else if e.Kind == edit.Substitute {
		x.add(49, syntax.Mix(textHash(e.Node), uint64(e.Ops[0].With[0].Tokens[0].Hash)))
	}
	x.group = contextGroup
	for tag, beside := range []*node{edit.Beside(statement, -1), edit.Beside(lastOf(e, statement), 1)} {
		if beside != nil {
			x.add(uint64(50+tag), x.signature(beside))
			x.add(uint64(52+tag), syntax.Mix(own, x.signature(beside)))
		}
	}
	if outer := edit.Owner(statement); outer != nil && outer.Kind == syntax.If && x.options.Source != FromFragment {
		x.add(54, x.shape(outer.Children[0].Span))
	}
}

func (x *Extractor) addUses(subjects []subject) {
	x.group = useGroup
	for i, s := range subjects {
		tag := uint64(60 + 10*min(i, 1))
		for j, u := range [...]use{s.before, s.after, s.then} {
			if u.class != noUse {
				x.add(tag+uint64(j), syntax.Mix(uint64(u.class), u.detail))
			}
		}
		if words := word.Split(x.Tokens[s.token].Text); len(words) > 0 {
			x.add(tag+3, uint64(syntax.HashText(words[len(words)-1])))
		}
		if x.options.Source == FromFragment {
			continue
		}
		x.add(tag+4, uint64(s.before.class)<<8|uint64(s.after.class))
		if v := x.Variable(x.Tokens[s.token].Text); v != nil {
			x.add(tag+5, x.style.spelling(v.Type)+uint64(v.Pointers))
		}
	}
}

// addPattern adds a pattern with each fact that may decide between it and another that fits the same code. None of
// them is the name of a variable.
func (x *Extractor) addPattern(in *Input) {
	x.group = patternGroup
	id, match := in.Pattern.ID, in.Edit.Match
	with := func(tag, fact uint64) { x.add(tag, syntax.Mix(id, fact)) }
	with(90, uint64(len(in.Edit.Also)))
	for i, place := range match.Places {
		outcome, test := x.branchOf(place)
		setting := syntax.Mix(x.style.spelling(test), uint64(outcome))
		with(91, syntax.Mix(uint64(i), x.signature(place.Statement())))
		with(95, syntax.Mix(uint64(i), x.shape(place.Span)))
		with(98, syntax.Mix(uint64(i), setting))
		x.add(99, syntax.Mix(setting, uint64(len(match.Places)+len(in.Edit.Also))))
	}
	for i, v := range match.Variables {
		declaration := syntax.Span{First: v.NameToken + 1, End: v.Node.End}
		with(92, syntax.Mix(uint64(i), x.style.spelling(v.Type)+uint64(v.Pointers)))
		with(93, syntax.Mix(uint64(i), x.style.spelling(declaration)))
		for at := declaration.First; at < clipped(declaration).End; at++ {
			if t := &x.Tokens[at]; t.Kind == syntax.TokenNumber {
				with(94, syntax.Mix(uint64(i), x.pairAt(at)))
			}
		}
	}
	if !in.Pattern.IsStock() {
		return
	}
	if x.contents == nil {
		x.contents = x.readContents()
	}
	for _, content := range x.contents {
		with(97, content.hash+uint64(flag(content.token < in.Edit.Node.First)))
	}
}

// content is something that a function has in it, and the last place where it does.
type content struct {
	hash  uint64
	token int
}

// readContents lists what a function calls, the constants that it names, its comparisons and its odd statements.
func (c *context) readContents() []content {
	const most = 40
	contents := []content{}
	for _, name := range c.names {
		if name.role == calleeName || name.role == constantName {
			contents = append(contents, content{uint64(c.Tokens[name.last].Hash), int(name.last)})
		}
	}
	for _, n := range slices.Backward(c.Nodes) {
		if flow.IsComparison(n) || n.Kind == syntax.Declaration && len(n.Children) > 2 || n.Kind == syntax.ExprStmt &&
			len(n.Children) == 0 {
			contents = append(contents, content{c.shape(n.Span), n.First})
		}
	}
	slices.SortStableFunc(contents, func(a, b content) int { return cmp.Compare(a.hash, b.hash) })
	contents = slices.CompactFunc(contents, func(a, b content) bool { return a.hash == b.hash })
	return contents[:min(len(contents), most)]
}
