package augment

import (
	"errors"
	"math"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// mostLead is how many more of the added pairs may have a token on one side only than on the other only. Lost checks
// take `!`, `<` and `ENOMEM` with them, so without a limit a detector learns that those are safe, and real flawed
// functions have more of them. Limits from 3 to 30 did equally well.
const mostLead = 20

var errTelling = errors.New("with it, a token alone would tell the added labels; --even=false adds it")

// evener evens out the pairs of one training set, one after the other.
type evener struct {
	balancer disguise.Balancer
	// lead has, for each token, the pairs so far in which only the flawed side has it, less those in which only the
	// safe side has. limit bounds that either way.
	lead  map[uint32]int
	limit int
}

func newEvener(limitsTokens bool) *evener {
	e := &evener{lead: map[uint32]int{}, limit: math.MaxInt}
	if limitsTokens {
		e.limit = mostLead
	}
	return e
}

// loosened gives the normal versions of a sample the layout and the kinds of edit of those that were evened out.
func loosened(v Variants[Version], seed uint64) Variants[Version] {
	return Convert(v, func(version Version) Version {
		if code := version.Code; version.Label == schema.LabelNormal {
			version.Code = sync.OnceValue(func() string {
				text := disguise.TextOf(code())
				side := disguise.Alone(text, perturb.Macros{}, seed)
				syntax.Recycle(text.Tokens, side.Tokens)
				return side.Code
			})
		}
		return version
	})
}

// even rewrites a sample and its partner. It fails, and counts nothing, if they would take a token past the limit.
func (e *evener) even(v *Variants[Version], pair *disguise.Pair) error {
	flawed, safe, isTaken := e.balancer.WriteIf(pair, e.count)
	if !isTaken {
		return errTelling
	}
	defer syntax.Recycle(flawed.Tokens, safe.Tokens)
	r := *v.Vulnerable.Value.Record
	r.Vulnerable, r.Fixed, r.FlawLines = flawed.Code, safe.Code, flawed.Follow(r.FlawLines...)
	v.Vulnerable = &Item[Version]{versionOf(&r, flawed.Code, schema.LabelVulnerable), syntax.Fingerprint(flawed.Tokens)}
	// The partner is known by its text, and so is added even if the base has its tokens: or the layout would tell.
	partner := &Item[Version]{versionOf(&r, safe.Code, schema.LabelNormal), xxhash.Sum64String(safe.Code)}
	if pair.UsesDecoy {
		v.Decoy, v.partner = partner, decoyPartner
	} else {
		v.Twin, v.partner = partner, twinPartner
	}
	return nil
}

// count adds a pair to the leads, unless that would take a token past the limit.
func (e *evener) count(flawed, safe []syntax.Token) bool {
	gaps := tokenGaps(flawed, safe)
	for token, gap := range gaps {
		if gap*e.lead[token] >= e.limit {
			return false
		}
	}
	for token, gap := range gaps {
		e.lead[token] += gap
	}
	return true
}

// tokenGaps has 1 for each token that only the flawed side has, and -1 for each that only the safe side has.
func tokenGaps(flawed, safe []syntax.Token) map[uint32]int {
	distinct := func(tokens []syntax.Token) []uint32 {
		hashes := make([]uint32, len(tokens))
		for i := range tokens {
			hashes[i] = tokens[i].Hash
		}
		return clone.Distinct(hashes)
	}
	gaps := map[uint32]int{}
	for a, b := distinct(flawed), distinct(safe); len(a)+len(b) > 0; {
		switch {
		case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
			gaps[a[0]], a = 1, a[1:]
		case len(a) == 0 || b[0] < a[0]:
			gaps[b[0]], b = -1, b[1:]
		default:
			a, b = a[1:], b[1:]
		}
	}
	return gaps
}
