package analysis

import (
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// maxTable is the most cells of a table for the longest common subsequence. Past it, nothing in between is matched.
const maxTable = 1 << 20

// aligner holds the memory that one alignment after another uses.
type aligner struct {
	after       []chunk
	partner     []int
	isTaken     []bool
	lost, added []int
}

var aligners = sync.Pool{New: func() any { return new(aligner) }}

// align returns, for each token of a variant, its place in the original, or -1 if the edit wrote it. It matches whole
// statements first, moved ones too, and then the tokens of those that are left. before has the original's chunks.
func align(original []syntax.Token, before []chunk, variant []syntax.Token) []int32 {
	origins := make([]int32, len(variant))
	for i := range origins {
		origins[i] = -1
	}
	a := aligners.Get().(*aligner)
	a.after = appendChunks(a.after[:0], variant)
	a.partner = append(a.partner[:0], make([]int, len(a.after))...)
	a.isTaken = append(a.isTaken[:0], make([]bool, len(before))...)
	after, partner, isTaken := a.after, a.partner, a.isTaken
	link := func(from, to int) {
		partner[to], isTaken[from] = from+1, true
		for offset := range after[to].Len() {
			origins[after[to].First+offset] = int32(before[from].First + offset)
		}
	}
	common(len(before), len(after), func(i, j int) bool { return before[i].hash == after[j].hash }, link)
	const shortestMoved = 4
	for to := range after {
		for from := 0; partner[to] == 0 && after[to].Len() >= shortestMoved && from < len(before); from++ {
			if !isTaken[from] && before[from].hash == after[to].hash {
				link(from, to)
			}
		}
	}
	lost, added := a.lost[:0], a.added[:0]
	for from, c := range before {
		for at := c.First; at < c.End && !isTaken[from]; at++ {
			lost = append(lost, at)
		}
	}
	for at, origin := range origins {
		if origin < 0 {
			added = append(added, at)
		}
	}
	// Backwards, so that what follows a deleted guard is matched with itself and not with the guard.
	last := func(list []int, i int) int { return list[len(list)-1-i] }
	common(len(lost), len(added),
		func(i, j int) bool { return original[last(lost, i)].Hash == variant[last(added, j)].Hash },
		func(i, j int) { origins[last(added, j)] = int32(last(lost, i)) })
	a.lost, a.added = lost, added
	aligners.Put(a)
	return origins
}

// chunk is a statement, or the heading of one.
type chunk struct {
	syntax.Span
	hash uint64
}

func appendChunks(chunks []chunk, tokens []syntax.Token) []chunk {
	start, depth := 0, 0
	for i := range tokens {
		text := tokens[i].Text
		ends := i == len(tokens)-1 || text == "{" || text == "}" || depth == 0 && (text == ";" || text == "else")
		if text == "(" {
			depth++
		} else if text == ")" && depth > 0 {
			depth--
			ends = ends || depth == 0 && tokens[start].IsOneOf("if", "while", "for")
		}
		if ends {
			chunks = append(chunks, chunk{
				syntax.Span{First: start, End: i + 1}, syntax.Fingerprint(tokens[start : i+1]),
			})
			start, depth = i+1, 0
		}
	}
	return chunks
}

// common calls match for each pair of a longest common subsequence of two lists.
func common(m, n int, same func(i, j int) bool, match func(i, j int)) {
	start := 0
	for ; start < m && start < n && same(start, start); start++ {
		match(start, start)
	}
	for ; m > start && n > start && same(m-1, n-1); m, n = m-1, n-1 {
		match(m-1, n-1)
	}
	rows, columns := m-start, n-start
	if rows == 0 || columns == 0 || rows*columns > maxTable {
		return
	}
	length := make([]int32, (rows+1)*(columns+1))
	at := func(i, j int) *int32 { return &length[i*(columns+1)+j] }
	for i := rows - 1; i >= 0; i-- {
		for j := columns - 1; j >= 0; j-- {
			*at(i, j) = max(*at(i+1, j), *at(i, j+1))
			if same(start+i, start+j) {
				*at(i, j) = *at(i+1, j+1) + 1
			}
		}
	}
	for i, j := 0, 0; i < rows && j < columns; {
		switch {
		case same(start+i, start+j):
			match(start+i, start+j)
			i, j = i+1, j+1
		case *at(i+1, j) >= *at(i, j+1):
			i++
		default:
			j++
		}
	}
}
