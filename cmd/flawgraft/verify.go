package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/verify"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/sandbox"
)

func init() { commands = append(commands, newVerifyCommand) }

// limitFlags are what every command shares that builds a project and runs it.
type limitFlags struct{ memory, fileSize int64 }

func (f *limitFlags) register(flags *pflag.FlagSet, o *prove.Options) {
	var usual prove.Options
	usual.SetDefaults()
	flags.BoolVar(&o.NoSandbox, "no-sandbox", false, "run builds and flawed code with all your rights")
	flags.StringArrayVar(&o.Allow, "allow", nil, "let builds and tests read this `PATH` too; may be repeated")
	flags.StringArrayVar(&o.Env, "env", nil,
		"give builds and tests the variable with this `NAME`, whose value is never stored; may be repeated")
	flags.DurationVar(&o.Timeout, "timeout", usual.Timeout,
		"most time for one test; a variant gets less, by what the original took")
	flags.DurationVar(&o.BuildTimeout, "build-timeout", usual.BuildTimeout, "most time for one build")
	flags.Int64Var(&f.memory, "memory", usual.Memory>>20, "most memory for one test with all its processes, in `MiB`")
	flags.Int64Var(&f.fileSize, "file-size", usual.FileSize>>20, "largest file that a variant may write, in `MiB`")
}

func (f *limitFlags) apply(o *prove.Options) error {
	const mostMiB = 1 << 30
	switch {
	case o.Jobs < 0:
		return usageError{errors.New("--jobs cannot be negative")}
	case min(o.Timeout, o.BuildTimeout) <= 0 || min(f.memory, f.fileSize) <= 0 || max(f.memory, f.fileSize) > mostMiB:
		return usageError{errors.New("--timeout, --build-timeout, --memory and --file-size must be above 0, and " +
			"sizes are in MiB")}
	case slices.ContainsFunc(slices.Concat(o.Allow, o.Env), isBlank):
		return usageError{errors.New("--allow and --env cannot be empty")}
	}
	if _, err := sandbox.Environment(o.Env); err != nil {
		return usageError{err}
	}
	o.Jobs, o.Memory, o.FileSize = cmp.Or(o.Jobs, runtime.GOMAXPROCS(0)), f.memory<<20, f.fileSize<<20
	return nil
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

const jobsHelp = "number of compilers or tests to run at once (default: one a core)"

// searchFlags say how to look for proofs.
type searchFlags struct {
	verify.Options
	limitFlags
	extraFlags string
}

func (f *searchFlags) register(flags *pflag.FlagSet) {
	f.limitFlags.register(flags, &f.Options.Options)
	flags.StringVar(&f.Build, "build", "", "shell `CMD` that builds the project from its sources (default: detected)")
	flags.StringArrayVar(&f.Tests, "test", nil, "shell `CMD` that runs its tests; may be repeated (default: detected)")
	flags.StringVar(&f.Corpus, "corpus", "",
		"run the test command once for each file in this `FOLDER`, with the file as its last argument")
	flags.DurationVar(&f.Fuzz, "fuzz", 0,
		"fuzz the original for at most this long, to fire the guards that no test does (default: a budget's share)")
	flags.BoolVar(&f.NoFailedCalls, "no-failed-calls", false, "make no allocation or I/O call fail")
	flags.StringVar(&f.Compiler, "cc", "", "the `COMPILER` (default: $CC, else clang, else cc)")
	flags.StringVar(&f.extraFlags, "cflags", "", "`FLAGS` to put last in every call of the compiler, such as -O1")
}

// start completes the options. The caller stops the progress.
func (f *searchFlags) start(cmd *cobra.Command) (*verifyProgress, error) {
	switch {
	case f.Fuzz < 0 || f.Budget < 0:
		return nil, usageError{errors.New("--fuzz, --budget and --prove cannot be negative")}
	case cmd.Flags().Changed("build") && isBlank(f.Build), slices.ContainsFunc(f.Tests, isBlank):
		return nil, usageError{errors.New("--build and --test cannot be empty")}
	case f.Corpus != "" && f.Tests == nil:
		return nil, usageError{errors.New("--corpus needs --test, the command to run on each file")}
	}
	if err := f.apply(&f.Options.Options); err != nil {
		return nil, err
	}
	progress := newVerifyProgress(cmd)
	f.Program, f.ExtraFlags, f.NoFuzz = programVersion(), strings.Fields(f.extraFlags),
		cmd.Flags().Changed("fuzz") && f.Fuzz == 0
	f.Progress, f.Warnings = progress, cmd.ErrOrStderr()
	f.SetDefaults()
	return progress, nil
}

type verifyFlags struct {
	searchFlags
	json bool
}

func newVerifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify DIR --project SRC",
		Short: "Prove labels with sanitizers, through tests, failed calls and fuzzing",
		Long: `Raise the samples in DIR to sanitizer evidence. A sample is confirmed when a run is clean on the
original and repeatably draws a sanitizer's report on the variant. The runs are the project's own
tests, the same with one allocation or I/O call made to fail, and with --fuzz or --budget, crafted
inputs. Every other sample keeps its level and gets an outcome; one that does not compile moves to
rejected.jsonl.

The commands of CMake, Meson, autotools and Make projects are found and printed. They run through
the shell in a sandboxed copy of SRC. After an interruption, the same command resumes.`,
		Example: `  flawgraft verify samples --project cjson
  flawgraft verify samples --project libexif --budget 5m
  flawgraft verify samples --project zlib --build './configure && make' --test 'make test'
  flawgraft verify samples --project lib --build '$CC *.c $LIB_FUZZING_ENGINE -o fuzz' --test ./fuzz --corpus inputs`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	f.register(flags)
	flags.StringVar(&f.Project, "project", "",
		"the `SRC` folder that the samples were made from; it is never written to")
	flags.DurationVar(&f.Budget, "budget", 0,
		"end after this `DURATION`, builds included, and give the time to whatever proves most")
	flags.IntVar(&f.Jobs, "jobs", 0, jobsHelp)
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	_ = cmd.MarkFlagRequired("project")
	registerShard(cmd)
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, folder string) error {
	if isBlank(f.Project) {
		return usageError{errors.New("--project cannot be empty")}
	}
	progress, err := f.start(cmd)
	if err != nil {
		return err
	}
	if f.Shard, err = shardOfSamples(cmd, folder); err != nil {
		return err
	}
	summary, err := verify.Run(cmd.Context(), folder, &f.Options)
	progress.stop()
	if err != nil {
		return err
	}
	if !f.Shard.IsPart() {
		if err := report.WriteSamples(folder); err != nil {
			progress.Warn("the verdicts are saved, but not the report: " + err.Error())
		}
	}
	if f.json {
		return printJSON(cmd.OutOrStdout(), summary)
	}
	printShard(cmd, f.Shard)
	printVerified(cmd.OutOrStdout(), summary)
	return nil
}

