package syntax

import (
	"math/bits"
	"sync"
)

// spareTokens has, at each place, buffers with room for 2 to that power. Larger ones are too rare to keep.
var spareTokens [14]sync.Pool

// TokenBuffer returns an empty buffer with room for so many tokens. Fresh memory for a function's tokens costs half as
// much as finding them.
func TokenBuffer(room int) []Token {
	power := bits.Len(uint(room))
	if power >= len(spareTokens) {
		return make([]Token, 0, room)
	}
	if spare, found := spareTokens[power].Get().(*[]Token); found {
		return *spare
	}
	return make([]Token, 0, 1<<power)
}

// TokenizeSpare is [Tokenize] into a [TokenBuffer], for tokens that will be recycled.
func TokenizeSpare(src string) []Token { return AppendTokens(TokenBuffer(len(src)/4+8), src) }

// Recycle offers the memory of some tokens to [TokenBuffer]. None of them may be used again.
func Recycle(texts ...[]Token) {
	for _, tokens := range texts {
		if power := bits.Len(uint(cap(tokens))) - 1; 0 <= power && power < len(spareTokens) {
			spareTokens[power].Put(new(tokens[:0]))
		}
	}
}
