package generate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/editor"
	"github.com/flawgraft/flawgraft/internal/generate/choose"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
)

// Proving is how the search for proofs went in one project.
type Proving struct {
	Project string `json:"project"`
	// Failure says why the project could not be built or tested.
	Failure string  `json:"failure,omitempty"`
	Seconds float64 `json:"seconds"`
	// Proven counts the samples that were written, and Candidates what came of all the edits.
	Proven     int             `json:"proven"`
	Candidates *verify.Summary `json:"candidates,omitempty"`
}

// proved is all that one project adds to a folder.
type proved struct {
	Proving
	Batch Batch
	// Causes are those of the batch's skips, which their JSON lacks.
	Causes   []string
	Outcomes []verify.Outcome
	Build    *compdb.Build
	// fault is the whole of what Failure is the start of.
	fault error
}

var (
	errUnproven       = errors.New("no edit of it was proven")
	errPlentiful      = errors.New("only null dereferences and leaks that the mix leaves out")
	errUnbuiltProject = errors.New("its project could not be built and tested")
)

// CheckProvable finds the settings that make no sense where only proven samples are written.
func (s *Settings) CheckProvable() error {
	if r, _ := s.request(); r.AnyEdit || s.Decoys {
		return errors.New("--prove cannot be combined with --min-evidence none or --decoys")
	}
	for _, input := range s.Inputs {
		if info, err := os.Stat(input); isStdin(input) || err == nil && !info.IsDir() {
			return fmt.Errorf("--prove builds each input, so %s must be a project's folder", input)
		}
	}
	return nil
}

func (o *Options) choose(f choose.Function) ([]choose.Choice, error) {
	if o.forProof {
		return o.candidatesOf(f)
	}
	e := editor.Focus(o.Editor)
	defer e.Release()
	return o.Request.Choose(e, f)
}

// candidatesOf returns every edit with a finding, and every lost guard, but for what the user has ruled out. Null
// dereferences and leaks are kept only if a run without proofs would give them.
func (o *Options) candidatesOf(f choose.Function) ([]choose.Choice, error) {
	const editsOfFunction = 24
	every := o.Request
	every.Limit, every.MinConfidence = editsOfFunction, cmp.Or(every.MinConfidence, new(0.0))
	if every.KeepsAll = true; len(every.Triggers) == 0 {
		every.Triggers = schema.Triggers
	}
	choices, reason := every.Choose(o.Editor, f)
	if r := o.Request; len(r.CWE)+len(r.Triggers) == 0 && r.MinConfidence == nil {
		choices = choose.WithGuards(choices, o.Editor, f)
	}
	usual := sync.OnceValue(func() []choose.Choice {
		usual, _ := o.Request.Choose(o.Editor, f)
		return usual
	})
	variantOf := func(c choose.Choice) string {
		tree, _ := f.Parse()
		return edit.Apply(tree, c.Script).Text
	}
	choices = slices.DeleteFunc(choices, func(c choose.Choice) bool {
		return c.Finding != nil && prove.IsPlentiful([]string{cwe.Name(c.Finding.CWE[0])}) &&
			!slices.ContainsFunc(usual(), func(other choose.Choice) bool { return variantOf(other) == variantOf(c) })
	})
	if len(choices) == 0 {
		return nil, cmp.Or(reason, errPlentiful)
	}
	return choices, nil
}

