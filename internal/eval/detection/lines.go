package detection

import "slices"

// LineFigures say how early a detector's ranking of a vulnerable function's lines reaches a flawed one.
// Each is a fraction of the functions.
type LineFigures struct {
	Functions int     `json:"functions"`
	Top1      float64 `json:"top_1"`
	Top5      float64 `json:"top_5"`
	// MRR is the mean reciprocal rank of the first flawed line. A function in which none is named adds 0.
	MRR float64 `json:"mrr"`
}

// shortList is the length of the list that Top5 looks at.
const shortList = 5

// LineRanks gathers the ranks behind [LineFigures], one function at a time. It serves statements as well as lines.
type LineRanks struct{ sums LineFigures }

// FirstHit is the rank, from 1, of the first of the ranked lines that is flawed, or 0 if none is.
func FirstHit(ranked, flawed []int) int {
	return 1 + slices.IndexFunc(ranked, func(line int) bool { return slices.Contains(flawed, line) })
}

// Add counts a function whose first flawed line has a rank, which is 0 for a miss.
func (r *LineRanks) Add(rank int) {
	r.sums.Functions++
	if rank > 0 {
		r.credit(rank, 1)
	}
}

// AddChance counts a function by what a random order of its candidate lines gives on average.
func (r *LineRanks) AddChance(candidates, flawed int) { r.AddChanceAfter(0, candidates, flawed) }

// AddChanceAfter is AddChance for candidates that follow so many lines without a flaw.
func (r *LineRanks) AddChanceAfter(passed, candidates, flawed int) {
	r.sums.Functions++
	missedSoFar := 1.0
	for rank := 1; flawed > 0 && rank <= candidates && missedSoFar > 0; rank++ {
		hit := min(float64(flawed)/float64(candidates-rank+1), 1)
		r.credit(passed+rank, missedSoFar*hit)
		missedSoFar *= 1 - hit
	}
}

func (r *LineRanks) credit(rank int, probability float64) {
	r.sums.MRR += probability / float64(rank)
	if rank == 1 {
		r.sums.Top1 += probability
	}
	if rank <= shortList {
		r.sums.Top5 += probability
	}
}

// Figures returns the means over the functions that were counted.
func (r *LineRanks) Figures() LineFigures {
	n := float64(max(r.sums.Functions, 1))
	return LineFigures{Functions: r.sums.Functions, Top1: r.sums.Top1 / n, Top5: r.sums.Top5 / n, MRR: r.sums.MRR / n}
}