func printVerified(out io.Writer, s *verify.Summary) {
	fmt.Fprintf(out, "%d of %d samples confirmed by a sanitizer\n", s.Outcomes[string(schema.OutcomeConfirmed)],
		s.Samples)
	if s.Latent > 0 {
		fmt.Fprintf(out, "%d of them latent: the project's own tests pass on the variant\n", s.Latent)
	}
	if s.OutOfTime != "" {
		fmt.Fprintf(out, "The time ran out while %s; give it more\n", s.OutOfTime)
	} else if s.Unfinished > 0 {
		fmt.Fprintf(out, "The time ran out on %d; the same command goes on with them\n", s.Unfinished)
	}
	if s.Earlier > 0 {
		fmt.Fprintf(out, "%d verdicts are from an earlier run\n", s.Earlier)
	}
	if s.Earlier < s.Samples {
		fmt.Fprintf(out, "%s used; %d left out\n", counted(s.Tests, "test"), len(s.LeftOut))
	}
	for _, test := range s.LeftOut {
		fmt.Fprintf(out, "  `%s` %s\n", printable(test.Test), printable(test.Reason))
	}
	if s.CraftedInputs+len(s.SetAside) > 0 {
		fmt.Fprintf(out, "%s used; %d set aside, as the original itself is not clean on them\n",
			counted(s.CraftedInputs, "crafted input"), len(s.SetAside))
	}
	for _, input := range s.SetAside {
		fmt.Fprintf(out, "  %s: `%s` %s\n", input.File, printable(input.Test), printable(input.Reason))
	}
	printCounts(out, "Outcomes", s.Outcomes)
	printCounts(out, "Confirmed, by means", s.ByMeans)
	printCounts(out, "Confirmed, by weakness", titled(s.ByCWE))
	printCounts(out, "Skipped", s.Skipped)
}

// verifyProgress names each stage on a line, and on a terminal also shows a bar of verdicts.
type verifyProgress struct {
	mutex     sync.Mutex
	out       io.Writer
	bar       *progressbar.ProgressBar
	confirmed int
}

func newVerifyProgress(cmd *cobra.Command) *verifyProgress {
	return &verifyProgress{out: cmd.ErrOrStderr(), bar: newProgressBar(-1, false)}
}

func (p *verifyProgress) stop() { _, _ = p.bar.Clear(), p.bar.Exit() }

func (p *verifyProgress) Begin(variants int) {
	p.stop()
	p.confirmed = 0
	p.bar = newProgressBar(int64(variants), isTerminal(os.Stderr))
}

func (p *verifyProgress) Stage(name string) { p.print(name) }

func (p *verifyProgress) Warn(message string) { p.print("warning: " + message) }

func (p *verifyProgress) print(line string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	_ = p.bar.Clear()
	fmt.Fprintln(p.out, line)
}

func (p *verifyProgress) Decided(outcome schema.Outcome) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if outcome == schema.OutcomeConfirmed {
		p.confirmed++
	}
	p.bar.Describe(fmt.Sprintf("%d confirmed", p.confirmed))
	_ = p.bar.Add(1)
}
