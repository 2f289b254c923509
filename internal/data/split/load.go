package split

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/flawgraft/flawgraft/internal/c/clone"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

var (
	errExcludedID   = errors.New("excluded by id, commit or CVE")
	errExcludedCopy = errors.New("excluded as a near copy")
	errLargeFix     = errors.New("fix changes more than --max-functions")
	errLongEdit     = errors.New("edit is longer than --max-edits")
	errNoDate       = errors.New("no date as YYYY-MM-DD to split by")
	errNoProject    = errors.New("no project to split by")
)

// item is what stays in memory of a record. Its text waits in the spool.
type item struct {
	id            string
	at            dataset.Place
	date, project string
	label         schema.Label // of a single function
	// keys are its commit, CVEs and family, and fix is the group that they put it in.
	keys fixgroup.Keys
	fix  fixgroup.ID
	// templated marks a pair of a family, as its suite has it.
	templated bool
	// profiles and fingerprints have one entry, or for a pair the vulnerable and the fixed version's.
	profiles     []*clone.Profile
	fingerprints [2]uint64
	renamed      uint64
	// length is the first version's, in tokens, and vocabulary holds the hashes of all its tokens.
	length      int
	vocabulary  []uint32
	edit        *measuredEdit
	traits      []shortcut.Traits
	isCPlusPlus bool
	stored      extent
	part        int
	dropped     bool
}

func (it *item) isPair() bool { return len(it.profiles) == 2 }

type summary struct {
	record *dataset.Record
	item   *item
	line   []byte
	err    error
}

func (s *splitter) load(ctx context.Context, inputs []string) error {
	s.loader.KeepCPlusPlus = true
	ids := dataset.IDs{}
	wanted := func(yield func(*dataset.Record) bool) {
		for record := range s.loader.Records(ctx, inputs) {
			if err := s.screen(record); err != nil {
				s.loader.Skip(record, err)
				continue
			}
			record.ID = ids.Unique(record.ID)
			if !yield(record) {
				return
			}
		}
	}
	for done := range parallel.Map(wanted, 0, s.summarise) {
		if done.err != nil {
			s.loader.Skip(done.record, done.err)
			continue
		}
		done.item.stored = s.spool.add(done.line)
		s.items = append(s.items, done.item)
	}
	if err := s.loader.Err(ctx); err != nil {
		return err
	}
	return s.spool.flush()
}

// screen applies the filters that need not look at the code.
func (s *splitter) screen(r *dataset.Record) error {
	switch {
	case s.Exclude.ExcludesRecord(r):
		return errExcludedID
	case s.MaxFunctions > 0 && r.FunctionsInFix > s.MaxFunctions:
		return errLargeFix
	case s.Method == ByProject && r.Project == "":
		return errNoProject
	case s.Method == ByTime:
		if _, err := time.Parse(time.DateOnly, r.Date); err != nil {
			return fmt.Errorf("%w: %.40q", errNoDate, r.Date)
		}
	}
	return nil
}

// itemOf has what decides a record's part.
func itemOf(r *dataset.Record, tokens [][]syntax.Token) *item {
	it := &item{id: r.ID, at: r.At, date: r.Date, project: projectKey(r.Project), label: r.Label}
	it.keys = r.FixKeysOf(tokens[len(tokens)-1])
	it.templated = r.IsPair() && r.Family != "" && r.Rank == 0
	for i := range tokens {
		it.profiles, it.fingerprints[i] = append(it.profiles, clone.NewProfile(tokens[i])),
			syntax.Fingerprint(tokens[i])
	}
	return it
}

func (s *splitter) summarise(r *dataset.Record) summary {
	tokens, err := r.Tokens()
	if err != nil {
		return summary{record: r, err: err}
	}
	defer syntax.Recycle(tokens...)
	it := itemOf(r, tokens)
	it.renamed = clone.RenamedHash(tokens...)
	it.traits, it.isCPlusPlus = shortcut.TraitsOfRecord(r, tokens), r.IsCPlusPlus(tokens)
	hashes := make([]uint32, 0, 2*len(tokens[0]))
	for i := range tokens {
		for j := range tokens[i] {
			hashes = append(hashes, tokens[i][j].Hash)
		}
	}
	it.length, it.vocabulary = len(tokens[0]), clone.Distinct(hashes)
	if s.Exclude.ExcludesProfiles(it.profiles...) {
		return summary{record: r, err: errExcludedCopy}
	}
	if s.MaxEdits > 0 && r.IsPair() {
		if it.isCPlusPlus {
			return summary{record: r, err: dataset.ErrCPlusPlus}
		}
		if it.edit, err = measureEdit(r.Fixed, r.Vulnerable); err != nil {
			return summary{record: r, err: err}
		} else if it.edit.length > s.MaxEdits {
			return summary{record: r, err: fmt.Errorf("%w: %d", errLongEdit, it.edit.length)}
		}
	}
	var line bytes.Buffer
	err = r.Encode(&line)
	return summary{r, it, line.Bytes(), err}
}

// projectKey drops the owner, because forks and other datasets spell it differently or not at all.
func projectKey(project string) string {
	return strings.TrimSuffix(path.Base(strings.ToLower(project)), ".git")
}
