package weakness

import (
	"math"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// noCeiling is the ceiling of a value of which nothing is known.
const noCeiling = math.MaxInt64

// ceiling returns the largest value that an expression can have by its type and by how it was computed,
// whatever was checked. Anything below noCeiling is also known not to be negative.
func (j *Judge) ceiling(n *node) int64 { return j.ceilingWithin(n, 3) }

func (j *Judge) ceilingWithin(n *node, copies int) int64 {
	if value, ok := j.Constant(n); ok && value >= 0 {
		return value
	}
	most := int64(noCeiling)
	if s := j.scalar(n); s.Unsigned && s.Bits <= 16 {
		most = 1<<s.Bits - 1
	}
	switch n = n.Bare(); {
	case n.IsLogical() || flow.IsComparison(n):
		return 1
	case n.Kind == syntax.Ternary && len(n.Children) == 3:
		return min(most, max(j.ceilingWithin(n.Children[1], copies), j.ceilingWithin(n.Children[2], copies)))
	case n.Kind == syntax.Binary:
		return min(most, combine(n.Text, j.ceilingWithin(n.Children[0], copies), j.ceilingWithin(n.Children[1], copies),
			j.IsFixed(n.Children[1])))
	case n.Kind == syntax.Name && copies > 0:
		if source := j.Source(n); source != nil {
			return min(most, j.ceilingWithin(source.Outer(), copies-1))
		}
	}
	return most
}

// combine gives the ceiling of an operation from those of its operands. exact says that right is the operand's very
// value.
func combine(operator string, left, right int64, exact bool) int64 {
	const large = 1 << 31
	switch {
	case operator == "&":
		return min(left, right)
	case left >= large || right >= large:
		return noCeiling
	case operator == "+" || operator == "*" ||
		exact && (operator == ">>" || operator == "/" || operator == "<<" && right < 31):
		if value, ok := syntax.Arithmetic(operator, left, right); ok {
			return value
		}
	case operator == "%":
		return min(left, right)
	}
	return noCeiling
}

// canHold reports whether a relation to a constant is within what the value's ceiling allows.
func (j *Judge) canHold(r *flow.Relation) bool {
	if !r.IsConstant || r.Order == flow.Unequal {
		return true
	}
	most := j.ceiling(r.Left)
	return most == noCeiling || r.Allows(0) || r.Allows(most) || 0 < r.Value && r.Value < most
}
