package flawgraft

import (
	"context"
	"errors"
	"time"

	"github.com/flawgraft/flawgraft/internal/generate"
	"github.com/flawgraft/flawgraft/internal/verify"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
)

// Proving is how the search for proofs went in one project. A [Summary] has one for each.
type Proving = generate.Proving

// ProveOptions mirror the flags of "flawgraft generate --prove". Only Budget must be set.
type ProveOptions struct {
	// Budget is the time for each project, builds included.
	Budget time.Duration
	// Build and Tests are shell commands. Either is detected if it is empty.
	Build string
	Tests []string
	// Corpus is a folder, on each of whose files each test command is run.
	Corpus string
	// Compiler is $CC, clang or cc unless set. CFlags go last in every call of it.
	Compiler string
	CFlags   []string
	// Fuzz, if set, is the most time for fuzzing.
	Fuzz          time.Duration
	NoFailedCalls bool
	// Allow lists the paths that builds and tests may read, and Env the names of the variables that they get.
	Allow, Env []string
	// NoSandbox runs builds and flawed code with all the caller's rights.
	NoSandbox bool
	// Timeout, BuildTimeout, Memory and FileSize, the last two in bytes, replace the default limits.
	Timeout, BuildTimeout time.Duration
	Memory, FileSize      int64
	// OnProgress, if set, is told of each stage and warning, maybe from several goroutines.
	OnProgress func(message string)
}

// Prove writes what "flawgraft generate PROJECT... --prove DURATION -o DIR" does: only the samples for which a run
// draws a sanitizer's report. It needs Linux, bubblewrap and a C compiler. A project that does not build is named in
// the manifest's Projects, and the others go on. After ctx ends, the same call resumes.
func (g *Generator) Prove(ctx context.Context, folder Folder, o ProveOptions, projects ...string) (*Manifest, error) {
	if o.Budget <= 0 {
		return nil, errors.New("the budget must be more than 0")
	}
	job := generate.Job{Settings: g.settings, Options: g.options}
	job.Settings.Inputs, job.Settings.Decoys, job.Settings.MostProven = projects, folder.Decoys, g.perFunction
	options := prove.Options{
		Budget: o.Budget, Build: o.Build, Tests: o.Tests, Corpus: o.Corpus, Compiler: o.Compiler, ExtraFlags: o.CFlags,
		Fuzz: o.Fuzz, NoFailedCalls: o.NoFailedCalls, Allow: o.Allow, Env: o.Env, NoSandbox: o.NoSandbox,
		Timeout: o.Timeout, BuildTimeout: o.BuildTimeout, Memory: o.Memory, FileSize: o.FileSize, Jobs: g.options.Jobs,
		Progress: prove.Messages(o.OnProgress),
	}
	options.SetDefaults()
	return job.WriteProven(ctx, folder.Path, folder.Force, verify.Options{Options: options})
}
