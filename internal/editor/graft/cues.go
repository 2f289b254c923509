package graft

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// A cue is a hashed fact about an edit, such as "it loses the word 'len'". Trees cannot split on so many, so a
// linear stage weighs them and passes on one sum for each group.
type cue uint32

// The groups of cues.
const (
	shapeCues   = iota // the lost code with names abstracted
	wordCues           // its names and their words
	contextCues        // the statements around it
	placeCues          // the function's name, and the columns one by one
	useCues            // where its values come from and go to
	patternCues        // the pattern that makes the edit, in its setting
	cueGroups
)

// cueBits is the size of a cue's hash. The bits above it hold the group.
const cueBits = 19

func (c cue) group() int { return int(c >> cueBits) }

// slot is where the linear stage keeps a cue's weight for edits of one sort.
func (c cue) slot(sort cue) int { return int((c ^ sort) & (1<<cueBits - 1)) }

// description is all that the ranker knows of an edit.
type description struct {
	row row
	// sort tells edits of different sorts apart, so that one word can speak for one and against another.
	sort cue
	cues []cue
}

// describer describes the edits of one function.
type describer struct {
	*survey
	*Model
	source source
	description
	group    int
	contents []content
}

func (m *Model) newDescriber(l *listing, from source) *describer {
	return &describer{survey: newSurvey(flow.Build(l.f), l.hasher), Model: m, source: from}
}

func (d *describer) add(tag, value uint64) {
	hash := syntax.Mix(syntax.Mix(0, tag), value)
	d.cues = append(d.cues, cue(hash>>(64-cueBits))|cue(d.group)<<cueBits)
}

func (d *describer) addWords(tag uint64, name string, most int) {
	for _, word := range idiom.Words(name) {
		most--
		if most < 0 {
			return
		}
		d.add(tag, uint64(syntax.HashText(word)))
	}
}

// addNames adds the first few names of a span, whole and by their words.
func (d *describer) addNames(span syntax.Span, tag uint64, most int) {
	for i := span.First; i < span.End && most > 0; i++ {
		switch t := &d.Tokens[i]; t.Kind {
		case syntax.TokenName:
			most--
			d.add(tag, uint64(t.Hash))
			d.addWords(tag+1, t.Text, 4)
		case syntax.TokenString:
			most--
			d.addWords(tag+1, t.Text, 6)
		default:
		}
	}
}

// cueColumns are the columns that the linear stage sees too, so that its total is a fair first ranking.
var cueColumns = []int{
	colRule, colLostTokens, colStatementsRemoved, colTidyOps, colRepeats, colPreviousClass, colNextClass,
	colOwnerClass, colDepth, colCopies, colNamesOnlyHere, colSharedAfter, colOperator, colParentKind, colStatements,
	colOrder, colLastClass, colSource, colOtherDistance, colOtherCount, colNovelty, colUseBefore, colUseAfter,
	colPatternMatches, colPatternWhole, colPatternPlaces,
}

// describeEdit returns the description of a candidate, which holds until the next call.
func (d *describer) describeEdit(c *candidate) *description {
	e, r := &c.edit, &d.row
	*r, d.cues = row{}, d.cues[:0]
	statement, lost := e.Node.Statement(), lostSpan(e)
	if c.pattern.isSure() {
		// A sure pattern is judged by what it is, so that neither names nor the arrangement of the code around it
		// matter.
		r[colKind], r[colRepeats], r[colSource] = uint8(e.Kind), small(len(e.Also)), uint8(d.source)
		d.setSort(e)
		d.describeOther(c, statement, lost, r)
		d.addPattern(c)
		d.addColumns()
		return &d.description
	}
	d.describe(c, d.templates[e.Template].fixes, r)
	d.setSort(e)
	d.addShape(clipped(lost))
	d.group = wordCues
	d.addNames(clipped(lost), 5, 7)
	d.addContext(e, statement)
	r[colSource] = uint8(d.source)
	d.describeOther(c, statement, lost, r)
	d.describeHabits(c, statement, lost, r)
	d.describeRivals(statement, r)
	d.addDetails(c, statement, lost)
	d.addUses(lost)
	if c.pattern != nil {
		d.addPattern(c)
	}
	if d.source == fromFragment {
		for _, column := range outsideFragments {
			r[column] = unknown
		}
	}
	d.group = placeCues
	d.addWords(30, d.Name, 5)
	d.addColumns()
	return &d.description
}

func (d *describer) addColumns() {
	d.group = placeCues
	for _, column := range cueColumns {
		if value := d.row[column]; value != unknown {
			d.add(uint64(100+column), uint64(value))
		}
	}
}

