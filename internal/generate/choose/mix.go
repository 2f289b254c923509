package choose

import (
	_ "embed" // the shares
	"fmt"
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

// keptShares has the share that is kept of each family which is far commoner here than in real fixes, and of the flaws
// with some triggers. bench/fit makes it. Races count apart from other locking flaws, and of the flaws that need a
// failed call, those of the core families are thinned last.
var keptShares = linear.LazyTable(mixText)

func shareIn(table linear.Table, kind string) float64 {
	if share, isThinned := table[kind]; isThinned {
		return share
	}
	return 1
}

func keptShare(kind string) float64 { return shareIn(keptShares(), kind) }

// KeptShare is the share that a table keeps of a family's flaws with a trigger, or of them all for none.
func KeptShare(table linear.Table, family cwe.Family, trigger schema.Trigger) float64 {
	return shareIn(table, string(family)) * shareIn(table, TriggerKind(trigger, cwe.IsCore(family)))
}

// DrawOf hashes a function to a number from 0 to 1. It gives the kinds of flaw of which a larger share is kept.
func DrawOf(tokens []syntax.Token) float64 {
	const bits = 53
	return float64(syntax.Mix(syntax.Fingerprint(tokens), bits)>>(64-bits)) / (1 << bits)
}

// TriggerKind names the share that is kept of the flaws with a trigger, among the core families or the others.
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

// mostKept is the greatest share that is kept of any flaw of a checker.
func mostKept(checker string) float64 {
	if checker == string(cwe.FamilyLock) {
		return max(keptShare(checker), keptShare(string(DataRace)))
	}
	return keptShare(checker)
}

// followsRealMix reports whether the kinds of real fixes are preferred, and the others thinned.
func (r Request) followsRealMix() bool { return !r.KeepsAll && len(r.CWE) == 0 }

// shareOf is the share that is kept of the flaws like a finding.
func (r Request) shareOf(f *analysis.Finding) float64 {
	switch {
	case !r.followsRealMix():
		return 1
	case len(r.Triggers) > 0:
		return keptShare(string(FamilyOf(f.CWE[0])))
	}
	return KeptShare(keptShares(), FamilyOf(f.CWE[0]), f.Trigger)
}

const bestPreference = 4

// preferenceOf ranks the flaws of one function: the core first, and there the ones that unusual data brings about.
func (r Request) preferenceOf(f *analysis.Finding) float64 {
	switch {
	case !r.followsRealMix() || !cwe.IsCore(FamilyOf(f.CWE[0])):
		return r.shareOf(f)
	case f.Trigger == schema.TriggerFailure:
		return 2
	case f.Trigger == schema.TriggerOrdinary:
		return 3
	}
	return bestPreference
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

// untried returns the reason for a function in which an obligation of a thinned family rests on something.
func untried(f Function, all analysis.Interest) (reason ThinnedError, isUntried bool) {
	for _, family := range analysis.Families() {
		isOwn := func(own string) bool { return own == family }
		if mostKept(family) <= f.Draw && f.Host.ReliesOnAnything(all.Only(isOwn)) {
			return ThinnedError{family}, true
		}
	}
	return reason, false
}
