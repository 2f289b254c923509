package augment

import (
	"errors"
	"math"
	"sync"

	"github.com/cespare/xxhash/v2"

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
			version.Code = sync.OnceValue(func() string { return disguise.Alone(code(), perturb.Macros{}, seed).Code })
		}
		return version
	})
}

// even rewrites a sample and its partner. It fails, and counts nothing, if they would take a token past the limit.
func (e *evener) even(v *Variants[Version], pair *disguise.Pair) error {
	balancer := e.balancer
	flawed, safe := balancer.Write(pair)
	tokens := syntax.Tokenize(flawed.Code)
	gaps := tokenGaps(tokens, syntax.Tokenize(safe.Code))
	for token, gap := range gaps {
		if gap*e.lead[token] >= e.limit {
			return errTelling
		}
	}
	e.balancer = balancer
	for token, gap := range gaps {
		e.lead[token] += gap
	}
	r := *v.Vulnerable.Value.Record
	r.Vulnerable, r.Fixed, r.FlawLines = flawed.Code, safe.Code, flawed.Follow(r.FlawLines...)
	v.Vulnerable = &Item[Version]{versionOf(&r, flawed.Code, schema.LabelVulnerable), syntax.Fingerprint(tokens)}
	// The partner is known by its text, and so is added even if the base has its tokens: or the layout would tell.
	partner := &Item[Version]{versionOf(&r, safe.Code, schema.LabelNormal), xxhash.Sum64String(safe.Code)}
	if pair.UsesDecoy {
		v.Decoy, v.partner = partner, decoyPartner
	} else {
		v.Twin, v.partner = partner, twinPartner
	}
	return nil
}

// tokenGaps has 1 for each token that only the flawed side has, and -1 for each that only the safe side has.
func tokenGaps(flawed, safe []syntax.Token) map[uint32]int {
	gaps := map[uint32]int{}
	for _, t := range flawed {
		gaps[t.Hash] = 1
	}
	var shared []uint32
	for _, t := range safe {
		if gaps[t.Hash] == 1 {
			shared = append(shared, t.Hash)
		} else {
			gaps[t.Hash] = -1
		}
	}
	for _, token := range shared {
		delete(gaps, token)
	}
	return gaps
}