func (d *describer) setSort(e *edit.Edit) {
	sort := uint64(e.Finish)<<32 | uint64(e.Kind)<<8 | uint64(flag(len(e.Removed) > 1))
	switch e.Kind {
	case edit.DeleteStatements, edit.SwapStatements, edit.MoveStatements:
		sort |= uint64(d.row[colClass]) << 16
	case edit.Learnt:
		sort |= uint64(flag(d.row[colLostTokens] == 0)) << 16
	default:
		sort |= uint64(e.Node.Kind)<<16 | uint64(d.row[colInCondition])<<24
	}
	d.group = shapeCues
	if e.Template != nil {
		d.add(1, syntax.Mix(uint64(syntax.HashText(e.Template.Before)), uint64(syntax.HashText(e.Template.After))))
		sort = syntax.Mix(sort, uint64(syntax.HashText(e.Template.After)))
	}
	if e.Operator != "" {
		sort = uint64(syntax.HashText(e.Operator))
	}
	d.sort = cue(syntax.Mix(1, sort) >> (64 - cueBits))
	d.add(2, sort)
}

func (d *describer) addShape(lost syntax.Span) {
	d.add(3, d.shape(lost))
	var window uint64
	for i := lost.First; i < min(lost.End, lost.First+20); i++ {
		if text := d.Tokens[i].Text; text != "{" && text != "}" {
			window = window<<21 | uint64(d.abstracted(i))&(1<<21-1)
			if i > lost.First {
				d.add(4, window<<1)
			}
		}
	}
}

func (d *describer) addContext(e *edit.Edit, statement *node) {
	d.group = contextCues
	for tag, beside := range []*node{sibling(statement, -1), sibling(lastOf(e, statement), 1), owner(statement)} {
		if beside != nil && (d.source != fromFragment || beside.Kind != syntax.If ||
			!beside.Children[0].Is(syntax.Name, "outer")) {
			d.addNames(clipped(beside.Span), uint64(10+2*tag), 2)
		}
	}
	if d.source != fromFragment {
		d.add(19, uint64(d.row[colPreviousClass])<<8|uint64(d.row[colNextClass]))
	}
	if e.Node != statement {
		d.addNames(clipped(statement.Span), 20, 2)
	}
}

// addDetails adds the parts of a test, the neighbours' calls, and what the edit brings in.
func (d *describer) addDetails(c *candidate, statement *node, lost syntax.Span) {
	e := &c.edit
	d.group = shapeCues
	if statement.Kind == syntax.If {
		d.add(40, d.shape(statement.Children[0].Span))
		var classes uint64
		body := statement.Children[1].Statements()
		for _, n := range body[:min(len(body), 6)] {
			classes = classes<<8 | uint64(d.class(n))
		}
		d.add(41, classes)
		if len(body) > 0 {
			d.add(42, d.habits.spelling(body[len(body)-1].Span))
		}
	}
	d.group = wordCues
	own := d.gist(statement)
	d.add(43, own)
	for i, numbers := lost.First, 0; i < clipped(lost).End && numbers < 2; i++ {
		if t := &d.Tokens[i]; t.Kind == syntax.TokenNumber {
			d.add(44, uint64(t.Hash))
			numbers++
		}
	}
	if e.Kept != nil && e.Kind >= edit.Rewrite {
		d.addNames(clipped(e.Kept.Span), 45, 2)
		d.add(47, syntax.Mix(d.shape(e.Kept.Span), d.shape(lost)))
		d.add(48, syntax.Mix(own, d.gist(e.Kept.Statement())))
	} else if e.Kind == edit.Substitute {
		d.add(49, syntax.Mix(textHash(e.Node), uint64(e.Ops[0].With[0].Tokens[0].Hash)))
	}
	d.group = contextCues
	for tag, beside := range []*node{sibling(statement, -1), sibling(lastOf(e, statement), 1)} {
		if beside != nil {
			d.add(uint64(50+tag), d.gist(beside))
			d.add(uint64(52+tag), syntax.Mix(own, d.gist(beside)))
		}
	}
	if outer := owner(statement); outer != nil && outer.Kind == syntax.If && d.source != fromFragment {
		d.add(54, d.shape(outer.Children[0].Span))
	}
}

