package program

import (
	"math/bits"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// call is one call, with all that its caller and its callee can learn from each other.
type call struct {
	// caller is a place among the unit's functions, and callee among its callees.
	caller, callee int32
	// from has four bits for each argument: the caller's parameter that is passed as it came, from 1.
	// roots has the same for an argument that is any part of a parameter.
	from, roots uint32
	// null holds the arguments that can be null, varied those that are neither constants nor parameters, and
	// checked the parameters, by argument, that have been tested or followed before.
	null, varied, checked syntax.Params
	// first holds the parameters, by argument, that have had no other use yet.
	// unset holds the addresses of variables that have no value yet.
	first, unset syntax.Params
	how          manner
}

// manner is where a call stands, and what becomes of its result.
type manner uint8

const (
	direct    manner = 1 << iota // under no condition but that parameters are valid
	sure                         // ... and after no return that depends on anything else
	always                       // under no condition and after no return
	returned                     // its result is the caller's
	unchecked                    // ... even if it is null
	fresh                        // ... and is stored nowhere else
)

func (b *body) manner(c context) (how manner) {
	if c.certainty <= ifValid {
		how |= direct
	}
	switch max(c.certainty, b.left) {
	case certain:
		how |= sure | always
	case ifValid:
		how |= sure
	default:
	}
	return how
}

// call notes the call whose name and opening parenthesis are in these places.
func (b *body) call(at, open int, c context, throughField, isCondition bool) {
	name, end := b.text(at), b.after(open)-1
	record := call{caller: int32(len(b.functions)), callee: b.callee(name), how: b.manner(c)}
	assumed := b.callees[record.callee].assumed
	if throughField { // it is known by its name alone, which no definition has
		record.callee = b.callee(idiom.ThroughField + name)
	}
	// A macro, or a call whose answer is tested, may be what checks its arguments.
	checks := assumed.Follows == 0 && (isCondition || syntax.IsUpper(name) || strings.Contains(name, "assert") ||
		strings.Contains(name, "return"))
	for start, place := open+1, 0; start < end && place < syntax.MaxParams; place++ {
		stop := b.until(start, end, ",")
		first, last := b.operand(start, stop)
		bit, v := syntax.Params(1<<place), variables(0)
		if last-first == 1 {
			v = b.find(b.text(first))
		}
		if last-first == 1 && isNullLiteral(b.text(first)) || v&(b.null|c.null) != 0 && !c.defensive {
			record.null |= bit
		}
		switch {
		case v&b.params&^b.changed != 0 && v < 1<<syntax.MaxParams:
			record.from |= uint32(bits.Len64(uint64(v))) << (4 * place)
			if v&(b.tested|b.checked) != 0 {
				record.checked |= bit
			}
			if v&b.used == 0 {
				record.first |= bit
			}
			b.used |= v
		case !b.isConstant(first, last):
			record.varied |= bit
		}
		if last-first == 2 && b.text(first) == "&" && b.find(b.text(first+1))&b.bare != 0 {
			record.unset |= bit
		}
		record.roots |= b.rootOf(first, last) << (4 * place)
		if assumed.Drops != 0 && (b.text(last-2) == "->" || b.text(last-2) == ".") {
			b.freedField = b.text(last - 1)
			use := b.field(b.freedField)
			use.Frees = sum(use.Frees, 1)
		}
		if checks {
			b.tested |= v
		}
		if assumed.Follows.Has(place) {
			b.null &^= v
		}
		start = stop + 1
	}
	b.calls = append(b.calls, record)
}

func (b *body) isConstant(at, end int) bool {
	for ; at < end; at++ {
		switch t := &b.tokens[at]; {
		case t.Text == "sizeof" && at+1 < end:
			at = b.after(at+1) - 1
		case t.Kind == syntax.TokenName && (!syntax.IsUpper(t.Text) || b.text(at+1) == "(" || b.find(t.Text) != 0) &&
			t.Text != "true" && t.Text != "false":
			return false
		}
	}
	return true
}
