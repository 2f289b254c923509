// Package feature turns an edit of a function into the numbers that graft ranks it by.
//
// Dense features are small counts and classes, for trees. Sparse features are hashed facts, such as "it loses the word
// 'len'", for a linear model and a network. All come from one function's tokens, its syntax tree and the order in which
// it mentions each name. None comes from layout, comments, types in headers, or any analysis of harm.
//
// Models store the numbers of dense features and classes, and the hashes of sparse ones. So new ones go at the end,
// and an old one never changes its meaning. The small numbers that are passed to add only keep hashes apart.
package feature

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/editor/graft/pattern"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

type node = syntax.Node

// Input is an edit to describe.
type Input struct {
	Edit edit.Edit
	// Script is the edit after tidying. Only [Extractor.Extract] needs it.
	Script edit.Script
	// Pattern made the edit, or is nil.
	Pattern *pattern.Pattern
}

// Sparse is the hash of a fact, with the number of its group in the bits above.
type Sparse uint32

// The groups of sparse features. Trees cannot split on so many, so a linear model passes on one sum for each group.
const (
	shapeGroup   = iota // the lost code with names abstracted
	wordGroup           // its names and their words
	contextGroup        // the statements around it
	PlaceGroup          // the function's name, and some dense features one by one
	useGroup            // the nearest uses of its values
	patternGroup        // the pattern that makes the edit, in its setting
	flowGroup           // where its values were set and what needs them, and the code that stays
	Groups
)

// SparseBits is the size of a sparse feature's hash.
const SparseBits = 19

// Group returns the number of the feature's group.
func (s Sparse) Group() int { return int(s >> SparseBits) }

// Slot is where a linear model keeps the feature's weight for one type of edit.
func (s Sparse) Slot(editType Sparse) int { return int((s ^ editType) & (1<<SparseBits - 1)) }

// Vector is all that the ranker knows of an edit.
type Vector struct {
	Dense Dense
	// Type tells types of edit apart, so that one word can speak for one and against another.
	Type   Sparse
	Sparse []Sparse
	// Screen is set in training only.
	Screen Screen
}

// Options says which features a model knows.
type Options struct {
	Source Source
	// DataFlow adds the features that the first edition of models lacks.
	DataFlow  bool
	Operators []string
	Templates *pattern.Templates
}

// Extractor describes the edits of one function. It serves one goroutine.
type Extractor struct {
	*context
	options Options
	// vector is the one being filled, and group the group that sparse features are added to.
	vector   Vector
	group    int
	contents []content
}

// NewExtractor prepares to describe edits of f, whose tokens the hasher has.
func NewExtractor(f *syntax.Function, hasher *edit.Hasher, options Options) *Extractor {
	return &Extractor{context: newContext(f, hasher), options: options}
}

// Extract returns the features of an edit, which hold until the next call.
func (x *Extractor) Extract(in *Input) *Vector {
	e, r := &in.Edit, &x.vector.Dense
	*r, x.vector.Sparse = Dense{}, x.vector.Sparse[:0]
	statement, lost := e.Node.Statement(), e.Lost()
	if in.Pattern.IsStock() {
		// A stock pattern is judged by what it is, so that neither names nor the arrangement of the code around it
		// matter.
		r[denseKind], r[denseRepeats], r[denseSource] = uint8(e.Kind), small(len(e.Also)), uint8(x.options.Source)
		x.setType(e)
		x.describeOther(in, statement, lost, r)
		x.addPattern(in)
		x.addDense()
		return &x.vector
	}
	x.describe(in, x.options.Templates.Fixes(e.Template), r)
	x.setType(e)
	x.addShape(clipped(lost))
	x.group = wordGroup
	x.addNames(clipped(lost), 5, 7)
	x.addContext(e, statement)
	r[denseSource] = uint8(x.options.Source)
	x.describeOther(in, statement, lost, r)
	x.describeStyle(in, statement, lost, r)
	x.describeRivals(statement, r)
	x.addDetails(in, statement, lost)
	subjects, count := x.subjects(lost, r)
	x.addUses(subjects[:count])
	if x.options.DataFlow {
		r[denseMutation] = small(1 + slices.Index(x.options.Operators, e.Operator))
		x.addDataFlow(subjects[:count], lost)
		x.addSetting(e, statement, lost)
	}
	if in.Pattern != nil {
		x.addPattern(in)
	}
	if x.options.Source == FromFragment {
		for _, index := range outsideFragments {
			r[index] = Unknown
		}
	}
	x.group = PlaceGroup
	x.addWords(30, x.Name, 5)
	x.addDense()
	return &x.vector
}

// Likeness says how two edits of a function are related.
type Likeness struct {
	// SameType is set for edits of one kind at statements of one class.
	SameType, SameShape, SharesName bool
	// Distance is the number of statements from one to the other.
	Distance int
}

// Compare relates two edits.
func (x *Extractor) Compare(a, b *edit.Edit) Likeness {
	here, there := x.statements[a.Node.Statement().ID], x.statements[b.Node.Statement().ID]
	return Likeness{
		SameType: a.Kind == b.Kind && here.class == there.class, SameShape: x.shape(a.Lost()) == x.shape(b.Lost()),
		SharesName: x.shared(a.Lost(), b.Node) > 0, Distance: int(max(here.order-there.order, there.order-here.order)),
	}
}

// Source is where a function comes from. Each kind of data has its own mix of fixes, and the ranker is told which it
// is learning from, so that it can rank any function as if it came from the best.
type Source uint8

// The sources.
const (
	FromDataset Source = iota
	FromHistory
	FromWeakSignal
	FromFragment
)

// Unknown is the value of a dense feature that says nothing.
const Unknown = 63

// outsideFragments are the dense features that need more of a function than a hunk shows. A hunk's change is always in
// its middle.
var outsideFragments = []int{
	denseStatements, denseGuards, denseParams, denseReturnsVoid, denseUnused, denseUnused + 1, densePreviousClass,
	denseNextClass, denseOwnerClass, densePlace, denseOrder, denseOrderFromEnd, denseIndex, denseIndexFromEnd,
	denseDepth, denseLoops, denseAfterLabel, denseOfClass, denseOfClassFromEnd, denseGuardsBefore, denseGuardsAfter,
	denseNamesOnlyHere, denseNamesFirstHere, denseNamesLastHere, denseRarestCount, denseCommonestCount,
	denseSubjectRole, denseSubjectBefore, denseSubjectAfter, denseNovelty, denseNovelPairs, denseNovelShapes,
	denseBlockSize, denseSubjectType, denseSecondBeforeClass, denseSecondAfterClass, denseBeforeOwnerClass,
	denseOwnerOfClassFromEnd, densePreviousSignatureCopies, densePairCopies, denseCalleeBefore, denseCalleeAfter,
}
