package augment

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/disguise"
	"github.com/flawgraft/flawgraft/internal/data/perturb"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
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
	v.Vulnerable = &Item[Version]{written(&r, flawed, schema.LabelVulnerable), syntax.Fingerprint(flawed.Tokens)}
	// The partner is known by its text, and so is added even if the base has its tokens: or the layout would tell.
	partner := &Item[Version]{written(&r, safe, schema.LabelNormal), xxhash.Sum64String(safe.Code)}
	if pair.UsesDecoy {
		v.Decoy, v.partner = partner, decoyPartner
	} else {
		v.Twin, v.partner = partner, twinPartner
	}
	return nil
}

func written(r *dataset.Record, side disguise.Side, label schema.Label) Version {
	v := versionOf(r, side.Code, label)
	v.traits = new(shortcut.TraitsOf(r, side.Code, side.Tokens, label))
	return v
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
	// This table has linear probing. A map, or sorting, would cost as much as all the pair's edits.
	type slot struct {
		hash  uint32
		sides uint8
	}
	const onlyFlawed, onlySafe = 1, 2
	const usualSlots = 1 << 11
	size := 1 << bits.Len(uint(len(flawed)+len(safe)))
	table := slices.Grow(make([]slot, 0, usualSlots), size)[:size]
	mask := uint32(len(table) - 1)
	for side, tokens := range [...][]syntax.Token{flawed, safe} {
		for i := range tokens {
			hash := tokens[i].Hash
			at := hash & mask
			for table[at].sides != 0 && table[at].hash != hash {
				at = (at + 1) & mask
			}
			table[at] = slot{hash, table[at].sides | 1<<side}
		}
	}
	gaps := map[uint32]int{}
	for _, s := range table {
		switch s.sides {
		case onlyFlawed:
			gaps[s.hash] = 1
		case onlySafe:
			gaps[s.hash] = -1
		}
	}
	return gaps
}
