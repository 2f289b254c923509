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
	Loss(lessons []Lesson, room neural.Room) neural.Program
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
	nodesPerPlace  = 2048
)

// Script is the lesson of a tree editor.
type Script struct {
	Tree    *tree.Node
	Actions []tree.Action
	// Weave plans the encoding of the tree before each action.
	Weave neural.Weave
}

// ScriptOf finds the gold script of a pair. read makes the graph of a tree, and is told what is then done to it.
// The size has the nodes of the largest graph as its Length, which the caller rounds. Its Load is what [Loads] names.
func ScriptOf(pair Pair, differ tree.Differ, maxEdits int, pattern neural.Pattern,
	read func(tree.Flat, tree.Action) neural.Web) (Script, neural.Size, error) {
	if max(pair.Fixed.Size(), pair.Vulnerable.Size()) > MaxNodes {
		return Script{}, neural.Size{}, ErrTooLarge
	}
	s := Script{Tree: pair.Fixed, Actions: differ.Script(pair.Fixed, pair.Vulnerable)}
	if len(s.Actions)-1 > maxEdits {
		return s, neural.Size{}, ErrTooLong
	}
	var webs []neural.Web
	nodes, largest := 0, 0
	s.Tree.Replay(s.Actions, func(step int, before tree.Flat, a tree.Action) {
		webs = append(webs, read(before, a))
		nodes, largest = nodes+len(webs[step].Sources), max(largest, len(webs[step].Sources))
	})
	if nodes > maxLessonNodes {
		return s, neural.Size{}, fmt.Errorf("%w, given the function's size", ErrTooLong)
	}
	s.Weave = pattern.Weave(webs...)
	return s, neural.Size{
		Length: largest, Steps: min(neural.Power(len(s.Actions), 4, 3), maxEdits+1), Places: 1 + nodes/nodesPerPlace,
		Load: append([]int{len(s.Actions), nodes}, s.Weave.Load()...),
	}, nil
}

// Loads are the rows that some scripts take.
type Loads struct {
	Steps, Nodes int
	Weave        []int
	// Pointers counts the options of an editor's two other choices, which it adds at the end of a Load.
	Pointers [2]int
}

// LoadsOf names the loads of a room.
func LoadsOf(room neural.Room) Loads {
	end := len(room.Load) - 2
	return Loads{room.Load[0], room.Load[1], room.Load[2:end], [2]int(room.Load[end:])}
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
