// Package verify gives the samples of a folder their verdicts, durably and in shards, and replays their proofs.
//
// A sample is confirmed when a run of its own project is clean on the original under the sanitizers, and repeatably
// draws a report on the variant. Package prove looks for that run.
package verify

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/prove"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
	"github.com/flawgraft/flawgraft/internal/verify/toolchain"
)

// SetAsideFolder holds, beside the samples, the crafted inputs on which the original draws a report.
const SetAsideFolder = "set-aside"

// Options say what to verify, and how.
type Options struct {
	prove.Options
	// Shard is the part of the samples to judge, and Program what its receipt calls this build of flawgraft.
	Shard   shard.Shard
	Program string
	// Warnings is told of the first samples that are skipped for each reason.
	Warnings io.Writer
}

// run is one call of Run.
type run struct {
	*Options
	// folder holds the samples. It is absolute and free of links.
	folder  string
	project *srctree.Snapshot
	journal *journal
	summary *Summary
	// began is when the budget did.
	began      time.Time
	onePerSite bool
	saveBuild  func(*compdb.Build) error
}

// Run gives every sample in folder, or in a shard of it, its verdict. After an error the samples are as they were, and
// the verdicts reached so far are kept for the next run.
func Run(ctx context.Context, folder string, o *Options) (*Summary, error) {
	began := time.Now()
	resolved, unlock, err := lock(folder, o.Shard)
	if err != nil {
		return nil, err
	}
	defer unlock()
	project, err := takeProject(o.Project, resolved)
	if err != nil {
		return nil, err
	}
	loader := &dataset.Loader{Warnings: o.Warnings, Skipped: schema.Tally{}}
	samples, err := readSamples(folder, project, loader)
	if err != nil {
		return nil, err
	}
	s := &run{Options: o, folder: resolved, project: project, summary: newSummary(), began: began}
	s.saveBuild = func(b *compdb.Build) error { return output.ReplaceJSON(filepath.Join(s.folder, compdb.File), b) }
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
	if err := s.prove(ctx, s.choose(share), samples.sites); err != nil {
		return nil, err
	}
	return s.summary, s.finish(samples, share)
}

func takeProject(root, samples string) (*srctree.Snapshot, error) {
	project, err := srctree.Take(root, func(path string, entry fs.DirEntry) bool {
		return path == samples || srctree.NotSource(path, entry)
	})
	if err != nil {
		return nil, fmt.Errorf("--project: %w", err)
	} else if project.Root == samples {
		return nil, errors.New("the samples need a folder other than the project's root, which is never written to")
	}
	return project, nil
}

// choose returns the samples that still need a verdict, one of those that are the same.
func (s *run) choose(share []srctree.Site) (sites []srctree.Site) {
	chosen := map[string]bool{}
	for _, site := range share {
		if site.Evidence.Level == schema.LevelSanitizer || s.journal.has(site) {
			s.summary.Earlier++
		} else if key := variantKey(site); !chosen[key] {
			chosen[key], sites = true, append(sites, site)
		}
	}
	return s.unfinishedLast(sites)
}

// prove names its working folder after the samples' and the shard, so that it also clears what a killed run left.
func (s *run) prove(ctx context.Context, sites, all []srctree.Site) error {
	temporary, err := temporaryOutside(s.project)
	if err != nil {
		return err
	}
	job := &prove.Job{
		Options: &s.Options.Options, Source: s.project, Sites: sites, Sampled: map[string]bool{},
		Work: filepath.Join(temporary,
			fmt.Sprintf("flawgraft-verify-%016x", xxhash.Sum64String(s.folder+s.Shard.String()))),
		Decide: func(site srctree.Site, trial schema.Trial) error {
			defer s.Progress.Decided(trial.Outcome)
			return s.journal.add(site, trial)
		},
		SaveBuild: s.saveBuild, OnePerSite: s.onePerSite,
	}
	if s.Budget > 0 {
		job.Deadline = s.began.Add(s.Budget)
	}
	for _, site := range all {
		job.Sampled[site.In.Name] = true
	}
	if err := srctree.Remove(job.Work); err != nil || len(sites) == 0 {
		return err
	}
	if err := os.Mkdir(job.Work, 0o700); err != nil {
		return err
	}
	s.Progress.Begin(len(sites))
	result, err := prove.Run(ctx, job)
	if err := cmp.Or(err, srctree.Remove(job.Work)); err != nil {
		return err
	}
	s.summary.Result, s.summary.UncleanTests = *result, len(result.LeftOut)
	return s.keepSetAside()
}

func temporaryOutside(project *srctree.Snapshot) (string, error) {
	temporary, err := srctree.Resolve(os.TempDir())
	if _, inside := srctree.Within(project.Root, temporary); inside && err == nil {
		err = fmt.Errorf("the temporary folder %s is inside the project; set TMPDIR to another", temporary)
	}
	return temporary, err
}

func (s *run) keepSetAside() error {
	for i := range s.summary.SetAside {
		input := &s.summary.SetAside[i]
		input.File = filepath.Join(SetAsideFolder, digestOf(input.Data))
		if err := cmp.Or(output.Adopt(s.folder, SetAsideFolder),
			os.MkdirAll(filepath.Join(s.folder, SetAsideFolder), 0o700),
			output.Replace(filepath.Join(s.folder, input.File), input.Data)); err != nil {
			return err
		}
	}
	return nil
}

// finish writes the verdicts into the samples, or a shard's into its receipt.
func (s *run) finish(samples *sampleFile, share []srctree.Site) error {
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
func (s *run) setting() (string, error) {
	digest := xxhash.New()
	fmt.Fprintf(digest, "%q %q %q %q %v %d %d %v %t %t", s.Build, s.Tests, s.Compiler, s.ExtraFlags, s.Timeout,
		s.Memory,
		s.FileSize, s.Fuzz, s.NoFailedCalls, s.NoSandbox)
	if s.Budget > 0 { // how long does not matter, as what is unfinished is taken up again
		fmt.Fprint(digest, " budget", s.NoFuzz, s.onePerSite)
	}
	for _, name := range append([]string{"CFLAGS", "LDFLAGS"}, toolchain.OptionVariables...) {
		fmt.Fprintf(digest, " %q", os.Getenv(name))
	}
	fmt.Fprintf(digest, " %q %q", s.Allow, s.Env)
	for _, name := range s.Env { // too little to work out the value from
		fmt.Fprintf(digest, " %.2x", sha256.Sum256([]byte(os.Getenv(name))))
	}
	corpus, err := prove.ReadCorpus(s.Corpus)
	if err != nil {
		return "", err
	}
	for _, input := range corpus {
		fmt.Fprintf(digest, " %q %x", input.Path, xxhash.Sum64(input.Data))
	}
	for _, entry := range s.project.Entries {
		if entry.Mode.IsRegular() {
			content, err := shard.Digest(filepath.Join(s.project.Root, entry.Name))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(digest, " %q %s", entry.Name, content)
		}
	}
	return fmt.Sprintf("%016x", digest.Sum64()), nil
}
