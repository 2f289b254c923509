package dataset

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Exclusions are the ids, commits, CVEs and functions to keep out of an output.
// Its methods are safe for concurrent use, and a nil *Exclusions excludes nothing.
type Exclusions struct {
	ids, cves map[string]bool
	commits   fixgroup.Commits
	functions clone.Index
	passages  passages // nil unless the reader makes fragments
	// Unread counts the records of the excluded datasets that were too damaged to read.
	Unread int
}

// LoadExclusions reads datasets and lists of ids: commits or their prefixes, CVEs and record ids.
// It returns nil for no paths.
func LoadExclusions(paths []string) (*Exclusions, error) { return Reader{}.LoadExclusions(paths) }

// LoadExclusions also reads patches of the reader's repositories.
func (r Reader) LoadExclusions(paths []string) (*Exclusions, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	e := &Exclusions{ids: map[string]bool{}, cves: map[string]bool{}, commits: fixgroup.Commits{}}
	if r.Fragments {
		e.passages = passages{}
	}
	for _, path := range paths {
		var err error
		if holdsCode(path) {
			err = e.addDataset(r.Read(path))
		} else {
			err = e.loadList(path)
		}
		if err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	return e, nil
}

// holdsCode tells a dataset from a list of ids, which may be saved as CSV too.
func holdsCode(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err == nil && info.IsDir()
	}
	for _, err := range Read(path) {
		if kind := containerNamed(path); kind == csvText || !IsDataset(path) {
			return !errors.Is(err, errNoHeader) && !errors.Is(err, ErrNoCode) && !errors.Is(err, errCommitList)
		}
		break
	}
	return true
}

// Warnings says what of the excluded datasets could not be read.
func (e *Exclusions) Warnings() []string {
	if e == nil || e.Unread == 0 {
		return nil
	}
	return []string{fmt.Sprintf("--exclude: %d damaged records could not be read, so their copies are not excluded",
		e.Unread)}
}

func (e *Exclusions) loadList(path string) error {
	lines, err := readList(path)
	for _, words := range lines {
		for _, word := range words {
			e.ids[word] = true
			e.addFix(word, word)
		}
		e.ids[strings.Join(words, " ")] = true
	}
	return err
}

// addDataset leaves out the records' ids: row numbers of one dataset say nothing about another.
func (e *Exclusions) addDataset(records Records) error {
	read := 0
	var firstFault error
	for record, err := range records {
		if IsRecordError(err) {
			e.Unread++
			if firstFault == nil {
				firstFault = err
			}
			continue
		} else if err != nil {
			return err
		}
		read++
		e.addFix(record.Commit, record.CVE)
		e.functions.Add(profilesOf(record.Texts()...)...)
		if e.passages != nil {
			e.passages.add(record.Texts()...)
		}
	}
	if read == 0 {
		return firstFault
	}
	return nil
}

func (e *Exclusions) addFix(commit, cves string) {
	e.commits.Add(fixgroup.CommitIn(commit))
	for _, cve := range fixgroup.CVEsIn(cves) {
		e.cves[cve] = true
	}
}

func profilesOf(texts ...string) []*clone.Profile {
	profiles := make([]*clone.Profile, len(texts))
	for i, text := range texts {
		profiles[i] = clone.ProfileOf(text)
	}
	return profiles
}

// ExcludesID reports whether the id, commit or CVE is excluded. It also serves a single function's Record.Pair.
func (e *Exclusions) ExcludesID(pair *schema.Pair) bool {
	if e == nil {
		return false
	}
	return e.ids[pair.ID] ||
		slices.ContainsFunc(fixgroup.CVEsIn(pair.CVE), func(cve string) bool { return e.cves[cve] }) ||
		e.commits.Has(fixgroup.CommitIn(pair.Commit))
}

// excludesFragment reports whether a pair is a hunk that was cut from an excluded function.
func (e *Exclusions) excludesFragment(pair *schema.Pair) bool {
	return e != nil && pair.Fragment && e.passages.holdHalfOf(pair.Vulnerable, pair.Fixed)
}

// ExcludesTokens reports whether a function is a near copy, renamed or not, of an excluded one.
func (e *Exclusions) ExcludesTokens(tokens []syntax.Token) bool {
	return e != nil && e.ExcludesProfiles(clone.NewProfile(tokens))
}

// ExcludesProfiles is ExcludesTokens for functions that are already summarised.
func (e *Exclusions) ExcludesProfiles(functions ...*clone.Profile) bool {
	return e != nil && e.functions.Contains(functions...)
}
