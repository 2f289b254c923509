package facts

import "math"

// Interval is a range of integers. Its ends are rounded outwards to 24 significant bits, since there are millions of
// them and only small ones need to be exact. The zero value is empty.
type Interval struct {
	// lo is the least value, and end is one more than the greatest.
	lo, end float32
}

// Everything holds every integer.
var Everything = Interval{float32(math.Inf(-1)), float32(math.Inf(1))}

// unbounded is the size from which an end counts as infinite.
const unbounded = 1 << 60

// Between returns the integers from lo to hi.
func Between(lo, hi int64) Interval {
	if lo > hi {
		return Interval{}
	}
	return rounded(float64(lo), float64(hi)+1)
}

func rounded(lo, end float64) Interval {
	i := Interval{float32(lo), float32(end)}
	if lo <= -unbounded {
		i.lo = Everything.lo
	} else if float64(i.lo) > lo {
		i.lo = math.Nextafter32(i.lo, Everything.lo)
	}
	if end >= unbounded {
		i.end = Everything.end
	} else if float64(i.end) < end || i.end <= i.lo {
		i.end = math.Nextafter32(i.end, Everything.end)
	}
	return i
}

func (i Interval) bits() uint64 {
	return uint64(math.Float32bits(i.lo))<<32 | uint64(math.Float32bits(i.end))
}

// IsEmpty reports whether it holds nothing.
func (i Interval) IsEmpty() bool { return i.lo >= i.end }

// Ends returns the least and the greatest value. An infinite end is the greatest int64, or its negation.
func (i Interval) Ends() (lo, hi int64) {
	lo, hi = -math.MaxInt64, math.MaxInt64
	if i.lo > -unbounded {
		lo = int64(min(i.lo, unbounded))
	}
	if i.end < unbounded {
		hi = int64(max(i.end, -unbounded)) - 1
	}
	return lo, hi
}

// Hull returns the least interval that holds both.
func (i Interval) Hull(other Interval) Interval {
	if i.IsEmpty() {
		return other
	} else if other.IsEmpty() {
		return i
	}
	return Interval{min(i.lo, other.lo), max(i.end, other.end)}
}

// Meet returns what both hold.
func (i Interval) Meet(other Interval) Interval {
	if both := (Interval{max(i.lo, other.lo), min(i.end, other.end)}); !both.IsEmpty() {
		return both
	}
	return Interval{}
}

// Scaled returns times*i + offset.
func (i Interval) Scaled(times, offset int64) Interval {
	if i.IsEmpty() || times == 1 && offset == 0 {
		return i
	}
	a, b := float64(i.lo)*float64(times), (float64(i.end)-1)*float64(times)
	return rounded(min(a, b)+float64(offset), max(a, b)+float64(offset)+1)
}

// Plus returns the sums of a value from each.
func (i Interval) Plus(other Interval) Interval {
	if i.IsEmpty() || other.IsEmpty() {
		return Interval{}
	}
	return rounded(float64(i.lo)+float64(other.lo), float64(i.end)+float64(other.end)-1)
}
