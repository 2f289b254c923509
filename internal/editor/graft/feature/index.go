package feature

import (
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// The indexes of the dense features.
const (
	// What the linear model makes of each of the first groups of sparse features, and of all groups.
	denseGroupSums = iota
	denseTotal     = iota + useGroup - 1

	// The function.
	denseTokens
	denseStatements
	denseGuards
	denseParams
	denseReturnsVoid

	// The edit.
	denseKind
	denseNodeKind
	denseOperator
	denseKeptKind
	denseKeptPlace
	denseParentKind
	denseInCondition
	denseStatementsRemoved
	denseLostTokens
	denseNodeTokens
	denseTidyOps
	denseTidyTokens
	denseRepeats
	denseTemplateFixes
	// In the first edition these two told what the rules had found. They stay 0.
	denseUnused
	_

	// The statement and its place.
	denseClass
	denseLastClass
	densePreviousClass
	denseNextClass
	denseOwnerClass
	densePlace
	denseOrder
	denseOrderFromEnd
	denseIndex
	denseIndexFromEnd
	denseDepth
	denseLoops
	denseAfterLabel
	denseBlockLeaves
	denseOfClass
	denseOfClassFromEnd
	denseGuardsBefore
	denseGuardsAfter
	denseCopies
	denseShapes
	denseSameShapeBeside
	denseSharedBefore
	denseSharedAfter
	denseSharedTwoAfter
	denseSharedOwner
	denseDefinedBefore

	// The names in the code that is lost.
	denseNames
	denseNamesOnlyHere
	denseNamesFirstHere
	denseNamesLastHere
	denseRarestCount
	denseCommonestCount
	denseSubjectRole
	denseSubjectBefore
	denseSubjectAfter
	denseCalleeCount
	denseLengthNames
	denseLimitNames

	// Its operators and literals.
	denseOrderings
	denseEqualities
	denseLogicals
	denseArithmetic
	denseCalls
	denseArrows
	denseIndexes
	denseSizeofs
	denseStrings
	denseNumbers
	denseAssignments
	denseTraits

	// The if statement that it is, or is in the condition of.
	denseOrderTested
	denseTestedKind
	denseLimitKind
	denseBodyStatements
	denseExitKind
	denseExitCopies
	denseBodyLogs
	denseBodyFrees

	// The sums of two more groups of sparse features.
	denseUseSum
	densePatternSum
	denseSource
	denseFinish

	// What the edit brings in or moves past.
	denseOtherClass
	denseOtherDistance
	denseOtherDepth
	denseOtherShared
	denseOtherCount
	denseBranch
	densePatternFixes
	densePatternWhole
	densePatternMatches
	densePatternPlaces
	densePatternSize
	densePatternWritten

	// How the lost code differs from the function's style.
	denseNovelty
	denseNovelPairs
	denseNovelShapes
	denseTestCopies
	denseTestShapes
	denseBodyCopies
	denseExitShare
	denseBraceStyle
	denseRemainderCopies
	denseJunctionCopies
	denseBlockSize
	denseBlockExitCopies
	denseDeclaredLast

	// The uses, before and after, of the first two names in the lost code.
	denseUseBefore
	denseUseAfter
	denseUseBeforeDistance
	denseUseAfterDistance
	denseSecondUseBefore
	denseSecondUseAfter
	denseSubjectType
	denseDereferencedBefore

	// The statement's rivals and further neighbours.
	denseRangeGuards
	denseNullGuards
	denseReleases
	denseClearings
	denseSignatureCopies
	densePreviousSignatureCopies
	densePairCopies
	denseSecondBeforeClass
	denseSecondAfterClass
	denseBeforeOwnerClass
	denseOwnerOfClassFromEnd

	// The second edition's dense features: the data flow of the lost code, and the operator that makes the edit.
	denseFlowSum
	denseSubjectOrigin
	denseSubjectChecks
	denseSink
	denseCalleeBefore
	denseCalleeAfter
	denseMutation
	// DenseCount is the number of dense features.
	DenseCount
)

// Dense holds an edit's dense features, each below [boost.Bins].
type Dense [DenseCount]uint8

func small(n int) uint8 { return uint8(min(max(n, 0), boost.Bins-1)) }

// scaled keeps small counts exact and larger ones to half a power of two.
func scaled(n int) uint8 {
	if n < 8 {
		return small(n)
	}
	top := bits.Len(uint(n))
	return small(2*top + n>>(top-2)&1)
}

// sums lists, for each group of sparse features, the dense feature that holds its sum.
var sums = [Groups]int{
	denseGroupSums, denseGroupSums + 1, denseGroupSums + 2, denseGroupSums + 3, denseUseSum, densePatternSum,
	denseFlowSum,
}

// SetSums stores a linear model's sums, as steps above a lowest value, and returns their total.
func (r *Dense) SetSums(values [Groups]float32) (total float32) {
	const sumSteps, sumZero, totalSteps, totalZero = 8, 40, 5, 56
	for group, at := range sums {
		r[at] = small(int(values[group]*sumSteps + sumZero))
		total += values[group]
	}
	r[denseTotal] = small(int(total*totalSteps + totalZero))
	return total
}

// IsSum reports whether a dense feature is one that [Dense.SetSums] sets.
func IsSum(index int) bool {
	return index <= denseTotal || index == denseUseSum || index == densePatternSum || index == denseFlowSum
}

// FirstEditionCount is the number of dense features that the first edition of models has.
const FirstEditionCount = denseFlowSum
