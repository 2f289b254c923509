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
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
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
	// Shard is the part of the samples to judge, and Program what its receipt calls this build of flawgraft.
	Shard    shard.Shard
	Program  string
	Progress Progress
	// Warnings is told of the first samples that are skipped for each reason.
	Warnings io.Writer
}

// Progress follows a run. Its methods may be called from several goroutines.
type Progress interface {
	Begin(variants int)
	Stage(name string)
	Decided(schema.Outcome)
	Warn(message string)
}

// Run gives every sample in folder, or in a shard of it, its verdict. After an error the samples are as they were, and
// the verdicts reached so far are kept for the next run.
func Run(ctx context.Context, folder string, o *Options) (*Summary, error) {
	resolved, unlock, err := lock(folder, o.Shard)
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
	loader := &dataset.Loader{Warnings: o.Warnings, Skipped: schema.Tally{}}
	samples, err := readSamples(folder, project, loader)
	if err != nil {
		return nil, err
	}
	s := &session{Options: o, project: project, summary: newSummary()}
	s.summary.Skipped = loader.Skipped
	setting, err := s.setting()
	if err != nil {
		return nil, err
	}
	if err := s.openJournal(folder, setting); err != nil {
		return nil, err
	}
	defer s.journal.file.Close()
	share := shareOf(samples.sites, o.Shard)
	s.choose(share)
	if err := s.runInWorkFolder(ctx, resolved); err != nil {
		return nil, err
	}
	return s.summary, s.finish(samples, share)
}

// choose makes a variant of each sample that still needs a verdict, once for those that are the same.
func (s *session) choose(share []srctree.Site) {
	chosen := map[string]bool{}
	for _, site := range share {
		if site.Evidence.Level == schema.LevelSanitizer || s.journal.has(site) {
			s.summary.Earlier++
		} else if key := variantKey(site); !chosen[key] {
			chosen[key] = true
			s.variants = append(s.variants, &variant{Site: site, number: len(s.variants)})
		}
	}
}

// finish writes the verdicts into the samples, or a shard's into its receipt.
func (s *session) finish(samples *sampleFile, share []srctree.Site) error {
	reached := map[int]verdict{}
	for _, site := range share {
		if v, ok := s.journal.get(site); ok && site.Evidence.Level != schema.LevelSanitizer {
			line := samples.lineOf[site.Sample]
			if err := samples.label(line, site.Sample, v.Trial); err != nil {
				return err
			}
			reached[line] = v
		}
		s.summary.count(site.Sample)
	}
	if s.Shard.IsPart() {
		return s.storeReceipt(samples, reached)
	}
	if err := samples.commit(); err != nil {
		return err
	}
	return s.settle(samples.folder)
}

// setting is a digest of all that a verdict depends on.
func (s *session) setting() (string, error) {
	tests, err := s.testCommands()
	if err != nil {
		return "", err
	}
	digest := xxhash.New()
	fmt.Fprintf(digest, "%q %q %q %q %v %d %d", s.Build, tests, s.Compiler, s.ExtraFlags, s.Timeout, s.Memory,
		s.FileSize)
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

// runInWorkFolder names the folder after the samples' and the shard, so that it also clears what a killed run left.
func (s *session) runInWorkFolder(ctx context.Context, samples string) error {
	temporary, err := srctree.Resolve(os.TempDir())
	if err != nil {
		return err
	}
	if _, inside := srctree.Within(s.project.Root, temporary); inside {
		return fmt.Errorf("the temporary folder %s is inside the project; set TMPDIR to another", temporary)
	}
	s.work = filepath.Join(temporary,
		fmt.Sprintf("flawgraft-verify-%016x", xxhash.Sum64String(samples+s.Shard.String())))
	if len(s.variants) == 0 {
		return srctree.Remove(s.work)
	}
	if err := cmp.Or(srctree.Remove(s.work), os.Mkdir(s.work, 0o700)); err != nil {
		return err
	}
	s.Progress.Begin(len(s.variants))
	return cmp.Or(s.run(ctx), srctree.Remove(s.work))
}
