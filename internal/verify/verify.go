// Package verify proves labels: a sample is confirmed when a test of its own project is clean on the
// original under the sanitizers, and repeatably draws a report on the variant.
//
// The project is built twice, in copies: as it is, and with every variant behind a switch. One run of the
// tests on the latter records which of their programs could tell which variant from the original. Only
// those are run, and each report is then repeated on a build that holds that variant and no switch.
package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/dataset"
	"github.com/flawgraft/flawgraft/internal/output"
	"github.com/flawgraft/flawgraft/internal/srctree"
)

// Options say how to build and test a project.
type Options struct {
	Project string
	// Build and Tests are shell commands.
	Build string
	Tests []string
	// Corpus, if set, is a folder. Each test command is run on each of its files.
	Corpus   string
	Compiler string
	// ExtraFlags go after all others, in every call of the compiler.
	ExtraFlags []string
	// Timeout, Memory and FileSize, both in bytes, bound one run of a test.
	Timeout, BuildTimeout time.Duration
	Memory, FileSize      int64
	Jobs                  int
	Progress              Progress
	// Warnings is told of the first samples that are skipped for each reason.
	Warnings io.Writer
}

// Progress follows a run. Its methods may be called from several goroutines.
type Progress interface {
	Begin(variants int)
	Stage(name string)
	Decided(dataset.Outcome)
	Warn(message string)
}

// Summary counts the samples of a folder after a run.
type Summary struct {
	Samples int `json:"samples"`
	// Earlier counts those whose verdict came from an earlier run.
	Earlier  int           `json:"decided_earlier"`
	Outcomes dataset.Tally `json:"outcomes"`
	// ByCWE counts each confirmed sample once, under its first weakness.
	ByCWE   dataset.Tally `json:"confirmed_by_cwe"`
	Skipped dataset.Tally `json:"skipped"`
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
	c.Runs, c.ScreeningSeconds, c.Unconfirmed = c.Runs+more.Runs, c.ScreeningSeconds+more.ScreeningSeconds, c.Unconfirmed+more.Unconfirmed
	c.Rebuilds, c.WholeBuilds = c.Rebuilds+more.Rebuilds, c.WholeBuilds+more.WholeBuilds
	c.ConfirmingSeconds += more.ConfirmingSeconds
}

// Run gives every sample in folder its verdict. After an error the samples are as they were, and the
// verdicts reached so far are kept for the next run.
func Run(ctx context.Context, folder string, o *Options) (*Summary, error) {
	resolved, unlock, err := lock(folder)
	if err != nil {
		return nil, err
	}
	defer unlock()
	project, err := srctree.Take(o.Project, func(path string, entry fs.DirEntry) bool {
		return path == resolved || srctree.NotSource(path, entry)
	})
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	} else if project.Root == resolved {
		return nil, errors.New("the samples need a folder other than the project's root, which is never written to")
	}
	loader := &dataset.Loader{Warnings: o.Warnings, Skipped: dataset.Tally{}}
	samples, err := readSamples(folder, project, loader)
	if err != nil {
		return nil, err
	}
	summary := &Summary{Samples: len(samples.sites), Outcomes: dataset.Tally{}, ByCWE: dataset.Tally{}, Skipped: loader.Skipped}
	s := &session{Options: o, project: project, summary: summary}
	setting, err := s.setting()
	if err := cmp.Or(err, output.Adopt(folder, JournalFile, RejectedFile)); err != nil {
		return nil, err
	}
	if s.journal, err = openJournal(filepath.Join(folder, JournalFile), setting); err != nil {
		return nil, err
	}
	defer s.journal.file.Close()
	for _, site := range samples.sites {
		if site.Evidence.Level != dataset.LevelSanitizer && !s.journal.has(site) {
			s.variants = append(s.variants, &variant{Site: site, number: len(s.variants)})
		}
	}
	if summary.Earlier = len(samples.sites) - len(s.variants); len(s.variants) > 0 {
		if err := s.runInWorkFolder(ctx, resolved); err != nil {
			return nil, err
		}
	}
	if err := samples.commit(s.journal); err != nil {
		return nil, err
	}
	for _, site := range samples.sites {
		summary.Outcomes[string(cmp.Or(site.Evidence.Outcome, dataset.OutcomeConfirmed))]++
		if site.Evidence.Level == dataset.LevelSanitizer && len(site.CWE) > 0 {
			summary.ByCWE[site.CWE[0]]++
		}
	}
	return summary, nil
}

// lock keeps a second run out of the folder until this one ends, however it ends.
func lock(folder string) (resolved string, unlock func(), err error) {
	if resolved, err = srctree.Resolve(folder); err != nil {
		return "", nil, err
	}
	file, err := os.Open(resolved)
	if err != nil {
		return "", nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		file.Close()
		return "", nil, fmt.Errorf("another verify is at work on %s", folder)
	}
	return resolved, func() { file.Close() }, nil
}

// setting is a digest of all that a verdict depends on.
func (s *session) setting() (string, error) {
	tests, err := s.testCommands()
	if err != nil {
		return "", err
	}
	digest := xxhash.New()
	fmt.Fprintf(digest, "%q %q %q %q %v %d %d", s.Build, tests, s.Compiler, s.ExtraFlags, s.Timeout, s.Memory, s.FileSize)
	for _, name := range []string{"CFLAGS", "LDFLAGS", "ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS"} {
		fmt.Fprintf(digest, " %q", os.Getenv(name))
	}
	for _, entry := range s.project.Entries {
		if entry.Mode.IsRegular() {
			content, err := os.ReadFile(filepath.Join(s.project.Root, entry.Name))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(digest, " %q %x", entry.Name, xxhash.Sum64(content))
		}
	}
	return fmt.Sprintf("%016x", digest.Sum64()), nil
}

// runInWorkFolder names the folder after that of the samples, so that it also clears what a killed run left.
func (s *session) runInWorkFolder(ctx context.Context, samples string) error {
	temporary, err := srctree.Resolve(os.TempDir())
	if err != nil {
		return err
	}
	if _, inside := srctree.Within(s.project.Root, temporary); inside {
		return fmt.Errorf("the temporary folder %s is inside the project; set TMPDIR to another", temporary)
	}
	s.work = filepath.Join(temporary, fmt.Sprintf("flawgraft-verify-%016x", xxhash.Sum64String(samples)))
	if err := cmp.Or(srctree.Remove(s.work), os.Mkdir(s.work, 0o700)); err != nil {
		return err
	}
	s.Progress.Begin(len(s.variants))
	return cmp.Or(s.run(ctx), srctree.Remove(s.work))
}
