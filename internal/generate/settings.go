package generate

import (
	"cmp"
	"fmt"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/editor/registry"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
)

// Settings are the user's choices that decide what is made. The manifest records them.
type Settings struct {
	Inputs        []string `json:"inputs"`
	PerFunction   int      `json:"per_function"`
	MinEvidence   string   `json:"min_evidence"`
	CWE           []string `json:"cwe,omitempty"`
	Trigger       []string `json:"trigger,omitempty"`
	MinConfidence *float64 `json:"min_confidence,omitempty"`
	Mix           string   `json:"mix,omitempty"`
	Exclude       []string `json:"exclude,omitempty"`
	Decoys        bool     `json:"decoys,omitempty"`
	Tests         bool     `json:"tests,omitempty"`
	Skip          []string `json:"skip,omitempty"`
	Map           []string `json:"map,omitempty"`
	// Prove is each project's time, if only proven samples are written. MostProven is then the most for a function.
	Prove      string `json:"prove,omitempty"`
	MostProven int    `json:"most_proven,omitempty"`
}

// ColumnsOf reads the values of --map, each OURS=THEIRS.
func ColumnsOf(mappings []string) (*dataset.ColumnMap, error) {
	columns := new(dataset.ColumnMap)
	for _, mapping := range mappings {
		if err := columns.Set(mapping); err != nil {
			return nil, fmt.Errorf("--map: %w", err)
		}
	}
	return columns, nil
}

func (s *Settings) request() (choose.Request, error) {
	r, err := choose.NewRequest(s.PerFunction, s.MinEvidence, s.CWE, s.Trigger)
	if err = cmp.Or(err, r.SetMix(s.Mix)); s.MinConfidence == nil {
		return r, err
	}
	least := *s.MinConfidence
	if r.MinConfidence = &least; !(0 <= least && least <= 1) {
		return r, fmt.Errorf("the least confidence is between 0 and 1, not %v", least)
	}
	return r, err
}

// Check finds the mistakes that need no file to be read.
func (s *Settings) Check() error {
	for _, glob := range s.Skip {
		if pattern := patternOf(glob); pattern == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("--skip %q is not a pattern for paths within an input folder", glob)
		}
	}
	if _, err := ColumnsOf(s.Map); err != nil {
		return err
	}
	_, err := s.request()
	return err
}

// Load reads the excluded datasets and the model, which is the embedded one if its path is empty.
func (s *Settings) Load(model string, jobs int) (o Options, err error) {
	o = Options{Decoys: s.Decoys, Tests: s.Tests, Skip: s.Skip, Jobs: jobs}
	if err := s.Check(); err != nil {
		return o, err
	}
	if o.Request, err = s.request(); err != nil {
		return o, err
	}
	if o.Editor, err = registry.Open(model); err != nil {
		return o, err
	}
	if o.Reader.Map, err = ColumnsOf(s.Map); err != nil {
		return o, err
	}
	o.Exclude, err = o.Reader.LoadExclusions(s.Exclude)
	return o, err
}
