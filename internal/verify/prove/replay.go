package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
	"github.com/flawgraft/flawgraft/internal/verify/sanitizer"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
	"github.com/flawgraft/flawgraft/internal/verify/workspace"
)

// Replayed is how a proof went the second time.
type Replayed struct {
	Holds bool `json:"holds"`
	// Original and Variant say how each side ended.
	Original string `json:"original"`
	Variant  string `json:"variant"`
	// Report is the variant's, or the original's if that is not clean.
	Report string `json:"report,omitempty"`
}

// Replay repeats the proof of a job's one variant. It builds the project twice from its source, with the build
// command alone, so it relies on no schemata, batch or fork server. The job's compiler, if set, replaces the proof's.
func Replay(ctx context.Context, job *Job) (*Replayed, error) {
	proof, o := job.Sites[0].Evidence.Finding.Proof, *job.Options
	if len(proof.Flags) == 0 || len(proof.Command) == 0 || !toolchain.Profile(proof.Flags[0]).CanProve() {
		return nil, errors.New("its proof is damaged: it names no sanitizer or no command")
	}
	if proof.Driver != nil && proof.Input == nil || slices.Contains(proof.Files, nil) {
		return nil, errors.New("its proof is damaged: an input is missing")
	}
	job.drives = proof.Driver != nil
	veil := o.Veil()
	job.foreignCompiler = o.Compiler == ""
	o.Compiler, o.Build, o.Tests = cmp.Or(o.Compiler, veil.Reveal(proof.Compiler)), proof.Build, proof.Prepare
	for _, flag := range proof.Flags[1:] {
		if !toolchain.IsAddedFlag(flag) {
			o.ExtraFlags = append(o.ExtraFlags, veil.Reveal(flag))
		}
	}
	if len(proof.Opened) > 0 && len(o.Allow)+len(o.Env) == 0 {
		o.Progress.Warn("the proof was found with " + strconv.Quote(strings.Join(proof.Opened, " ")) +
			"; pass those flags only if you trust it")
	}
	if len(proof.Withheld) > 0 {
		o.Progress.Warn(fmt.Sprintf("the proof was exported without %q, which it may need", proof.Withheld))
	}
	job.Options = &o
	s, err := open(ctx, job, "replay", toolchain.Profile(proof.Flags[0]))
	if err != nil {
		return nil, err
	}
	defer s.space.Close()
	s.build, s.original = s.restored(proof.Build), s.source
	// The test commands are run only for what they leave behind, and that is seldom a slow program's work.
	const quick = 300 * time.Millisecond
	r := &replayer{session: s, mostCPU: quick}
	result, err := r.replay(ctx)
	if (err != nil || !result.Holds) && r.hasStopped && ctx.Err() == nil {
		s.Progress.Stage("trying again, with the slow tests run first")
		return (&replayer{session: s}).replay(ctx)
	}
	return result, err
}

// replayer is one try at repeating a proof.
type replayer struct {
	*session
	// mostCPU, if set, bounds each program of the commands that prepare the run. hasStopped is set if one did not end.
	mostCPU    time.Duration
	hasStopped bool
}

func (s *replayer) replay(ctx context.Context) (*Replayed, error) {
	site := s.Sites[0]
	finding := site.Evidence.Finding
	t := &test{stimulus: s.stimulusOf(finding.Proof)}

	s.Progress.Stage("building and running the original")
	trusted := s.trustedLimits()
	original, prepared, err := s.replayOn(ctx, t, nil, trusted, workspace.RunOptions{Limits: trusted})
	if err != nil {
		return nil, err
	}
	if found, ok := principal(original.Log, t.ignores, site.Function); ok {
		return &Replayed{Original: "reports " + found.Kind, Variant: "was not run", Report: s.relative(found.Text)}, nil
	} else if !original.EndedWith(original.Status) { // it has exceeded a limit
		return &Replayed{Original: original.String(), Variant: "was not run"}, nil
	}

	s.Progress.Stage("building and running the variant")
	const anotherMachine = 4 // times as slow, for all we know
	run := workspace.RunOptions{Limits: s.limitsAfter(anotherMachine*(original.CPU+time.Second), original.Wall)}
	if finding.Sanitizer == sanitizer.Watchdog {
		run.Watchdog = watchdogAfter(original.CPU)
		run.CPU, run.Wall = run.CPU+run.Watchdog, s.Timeout
	}
	variant, _, err := s.replayOn(ctx, t, map[string]string{site.In.Name: site.In.With(site)},
		s.limitsAfter(prepared.CPU+time.Second, prepared.Wall), run)
	if err != nil {
		return nil, err
	}
	return s.compare(finding, t, original, variant), nil
}

func (s *session) compare(finding *schema.Finding, t *test, original, variant *workspace.Result) *Replayed {
	result := &Replayed{Original: "is clean", Variant: fmt.Sprintf("%s, and no report", variant)}
	found, ok := principal(variant.Log, t.ignores, s.Sites[0].Function)
	if !ok || !counts(variant, original.Status) {
		return result
	}
	result.Variant, result.Report = "reports "+found.Kind, s.relative(strings.TrimSpace(found.Text))
	result.Holds = found.Kind == finding.Kind
	if !result.Holds {
		result.Variant += ", not " + finding.Kind
	}
	return result
}

// replayOn builds the project with some files replaced, and runs a test there. It also returns what preparing took.
func (s *replayer) replayOn(ctx context.Context, t *test, texts map[string]string, preparing sandbox.Limits,
	o workspace.RunOptions) (_ *workspace.Result, prepared sandbox.Ending, _ error) {
	in, buildErr := s.buildFresh(ctx, texts)
	defer in.Remove()
	// A detected build command may fail and still make the program.
	if _, failed := errors.AsType[*buildError](buildErr); buildErr != nil && !failed {
		return nil, prepared, buildErr
	}
	preparing.FileSize = s.space.BuildLimits.FileSize
	for _, line := range s.Tests {
		r, err := in.Run(ctx, s.shell(s.restored(line)), workspace.RunOptions{
			Limits: preparing, Record: true, Controls: toolchain.Controls{MostCPU: s.mostCPU},
		})
		if err != nil {
			return nil, prepared, err
		}
		s.hasStopped = s.hasStopped || slices.ContainsFunc(r.Processes, wasStopped)
		prepared.CPU, prepared.Wall = prepared.CPU+r.CPU, prepared.Wall+r.Wall
	}
	o.Record = true
	r, err := t.run(ctx, in, o)
	switch {
	case err != nil:
		return nil, prepared, err
	case len(r.Processes) == 0 && buildErr != nil:
		return nil, prepared, fmt.Errorf("%s does not build: %w", s.Project, buildErr)
	case len(r.Processes) == 0:
		return nil, prepared, fmt.Errorf("`%s` ran no program of the project:\n%s%s", t.name, s.relative(r.Words()),
			s.diagnose(r, strings.Join(t.Args, " ")))
	}
	r.Log = in.Symboliser().Symbolise(r.Log)
	return r, prepared, nil
}
