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
// that need a failed call. bench/fit makes it.
var keptShares = linear.LazyTable(mixText)

func keptShare(kind string) float64 {
	if share, isThinned := keptShares()[kind]; isThinned {
		return share
	}
	return 1
}

// DrawOf hashes a function to a number from 0 to 1. It gives the kinds of flaw of which a larger share is kept.
func DrawOf(tokens []syntax.Token) float64 {
	const bits = 53
	return float64(syntax.Mix(syntax.Fingerprint(tokens), bits)>>(64-bits)) / (1 << bits)
}

// IsCore reports whether a family is one of those that matter most. The others are measured against them.
func IsCore(f cwe.Family) bool {
	return f == cwe.FamilyBounds || f == cwe.FamilyInteger || f == cwe.FamilyLifetime
}

// FailureKind names the share that is kept of a family's flaws that need a failed call.
func FailureKind(f cwe.Family) string {
	if IsCore(f) {
		return "core-failure"
	}
	return "failure"
}

// familyOf is the family under which a flaw is thinned.
func familyOf(f *analysis.Finding) string { return string(cwe.FamilyOf(f.CWE[0])) }

// followsRealMix reports whether the kinds of real fixes are preferred, and the others thinned.
func (r Request) followsRealMix() bool { return !r.KeepsAll && len(r.CWE) == 0 }

// shareOf is the share that is kept of the flaws like a finding.
func (r Request) shareOf(f *analysis.Finding) float64 {
	switch {
	case !r.followsRealMix():
		return 1
	case f.Trigger == schema.TriggerFailure && len(r.Triggers) == 0:
		return keptShare(familyOf(f)) * keptShare(FailureKind(cwe.FamilyOf(f.CWE[0])))
	}
	return keptShare(familyOf(f))
}

// preferenceOf ranks the flaws of one function: the core first, and there the ones that need no failed call.
func (r Request) preferenceOf(f *analysis.Finding) float64 {
	switch {
	case !r.followsRealMix() || !IsCore(cwe.FamilyOf(f.CWE[0])):
		return r.shareOf(f)
	case f.Trigger == schema.TriggerFailure:
		return 2
	}
	return 3
}

// ThinnedError says that a function gives no sample, and that the mix has left out a kind of flaw which it could give.
type ThinnedError struct{ Kind string }

func (ThinnedError) Error() string {
	return "its kind of flaw is thinned; --mix all takes these too"
}

func thinned(f *analysis.Finding) ThinnedError {
	if f.Trigger == schema.TriggerFailure {
		return ThinnedError{"failed-call"}
	}
	return ThinnedError{familyOf(f)}
}

// untried returns the reason for a function in which some proof of a family that was thinned rests on something.
func untried(f Function, all analysis.Interest) (reason ThinnedError, isUntried bool) {
	for _, family := range analysis.Families() {
		isOwn := func(own string) bool { return own == family }
		if keptShare(family) <= f.Draw && f.Host.ReliesOnAnything(all.Only(isOwn)) {
			return ThinnedError{family}, true
		}
	}
	return reason, false
}
