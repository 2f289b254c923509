package verify

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Summary counts the samples of a folder, or of a shard, after a run.
type Summary struct {
	Samples int `json:"samples"`
	// Earlier counts those whose verdict came from an earlier run.
	Earlier  int          `json:"decided_earlier"`
	Outcomes schema.Tally `json:"outcomes"`
	// ByCWE counts each confirmed sample once, under its first weakness.
	ByCWE   schema.Tally `json:"confirmed_by_cwe"`
	Skipped schema.Tally `json:"skipped"`
	// Tests counts those that were used, and UncleanTests the programs that fail or report on the original.
	Tests        int  `json:"tests"`
	UncleanTests int  `json:"unclean_tests"`
	Cost         Cost `json:"cost"`
}

// Cost is the work that the variants took after the two builds. Seconds are of processor time.
type Cost struct {
	// Runs counts tests run on the shared build, and Unconfirmed those whose report a real build did not repeat.
	Runs             int     `json:"screening_runs"`
	ScreeningSeconds float64 `json:"screening_seconds"`
	Unconfirmed      int     `json:"hits_not_repeated"`
	// A rebuild repeats a few calls of the compiler; a whole build runs the build command afresh.
	Rebuilds          int     `json:"rebuilds"`
	WholeBuilds       int     `json:"whole_builds"`
	ConfirmingSeconds float64 `json:"confirming_seconds"`
}

func (c *Cost) add(more Cost) {
	c.Runs, c.ScreeningSeconds, c.Unconfirmed = c.Runs+more.Runs, c.ScreeningSeconds+more.ScreeningSeconds,
		c.Unconfirmed+more.Unconfirmed
	c.Rebuilds, c.WholeBuilds = c.Rebuilds+more.Rebuilds, c.WholeBuilds+more.WholeBuilds
	c.ConfirmingSeconds += more.ConfirmingSeconds
}

func newSummary() *Summary {
	return &Summary{Outcomes: schema.Tally{}, ByCWE: schema.Tally{}, Skipped: schema.Tally{}}
}

func (s *Summary) count(sample *schema.Sample) {
	s.Samples++
	s.Outcomes[string(cmp.Or(sample.Evidence.Outcome, schema.OutcomeConfirmed))]++
	if sample.Evidence.Level == schema.LevelSanitizer && len(sample.CWE) > 0 {
		s.ByCWE[sample.CWE[0]]++
	}
}

// add takes in a shard's summary. Each shard has seen all the tests, and all the lines that are skipped.
func (s *Summary) add(part *Summary) {
	s.Samples, s.Earlier, s.Skipped = s.Samples+part.Samples, s.Earlier+part.Earlier, part.Skipped
	s.Tests, s.UncleanTests = max(s.Tests, part.Tests), max(s.UncleanTests, part.UncleanTests)
	s.Outcomes.Add(part.Outcomes)
	s.ByCWE.Add(part.ByCWE)
	s.Cost.add(part.Cost)
}
