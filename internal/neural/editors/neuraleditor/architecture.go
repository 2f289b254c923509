// Package neuraleditor makes an editor out of a neural network: it prepares the pairs, trains, stores
// the model, and turns what the network writes into proposals.
package neuraleditor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/neural"
	"github.com/flawgraft/flawgraft/internal/neural/editors/tree"
)

// Settings are those that a model keeps.
type Settings struct {
	// Width is that of embeddings and states. Other sizes follow from it.
	Width   int
	Dropout float64
	Beam    int
	// MaxEdits is the most actions of a tree editor.
	MaxEdits int
	// NaiveDiffer is Hoppity's choice of gold scripts.
	NaiveDiffer bool
	// PlainAttention gives SequenceR its published attention, which sees content alone.
	PlainAttention bool
}

// Check says what is wrong with settings.
func (s Settings) Check() error {
	switch {
	case s.Width < 8 || s.Width%8 != 0:
		return errors.New("the width must be a multiple of 8")
	case s.Beam < 1:
		return errors.New("the beam must be at least 1")
	}
	return neural.CheckDropout(s.Dropout)
}

// Config is all that a network is built from, beside its weights.
type Config struct {
	Settings
	// Types and Words are its vocabularies.
	Types, Words []string
}

// Pair is a function to read and the function to write.
type Pair struct{ Fixed, Vulnerable *tree.Node }

// Output is a function that a network wrote.
type Output struct {
	Words   []string
	LogProb float64
}

// Decoder is a network at work.
type Decoder interface {
	// Decode returns variants of a function, best first, and none if the function is too large.
	Decode(m *neural.Machine, function *tree.Node) ([]Output, error)
}

// Network is a decoder that can be trained. An Example is a pair in the form that it learns from.
type Network[Example any] interface {
	Decoder
	// Example fails if the pair is out of the network's reach.
	Example(pair Pair) (Example, neural.Size, error)
	// Loss is as in [neural.TrainingSet].
	Loss(encoded []Example, shape neural.BatchShape) neural.Program
}

// Architecture is a kind of neural editor.
type Architecture struct {
	Kind     string
	Defaults Settings
	Rate     float64
	// ForRealFixes changes the defaults, which suit Juliet, to what did best on real fixes.
	ForRealFixes func(*Training)
	// Vocabularies chooses the types and words that a model will know.
	Vocabularies func(pairs []Pair) (types, words []string)
	// New builds the network; see [NewTrainable].
	New func(Config) Trainable
}

// Trainable is a Network, whatever the type of its examples.
type Trainable interface {
	Decoder
	// TrainingSet returns the examples, and tells skip why each other pair has none.
	TrainingSet(pairs []Pair, skip func(error)) neural.TrainingSet
}

// The reasons for which a pair teaches nothing.
var (
	ErrTooLarge = errors.New("function too large for this editor")
	ErrTooLong  = errors.New("edit too long for this editor")
	errUnparsed = errors.New("does not parse")
)

const (
	// MaxNodes is the size of the largest tree that is read.
	MaxNodes = 2048
	// maxScriptNodes bounds the memory for one script, all of whose trees are encoded at once.
	maxScriptNodes = 48 << 10
	nodesPerPlace  = 2048
)

// Script is the example of a tree editor.
type Script struct {
	Tree    *tree.Node
	Actions []tree.Action
	// MessagePlan plans the encoding of the tree before each action.
	MessagePlan neural.MessagePlan
}

// ScriptOf finds the gold script of a pair. read makes the graph of a tree, and is told what is then done to it.
// The size has the nodes of the largest graph as its Length, which the caller rounds. Its Load is what [Loads] names.
func ScriptOf(pair Pair, differ tree.Differ, maxEdits int, pattern neural.Pattern,
	read func(tree.Flat, tree.Action) neural.Adjacency) (Script, neural.Size, error) {
	if max(pair.Fixed.Size(), pair.Vulnerable.Size()) > MaxNodes {
		return Script{}, neural.Size{}, ErrTooLarge
	}
	s := Script{Tree: pair.Fixed, Actions: differ.Script(pair.Fixed, pair.Vulnerable)}
	if len(s.Actions)-1 > maxEdits {
		return s, neural.Size{}, ErrTooLong
	}
	var graphs []neural.Adjacency
	nodes, largest := 0, 0
	s.Tree.Replay(s.Actions, func(step int, before tree.Flat, a tree.Action) {
		graphs = append(graphs, read(before, a))
		nodes, largest = nodes+len(graphs[step].Sources), max(largest, len(graphs[step].Sources))
	})
	if nodes > maxScriptNodes {
		return s, neural.Size{}, fmt.Errorf("%w, given the function's size", ErrTooLong)
	}
	s.MessagePlan = pattern.MessagePlan(graphs...)
	return s, neural.Size{
		Length: largest, Steps: min(neural.Power(len(s.Actions), 4, 3), maxEdits+1), Places: 1 + nodes/nodesPerPlace,
		Load: append([]int{len(s.Actions), nodes}, s.MessagePlan.Load()...),
	}, nil
}

// batchBudget is the most values in all the states and padded rows of one batch. With what the gradient keeps
// of each, that is a few gigabytes.
const batchBudget = 64 << 20

// costOf is the share of a batch's memory that an example takes, padding included.
func costOf(size neural.Size, width int) float64 {
	rows := size.Length + size.Steps + size.Length*size.Steps/width
	for _, load := range size.Load {
		rows += load
	}
	return float64(rows*width) / batchBudget
}

// Loads are the rows that some scripts take.
type Loads struct {
	Steps, Nodes int
	MessagePlan  []int
	// Pointers counts the options of an editor's two other choices, which it adds at the end of a Load.
	Pointers [2]int
}

// LoadsOf names the loads of a batch.
func LoadsOf(shape neural.BatchShape) Loads {
	end := len(shape.Load) - 2
	return Loads{shape.Load[0], shape.Load[1], shape.Load[2:end], [2]int(shape.Load[end:])}
}

// CommonTypes returns the types of the nodes of these classes.
func CommonTypes(pairs []Pair, classes ...tree.Class) []string {
	census := neural.Census{}
	for _, pair := range pairs {
		for _, spot := range slices.Concat(pair.Fixed.Flatten(), pair.Vulnerable.Flatten()) {
			if slices.Contains(classes, spot.Class()) {
				census[spot.Type]++
			}
		}
	}
	return census.Commonest(len(census), 1)
}

// CommonWords returns at most so many of the words that occur in two pairs or more.
func CommonWords(pairs []Pair, most int, words func(Pair) []string) []string {
	census := neural.Census{}
	for _, pair := range pairs {
		census.Add(words(pair))
	}
	return census.Commonest(most, 2)
}

// Outputs returns the functions at the end of a search.
func Outputs[State any](paths []neural.Path[State], words func(State) []string) []Output {
	outputs := make([]Output, len(paths))
	for i, path := range paths {
		outputs[i] = Output{words(path.State), path.LogProb}
	}
	return outputs
}