func (d *describer) addUses(lost syntax.Span) {
	d.group = useCues
	subjects, count := d.subjects(lost, &d.row)
	for i, s := range subjects[:count] {
		tag := uint64(60 + 10*min(i, 1))
		for j, u := range [...]use{s.before, s.after, s.then} {
			if u.class != noUse {
				d.add(tag+uint64(j), syntax.Mix(uint64(u.class), u.detail))
			}
		}
		if words := idiom.Words(d.Tokens[s.token].Text); len(words) > 0 {
			d.add(tag+3, uint64(syntax.HashText(words[len(words)-1])))
		}
		if d.source == fromFragment {
			continue
		}
		d.add(tag+4, uint64(s.before.class)<<8|uint64(s.after.class))
		if v := d.Variable(d.Tokens[s.token].Text); v != nil {
			d.add(tag+5, d.habits.spelling(v.Type)+uint64(v.Pointers))
		}
	}
}

// addPattern adds a pattern with each fact that may decide between it and another that fits the same code. None of
// them is the name of a variable.
func (d *describer) addPattern(c *candidate) {
	d.group = patternCues
	id, match := c.pattern.id, c.edit.Match
	with := func(tag, fact uint64) { d.add(tag, syntax.Mix(id, fact)) }
	with(90, uint64(len(c.edit.Also)))
	for i, place := range match.Places {
		outcome, test := d.branchOf(place)
		setting := syntax.Mix(d.habits.spelling(test), uint64(outcome))
		with(91, syntax.Mix(uint64(i), d.gist(place.Statement())))
		with(95, syntax.Mix(uint64(i), d.shape(place.Span)))
		with(98, syntax.Mix(uint64(i), setting))
		d.add(99, syntax.Mix(setting, uint64(len(match.Places)+len(c.edit.Also))))
	}
	for i, v := range match.Variables {
		declaration := syntax.Span{First: v.NameToken + 1, End: v.Node.End}
		with(92, syntax.Mix(uint64(i), d.habits.spelling(v.Type)+uint64(v.Pointers)))
		with(93, syntax.Mix(uint64(i), d.habits.spelling(declaration)))
		for at := declaration.First; at < clipped(declaration).End; at++ {
			if t := &d.Tokens[at]; t.Kind == syntax.TokenNumber {
				with(94, syntax.Mix(uint64(i), d.pairAt(at)))
			}
		}
	}
	if !c.pattern.isSure() {
		return
	}
	if d.contents == nil {
		d.contents = d.readContents()
	}
	for _, content := range d.contents {
		with(97, content.hash+uint64(flag(content.token < c.edit.Node.First)))
	}
}

// content is something that a function has in it, and the last place where it does.
type content struct {
	hash  uint64
	token int
}

// readContents lists what a function calls, the constants that it names, its comparisons and its odd statements.
func (s *survey) readContents() []content {
	const most = 40
	contents := []content{}
	for _, name := range s.names {
		if name.role == calleeName || name.role == constantName {
			contents = append(contents, content{uint64(s.Tokens[name.last].Hash), int(name.last)})
		}
	}
	for _, n := range slices.Backward(s.Nodes) {
		if flow.IsComparison(n) || n.Kind == syntax.Declaration && len(n.Children) > 2 || n.Kind == syntax.ExprStmt &&
			len(n.Children) == 0 {
			contents = append(contents, content{s.shape(n.Span), n.First})
		}
	}
	slices.SortStableFunc(contents, func(a, b content) int { return cmp.Compare(a.hash, b.hash) })
	contents = slices.CompactFunc(contents, func(a, b content) bool { return a.hash == b.hash })
	return contents[:min(len(contents), most)]
}

// source is where a function comes from. Each sort of data has its own mix of fixes, and the ranker is told which it
// is learning from, so that it can rank any function as if it came from the best.
type source uint8

const (
	fromDataset source = iota
	fromHistory
	fromWeakSignal
	fromFragment
)

// unknown is the value of a column that says nothing.
const unknown = 63

// outsideFragments are the columns that need more of a function than a hunk shows. A hunk's change is always in its
// middle.
var outsideFragments = []int{
	colStatements, colGuards, colParams, colReturnsVoid, colRule, colHarmDistance, colPreviousClass, colNextClass,
	colOwnerClass, colPlace,
	colOrder, colOrderFromEnd, colIndex, colIndexFromEnd, colDepth, colLoops, colAfterLabel, colOfClass,
	colOfClassFromEnd, colGuardsBefore,
	colGuardsAfter, colNamesOnlyHere, colNamesFirstHere, colNamesLastHere, colRarestCount, colCommonestCount,
	colSubjectRole, colSubjectBefore,
	colSubjectAfter, colNovelty, colNovelPairs, colNovelShapes, colBlockSize, colSubjectType, colSecondBeforeClass,
	colSecondAfterClass,
	colBeforeOwnerClass, colOwnerOfClassFromEnd, colPreviousGistCopies, colPairCopies,
}
