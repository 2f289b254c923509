package choose

import (
	_ "embed" // the bars
	"fmt"
	"math"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/linear"
)

// The mixes that a user can ask for.
const (
	MixReal = "real"
	MixAll  = "all"
)

// SetMix reads the name of a mix. The empty one is the default.
func (r *Request) SetMix(name string) error {
	if r.KeepsAll = strings.EqualFold(name, MixAll); !r.KeepsAll && name != "" && !strings.EqualFold(name, MixReal) {
		return fmt.Errorf("the mix is %s or %s, not %q", MixReal, MixAll, name)
	}
	return nil
}

//go:embed mix.txt
var mixText string

// bars has a bar for each family that is far commoner here than in real fixes, and for some triggers. bench/fit makes
// it. Races count apart from other locking flaws, and of the flaws that need a failed call, those of the core families
// are thinned last.
var bars = linear.LazyTable(mixText)

// Bar is the lift, as package spot gives it, from which all flaws of a kind are kept. The zero value keeps all.
type Bar float64

const (
	// steepness is the power of the lift by which the kept share falls below a bar.
	steepness = 4
	// bestLift is that of the best quarter of real fixes. Any higher one counts the same.
	bestLift = 2.2
)

// Share is the part that is kept of the flaws with a lift.
func (b Bar) Share(lift float64) float64 {
	if lift = min(lift, bestLift); lift >= float64(b) {
		return 1
	}
	return math.Pow(lift/float64(b), steepness)
}

func barOf(kind string) Bar { return Bar(bars()[kind]) }

// BarIn is the bar that a table sets a family's flaws with a trigger.
func BarIn(table linear.Table, family cwe.Family, trigger schema.Trigger) Bar {
	return Bar(max(table[string(family)], table[TriggerKind(trigger, cwe.IsCore(family))]))
}

// passes reports whether the mix keeps a function's flaws of a kind, at a spot with some lift.
func (f Function) passes(b Bar, lift float64) bool { return f.Draw < b.Share(lift) }

// DrawOf hashes a function to a number from 0 to 1. It gives the kinds of flaw of which a larger share is kept.
func DrawOf(tokens []syntax.Token) float64 {
	const bits = 53
	return float64(syntax.Mix(syntax.Fingerprint(tokens), bits)>>(64-bits)) / (1 << bits)
}

// TriggerKind names the bar of the flaws with a trigger, among the core families or the others.
func TriggerKind(t schema.Trigger, isCore bool) string {
	if isCore {
		return "core-" + string(t)
	}
	return string(t)
}

// DataRace stands apart from the rest of its family, since real fixes have many races and few locks that stay held.
const DataRace cwe.Family = "data-race"

// FamilyOf is the family under which a weakness is thinned.
func FamilyOf(weakness int) cwe.Family {
	if cwe.IsRace(weakness) {
		return DataRace
	}
	return cwe.FamilyOf(weakness)
}

// lowestBar is the lowest bar of any flaw of a checker.
func lowestBar(checker string) Bar {
	if checker == string(cwe.FamilyLock) {
		return min(barOf(checker), barOf(string(DataRace)))
	}
	return barOf(checker)
}

// keptAt narrows an interest to the checkers of which the mix may keep a flaw at a spot.
func (f Function) keptAt(lift float64, i analysis.Interest) analysis.Interest {
	return i.Only(func(checker string) bool { return f.passes(lowestBar(checker), lift) })
}

// followsRealMix reports whether the kinds of real fixes are preferred, and the others thinned.
func (r Request) followsRealMix() bool { return !r.KeepsAll && len(r.CWE) == 0 }

// barFor is the bar of the flaws like a finding.
func (r Request) barFor(f *analysis.Finding) Bar {
	switch {
	case !r.followsRealMix():
		return 0
	case len(r.Triggers) > 0:
		return barOf(string(FamilyOf(f.CWE[0])))
	}
	return BarIn(bars(), FamilyOf(f.CWE[0]), f.Trigger)
}

// preference ranks the flaws of one function.
type preference int

const (
	otherFailure preference = iota
	otherFamily
	coreFailure
	coreOrdinary
	coreUnusual
)

func (r Request) preferenceOf(f *analysis.Finding) preference {
	isCore := cwe.IsCore(FamilyOf(f.CWE[0]))
	switch {
	case !r.followsRealMix():
		return otherFamily
	case !isCore && f.Trigger == schema.TriggerFailure:
		return otherFailure
	case !isCore:
		return otherFamily
	case f.Trigger == schema.TriggerFailure:
		return coreFailure
	case f.Trigger == schema.TriggerOrdinary:
		return coreOrdinary
	}
	return coreUnusual
}

// ThinnedError says that a function gives no sample, and that the mix has left out a kind of flaw which it could give.
type ThinnedError struct{ Kind string }

func (ThinnedError) Error() string {
	return "its kind of flaw is thinned; --mix all takes these too"
}

const failedCall, ordinaryUse = "failed-call", "ordinary-use"

func thinned(f *analysis.Finding) ThinnedError {
	if f.Trigger == schema.TriggerFailure {
		return ThinnedError{failedCall}
	} else if f.Trigger == schema.TriggerOrdinary && cwe.IsCore(FamilyOf(f.CWE[0])) {
		return ThinnedError{ordinaryUse}
	}
	return ThinnedError{string(FamilyOf(f.CWE[0]))}
}

// thinnedAt returns the reason for a function in which a family that is thinned at a spot rests on some tokens.
func (f Function) thinnedAt(lift float64, span syntax.Span, i analysis.Interest) (reason ThinnedError, isThinned bool) {
	for _, family := range analysis.Families() {
		isOwn := func(own string) bool { return own == family }
		if !f.passes(lowestBar(family), lift) && f.Host.Relies(span, i.Only(isOwn)) {
			return ThinnedError{family}, true
		}
	}
	return reason, false
}
