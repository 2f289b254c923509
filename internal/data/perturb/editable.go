package perturb

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Macros is what a project's macros mean for the editing of one of its functions.
type Macros struct {
	IsMacro func(name string) bool
	// Captures reports whether a macro may spell the name of one of the function's variables.
	Captures func(variable string) bool
}

// Editable is a function that can be written with new names for its variables, and with any of its rewrites.
type Editable struct {
	*syntax.Function
	Rewrites []Rewrite
	renamed  map[string]string
}

// A function with few rewrites, such as one that only calls macros, may also have its body put in a block.
const fewRewrites = 4

// NewEditables prepares two versions of a function, and gives their variables the same new names. The function's own
// name stays, as its callers use it.
func NewEditables(texts [2]string, macros Macros, random *rand.Rand) (versions [2]*Editable, err error) {
	s, err := parse(texts)
	if err != nil {
		return versions, err
	}
	names := &namer{random, texts[0] + texts[1]}
	renamed := map[string]string{}
	for _, name := range renamableVariables(s) {
		if !macros.Captures(name) && !macros.IsMacro(name) {
			renamed[name] = names.fresh()
		}
	}
	for i, f := range s {
		finder := rewriteFinder{Function: f, isMacro: macros.IsMacro, names: names}
		for _, statement := range f.Body.Children {
			finder.visit(statement)
		}
		if len(finder.found) < fewRewrites && finder.isBraced(f.Body) {
			finder.pad(f.Body.Span, lit("{"), of(f.Body), lit("}"))
		}
		versions[i] = &Editable{Function: f, Rewrites: finder.found, renamed: renamed}
	}
	return versions, nil
}

// renamableVariables leaves out a variable that is only ever declared, which some unseen macro may use, and all those
// of a function that includes a file.
func renamableVariables(s sides) (names []string) {
	unsafe, uses := unsafeNames(s), map[string]int{}
	for _, f := range s {
		for i, t := range f.Tokens {
			if t.InDirective && t.Text == "include" {
				return nil
			}
			if v := f.Variable(t.Text); v != nil && v.NameToken != i && isOrdinaryName(f, i) {
				uses[t.Text]++
			}
		}
	}
	for _, f := range s {
		for _, v := range f.Variables {
			if uses[v.Name] > 0 && !unsafe[v.Name] && v.Name != f.Name && !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
	}
	return names
}

// Word is a token of an edited function.
type Word struct {
	// Token is as it was before renaming, and Renamed is its text afterwards.
	syntax.Token
	Renamed string
	// From is the token of the function that it is, or if IsNew the last that came before it.
	From  int
	IsNew bool
}

// Words writes a span of the function with some of its rewrites. Of two that start at one token only the first is
// used, and one that cuts across the parts of another is not.
func (e *Editable) Words(span syntax.Span, chosen []Rewrite) []Word {
	w := wordWriter{Editable: e, pending: map[int]Rewrite{}, last: span.First}
	for _, rewrite := range slices.Backward(chosen) {
		w.pending[rewrite.At.First] = rewrite
	}
	w.write(span)
	return w.words
}

type wordWriter struct {
	*Editable
	// pending has the rewrites that are still unused, by their first token.
	pending map[int]Rewrite
	words   []Word
	last    int
}

func (w *wordWriter) write(span syntax.Span) {
	for at := span.First; at < span.End; {
		rewrite, found := w.pending[at]
		if !found || !span.Contains(rewrite.At) {
			w.copy(at)
			at++
			continue
		}
		delete(w.pending, at)
		w.last = at
		for _, p := range rewrite.parts {
			w.write(p.span)
			for _, t := range syntax.Tokenize(p.text) {
				w.words = append(w.words, Word{Token: t, Renamed: t.Text, From: w.last, IsNew: true})
			}
		}
		at = rewrite.At.End
	}
}

func (w *wordWriter) copy(at int) {
	word := Word{Token: w.Tokens[at], Renamed: w.Tokens[at].Text, From: at}
	if isOrdinaryName(w.Function, at) {
		word.Renamed = cmp.Or(w.renamed[word.Text], word.Text)
	}
	w.words, w.last = append(w.words, word), at
}
