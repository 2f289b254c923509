package graft

import (
	"math/bits"

	"github.com/flawgraft/flawgraft/internal/ml/boost"
)

// The columns of a row of features. Models store these numbers, so new columns go at the end.
const (
	// What the linear stage makes of each of the first groups of cues, and of all groups.
	colCueSums  = iota
	colCueTotal = iota + useCues - 1

	// The function.
	colTokens
	colStatements
	colGuards
	colParams
	colReturnsVoid

	// The edit.
	colKind
	colNodeKind
	colOperator
	colKeptKind
	colKeptPlace
	colParentKind
	colInCondition
	colStatementsRemoved
	colLostTokens
	colNodeTokens
	colTidyOps
	colTidyTokens
	colRepeats
	colTemplateFixes
	colRule
	colHarmDistance

	// The statement and its place.
	colClass
	colLastClass
	colPreviousClass
	colNextClass
	colOwnerClass
	colPlace
	colOrder
	colOrderFromEnd
	colIndex
	colIndexFromEnd
	colDepth
	colLoops
	colAfterLabel
	colBlockLeaves
	colOfClass
	colOfClassFromEnd
	colGuardsBefore
	colGuardsAfter
	colCopies
	colShapes
	colSameShapeBeside
	colSharedBefore
	colSharedAfter
	colSharedTwoAfter
	colSharedOwner
	colDefinedBefore

	// The names in the code that is lost.
	colNames
	colNamesOnlyHere
	colNamesFirstHere
	colNamesLastHere
	colRarestCount
	colCommonestCount
	colSubjectRole
	colSubjectBefore
	colSubjectAfter
	colCalleeCount
	colLengthNames
	colLimitNames

	// Its operators and literals.
	colOrderings
	colEqualities
	colLogicals
	colArithmetic
	colCalls
	colArrows
	colIndexes
	colSizeofs
	colStrings
	colNumbers
	colAssignments
	colTraits

	// The if statement that it is, or is in the condition of.
	colOrderTested
	colTestedKind
	colLimitKind
	colBodyStatements
	colExitKind
	colExitCopies
	colBodyLogs
	colBodyFrees

	// The second edition starts here, with the sums of its groups of cues.
	colUseSum
	colPatternSum
	colSource
	colFinish

	// What the edit brings in or moves past.
	colOtherClass
	colOtherDistance
	colOtherDepth
	colOtherShared
	colOtherCount
	colBranch
	colPatternFixes
	colPatternWhole
	colPatternMatches
	colPatternPlaces
	colPatternSize
	colPatternWritten

	// How the lost code differs from the function's habits.
	colNovelty
	colNovelPairs
	colNovelShapes
	colTestCopies
	colTestShapes
	colBodyCopies
	colExitShare
	colBraceHabit
	colRemainderCopies
	colJunctionCopies
	colBlockSize
	colBlockExitCopies
	colDeclaredLast

	// The uses, before and after, of the first two names in the lost code.
	colUseBefore
	colUseAfter
	colUseBeforeDistance
	colUseAfterDistance
	colSecondUseBefore
	colSecondUseAfter
	colSubjectType
	colDereferencedBefore

	// The statement's rivals and further neighbours.
	colRangeGuards
	colNullGuards
	colReleases
	colClearings
	colGistCopies
	colPreviousGistCopies
	colPairCopies
	colSecondBeforeClass
	colSecondAfterClass
	colBeforeOwnerClass
	colOwnerOfClassFromEnd
	columns
)

type row [columns]uint8

func small(n int) uint8 { return uint8(min(max(n, 0), boost.Bins-1)) }

// scaled keeps small counts exact and larger ones to half a power of two.
func scaled(n int) uint8 {
	if n < 8 {
		return small(n)
	}
	top := bits.Len(uint(n))
	return small(2*top + n>>(top-2)&1)
}
