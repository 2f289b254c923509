// Package prove looks for a run in which a project is clean under the sanitizers and a variant of it is not.
//
// It is mutation testing with sanitizers as the oracle. The project is built as it is, and as mutant schemata. Runs of
// the latter with no variant on (its own tests, the same with a failed call, and a fuzzer's finds) tell which variants
// each could infect. Only those pairs are run, and each report is repeated on a build without switches.
//
// A variant that no switch can hold, such as one with another parameter type, gets a build of its own. To repeat
// reports, several variants share one build if none of them changes what another's test does. The test also runs again
// on the real original, and is dropped if it ever draws a report there.
//
// Fuzzing uses the schemata, with coverage. Seeds come from the tests, any corpus and the project's data files, and
// words from its dictionaries, its literals and the comparisons that a run makes. When an input fires a guard, the
// variant without that guard is run on it at once. An input that works is shortened, but if a test or an unchanged file
// of the project shows the flaw too, that is the proof.
//
// Within a budget the build takes what it needs. Of what is left, the test commands get at most a fifth and each of
// their programs a fiftieth, and trying the programs alone gets a sixth. The rest goes in steps to whichever of tests,
// fuzzing and failed calls has lately proven most; where any proof of a place will do, fuzzing first gets two thirds.
//
// The search is bounded, so a variant without a proof may still be flawed.
package prove

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/private"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

// Options say how to build and test a project.
type Options struct {
	Project string
	// Build and Tests are shell commands. Either is detected if it is empty.
	Build string
	Tests []string
	// Corpus, if set, is a folder. Each test command is run on each of its files.
	Corpus   string
	Compiler string
	// ExtraFlags go after all others, in every call of the compiler.
	ExtraFlags []string
	// Budget, if set, is the time for all. Fuzz is the most time for fuzzing; if it is 0, only a budget gives any.
	Budget, Fuzz                     time.Duration
	NoFuzz, NoFailedCalls, NoSandbox bool
	// Allow lists the paths that builds and tests may read, and Env the names of the variables that they get.
	Allow, Env []string
	// Timeout, Memory and FileSize, both in bytes, bound one run of a test.
	Timeout, BuildTimeout time.Duration
	Memory, FileSize      int64
	Jobs                  int
	Progress              Progress
}

// SetDefaults fills in the compiler and the limits that are not set.
func (o *Options) SetDefaults() {
	o.Compiler, o.Jobs = cmp.Or(o.Compiler, toolchain.DefaultCompiler()), cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))
	o.Timeout, o.BuildTimeout = cmp.Or(o.Timeout, 10*time.Minute), cmp.Or(o.BuildTimeout, time.Hour)
	o.Memory, o.FileSize = cmp.Or(o.Memory, 2048<<20), cmp.Or(o.FileSize, 256<<20)
}

func (o *Options) fuzzes() bool { return !o.NoFuzz && (o.Fuzz > 0 || o.Budget > 0) }

// Veil hides the home folder, and the values that Env passes.
func (o *Options) Veil() *private.Veil {
	variables := make([]string, len(o.Env))
	for i, name := range o.Env {
		variables[i] = name + "=" + os.Getenv(name)
	}
	return private.New(variables...)
}

// opening spells Allow and Env as flags.
func (o *Options) opening() (flags []string) {
	for _, path := range o.Allow {
		path, _ = filepath.Abs(path)
		flags = append(flags, "--allow", path)
	}
	for _, name := range o.Env {
		flags = append(flags, "--env", name)
	}
	return flags
}

// Progress follows a run. Its methods may be called from several goroutines.
type Progress interface {
	Begin(variants int)
	Stage(name string)
	Decided(schema.Outcome)
	Warn(message string)
}

