// Package split cleans datasets, drops their copies, and divides them so that nothing leaks between the parts.
//
// MinHash finds most near copies, and union-find groups them with the records of the same fix. An exact similarity
// join then checks the parts against each other. So a near copy may be missed within a part, but never across two.
// Functions that are alike below the threshold of package clone count as unrelated.
package split

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// Method is a way to divide records.
type Method string

// The methods.
const (
	ByGroup   Method = "group"
	ByTime    Method = "time"
	ByProject Method = "project"
	ByRandom  Method = "random"
)

// Methods lists them, the default first.
var Methods = []Method{ByGroup, ByTime, ByProject, ByRandom}

// The parts, in the order of a Ratio.
const (
	train = iota
	valid
	test
	parts
)

// PartNames are the names of the parts' files, without ".jsonl".
var PartNames = [parts]string{"train", "valid", "test"}

// Ratio is the share of train, valid and test. The shares add up to 1.
type Ratio [parts]float64

// DefaultRatio is the usual division.
var DefaultRatio = Ratio{0.8, 0.1, 0.1}

// ParseRatio reads "80:10:10" or "0.8,0.1,0.1". Two numbers are train and test.
func ParseRatio(text string) (Ratio, error) {
	words := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(":,/ %", c) })
	if len(words) == 2 {
		words = []string{words[0], "0", words[1]}
	}
	bad := fmt.Errorf("--ratio %q is not train:valid:test, as in 80:10:10", text)
	var ratio Ratio
	if len(words) != parts {
		return ratio, bad
	}
	total := 0.0
	for i, word := range words {
		share, err := strconv.ParseFloat(word, 64)
		if err != nil || share < 0 || math.IsNaN(share) || math.IsInf(total+share, 0) {
			return ratio, bad
		}
		ratio[i], total = share, total+share
	}
	if total == 0 {
		return ratio, bad
	}
	for i := range ratio {
		ratio[i] /= total
	}
	return ratio, nil
}

// Options say how to clean and divide.
type Options struct {
	Method  Method
	Ratio   Ratio
	Seed    uint64
	Exclude *dataset.Exclusions
	// MaxEdits drops pairs with longer edits, and MaxFunctions those of larger fixes. 0 is no limit.
	MaxEdits, MaxFunctions int
	// KeepNearCopies drops exact duplicates only.
	KeepNearCopies bool
	// EditSample is about how many pairs have their edit measured for the statistics. 0 is all.
	EditSample int
}

// Report says what was read, dropped and written.
type Report struct {
	*dataset.Loader
	Method Method `json:"method"`
	Seed   uint64 `json:"seed"`
	Kept   int    `json:"kept"`
	// Groups counts the sets of records that a commit, CVE, near copy or family ties together.
	Groups       int `json:"groups"`
	LargestGroup int `json:"largest_group"`
	// Leaks counts the records that are tied to one in an earlier part. Only a random split has any.
	Leaks      int         `json:"leaks"`
	Parts      [parts]Part `json:"parts"`
	Statistics Statistics  `json:"statistics"`
	// Leak is the shortcut probe's result on all the parts together. It is nil unless there are both classes.
	Leak     *shortcut.Figures `json:"leak,omitempty"`
	Cautions []string          `json:"warnings,omitempty"`
}

// Part is one of the three files.
type Part struct {
	Name       string `json:"name"`
	Records    int    `json:"records"`
	Pairs      int    `json:"pairs"`
	Vulnerable int    `json:"vulnerable_functions"`
	Normal     int    `json:"normal_functions"`
}

// ErrNothing is returned, with a report that says why, when no record is left.
var ErrNothing = errors.New("no record is left to split")

type splitter struct {
	Options
	loader *dataset.Loader
	spool  *spool
	report Report
	// items are the records still kept, in input order.
	items []*item
	// needsNoGroups saves the search for near copies within a part.
	needsNoGroups bool
}

const droppedFile = "dropped.jsonl"

