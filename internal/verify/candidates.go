package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// OutcomesFile holds, beside proven samples, what came of each candidate that was tried.
const OutcomesFile = "outcomes.jsonl"

// Prover looks for proofs among a project's candidate edits, one for each place. Its budget runs from when it is made.
type Prover struct{ *run }

// NewProver keeps its verdicts in a folder, and knows those that are there. The caller must Close it.
func NewProver(folder string, o *Options) (*Prover, error) {
	s := &run{Options: o, began: time.Now(), onePerSite: true, summary: newSummary()}
	var err error
	if s.folder, err = srctree.Resolve(folder); err != nil {
		return nil, err
	}
	if s.project, err = takeProject(o.Project, s.folder); err != nil {
		return nil, err
	}
	setting, err := s.setting()
	if err != nil {
		return nil, err
	}
	return &Prover{s}, s.openJournal(folder, setting)
}

// Close lets go of the journal.
func (p *Prover) Close() { p.journal.file.Close() }

// Setting is a digest of the project, and of all else that a verdict depends on.
func (p *Prover) Setting() string { return p.journal.setting }

// ProvenEarlier returns the ids of the candidates that have a proof already.
func (p *Prover) ProvenEarlier() map[string]bool {
	ids := map[string]bool{}
	for _, v := range p.journal.known {
		if v.Setting == p.journal.setting && v.Finding != nil {
			ids[v.ID] = true
		}
	}
	return ids
}

// Proofs is what came of a project's candidates.
type Proofs struct {
	// Samples are the proven ones, in the candidates' order.
	Samples  []schema.Sample
	Outcomes []Outcome
	Summary  *Summary
	// Build is nil if the project was not built.
	Build *compdb.Build
}

// Outcome is a line of OutcomesFile. Its first keys are those of the verdicts that confidence is fitted on.
type Outcome struct {
	Project  string `json:"project"`
	File     string `json:"file"`
	Function string `json:"function"`
	// Digest starts the SHA-256 of the function's text.
	Digest string         `json:"digest"`
	Ranges []schema.Range `json:"ranges"`
	Rule   string         `json:"rule"`
	// Verdict is "yes" for a proof of the predicted weakness, "other" for that of another, "harmless" if the lost guard
	// fired and nothing followed, "fired" if something did but no report, and else "unknown".
	Verdict    string         `json:"verdict"`
	Outcome    schema.Outcome `json:"outcome"`
	Exercised  bool           `json:"exercised,omitempty"`
	Means      schema.Means   `json:"means,omitempty"`
	CWE        []string       `json:"cwe"`
	Trigger    schema.Trigger `json:"trigger"`
	Confidence float64        `json:"confidence"`
}

func outcomeOf(s *schema.Sample, trial schema.Trial) Outcome {
	o := Outcome{
		Project: s.Project, File: s.File, Function: s.Function,
		Digest: fmt.Sprintf("%.6x", sha256.Sum256([]byte(s.Fixed))),
		Ranges: s.Edit.Ranges, Rule: s.Evidence.Rule, Verdict: "unknown", Outcome: trial.Outcome,
		Exercised: trial.Exercised, CWE: s.CWE, Trigger: s.Evidence.Trigger, Confidence: s.Evidence.Confidence,
	}
	if f := trial.Finding; f != nil {
		o.Verdict, o.Means = "other", f.Proof.FoundBy()
		if _, borneOut := cwe.Reconcile(f.Kind, f.Access, cwe.Numbers(s.CWE)); borneOut != nil {
			o.Verdict = "yes"
		}
	} else if trial.Harmless {
		o.Verdict = "harmless"
	} else if trial.Fired {
		o.Verdict = "fired"
	}
	return o
}

// Prove tries the candidates, of which the earlier are preferred. It returns the proofs that it has after an error too.
func (p *Prover) Prove(ctx context.Context, candidates []schema.Sample) (*Proofs, error) {
	var sites []srctree.Site
	locator := srctree.NewLocator(p.project)
	for _, candidate := range candidates {
		if site, err := locator.Locate(&dataset.Record{Sample: candidate}); err == nil {
			sites = append(sites, site)
		} else {
			p.summary.Skipped[dataset.ReasonOf(err)]++
		}
	}
	places, taken := prove.PlacesOf(sites), map[prove.Place]bool{}
	for i, site := range sites {
		v, _ := p.journal.get(site)
		taken[places[i]] = taken[places[i]] || v.Finding != nil
	}
	var open []srctree.Site
	for i, site := range sites {
		if !taken[places[i]] {
			open = append(open, site)
		}
	}
	proofs := &Proofs{Summary: p.summary}
	p.saveBuild = func(b *compdb.Build) error {
		proofs.Build = b
		return nil
	}
	chosen := p.choose(open)
	p.summary.Earlier = len(sites) - len(chosen)
	err := p.prove(ctx, chosen, sites)
	for _, site := range sites {
		if v, ok := p.journal.get(site); ok {
			proofs.Outcomes = append(proofs.Outcomes, outcomeOf(site.Sample, v.Trial))
			label(site.Sample, v.Trial)
		}
		if p.summary.count(site.Sample); site.Evidence.Level == schema.LevelSanitizer {
			proofs.Samples = append(proofs.Samples, *site.Sample)
		}
	}
	return proofs, cmp.Or(ctx.Err(), err)
}

// unfinishedLast lets a run that is taken up again begin with what has had no turn.
func (s *run) unfinishedLast(sites []srctree.Site) []srctree.Site {
	isKnown := func(site srctree.Site) bool {
		_, ok := s.journal.get(site)
		return ok
	}
	fresh := slices.DeleteFunc(slices.Clone(sites), isKnown)
	return append(fresh, slices.DeleteFunc(sites, func(site srctree.Site) bool { return !isKnown(site) })...)
}
