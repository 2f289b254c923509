// Package augment adds generated samples to a detector's training set, and keeps its class ratio.
//
// The normal functions that go with the samples are, as far as can be, the samples' own originals and decoys, so that
// coming from the generator says nothing of the label. Each sample is evened out against one of them, its partner, so
// that length and single tokens say nothing either. It keeps out only the test sets that it is told of or finds beside
// the training set.
package augment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/data/split"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Options say what to add to which training set.
type Options struct {
	Base, Samples string
	// Normal are datasets of normal functions, for when the samples' own do not keep the ratio.
	Normal []string
	// Count is the most samples to add; 0 for all.
	Count int
	Mix
	// Exclude names what no added function may be from. The other parts of a split that Base is from count too.
	Exclude []string
	Seed    uint64
}

// Classes counts rows by their label.
type Classes struct {
	Vulnerable int `json:"vulnerable"`
	Normal     int `json:"normal"`
}

// Report says what was added.
type Report struct {
	Base  Classes `json:"base"`
	Added Counts  `json:"added"`
	// FirstID is that of the first added row. The others count up from it.
	FirstID int `json:"first_id"`
	// Leak is that of the whole output, and AddedLeak that of the added rows.
	Leak      *shortcut.Figures `json:"leak,omitempty"`
	AddedLeak *shortcut.Figures `json:"added_leak,omitempty"`
	// Skipped counts what was looked at and not added. Unread counts the rows of the base that are copied without being
	// understood.
	Skipped schema.Tally `json:"skipped"`
	Unread  schema.Tally `json:"unread_in_base"`
	// OtherParts are the files that were excluded because they lie beside the base, and Excluded counts the samples and
	// normal functions that were passed over for matching any exclusion.
	OtherParts []string `json:"excluded_parts,omitempty"`
	Excluded   int      `json:"excluded"`
	Warnings   []string `json:"warnings,omitempty"`
}

// row is a function that is added.
type row struct {
	dataset.Addition
	traits shortcut.Traits
}

func newRow(v Version) row {
	r := row{Addition: dataset.Addition{Label: v.Label, Code: v.Code(), From: v.Record}}
	if v.traits != nil {
		r.traits = *v.traits
	} else {
		tokens := syntax.TokenizeSpare(r.Code)
		r.traits = shortcut.TraitsOf(v.Record, r.Code, tokens, v.Label)
		syntax.Recycle(tokens)
	}
	if v.Label == schema.LabelVulnerable {
		r.Fixed = v.Record.Fixed
	}
	return r
}

type run struct {
	Options
	Report
	loader     *dataset.Loader
	exclusions *dataset.Exclusions
	supply     Supply[Version]
	probe      shortcut.Probe
	// singles counts the base's records that are no pairs, and twoRows its pairs that take two rows.
	singles, twoRows int
}

// Run writes the base, whole and as it is, and then the added rows in random order.
func Run(ctx context.Context, loader *dataset.Loader, out io.Writer, o Options) (Report, error) {
	a := &run{Options: o, loader: loader, supply: Supply[Version]{Known: map[uint64]bool{}}}
	if err := dataset.CheckExtensible(o.Base); err != nil {
		return a.Report, err
	}
	loader.KeepCPlusPlus = true
	if err := a.loadExclusions(); err != nil {
		return a.Report, err
	}
	const stream = 12 // any number, but another would change what each seed draws
	random := rand.New(rand.NewPCG(o.Seed, stream))
	if err := a.readBase(ctx); err != nil {
		return a.Report, err
	}
	if err := a.readNormal(ctx); err != nil {
		return a.Report, err
	}
	if err := a.choose(ctx, random); err != nil {
		return a.Report, err
	}
	if err := loader.Map.CheckUsed(); err != nil {
		return a.Report, err
	}
	a.Excluded = a.Skipped[errExcluded.Error()] + a.Skipped["--normal: "+errExcluded.Error()]
	var added shortcut.Probe
	var additions []dataset.Addition
	rows := slices.Collect(parallel.Map(slices.Values(a.versions(random)), 0, newRow))
	for i, r := range rows {
		r.ID = a.FirstID + i
		if a.singles == 0 && a.twoRows > 0 {
			r.PairID = strconv.Itoa(a.FirstID + i - i%2)
			if i%2 == 1 {
				a.probe.AddOrder(rows[i-1].traits, r.traits)
				added.AddOrder(rows[i-1].traits, r.traits)
			}
		}
		a.probe.Add(r.traits)
		added.Add(r.traits)
		additions = append(additions, r.Addition)
	}
	var probing sync.WaitGroup
	probing.Go(func() { a.Leak = a.probe.Figures() })
	probing.Go(func() { a.AddedLeak = added.Figures() })
	err := loader.Extend(out, o.Base, additions)
	probing.Wait()
	return a.Report, err
}

func (a *run) loadExclusions() (err error) {
	a.OtherParts = split.OtherParts(a.Options.Base)
	a.exclusions, err = a.loader.LoadExclusions(slices.Concat(a.Exclude, a.OtherParts))
	if err != nil && len(a.OtherParts) > 0 {
		return fmt.Errorf("%w (%s must be kept out too, as the other parts of %s)", err,
			strings.Join(a.OtherParts, " and "), a.Options.Base)
	}
	a.Warnings = a.exclusions.Warnings()
	return err
}

// maxRepeatable bounds the base's normal functions that are held in case nothing else keeps the ratio.
const maxRepeatable = 20_000

// scanned is a record with its functions, the vulnerable first.
type scanned struct {
	*dataset.Record
	items    []Item[Version]
	traits   []shortcut.Traits
	excluded bool
}