// Job is the variants to judge.
type Job struct {
	*Options
	Source *srctree.Snapshot
	// Work is an empty folder outside the project.
	Work  string
	Sites []srctree.Site
	// Deadline is when the budget ends, if there is one.
	Deadline time.Time
	// OnePerSite makes the variants candidates: a place needs one proof, scarce flaws go first, and no time is spent on
	// saying why one has none.
	OnePerSite bool
	// foreignCompiler is set if a proof has named the compiler, and not the user.
	foreignCompiler bool
	// drives is set if a proof needs a build for drivers.
	drives bool
	// Sampled names the files that have samples, in any shard.
	Sampled map[string]bool
	// Decide is given each verdict as it is reached, and SaveBuild the original's build. Decide may be called from
	// several goroutines.
	Decide    func(srctree.Site, schema.Trial) error
	SaveBuild func(*compdb.Build) error
}

// Result is what a job found out, besides the verdicts.
type Result struct {
	Build string   `json:"build,omitempty"`
	Suite []string `json:"test_commands,omitempty"`
	// Tests counts those that were used.
	Tests   int       `json:"tests"`
	LeftOut []LeftOut `json:"left_out,omitempty"`
	// CraftedInputs counts the fuzzer's finds that are clean on the original. SetAside has one for each place where
	// the original draws a report.
	CraftedInputs int        `json:"crafted_inputs"`
	SetAside      []SetAside `json:"set_aside,omitempty"`
	Cost          Cost       `json:"cost"`
	// OutOfTime is the stage in which the budget ended, if that was before any variant ran.
	OutOfTime string `json:"out_of_time,omitempty"`
}

// LeftOut is a test that cannot serve.
type LeftOut struct {
	Test   string `json:"test"`
	Reason string `json:"reason"`
}

// SetAside is an input on which the original draws a report.
type SetAside struct {
	LeftOut
	// File is for the caller to set, where it keeps Data.
	File string `json:"file"`
	Data []byte `json:"-"`
}

// Cost is the work that the variants took after the builds. Seconds are of processor time.
type Cost struct {
	// Runs counts tests run on the schemata, and Unconfirmed those whose report a real build did not repeat.
	Runs             int     `json:"screening_runs"`
	ScreeningSeconds float64 `json:"screening_seconds"`
	Unconfirmed      int     `json:"hits_not_repeated"`
	// FailedCalls counts the call sites that were failed on the original.
	FailedCalls       int     `json:"failed_calls"`
	FailedCallSeconds float64 `json:"failed_call_seconds"`
	// Inputs counts the runs of fuzzing, on the original and on variants.
	Inputs int `json:"fuzzing_runs"`
	// A rebuild repeats a few calls of the compiler; a whole build runs the build command afresh.
	Rebuilds          int     `json:"rebuilds"`
	WholeBuilds       int     `json:"whole_builds"`
	ConfirmingSeconds float64 `json:"confirming_seconds"`
	// Stages has the processor time of each, in seconds.
	Stages map[string]float64 `json:"stages,omitempty"`
}

func (c *Cost) addSeconds(stage string, took time.Duration) {
	if c.Stages == nil {
		c.Stages = map[string]float64{}
	}
	c.Stages[stage] += took.Seconds()
}

// Add takes in more work.
func (c *Cost) Add(more Cost) {
	c.Runs += more.Runs
	c.ScreeningSeconds += more.ScreeningSeconds
	c.Unconfirmed += more.Unconfirmed
	c.FailedCalls += more.FailedCalls
	c.FailedCallSeconds += more.FailedCallSeconds
	c.Inputs += more.Inputs
	c.Rebuilds += more.Rebuilds
	c.WholeBuilds += more.WholeBuilds
	c.ConfirmingSeconds += more.ConfirmingSeconds
	for stage, seconds := range more.Stages {
		c.addSeconds(stage, time.Duration(seconds*float64(time.Second)))
	}
}

// secondPass is a sanitizer that needs a build of its own, which is made only if a variant could gain by it.
type secondPass struct {
	name    string
	profile toolchain.Profile
	suits   func(weaknesses []string) bool
}

var secondPasses = []secondPass{
	{"MemorySanitizer", toolchain.Memory, cwe.NeedsMemorySanitizer},
	{"ThreadSanitizer", toolchain.Thread, cwe.NeedsThreadSanitizer},
}

