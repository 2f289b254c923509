package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Exclusions are the ids, commits, CVEs and functions to keep out of an output.
// Its methods are safe for concurrent use, and a nil *Exclusions excludes nothing.
type Exclusions struct {
	ids, cves map[string]bool
	commits   fixgroup.Commits
	functions *clone.ExactIndex
	shingles  shingles // nil unless the reader makes fragments

	// profiles gathers the functions until they are indexed.
	profiles []*clone.Profile
	// records and entries count what the datasets and the lists held, and unusable the records without a function.
	records, entries int
	unusable         schema.Tally
	// passedOver holds the side files of folders of source.
	passedOver map[string]bool
	matched    atomic.Int64
}

var errExcludesNothing = errors.New("is empty, so it would exclude nothing")

// LoadExclusions reads datasets, C files, and lists of commits or their prefixes, CVEs, ids and origins.
// It fails rather than let a function through that one of them may hold. It returns nil for no paths.
func LoadExclusions(paths []string) (*Exclusions, error) { return Reader{}.LoadExclusions(paths) }

// LoadExclusions also reads patches of the reader's repositories, and follows its ColumnMap.
func (r Reader) LoadExclusions(paths []string) (*Exclusions, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	e := &Exclusions{
		ids: map[string]bool{}, cves: map[string]bool{}, commits: fixgroup.Commits{}, unusable: schema.Tally{},
		passedOver: map[string]bool{},
	}
	if r.Fragments {
		e.shingles = shingles{}
	}
	r.AnyCode, r.onlyCode, r.KeepColumns = true, true, false
	for _, path := range paths {
		if err := e.load(r, path); err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	e.functions, e.profiles = clone.NewExactIndex(e.profiles), nil
	return e, nil
}

func (e *Exclusions) load(r Reader, path string) error {
	before := e.records + e.entries
	err := e.addDataset(r.Read(path))
	// A list of ids may be saved as CSV or JSON too, but it has no braces in its text.
	if e.records+e.entries == before && (errors.Is(err, ErrNoCode) || errors.Is(err, errCommitList) ||
		errors.Is(err, errNoHeader)) {
		err = e.addList(path, err)
	}
	if err == nil && e.records+e.entries == before {
		return inFile(path, errExcludesNothing)
	}
	return err
}

// addList returns notDataset if the file is no list either.
func (e *Exclusions) addList(path string, notDataset error) error {
	lines, err := readList(path)
	if err != nil {
		return notDataset
	}
	for _, words := range lines {
		line := strings.Join(words, " ")
		if strings.ContainsAny(line, "{}\x00") {
			return notDataset
		}
		for _, word := range words {
			word = strings.Trim(word, "[]'")
			e.ids[word], e.ids[PlainID(word)] = true, true
			e.addFix(word, word)
		}
		e.ids[line] = true
		e.entries++
	}
	delete(e.ids, "")
	return nil
}

// hidesCode lists the faults of a record that may hold a function which could not be read.
var hidesCode = []error{ErrJSON, ErrCSV, ErrTooLarge, ErrNoCode, ErrValue, errPatch, errNoHeader, git.ErrDoesNotApply}

// addDataset leaves out the records' ids: row numbers of one dataset say nothing about another.
// Side files are passed over only beside source: elsewhere they may be just what the user meant.
func (e *Exclusions) addDataset(records Records) error {
	var hasSource bool
	var firstSideFault error
	for record, err := range records {
		side, isSide := errors.AsType[sideFileError](err)
		switch {
		case err == nil:
			e.addRecord(&record)
			hasSource = hasSource || isSource(record.At.Path)
		case errors.Is(err, ErrEmpty):
		case !mayHideCode(err):
			e.unusable[ReasonOf(err)]++
		case isUnreadFile(err) && errors.Is(err, fs.ErrNotExist): // a link to nothing
			link, _ := errors.AsType[*RecordError](err)
			e.passedOver[link.Path], firstSideFault = true, cmp.Or(firstSideFault, err)
		case isSide:
			e.passedOver[side.path], firstSideFault = true, cmp.Or(firstSideFault, err)
		default:
			return err
		}
	}
	if hasSource {
		return nil
	}
	return firstSideFault
}

func mayHideCode(err error) bool {
	return !IsRecordError(err) || isUnreadFile(err) ||
		slices.ContainsFunc(hidesCode, func(fault error) bool { return errors.Is(err, fault) })
}

func (e *Exclusions) addRecord(record *Record) {
	e.records++
	e.addFix(record.Commit, record.CVE)
	for _, text := range record.Texts() {
		e.addFunction(text)
		// A record may be a whole file, as CASTLE's are.
		if strings.Count(text, "\n}") > 1 {
			for _, function := range syntax.Split(text).Functions {
				e.addFunction(function.Text)
			}
		}
	}
}

func (e *Exclusions) addFunction(text string) {
	if tokens := syntax.Tokenize(text); len(tokens) > 0 {
		e.profiles = append(e.profiles, clone.NewProfile(tokens))
	}
	if e.shingles != nil {
		e.shingles.add(text)
	}
}

func (e *Exclusions) addFix(commit, cves string) {
	e.commits.Add(fixgroup.CommitIn(commit))
	for _, cve := range fixgroup.CVEsIn(cves) {
		e.cves[cve] = true
	}
}

// Warnings names the records of the excluded datasets that gave no function.
func (e *Exclusions) Warnings() (warnings []string) {
	if e == nil {
		return nil
	}
	for _, reason := range e.unusable.CommonestFirst() {
		warnings = append(warnings, fmt.Sprintf("--exclude: %d records give no function to exclude: %s",
			e.unusable[reason], reason))
	}
	if files := slices.Sorted(maps.Keys(e.passedOver)); len(files) > 0 {
		warnings = append(warnings, fmt.Sprintf("--exclude: passed over %d of the files beside the C source, "+
			"such as %s: they hold no whole function", len(files), files[0]))
	}
	return warnings
}

// Matched counts the times that a method has answered true: one for each function or record that was kept out.
func (e *Exclusions) Matched() int {
	if e == nil {
		return 0
	}
	return int(e.matched.Load())
}

// Summary is the line that a command prints when it is done, or "" for nil.
func (e *Exclusions) Summary() string {
	if e == nil {
		return ""
	}
	return fmt.Sprintf("--exclude: %d matched, from %d records and %d listed ids", e.Matched(), e.records, e.entries)
}

func (e *Exclusions) count(matches bool) bool {
	if matches {
		e.matched.Add(1)
	}
	return matches
}

// ExcludesID reports whether the id, commit or CVE is excluded, or one of the record's other ids, such as a sample's
// origin. It also serves a single function's Record.Pair.
func (e *Exclusions) ExcludesID(pair *schema.Pair, otherIDs ...string) bool {
	return e != nil && e.count(e.ids[pair.ID] || e.commits.Has(fixgroup.CommitIn(pair.Commit)) ||
		slices.ContainsFunc(otherIDs, func(id string) bool { return e.ids[id] }) ||
		slices.ContainsFunc(fixgroup.CVEsIn(pair.CVE), func(cve string) bool { return e.cves[cve] }))
}

// ExcludesRecord is ExcludesID with every id that a record has.
func (e *Exclusions) ExcludesRecord(r *Record) bool {
	return e.ExcludesID(&r.Pair, r.Origin, r.SampleID, r.Index, r.sideIDs[0], r.sideIDs[1])
}

// excludesFragment reports whether a pair is a hunk that was cut from an excluded function.
func (e *Exclusions) excludesFragment(pair *schema.Pair) bool {
	return e != nil && e.count(pair.Fragment && e.shingles.holdHalfOf(pair.Vulnerable, pair.Fixed))
}

// ExcludesTokens reports whether a function is a near copy, renamed or not, of an excluded one.
func (e *Exclusions) ExcludesTokens(tokens []syntax.Token) bool {
	return e != nil && e.ExcludesProfiles(clone.NewProfile(tokens))
}

// ExcludesProfiles is ExcludesTokens for functions that are already summarised.
func (e *Exclusions) ExcludesProfiles(functions ...*clone.Profile) bool {
	return e != nil && e.count(slices.ContainsFunc(functions, e.functions.Contains))
}