// droppedLine is a line of droppedFile.
type droppedLine struct {
	ID     string `json:"id,omitempty"`
	At     string `json:"at"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

// Run writes train.jsonl, valid.jsonl, test.jsonl, dropped.jsonl and report.json. The caller commits the folder.
func Run(ctx context.Context, loader *dataset.Loader, inputs []string, folder *output.Folder, options Options) (Report,
	error) {
	s := &splitter{
		Options: options, loader: loader, report: Report{Loader: loader, Method: options.Method, Seed: options.Seed},
	}
	dropped, err := folder.Create(droppedFile)
	if err != nil {
		return s.report, err
	}
	encoder := schema.NewEncoder(dropped)
	loader.OnSkip = func(id string, cause *dataset.RecordError) {
		detail := strings.TrimPrefix(strings.TrimPrefix(cause.Cause.Error(), cause.Reason()), ": ")
		// The file remembers a failed write, and its Commit reports it.
		_ = encoder.Encode(droppedLine{id, cause.String(), cause.Reason(), detail})
	}
	if s.spool, err = newSpool(folder.Path("spool")); err != nil {
		return s.report, err
	}
	defer s.spool.remove()
	if err := s.load(ctx, dataset.WithDecoys(inputs)); err != nil {
		return s.report, err
	}
	if err := s.divide(ctx); err != nil {
		return s.report, err
	}
	if err := s.write(ctx, folder); err != nil {
		return s.report, err
	}
	summary, err := folder.Create("report.json")
	if err != nil {
		return s.report, err
	}
	encoder = schema.NewEncoder(summary)
	encoder.SetIndent("", "  ")
	return s.report, encoder.Encode(s.report)
}

// divide drops copies and contradictions, and gives the other items their parts.
func (s *splitter) divide(ctx context.Context) error {
	keys := make([]fixgroup.Keys, len(s.items))
	for i, it := range s.items {
		keys[i] = it.keys
	}
	for i, fix := range fixgroup.Join(keys) {
		s.items[i].fix = fix
	}
	s.dropConflicts()
	s.dropRivals()
	groups := s.dropCopies(ctx)
	if len(s.items) == 0 || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), ErrNothing)
	}
	s.assign(ctx, groups)
	for _, it := range s.items {
		s.report.Parts[it.part].count(it)
	}
	for part, name := range PartNames {
		s.report.Parts[part].Name = name
	}
	s.report.Kept = len(s.items)
	s.checkRatio()
	return ctx.Err()
}

// Entry is what [Divide] needs of a record.
type Entry struct{ item *item }

// EntryOf takes the tokens of the record's Texts, and keeps none of them. It is safe for concurrent use.
func EntryOf(r *dataset.Record, tokens [][]syntax.Token) Entry { return Entry{itemOf(r, tokens)} }

// Part is a place in PartNames, once the entry has been divided.
func (e Entry) Part() (part int, isKept bool) { return e.item.part, !e.item.dropped }

// Divide gives parts to records that the caller holds, in the usual ratio. It drops only what would leak or contradict:
// duplicates, functions with both labels, and near copies of what an earlier part has.
func Divide(ctx context.Context, entries []Entry, method Method, seed uint64) (Report, error) {
	loader := &dataset.Loader{Skipped: schema.Tally{}, Warnings: io.Discard}
	s := &splitter{
		Options: Options{Method: method, Ratio: DefaultRatio, Seed: seed, KeepNearCopies: true},
		loader:  loader, report: Report{Loader: loader}, needsNoGroups: method != ByGroup,
	}
	for _, e := range entries {
		s.items = append(s.items, e.item)
	}
	err := s.divide(ctx)
	return s.report, err
}

// checkRatio warns of a part that is empty or far from its share.
func (s *splitter) checkRatio() {
	const tolerance = 0.05
	for i, part := range s.report.Parts {
		share := float64(part.Records) / float64(s.report.Kept)
		if miss := max(share-s.Ratio[i], s.Ratio[i]-share); miss > tolerance || part.Records == 0 && s.Ratio[i] > 0 {
			s.report.Cautions = append(s.report.Cautions, fmt.Sprintf(
				"%s has %.0f%% of the records, not %.0f%%: they are too few, or too tied together, to divide more "+
					"finely", part.Name, 100*share, 100*s.Ratio[i]))
		}
	}
}
