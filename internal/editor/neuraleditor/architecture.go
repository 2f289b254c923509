// Package neuraleditor makes an editor out of a neural network: it prepares the pairs, trains, stores
// the model, and turns what the network writes into proposals.
package neuraleditor

import (
	"errors"
	"fmt"
	"slices"

	"github.com/flawgraft/flawgraft/internal/editor/tree"
	"github.com/flawgraft/flawgraft/internal/neural"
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
	case s.Dropout >= 0 && s.Dropout < 1:
		return nil
	}
	return errors.New("the dropout must be at least 0 and below 1")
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

// Network is a decoder that can be taught. A Lesson is a pair in the form that it learns from.
type Network[Lesson any] interface {
	Decoder
	// Lesson fails if the pair is out of the network's reach.
	Lesson(pair Pair) (Lesson, neural.Size, error)
	// Loss is as in [neural.Course].
	Loss(lessons []Lesson, size neural.Size) neural.Program
}

// Architecture is a kind of neural editor.
type Architecture struct {
	Kind     string
	Defaults Settings
	Rate     float64
	// Vocabularies chooses the types and words that a model will know.
	Vocabularies func(pairs []Pair) (types, words []string)
	// New builds the network; see [Teach].
	New func(Config) Pupil
}

// Pupil is a Network, whatever its lessons are.
type Pupil interface {
	Decoder
	// Course returns the lessons, and tells skip why each other pair has none.
	Course(pairs []Pair, skip func(error)) neural.Course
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
	// maxLessonNodes bounds the memory for one script, all of whose trees are encoded at once.
	maxLessonNodes = 48 << 10
	nodesPerPlace  = 128
)

// Script is the lesson of a tree editor.
type Script struct {
	Tree    *tree.Node
	Actions []tree.Action
}

// ScriptOf finds the gold script of a pair. length says how many nodes a network needs for a tree.
func ScriptOf(pair Pair, differ tree.Differ, maxEdits int, length func(tree.Flat) int) (Script, neural.Size, error) {
	if max(pair.Fixed.Size(), pair.Vulnerable.Size()) > MaxNodes {
		return Script{}, neural.Size{}, ErrTooLarge
	}
	s := Script{pair.Fixed, differ.Script(pair.Fixed, pair.Vulnerable)}
	if len(s.Actions)-1 > maxEdits {
		return s, neural.Size{}, ErrTooLong
	}
	size := neural.Size{Steps: neural.CoarseBucket(len(s.Actions))}
	s.Tree.Replay(s.Actions, func(_ int, before tree.Flat, _ tree.Action) {
		size.Length = max(size.Length, neural.Bucket(length(before)))
	})
	if size.Places = size.Length * size.Steps / nodesPerPlace; size.Length*size.Steps > maxLessonNodes {
		return s, size, fmt.Errorf("%w, given the function's size", ErrTooLong)
	}
	return s, size, nil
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
