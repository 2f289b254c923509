package verify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
)

// Summary counts the samples of a folder, or of a shard, after a run.
type Summary struct {
	Samples int `json:"samples"`
	// Earlier counts those whose verdict came from an earlier run.
	Earlier int `json:"decided_earlier"`
	// Unfinished counts those for which not all was tried.
	Unfinished int          `json:"unfinished,omitempty"`
	Outcomes   schema.Tally `json:"outcomes"`
	// ByCWE counts each confirmed sample once, under its first weakness, and ByMeans under what it took.
	ByCWE   schema.Tally `json:"confirmed_by_cwe"`
	ByMeans schema.Tally `json:"confirmed_by_means"`
	// Latent counts the confirmed samples that the project's own tests miss.
	Latent  int          `json:"latent"`
	Skipped schema.Tally `json:"skipped"`
	// UncleanTests is the length of LeftOut.
	UncleanTests int `json:"unclean_tests"`
	prove.Result
}

// notTried counts the samples that have no outcome, as the budget ended or a rival was proven first.
const notTried = "not-tried"

func newSummary() *Summary {
	return &Summary{Outcomes: schema.Tally{}, ByCWE: schema.Tally{}, ByMeans: schema.Tally{}, Skipped: schema.Tally{}}
}

func (s *Summary) count(sample *schema.Sample) {
	s.Samples++
	outcome := cmp.Or(sample.Evidence.Outcome, notTried)
	if sample.Evidence.Level == schema.LevelSanitizer {
		outcome = schema.OutcomeConfirmed
	}
	if s.Outcomes[string(outcome)]++; outcome == notTried || sample.Evidence.Unfinished {
		s.Unfinished++
	}
	if sample.Evidence.Level != schema.LevelSanitizer || len(sample.CWE) == 0 {
		return
	}
	s.ByCWE[sample.CWE[0]]++
	finding := cmp.Or(sample.Evidence.Finding, new(schema.Finding))
	if finding.Latent {
		s.Latent++
	}
	s.ByMeans[meansNames[finding.Proof.FoundBy()]]++
}

var meansNames = map[schema.Means]string{
	schema.MeansTests: "a test as it is", schema.MeansFailedCall: "a failed call",
	schema.MeansCrafted: "a crafted input",
}

// Hidden returns a copy that may be stored.
func (s Summary) Hidden(veil *private.Veil) *Summary {
	s.Suite, s.LeftOut = veil.HideAll(s.Suite), slices.Clone(s.LeftOut)
	for i := range s.LeftOut {
		s.LeftOut[i].Reason = veil.Hide(s.LeftOut[i].Reason)
	}
	return &s
}

// Published returns a copy that may also be made public: it does not tell where the original draws a report.
func (s Summary) Published(veil *private.Veil) *Summary {
	public := s.Hidden(veil)
	public.SetAside = nil
	for i, test := range public.LeftOut {
		public.LeftOut[i].Reason = WithoutFaults(test.Reason)
	}
	return public
}

// WithoutFaults cuts a message short where it begins to tell of a report on the original.
func WithoutFaults(message string) string {
	if before, _, found := strings.Cut(message, prove.DrawsReport); found {
		return before + prove.DrawsReport
	}
	return message
}

// add takes in a shard's summary. Each shard has seen all the tests, and all the lines that are skipped.
func (s *Summary) add(part *Summary) {
	s.Samples += part.Samples
	s.Earlier += part.Earlier
	s.Latent += part.Latent
	s.Unfinished += part.Unfinished
	s.Skipped = part.Skipped
	s.Outcomes.Add(part.Outcomes)
	s.ByCWE.Add(part.ByCWE)
	s.ByMeans.Add(part.ByMeans)
	s.Cost.Add(part.Cost)
	s.Tests, s.CraftedInputs = max(s.Tests, part.Tests), s.CraftedInputs+part.CraftedInputs
	s.SetAside = append(s.SetAside, part.SetAside...)
	for _, test := range part.LeftOut {
		if !slices.Contains(s.LeftOut, test) {
			s.LeftOut = append(s.LeftOut, test)
		}
	}
	s.UncleanTests = len(s.LeftOut)
}