// candidates analyses a project for no longer than a part of its budget, or until it has met again the edits that have
// a proof already.
func (j *Job) candidates(ctx context.Context, plan *Plan, budget time.Duration, proven map[string]bool) (all Batch) {
	const parts = 5
	deadline, options := time.Now().Add(budget/parts), j.Options
	options.forProof = true
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	files := 0
	for b := range Run(ctx, plan, options, func(b *Batch) *Batch { return b }) {
		all.Samples = append(all.Samples, b.Samples...)
		all.Skipped, all.Failed = append(all.Skipped, b.Skipped...), append(all.Failed, b.Failed...)
		all.Files, all.Functions, all.Bytes = all.Files+b.Files, all.Functions+b.Functions, all.Bytes+b.Bytes
		all.Hosts += b.Hosts
		for i := range b.Samples {
			delete(proven, b.Samples[i].ID)
		}
		if files++; time.Now().After(deadline) && len(proven) == 0 && len(all.Samples) > 0 {
			stop()
		}
	}
	for _, s := range plan.sources[min(files, len(plan.sources)):] {
		all.skip(Skip{File: s.name}, errors.New("the budget left no time to analyse it"))
	}
	return all
}

type hostKey struct {
	file   string
	offset int
}

// skipHostsOf accounts for the functions that had some of the earlier samples, and now have none.
func (b *Batch) skipHostsOf(earlier []schema.Sample, reason error) {
	seen := map[hostKey]bool{}
	for i := range b.Samples {
		seen[hostKey{b.Samples[i].File, b.Samples[i].Offset}] = true
	}
	b.Hosts = len(seen)
	for i := range earlier {
		if s := &earlier[i]; !seen[hostKey{s.File, s.Offset}] {
			seen[hostKey{s.File, s.Offset}] = true
			b.skip(Skip{File: s.File, Function: s.Function, Origin: s.Origin}, reason)
		}
	}
}

// proveProject returns what a run that was interrupted has finished of the project, if it has.
func (j *Job) proveProject(ctx context.Context, plan *Plan, o verify.Options, state *provingState) (*proved, error) {
	began := time.Now()
	p := &proved{Proving: Proving{Project: filepath.Base(resolved(o.Project))}}
	prover, err := verify.NewProver(state.folder, &o)
	if err != nil {
		p.Failure, p.fault = private.Hide(err.Error()), err
		p.Batch.skip(Skip{File: o.Project, IsFault: true}, err)
		return p, nil
	}
	defer prover.Close()
	if earlier := state.finished(plan, prover.Setting()); earlier != nil {
		o.Progress.Stage(p.Project + " was finished earlier")
		return earlier, nil
	}
	o.Progress.Stage("analysing " + p.Project)
	p.Batch = j.candidates(ctx, plan, o.Budget, prover.ProvenEarlier())
	tried, reason := p.Batch.Samples, errUnproven
	proofs, err := prover.Prove(ctx, tried)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if stage := proofs.Summary.OutOfTime; err == nil && stage != "" {
		err = fmt.Errorf("the time ran out while %s; give it more", stage)
	}
	if err != nil {
		p.Failure, p.fault, reason = verify.WithoutFaults(o.Veil().Hide(prove.Headline(err))), err, errUnbuiltProject
	}
	for _, input := range proofs.Summary.SetAside {
		o.Progress.Warn(fmt.Sprintf("on the original, `%s` %s; the input is in %s, so keep that private", input.Test,
			input.Reason, input.File))
	}
	p.Batch.Samples = ranked(proofs.Samples, j.Settings.MostProven)
	p.Batch.skipHostsOf(tried, reason)
	p.Outcomes, p.Build, p.Candidates = proofs.Outcomes, proofs.Build, proofs.Summary.Published(o.Veil())
	p.Proven, p.Seconds = len(p.Batch.Samples), time.Since(began).Round(time.Second/10).Seconds()
	if p.Failure != "" { // its cause may be mended before the next run
		return p, nil
	}
	return p, state.finish(plan, prover.Setting(), p)
}

// ranked numbers the samples of each function anew, and keeps so many of them, or all for 0.
func ranked(samples []schema.Sample, most int) (kept []schema.Sample) {
	counts := map[hostKey]int{}
	for _, s := range samples {
		counts[hostKey{s.File, s.Offset}]++
		if s.Rank = counts[hostKey{s.File, s.Offset}]; most == 0 || s.Rank <= most {
			kept = append(kept, s)
		}
	}
	return kept
}
