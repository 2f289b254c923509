package ctype

// Truncate converts 64 bits to an integer type, exactly. An unsigned long above the range of int64 stays negative.
func (t *Type) Truncate(value int64) int64 {
	spare := 64 - min(t.Bits, 64)
	if t.Unsigned {
		return int64(uint64(value<<spare) >> spare)
	}
	return value << spare >> spare
}

// Apply computes a binary operator of C on two values of an integer type, in 64 bits, unless that is undefined.
func (t *Type) Apply(operator string, a, b int64) (result int64, isDefined bool) {
	isShift := operator == "<<" || operator == ">>"
	if isShift && uint64(b) >= 64 || b == 0 && (operator == "/" || operator == "%") {
		return 0, false
	}
	if t.Unsigned {
		unsigned, isDefined := apply(operator, uint64(a), uint64(b))
		return int64(unsigned), isDefined
	}
	return apply(operator, a, b)
}

func apply[T int64 | uint64](operator string, a, b T) (T, bool) {
	var holds bool
	switch operator {
	case "+":
		return a + b, true
	case "-":
		return a - b, true
	case "*":
		return a * b, true
	case "/":
		return a / b, true
	case "%":
		return a % b, true
	case "<<":
		return a << b, true
	case ">>":
		return a >> b, true
	case "&":
		return a & b, true
	case "|":
		return a | b, true
	case "^":
		return a ^ b, true
	case "==", "!=":
		holds = (a == b) == (operator == "==")
	case "<", ">=":
		holds = (a < b) == (operator == "<")
	case ">", "<=":
		holds = (a > b) == (operator == ">")
	default:
		return 0, false
	}
	if holds {
		return 1, true
	}
	return 0, true
}

// Enumeration returns the type that GCC gives an enumeration whose values lie from lo to hi: unsigned unless one is
// negative, and as wide as an int unless it needs more, or is packed.
func Enumeration(lo int64, hi uint64, isPacked bool) *Type {
	bits := 32
	if isPacked {
		bits = 8
	}
	for ; bits < 64; bits *= 2 {
		if lo >= 0 && hi>>bits == 0 || lo>>(bits-1) == -1 && hi>>(bits-1) == 0 {
			break
		}
	}
	return Integer(bits, lo >= 0)
}