func (a *run) scan(r *dataset.Record) scanned {
	s := scanned{Record: r, excluded: a.exclusions.ExcludesID(&schema.Pair{Commit: r.Commit, CVE: r.CVE})}
	for _, side := range r.Sides() {
		tokens := syntax.TokenizeSpare(side.Code)
		s.items = append(s.items, Item[Version]{versionOf(r, side.Code, side.Label), syntax.Fingerprint(tokens)})
		s.traits = append(s.traits, shortcut.TraitsOf(r, side.Code, tokens, side.Label))
		s.excluded = s.excluded || len(tokens) > 0 && a.exclusions.ExcludesTokens(tokens)
		syntax.Recycle(tokens)
	}
	return s
}

func (a *run) readBase(ctx context.Context) error {
	loader := *a.loader
	loader.AnyCode, loader.MinEvidence, loader.Screen = true, schema.LevelNone, nil
	excluded := 0
	for s := range parallel.Map(loader.Records(ctx, []string{a.Options.Base}), 0, a.scan) {
		if s.excluded {
			excluded++
		}
		for i, side := range s.Sides() {
			item := s.items[i]
			for _, id := range []string{s.ID, side.ID, s.Index} {
				if number, err := strconv.Atoi(dataset.PlainID(id)); err == nil {
					a.FirstID = max(a.FirstID, number+1)
				}
			}
			a.supply.Known[item.Hash] = a.supply.Known[item.Hash] || side.Label == schema.LabelVulnerable
			switch {
			case side.Label == schema.LabelUnknown, i > 0 && !s.InTwoRows():
				continue
			case side.Label == schema.LabelVulnerable:
				a.Report.Base.Vulnerable++
			default:
				a.Report.Base.Normal++
				if len(a.supply.Base) < maxRepeatable && !s.excluded {
					a.supply.Base = append(a.supply.Base, item)
				}
			}
			a.probe.Add(s.traits[i])
		}
		if s.InTwoRows() {
			a.probe.AddOrder(s.traits[0], s.traits[1])
			a.twoRows++
		} else if !s.IsPair() {
			a.singles++
		}
	}
	// A row that could not be read may have any id, but most likely its place.
	a.FirstID, a.Unread = max(a.FirstID+loader.Skipped.Total(), loader.Found+a.twoRows), loader.Skipped
	if excluded > 0 {
		a.Warnings = append(a.Warnings,
			fmt.Sprintf("%d records of %s are themselves excluded or near copies of what is, and are kept; train "+
				"--exclude drops them", excluded, a.Options.Base))
	}
	if err := loader.Err(ctx); err != nil || a.Report.Base.Vulnerable > 0 {
		return err
	}
	return fmt.Errorf("%s: none of the %d records that could be read is labelled vulnerable, so there is no class "+
		"ratio to keep", a.Options.Base, loader.Found-loader.Skipped.Total())
}

func (a *run) readNormal(ctx context.Context) error {
	a.Skipped = schema.Tally{}
	if len(a.Normal) == 0 {
		return nil
	}
	for s := range parallel.Map(a.loader.Records(ctx, a.Normal), 0, a.scan) {
		switch {
		case s.IsPair() || s.Label != schema.LabelNormal:
			a.loader.Skipped["--normal: not labelled normal"]++
		case s.excluded:
			a.loader.Skipped["--normal: "+errExcluded.Error()]++
		default:
			a.supply.Normal = append(a.supply.Normal, s.items[0])
		}
	}
	maps.Copy(a.Skipped, a.loader.Skipped)
	return a.loader.Err(ctx)
}

// choose reads as many samples as are added, and as many more as may be needed for their normal versions.
func (a *run) choose(ctx context.Context, random *rand.Rand) error {
	source, err := ReadSource(ctx, a.loader, a.Samples)
	defer a.Skipped.Add(a.loader.Skipped)
	if err != nil {
		return err
	}
	Shuffle(source.Records, func(r *dataset.Record) int { return r.Rank }, random)
	count, base := cmp.Or(a.Count, len(source.Records)), a.Report.Base
	a.supply.Chosen, a.supply.Spare = source.Choose(ctx, Request{
		Exclusions: a.exclusions, Known: a.supply.Known, OnlyPairs: a.singles == 0, Mix: a.Mix, Seed: a.Seed,
		Count: count, Spares: NormalsFor(count, base.Vulnerable, base.Normal),
	})
	switch chosen := len(a.supply.Chosen); {
	case chosen == 0:
		return cmp.Or(ctx.Err(), errors.New("no sample can be added"))
	case chosen < a.Count:
		a.Warnings = append(a.Warnings,
			fmt.Sprintf("only %d of the %d samples that were asked for can be added", chosen, a.Count))
	}
	return ctx.Err()
}

// versions returns what is added, in order. In a base of pairs each sample's safe side follows it.
func (a *run) versions(random *rand.Rand) (rows []Version) {
	for _, sample := range a.supply.Chosen {
		rows = append(rows, sample.Vulnerable.Value)
		switch {
		case a.singles > 0 || a.twoRows == 0:
		case sample.partner == decoyPartner:
			rows, a.Added.Decoys = append(rows, sample.Decoy.Value), a.Added.Decoys+1
		default:
			rows, a.Added.Twins = append(rows, sample.Twin.Value), a.Added.Twins+1
		}
	}
	a.Added.Samples = len(a.supply.Chosen)
	if a.singles == 0 {
		return rows
	}
	var normals []Version
	base := a.Report.Base
	normals, a.Added = a.supply.Normals(NormalsFor(len(rows), base.Vulnerable, base.Normal), a.Mix, random)
	if a.Added.Repeats > a.Added.Normal()/2 {
		a.Warnings = append(a.Warnings,
			"most of the added normal functions are repeats; generate --decoys, more samples or --normal give "+
				"distinct ones")
	}
	rows = slices.Concat(rows, normals)
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}
