// Package dataset reads the field's formats of functions and fix pairs as one kind of record.
//
// A file's container (JSON, CSV, Parquet, SQLite or patches) is told by its first bytes, and its format by the names
// of its columns. Nothing is guessed from a column's values: an unknown name needs a ColumnMap. Files are streamed,
// and a damaged record costs only itself. Code is tokenised but not parsed.
package dataset

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/git"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Record is one entry of a dataset: a pair, a sample, or a single function.
//
// ID is always set: the record's id or idx, else "path:line". A single function has Func and Label in
// place of Vulnerable and Fixed, and may have the pair's other keys.
type Record struct {
	schema.Sample
	Func  string
	Label schema.Label
	// Index is the record's idx, which it may have beside an id.
	Index string
	// At is where the record was read.
	At Place
	// SampleID and Harmless are set for a decoy, whose Origin and Edit are set too.
	SampleID string
	Harmless schema.Harmless
	// Revision is the version of the project that the code is from, and License its SPDX expression.
	Revision, License string
	// IsMarkedCPlusPlus is set if the input says that the code is C++.
	IsMarkedCPlusPlus bool

	// sideIDs and sideIndexes are those of a pair that has been two functions, the vulnerable first.
	sideIDs, sideIndexes [2]string
	inTwoRows            bool
	// columns are those of the row that each side was read from, if the Reader keeps them.
	columns [2]Columns
	// pairID is shared with a neighbour that is the function's other version. With guessed, the code must show it.
	pairID  string
	guessed bool
}

// IsPair reports whether the record has a vulnerable and a fixed version. Samples do.
func (r *Record) IsPair() bool { return r.Func == "" }

// IsSample reports whether flawgraft made the pair.
func (r *Record) IsSample() bool { return r.IsPair() && r.HasEvidence() }

// HasEvidence reports whether the record is a sample, or the vulnerable side of one.
func (r *Record) HasEvidence() bool { return r.Evidence.Level != "" }

// IsDecoy reports whether the record is a harmless variant that flawgraft made.
func (r *Record) IsDecoy() bool { return !r.IsPair() && r.Harmless.Rule != "" }

// Texts returns the record's code: one function, or the vulnerable and then the fixed version.
func (r *Record) Texts() []string {
	if r.IsPair() {
		return []string{r.Vulnerable, r.Fixed}
	}
	return []string{r.Func}
}

// FixKeys names the fix that the record is from.
func (r *Record) FixKeys() fixgroup.Keys { return r.FixKeysOf(nil) }

// FixKeysOf is [Record.FixKeys] with the tokens of the last of its Texts, if they are at hand.
func (r *Record) FixKeysOf(tokens []syntax.Token) fixgroup.Keys {
	pair := r.Pair
	pair.Fixed = cmp.Or(r.Func, r.Fixed)
	keys := fixgroup.KeysOfTokens(&pair, tokens)
	if r.Origin != "" { // the samples and decoys of one function
		keys = append(keys, "origin "+r.Project+":"+r.Origin)
	}
	return keys
}

// DropFixed makes a pair the single function that its vulnerable version is.
func (r *Record) DropFixed() {
	r.Func, r.Label, r.Vulnerable, r.Fixed = r.Vulnerable, schema.LabelVulnerable, "", ""
	r.Index = cmp.Or(r.sideIndexes[0], r.Index)
	r.columns[1], r.sideIDs, r.sideIndexes = r.columns[0], [2]string{}, [2]string{}
}

// Side is one function of a record.
type Side struct {
	ID, Code string
	Label    schema.Label
}

// Sides returns the record's function, or the vulnerable and then the fixed version. A version that had no
// id of its own has the pair's, with ":vulnerable" or ":fixed" added.
func (r *Record) Sides() []Side {
	if !r.IsPair() {
		return []Side{{r.ID, r.Func, r.Label}}
	}
	ids := r.sideIDs
	if ids[0] == ids[1] {
		ids = [2]string{r.ID + ":vulnerable", r.ID + ":fixed"}
	}
	return []Side{{ids[0], r.Vulnerable, schema.LabelVulnerable}, {ids[1], r.Fixed, schema.LabelNormal}}
}

// PlainID gives a whole number that pandas has saved as 7.0 as 7, and any other id as it is.
func PlainID(id string) string {
	if number := strings.TrimSuffix(id, ".0"); strings.Trim(number, "0123456789") == "" {
		return number
	}
	return id
}

// IDs counts the uses of each id.
type IDs map[string]int

// Unique returns id at its first use, and adds "~2", "~3" and so on after that.
func (ids IDs) Unique(id string) string {
	ids[id]++
	if ids[id] > 1 {
		return ids.Unique(id + "~" + strconv.Itoa(ids[id]))
	}
	return id
}

// FromChange is the pair for one function of a file. Fix holds what all the pairs of its fix share.
func FromChange(change git.Change, file string, fix schema.Pair) Record {
	// Copies, so that a record does not keep two whole files in memory.
	fix.File, fix.Function = file, strings.Clone(change.After.Name)
	fix.Vulnerable, fix.Fixed = strings.Clone(change.Before.Text), strings.Clone(change.After.Text)
	fix.ID = fix.FunctionID()
	return Record{Sample: schema.Sample{Pair: fix}}
}
