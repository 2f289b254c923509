package detector

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/ml/modelfile"
	"github.com/flawgraft/flawgraft/internal/neural/detector/statement"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Function is one function with its label.
type Function struct {
	*statement.Graph
	ID    string
	Label schema.Label
	// Paired is set for the vulnerable side of a pair. The fixed side comes next.
	Paired bool
	// Hash is equal for equal tokens, and Renamed also if their names differ.
	Hash, Renamed uint64
	// Group is shared by the functions of one fix, which no split may part.
	Group uint64
	// Code and FlawLines are set if it was read from a record.
	Code      string
	FlawLines []int
}

// NewFunction reads a function's tokens.
func NewFunction(id string, tokens []syntax.Token, label schema.Label) Function {
	return newFunction(id, tokens, statement.Read(tokens), label)
}

func newFunction(id string, tokens []syntax.Token, g *statement.Graph, label schema.Label) Function {
	hash := syntax.Fingerprint(tokens)
	return Function{
		Graph: g, ID: id, Label: label, Hash: hash, Renamed: modelfile.HashOf(tokens), Group: hash,
	}
}

// Vulnerable is the function's label.
func (f Function) Vulnerable() bool { return f.Label == schema.LabelVulnerable }

// Target is 1 for a vulnerable function, and else 0.
func (f Function) Target() float32 {
	if f.Vulnerable() {
		return 1
	}
	return 0
}

// Example is what the figures and the baselines need of the function.
func (f Function) Example() detection.Example {
	return detection.Example{ID: f.ID, Label: f.Label, Paired: f.Paired, Group: f.Group, Length: f.Length, Bag: f.Bag}
}

// Examples returns the example of each function.
func Examples(functions []Function) []detection.Example {
	examples := make([]detection.Example, len(functions))
	for i, f := range functions {
		examples[i] = f.Example()
	}
	return examples
}

// Graphs returns the graph of each function.
func Graphs(functions []Function) []*statement.Graph {
	graphs := make([]*statement.Graph, len(functions))
	for i, f := range functions {
		graphs[i] = f.Graph
	}
	return graphs
}

// Census counts functions by their labels, and by how well they were read.
type Census struct {
	Functions  int          `json:"functions"`
	Vulnerable int          `json:"vulnerable"`
	Readings   schema.Tally `json:"readings"`
	// Unread and Cut count those without a graph, and those with too many statements to be read to their end.
	Unread int `json:"unread"`
	Cut    int `json:"cut"`
}

// Add counts functions.
func (c *Census) Add(functions ...Function) {
	if c.Readings == nil {
		c.Readings = schema.Tally{}
	}
	for _, f := range functions {
		c.Functions, c.Vulnerable = c.Functions+1, c.Vulnerable+int(f.Target())
		c.Readings[string(f.Reading)]++
		if f.Cut {
			c.Cut++
		}
	}
	c.Unread = c.Readings[string(statement.Unread)]
}

// Count returns the census of functions.
func Count(functions []Function) (c Census) {
	c.Add(functions...)
	return c
}

// HasBoth reports whether there are vulnerable and normal functions.
func (c Census) HasBoth() bool { return 0 < c.Vulnerable && c.Vulnerable < c.Functions }

// The reasons for which a record is left out.
var (
	ErrUnlabelled = errors.New("no label")
	ErrExcluded   = errors.New("excluded, or a near copy of what is")
)

// Sides are the tokens of a record's function, or of both sides of its pair.
type Sides struct {
	*dataset.Record
	Tokens [][]syntax.Token
}

// SidesOf tokenises a record, unless it is excluded.
func SidesOf(r *dataset.Record, exclusions *dataset.Exclusions) (Sides, error) {
	s := Sides{Record: r}
	for _, code := range r.Texts() {
		tokens := statement.Tokenize(code)
		if exclusions.ExcludesID(&r.Pair) || len(tokens) > 0 && exclusions.ExcludesTokens(tokens) {
			return s, ErrExcluded
		}
		s.Tokens = append(s.Tokens, tokens)
	}
	return s, nil
}

// Functions returns the first sides, given their graphs.
func (s Sides) Functions(graphs ...*statement.Graph) []Function {
	functions := make([]Function, len(graphs))
	for i, side := range s.Sides()[:len(graphs)] {
		functions[i] = newFunction(side.ID, s.Tokens[i], graphs[i], side.Label)
		functions[i].Code, functions[i].Paired = side.Code, i+1 < len(graphs)
	}
	functions[0].FlawLines, functions[0].Group = s.FlawLines, functions[len(graphs)-1].Group
	return functions
}

// FunctionsOf reads a record's function, or both sides of its pair, unless it is excluded.
func FunctionsOf(r *dataset.Record, exclusions *dataset.Exclusions) ([]Function, error) {
	sides, err := SidesOf(r, exclusions)
	if err != nil {
		return nil, err
	}
	var graphs []*statement.Graph
	for _, tokens := range sides.Tokens {
		graphs = append(graphs, statement.Read(tokens))
	}
	return sides.Functions(graphs...), nil
}

// Skip counts a record that was left out. Those that the user excluded get no warning.
func Skip(loader *dataset.Loader, r *dataset.Record, reason error) {
	if errors.Is(reason, ErrExcluded) {
		loader.Skipped[reason.Error()]++
	} else {
		loader.Skip(r, reason)
	}
}

// Load returns the labelled functions of datasets, however damaged their code is. Having none is an error.
func Load(ctx context.Context, loader *dataset.Loader, paths []string, exclusions *dataset.Exclusions) ([]Function,
	error) {
	type result struct {
		record    *dataset.Record
		functions []Function
		err       error
		fix       fixgroup.Keys
	}
	loader.AnyCode = true
	var all []Function
	var fixes []fixgroup.Keys
	for r := range parallel.Map(loader.Records(ctx, paths), 0, func(record *dataset.Record) result {
		if !record.IsPair() && record.Label == schema.LabelUnknown {
			return result{record: record, err: ErrUnlabelled}
		}
		functions, err := FunctionsOf(record, exclusions)
		return result{record, functions, err, record.FixKeys()}
	}) {
		for _, f := range r.functions {
			all, fixes = append(all, f), append(fixes, r.fix)
		}
		if r.err != nil {
			Skip(loader, r.record, r.err)
		}
	}
	for i, group := range fixgroup.Join(fixes) {
		all[i].Group = group
	}
	if err := loader.Err(ctx); err != nil || len(all) > 0 {
		return all, err
	}
	return nil, fmt.Errorf("%s: no usable labelled functions", strings.Join(paths, ", "))
}

// HoldOut sets validation functions aside, as [detection.HoldOut] does.
func HoldOut(functions []Function) (train, valid []Function) {
	return detection.HoldOut(functions, Function.Example)
}
