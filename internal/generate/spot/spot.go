// Package spot says how often real fixes touch statements like the one that an edit touches.
//
// Real flaws are not spread evenly over a function. They lie early, in conditions and declarations, and where lengths
// are used; seldom in the clean-up of an error path, where flaws are easiest to graft. A regression on the tokens of a
// statement and on its place, which bench/fit fits to real training fixes, tells the two apart. It knows nothing of
// whether there is a flaw.
package spot

import (
	_ "embed" // the weights
	"math"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

//go:embed spot.txt
var weightsText string

// weights give the logarithm of a statement's lift.
var weights = linear.LazyTable(weightsText)

// Function is the flawed side of a pair.
type Function struct {
	tokens     []syntax.Token
	statements []statement
	// Touched is the statement that the fix touches first, or Len if that lies outside the body.
	Touched int
}

// Of compares the two sides of a pair.
func Of(flawed, fixed []syntax.Token) Function {
	const tokensPerStatement = 8
	statements := appendStatements(make([]statement, 0, len(flawed)/tokensPerStatement), flawed)
	return Function{flawed, statements, firstTouched(statements, flawed, fixed)}
}

// Len counts the statements.
func (f Function) Len() int { return len(f.statements) }

// Lift is how many times as often real fixes start at a statement like the touched one as at a random one.
func (f Function) Lift() float64 {
	if f.Touched == f.Len() {
		return 1
	}
	// Rounding hides the last bits, in which processors differ.
	return float64(float32(math.Exp(weights().LogOdds(f.Features(f.Touched)))))
}
