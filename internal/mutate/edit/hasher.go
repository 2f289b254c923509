package edit

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Hasher hashes the tokens that a script would leave, in time that depends on the script alone.
type Hasher struct {
	prefix, power []uint64
}

const hashBase = 0x9e3779b97f4a7c15

// NewHasher prepares to hash spans and variants of tokens.
func NewHasher(tokens []syntax.Token) *Hasher {
	h := &Hasher{prefix: make([]uint64, len(tokens)+1), power: usualPowers}
	if len(h.prefix) > len(h.power) {
		h.power = powers(len(h.prefix))
	}
	for i := range tokens {
		h.prefix[i+1] = extend(h.prefix[i], tokens[i])
	}
	return h
}

// usualPowers is enough for most functions.
var usualPowers = powers(1 << 11)

func powers(count int) []uint64 {
	all := make([]uint64, count)
	all[0] = 1
	for i := 1; i < count; i++ {
		all[i] = all[i-1] * hashBase
	}
	return all
}

func extend(hash uint64, t syntax.Token) uint64 {
	return hash*hashBase + syntax.Mix(1, uint64(t.Hash))
}

// Span hashes a span. Spans with the same tokens get the same value, in any function.
func (h *Hasher) Span(s syntax.Span) uint64 {
	return h.prefix[s.End] - h.prefix[s.First]*h.power[s.Len()]
}

// Variant hashes all the tokens as they are after a script.
func (h *Hasher) Variant(script Script) uint64 {
	var hash uint64
	add := func(s syntax.Span) { hash = hash*h.power[s.Len()] + h.Span(s) }
	at := 0
	for _, op := range script {
		add(syntax.Span{First: at, End: op.At.First})
		for _, piece := range op.With {
			add(piece.From)
			for _, t := range piece.Tokens {
				hash = extend(hash, t)
			}
		}
		at = op.At.End
	}
	add(syntax.Span{First: at, End: len(h.prefix) - 1})
	return hash
}
