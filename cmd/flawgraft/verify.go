package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report"
	"github.com/flawgraft/flawgraft/internal/verify"
)

func init() { commands = append(commands, newVerifyCommand) }

type verifyFlags struct {
	verify.Options
	extraFlags       string
	memory, fileSize int64
	json             bool
}

func newVerifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify DIR --project SRC --build CMD --test CMD",
		Short: "Prove labels with a project's own tests under sanitizers",
		Long: `Raise the samples in DIR to sanitizer evidence. A sample is confirmed when one of the project's own
tests is clean on the original under Address-, Leak- and UndefinedBehaviorSanitizer, and repeatably
draws a report on the variant. Every other sample keeps its level and gets an outcome; one that does
not compile moves to rejected.jsonl.

Both commands run through the shell in a copy of SRC, with CC, CFLAGS and LDFLAGS set. They run with
your rights, on code that is flawed on purpose. After an interruption, the same command resumes.`,
		Example: `  flawgraft verify samples --project zlib --build './configure && make' --test 'make test'
  flawgraft verify samples --project cjson --build 'cmake -B build && make -C build' --test 'ctest --test-dir build'
  flawgraft verify samples --project lib --build '$CC $CFLAGS *.c $LIB_FUZZING_ENGINE -o fuzz' --test ./fuzz --corpus inputs`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Project, "project", "",
		"the `SRC` folder that the samples were made from; it is never written to")
	flags.StringVar(&f.Build, "build", "", "shell `CMD` that builds the project from its sources")
	flags.StringArrayVar(&f.Tests, "test", nil, "shell `CMD` that runs its tests; may be repeated")
	flags.StringVar(&f.Corpus, "corpus", "",
		"run the test command once for each file in this `FOLDER`, with the file as its last argument")
	flags.StringVar(&f.Compiler, "cc", "", "the `COMPILER` (default: $CC, else clang, else cc)")
	flags.StringVar(&f.extraFlags, "cflags", "",
		"`FLAGS` to put last in every call of the compiler, such as -fno-sanitize=alignment")
	flags.DurationVar(&f.Timeout, "timeout", 10*time.Minute,
		"most time for one test; a variant gets less, by what the original took")
	flags.DurationVar(&f.BuildTimeout, "build-timeout", time.Hour, "most time for one build")
	flags.Int64Var(&f.memory, "memory", 2048, "most memory for one test with all its processes, in `MiB`")
	flags.Int64Var(&f.fileSize, "file-size", 256, "largest file that a test may write, in `MiB`")
	flags.IntVar(&f.Jobs, "jobs", 0,
		"number of tests to run at once; use 1 if they share a port or a path (default: one a core)")
	flags.BoolVar(&f.json, "json", false, "print the summary as JSON")
	registerShard(cmd)
	for _, name := range []string{"project", "build", "test"} {
		_ = cmd.MarkFlagRequired(name)
	}
	return cmd
}

func (f *verifyFlags) run(cmd *cobra.Command, folder string) (err error) {
	const mostMiB = 1 << 30
	switch {
	case f.Jobs < 0:
		return usageError{errors.New("--jobs cannot be negative")}
	case f.Timeout <= 0 || f.BuildTimeout <= 0 || min(f.memory, f.fileSize) <= 0 || max(f.memory, f.fileSize) > mostMiB:
		return usageError{errors.New("--timeout, --build-timeout, --memory and --file-size must be above 0, and " +
			"sizes are in MiB")}
	case slices.ContainsFunc(append([]string{f.Project, f.Build}, f.Tests...), func(text string) bool {
		return strings.TrimSpace(text) == ""
	}):
		return usageError{errors.New("--project, --build and --test cannot be empty")}
	}
	if f.Jobs == 0 {
		f.Jobs = runtime.GOMAXPROCS(0)
	}
	if f.Compiler == "" {
		f.Compiler = verify.DefaultCompiler()
	}
	if f.Shard, err = shardOfSamples(cmd, folder); err != nil {
		return err
	}
	f.Program = programVersion()
	progress := &verifyProgress{out: cmd.ErrOrStderr(), bar: newProgressBar(-1, false)}
	f.ExtraFlags, f.Memory, f.FileSize = strings.Fields(f.extraFlags), f.memory<<20, f.fileSize<<20
	f.Progress, f.Warnings = progress, cmd.ErrOrStderr()
	summary, err := verify.Run(cmd.Context(), folder, &f.Options)
	_, _ = progress.bar.Clear(), progress.bar.Exit()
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
	if s.Earlier > 0 {
		fmt.Fprintf(out, "%d verdicts are from an earlier run\n", s.Earlier)
	}
	if s.Earlier < s.Samples {
		fmt.Fprintf(out, "%s used; %d left out as not clean on the original\n", counted(s.Tests, "test"),
			s.UncleanTests)
	}
	printCounts(out, "Outcomes", s.Outcomes)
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

func (p *verifyProgress) Begin(variants int) {
	_ = p.bar.Exit()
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
