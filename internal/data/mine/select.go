package mine

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// fix is a commit that looks like one, and what is known of it.
type fix struct {
	git.Commit
	signal     schema.Signal
	cves, cwes []string
	// wanted is false for a fix that gives no pairs, but whose functions must not pass as normal.
	wanted bool
}

// selectFixes reads the messages, and returns the commits whose diffs are needed.
func (m *miner) selectFixes() error {
	listed, err := m.resolveListed()
	if err != nil {
		return err
	}
	if m.MinSignal != "" || m.Grep != nil {
		if err := m.consider(m.repository.Log(m.Tips), listed); err != nil {
			return err
		}
	}
	// What is left is on other branches.
	if err := m.consider(m.repository.Show(slices.Sorted(maps.Keys(listed))), listed); err != nil || m.Normal == nil {
		return err
	}
	return m.addOtherFixes()
}

// addOtherFixes reads every branch, whatever was selected: a function is normal only if no fix ever changed it.
func (m *miner) addOtherFixes() error {
	tips, err := m.repository.Tips()
	if err != nil {
		return err
	}
	for _, tip := range m.Tips {
		tips = append(tips, strings.TrimPrefix(tip, "^"))
	}
	known := map[string]bool{}
	for _, f := range m.fixes {
		known[f.ID] = true
	}
	for commit, err := range m.repository.Log(append(tips, m.NormalAt)) {
		if err != nil {
			return err
		}
		if len(commit.Parents) == 1 {
			bare := git.Commit{ID: commit.ID, Parents: commit.Parents}
			m.all = append(m.all, bare)
			if !known[commit.ID] && (m.matchesGrep(commit) || SignalOf(commit.Message) != schema.SignalNone) {
				m.fixes = append(m.fixes, fix{Commit: bare})
			}
		}
	}
	return nil
}

func (m *miner) matchesGrep(commit git.Commit) bool {
	return m.Grep != nil && m.Grep.MatchString(commit.Message)
}

func (m *miner) resolveListed() (map[string]dataset.Fix, error) {
	names := make([]string, len(m.Listed))
	for i, entry := range m.Listed {
		names[i] = entry.Commit
	}
	ids, err := m.repository.Resolve(names...)
	if err != nil {
		return nil, err
	}
	listed := map[string]dataset.Fix{}
	for i, id := range ids {
		if id == "" {
			m.report.Missing = append(m.report.Missing, names[i])
			m.report.SkippedCommits["listed but not in the repository"]++
			continue
		}
		listed[id] = dataset.Fix{
			CVEs: union(listed[id].CVEs, m.Listed[i].CVEs), CWEs: union(listed[id].CWEs, m.Listed[i].CWEs),
		}
	}
	if len(ids) > 0 && len(listed) == 0 && m.MinSignal == "" && m.Grep == nil {
		return nil, fmt.Errorf("%s has none of the %d listed commits", m.repository.Dir, len(ids))
	}
	return listed, nil
}

func union(some, more []string) []string {
	for _, item := range more {
		if !slices.Contains(some, item) {
			some = append(some, item)
		}
	}
	return some
}

func (m *miner) consider(commits iter.Seq2[git.Commit, error], listed map[string]dataset.Fix) error {
	for commit, err := range commits {
		if err != nil {
			return err
		}
		m.report.Commits++
		entry, isListed := listed[commit.ID]
		delete(listed, commit.ID)
		f := fix{Commit: commit, signal: SignalOf(commit.Message)}
		named := isListed || m.matchesGrep(commit)
		f.wanted = named || m.MinSignal != "" && atLeast(f.signal, m.MinSignal)
		if f.wanted {
			if reason := m.reasonToSkip(commit, isListed); reason != "" {
				m.report.SkippedCommits[reason]++
				f.wanted = false
			}
		}
		if f.wanted {
			m.report.Selected++
			f.cves, f.cwes = union(entry.CVEs, fixgroup.CVEsIn(commit.Message)),
				union(entry.CWEs, dataset.CWEsIn(commit.Message))
			if named && f.signal != schema.SignalCVE {
				f.signal = schema.SignalListed
			}
		}
		f.Message = ""
		if f.wanted || m.Normal != nil && isListed {
			m.fixes = append(m.fixes, f)
		}
	}
	return nil
}

func (m *miner) reasonToSkip(commit git.Commit, isListed bool) string {
	switch {
	case commit.Date < m.Since || m.Until != "" && commit.Date > m.Until:
		return "outside the dates"
	case len(commit.Parents) == 0:
		return "no parent"
	case len(commit.Parents) > 1 && !isListed: // its own commits are mined
		return "merge"
	case git.IsRevert(commit.Message):
		return "revert"
	}
	return ""
}
