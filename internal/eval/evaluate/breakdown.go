package evaluate

import (
	"fmt"

	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// PaperMaxEdits is the longest edit in the real dataset of Nong et al.
const PaperMaxEdits = 100

// Share is a part of some pairs.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	stats.Estimate
}

func shareOf(outcomes []Outcome, among, counts func(Outcome) bool) Share {
	var s Share
	for _, o := range outcomes {
		if among(o) {
			s.Of++
			if counts(o) {
				s.Count++
			}
		}
	}
	s.Estimate = stats.Wilson(s.Count, s.Of)
	return s
}

func (s Share) String() string {
	if s.Of == 0 {
		return "none of 0"
	}
	return fmt.Sprintf("%.1f%% of %d", 100*s.Value, s.Of)
}

func isAny(Outcome) bool        { return true }
func isAnswered(o Outcome) bool { return o.Answered }
func isRight(o Outcome) bool    { return o.Rank == 1 }
func isMeasured(o Outcome) bool { return o.Actions > 0 }

// Bin is the share of right first choices among the pairs whose measure lies in a range.
type Bin struct {
	Range string `json:"range"`
	Share
}

// binned makes a bin up to each limit, which belongs to it, and one for the rest.
func binned(outcomes []Outcome, among func(Outcome) bool, measure func(Outcome) int, from int, limits ...int) []Bin {
	var bins []Bin
	for _, limit := range append(limits, -1) {
		name := fmt.Sprintf("%d-%d", from, limit)
		if limit < 0 {
			name = fmt.Sprintf(">%d", from-1)
		} else if limit == from {
			name = fmt.Sprint(limit)
		}
		bins = append(bins, Bin{name, shareOf(outcomes, func(o Outcome) bool {
			return among(o) && measure(o) >= from && (limit < 0 || measure(o) <= limit)
		}, isRight)})
		from = limit + 1
	}
	return bins
}

// Changes divides edits by what they do to lines.
type Changes struct {
	Adds     Share `json:"adds_only"`
	Deletes  Share `json:"deletes_only"`
	Replaces Share `json:"replaces"`
}

func changesOf(outcomes []Outcome, among func(Outcome) bool, change func(Outcome) Change) Changes {
	of := func(c Change) Share { return shareOf(outcomes, among, func(o Outcome) bool { return change(o) == c }) }
	return Changes{of(Adds), of(Deletes), of(Replaces)}
}

// Breakdown holds the figures of Nong et al.'s tables. All are about the first choice.
type Breakdown struct {
	// ShortEdits is the accuracy on the pairs with at most PaperMaxEdits actions.
	ShortEdits Share `json:"at_most_100_edits"`
	// Parses is the share of the answers that parse.
	Parses          Share `json:"outputs_that_parse"`
	ByEditLength    []Bin `json:"by_edit_length"`
	ByProgramLength []Bin `json:"by_program_length"`
	// ByPatternFrequency is left out if the training pairs are unknown.
	ByPatternFrequency []Bin   `json:"by_pattern_frequency,omitempty"`
	TrueChanges        Changes `json:"lines_of_truth"`
	AnswerChanges      Changes `json:"lines_of_answers"`
	MatchChanges       Changes `json:"lines_of_matches"`
	// TrueSpecific and MatchSpecific are the domain-specific shares of the pairs with a CWE, and of the matches among
	// them.
	TrueSpecific  Share `json:"domain_specific_of_truth"`
	MatchSpecific Share `json:"domain_specific_of_matches"`
}

// BreakDown computes the tables. The patterns may be nil.
func BreakDown(outcomes []Outcome, patterns Patterns) Breakdown {
	truth := func(o Outcome) Change { return o.Change }
	isSpecific := func(o Outcome) bool { return o.Domain == Specific }
	b := Breakdown{
		ShortEdits: shareOf(outcomes, func(o Outcome) bool {
			return isMeasured(o) && o.Actions <= PaperMaxEdits
		}, isRight),
		Parses: shareOf(outcomes, isAnswered, func(o Outcome) bool { return o.AnswerParses }),
		ByEditLength: binned(outcomes, isMeasured, func(o Outcome) int {
			return o.Actions
		}, 1, 3, 10, 40, PaperMaxEdits),
		ByProgramLength: binned(outcomes, isAny, func(o Outcome) int { return o.Tokens }, 0, 99, 125, 150, 175, 200),
		TrueChanges:     changesOf(outcomes, isAny, truth),
		AnswerChanges:   changesOf(outcomes, isAnswered, func(o Outcome) Change { return o.AnswerChange }),
		MatchChanges:    changesOf(outcomes, isRight, truth),
		TrueSpecific:    shareOf(outcomes, func(o Outcome) bool { return o.Domain != UnknownDomain }, isSpecific),
		MatchSpecific: shareOf(outcomes, func(o Outcome) bool {
			return o.Domain != UnknownDomain && isRight(o)
		}, isSpecific),
	}
	if patterns != nil {
		b.ByPatternFrequency = binned(outcomes, isMeasured, func(o Outcome) int {
			return patterns[o.Pattern]
		}, 0, 0, 10, 20, 100, 500)
	}
	return b
}

// Accuracy is the share of right first choices.
func Accuracy(outcomes []Outcome) Share { return shareOf(outcomes, isAny, isRight) }
