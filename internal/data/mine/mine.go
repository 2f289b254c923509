// Package mine turns a git history into pairs of functions before and after security fixes.
//
// Commits are chosen by keywords in their messages, and every function that one changes is presumed vulnerable. So
// silent fixes are missed, and refactorings that came with a fix are mislabelled.
package mine

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Options say which commits are fixes, and where the results go.
type Options struct {
	Project string
	// Tips are where the history starts, as git.Repository.Tips gives them.
	Tips []string
	// A commit is selected if its message has MinSignal or matches Grep, or if it is Listed. Each may be unset.
	MinSignal schema.Signal
	Grep      *regexp.Regexp
	Listed    []dataset.Fix
	// Since and Until are the first and last day, as YYYY-MM-DD, or empty.
	Since, Until string
	// MaxFunctions skips larger commits, unless it is 0. With TrustNamed, those that name a CVE or are listed stay.
	MaxFunctions int
	TrustNamed   bool
	Jobs         int

	// Pair receives each pair, newest commit first.
	Pair func(*dataset.Record) error
	// Normal, if set, receives the never-fixed functions of the same files, as they are at the commit NormalAt.
	Normal   func(*dataset.Record) error
	NormalAt string
}

// Report says what a run found and left out.
type Report struct {
	Commits          int                   `json:"commits"`
	Selected         int                   `json:"selected"`
	Fixes            int                   `json:"fixes"`
	Pairs            int                   `json:"pairs"`
	Normal           int                   `json:"normal"`
	Signals          map[schema.Signal]int `json:"pairs_by_signal"`
	SkippedCommits   schema.Tally          `json:"skipped_commits"`
	SkippedFiles     schema.Tally          `json:"skipped_files"`
	SkippedFunctions schema.Tally          `json:"skipped_functions"`
	// Missing are the listed commits that the repository lacks.
	Missing []string `json:"-"`
}

type miner struct {
	Options
	repository *git.Repository
	files      *fileCache
	report     Report
	fixes      []fix
	// These serve normal functions only.
	all   []git.Commit
	fixed fixedFunctions
}

// Run mines a repository.
func Run(repository *git.Repository, options Options) (Report, error) {
	m := &miner{Options: options, repository: repository, files: &fileCache{repository: repository}, report: Report{
		Signals: map[schema.Signal]int{}, SkippedCommits: schema.Tally{}, SkippedFiles: schema.Tally{},
		SkippedFunctions: schema.Tally{},
	}}
	err := m.selectFixes()
	if err == nil {
		err = m.mineFixes()
	}
	if err == nil && m.Normal != nil {
		err = m.mineNormal()
	}
	return m.report, err
}

// job is one commit's work and, once done, its result.
type job struct {
	fix   *fix
	files []git.FileChange
	err   error

	pairs []dataset.Record
	// changed counts the functions outside tests whose tokens changed, usable or not.
	changed                        int
	skippedFiles, skippedFunctions []string
}

func (m *miner) mineFixes() error {
	commits, byID := make([]git.Commit, len(m.fixes)), make(map[string]*fix, len(m.fixes))
	for i := range m.fixes {
		commits[i], byID[m.fixes[i].ID] = m.fixes[i].Commit, &m.fixes[i]
	}
	jobs := func(yield func(*job) bool) {
		for diff, err := range m.repository.Diffs(commits) {
			if !yield(&job{fix: byID[diff.Commit], files: diff.Files, err: err}) {
				return
			}
		}
	}
	fruitless := m.report.Selected
	for done := range parallel.Map(jobs, m.Jobs, m.compareFiles) {
		if done.err != nil {
			return done.err
		}
		if m.Normal != nil {
			m.fixed.add(done.pairs)
		}
		if done.fix.wanted {
			m.countSkips(done)
			if len(done.pairs) > 0 {
				fruitless--
				if err := m.emit(done); err != nil {
					return err
				}
			}
		}
	}
	if fruitless > 0 {
		m.report.SkippedCommits["no usable change to a C function"] = fruitless
	}
	return nil
}

func (m *miner) countSkips(done *job) {
	for _, reason := range done.skippedFiles {
		m.report.SkippedFiles[reason]++
	}
	for _, reason := range done.skippedFunctions {
		m.report.SkippedFunctions[reason]++
	}
}

func (m *miner) compareFiles(j *job) *job {
	for _, file := range j.files {
		if git.IsTest(file.Path) {
			j.skippedFiles = append(j.skippedFiles, "test")
		} else if err := m.compare(j, file); git.IsFileFault(err) {
			j.skippedFiles = append(j.skippedFiles, err.Error())
		} else if err != nil {
			j.err = err
			break
		}
	}
	return j
}

func (m *miner) compare(j *job, file git.FileChange) error {
	if file.OldBlob == file.Blob {
		return nil
	}
	after, err := m.files.functions(file.Blob)
	if err != nil || len(after) == 0 {
		return err
	}
	before, err := m.files.functions(file.OldBlob)
	if err != nil {
		return err
	}
	shared := schema.Pair{
		Source: source, Project: m.Project, Commit: j.fix.ID, Date: j.fix.Date,
		Signal: j.fix.signal, CVE: strings.Join(j.fix.cves, ","), CWE: j.fix.cwes,
	}
	for _, change := range git.Changes(before, after) {
		if change.Cosmetic {
			j.skippedFunctions = append(j.skippedFunctions, dataset.ErrNoChange.Error())
			continue
		}
		j.changed++
		record := dataset.FromChange(change, file.Path, shared)
		if _, err := record.Check(); err != nil {
			j.skippedFunctions = append(j.skippedFunctions, dataset.ReasonOf(err))
		} else {
			j.pairs = append(j.pairs, record)
		}
	}
	return nil
}

func (m *miner) emit(done *job) error {
	f := done.fix
	trusted := m.TrustNamed && (f.signal == schema.SignalCVE || f.signal == schema.SignalListed)
	if m.MaxFunctions > 0 && done.changed > m.MaxFunctions && !trusted {
		m.report.SkippedCommits[fmt.Sprintf("more than %d functions changed", m.MaxFunctions)]++
		return nil
	}
	m.report.Fixes++
	ids := dataset.IDs{}
	for i := range done.pairs {
		r := &done.pairs[i]
		r.ID, r.FunctionsInFix = ids.Unique(r.ID), done.changed
		m.report.Pairs++
		m.report.Signals[f.signal]++
		if err := m.Pair(r); err != nil {
			return err
		}
	}
	if m.Normal != nil {
		m.fixed.addFiles(f.ID, done.pairs)
	}
	return nil
}

const source = "git"