// Run gives each of a job's variants its verdict, or as many as the budget allows.
func Run(ctx context.Context, job *Job) (*Result, error) {
	if job.hasBudget() {
		var cancel context.CancelFunc
		ctx, cancel = job.withinBudget(ctx)
		defer cancel()
		lean := *job.Options
		lean.ExtraFlags, job.Options = append([]string{toolchain.LeanFlag}, lean.ExtraFlags...), &lean
	}
	first, err := open(ctx, job, "address", toolchain.Address)
	if isOutOfTime(ctx) {
		return &Result{OutOfTime: "setting up the compiler"}, nil
	} else if err != nil {
		return nil, err
	}
	defer first.space.Close()
	waiting := make([][]*variant, len(secondPasses))
	// Another build is not worth its time while there are scarce flaws to look for.
	triesMore := !job.OnePerSite ||
		!slices.ContainsFunc(job.Sites, func(s srctree.Site) bool { return IsScarce(s.CWE) })
	first.decided = func(v *variant) error {
		at := slices.IndexFunc(secondPasses, func(p secondPass) bool { return p.suits(v.CWE) })
		if at < 0 || !triesMore || !v.trial.Exercised || v.trial.Finding != nil ||
			v.trial.Outcome == schema.OutcomeDoesNotCompile {
			return job.Decide(v.Site, *v.trial)
		}
		first.locked(func() { waiting[at] = append(waiting[at], v) })
		return nil
	}
	if err := first.run(ctx); err != nil {
		return nil, err
	}
	first.space.Close()
	for i, pass := range secondPasses {
		if err := pass.run(ctx, first, waiting[i]); err != nil {
			return nil, err
		}
	}
	return &first.result, nil
}

// run gives variants the verdicts of the first pass, unless it finds a proof.
func (p secondPass) run(ctx context.Context, first *session, variants []*variant) error {
	if len(variants) == 0 {
		return nil
	}
	first.Progress.Stage("trying " + p.name + " on what is left")
	slices.SortFunc(variants, func(a, b *variant) int { return a.Number - b.Number })
	job := first.derived()
	for _, v := range variants {
		job.Sites = append(job.Sites, v.Site)
	}
	s, err := open(ctx, job, p.name, p.profile)
	if err == nil {
		defer s.space.Close()
		s.finds, s.failingBuild = first.finds, first.failingBuild
		s.decided = func(v *variant) error {
			if earlier := variants[v.Number].trial; v.trial.Finding != nil {
				if earlier.Outcome != schema.OutcomePasses {
					v.trial.Finding.Latent, v.trial.Finding.Untested = false, false
				}
				*earlier = *v.trial
			}
			return nil
		}
		err = s.run(ctx)
		first.result.Cost.Add(s.result.Cost)
	}
	if ctx.Err() != nil && !isOutOfTime(ctx) {
		return ctx.Err()
	} else if err != nil && !isOutOfTime(ctx) {
		first.Progress.Warn(fmt.Sprintf("%s is not used: %s", p.name, Headline(err)))
	}
	for _, v := range variants {
		v.trial.Unfinished = v.trial.Finding == nil && (v.trial.Unfinished || isOutOfTime(ctx))
		if err := first.Decide(v.Site, *v.trial); err != nil {
			return err
		}
	}
	return nil
}

// derived is a silent job with no variants, on the commands that the session has settled on.
func (s *session) derived() *Job {
	o := *s.Options
	o.ExtraFlags = s.tools.ExtraFlags
	o.Build, o.Tests, o.Fuzz, o.Progress = s.space.Portable(s.build), s.result.Suite, 0, Messages(nil)
	o.NoFuzz = true
	return &Job{
		Options: &o, Source: s.Source, Work: filepath.Dir(s.space.Folder), Sampled: s.Sampled, Deadline: s.Deadline,
		OnePerSite: s.OnePerSite,
	}
}

// Messages is a Progress that only passes on stages and warnings, or nothing if it is nil.
type Messages func(string)

// Begin does nothing.
func (Messages) Begin(int) {}

// Decided does nothing.
func (Messages) Decided(schema.Outcome) {}

// Stage passes on its name.
func (tell Messages) Stage(name string) {
	if tell != nil {
		tell(name)
	}
}

// Warn passes on a warning.
func (tell Messages) Warn(message string) { tell.Stage("warning: " + message) }
