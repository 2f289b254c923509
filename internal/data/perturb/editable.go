package perturb

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Macros is what a project's macros mean for the editing of one of its functions. The zero value knows of
// none, so that only names in capitals count as macros.
type Macros struct {
	IsMacro func(name string) bool
	// Captures reports whether a macro may spell the name of one of the function's variables.
	Captures func(variable string) bool
}

func (m Macros) isMacro(name string) bool { return m.IsMacro != nil && m.IsMacro(name) }

// Editable is a function that can be written with new names for its variables, and with any of its rewrites.
type Editable struct {
	*syntax.Function
	Rewrites []Rewrite
	renamed  map[string]string
}

// NewEditables prepares two versions of a function.
func NewEditables(texts [2]string, macros Macros) (versions [2]*Editable, err error) {
	s, err := parse(texts)
	if err != nil {
		return versions, err
	}
	zeros := zerosOf(s)
	for i, f := range s {
		finder := rewriteFinder{Function: f, isMacro: macros.isMacro, zeros: zeros}
		for _, statement := range f.Body.Children {
			finder.visit(statement)
		}
		finder.offerFinalReturn()
		versions[i] = &Editable{Function: f, Rewrites: finder.found}
	}
	return versions, nil
}

// RenameAlike gives the variables of both versions the same other names, where a synonym is known. The function's own
// name stays, as its callers use it.
func RenameAlike(versions [2]*Editable, macros Macros, random *rand.Rand) {
	s, taken, renamed := sides{versions[0].Function, versions[1].Function}, map[string]bool{}, map[string]string{}
	for _, t := range slices.Concat(s[0].Tokens, s[1].Tokens) {
		taken[t.Text] = true
	}
	isOwn := func(name string) bool {
		return !macros.isMacro(name) && (macros.Captures == nil || !macros.Captures(name))
	}
	for _, name := range renamableVariables(s) {
		if isOwn(name) {
			renamed[name] = synonymOf(name, func(other string) bool { return !taken[other] && isOwn(other) }, random)
			taken[renamed[name]] = true
		}
	}
	versions[0].renamed, versions[1].renamed = renamed, renamed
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

// AppendWords writes a span of the function with some of its rewrites. One that cuts across the parts of another is not
// used.
func (e *Editable) AppendWords(words []Word, span syntax.Span, chosen []Rewrite) []Word {
	w := wordWriter{
		Editable: e, chosen: slices.Clone(chosen), isOpen: make([]bool, len(chosen)), last: span.First,
		words: slices.Grow(words, span.Len()+span.Len()/8),
	}
	slices.SortStableFunc(w.chosen, func(a, b Rewrite) int { return cmp.Or(a.At.First-b.At.First, b.At.End-a.At.End) })
	w.write(part{span: span})
	return w.words
}

type wordWriter struct {
	*Editable
	// chosen is in the order of the tokens, the outer first. isOpen marks those whose parts are being written.
	chosen []Rewrite
	isOpen []bool
	words  []Word
	last   int
}

// rewriteAt returns the place in chosen of the rewrite to use at a token of a part, or -1.
func (w *wordWriter) rewriteAt(at int, in part) int {
	i, _ := slices.BinarySearchFunc(w.chosen, at, func(r Rewrite, at int) int { return r.At.First - at })
	for ; (!in.isFrozen || at > in.span.First) && i < len(w.chosen) && w.chosen[i].At.First == at; i++ {
		if !w.isOpen[i] && in.span.Contains(w.chosen[i].At) {
			return i
		}
	}
	return -1
}

func (w *wordWriter) write(p part) {
	if p.text != "" {
		for _, t := range syntax.AppendTokens(make([]syntax.Token, 0, 4), p.text) {
			w.words = append(w.words, Word{Token: t, Renamed: t.Text, From: w.last, IsNew: true})
		}
	}
	for at := p.span.First; at < p.span.End; {
		i := w.rewriteAt(at, p)
		if i < 0 {
			w.copy(at)
			at++
			continue
		}
		w.isOpen[i], w.last = true, at
		for _, inner := range w.chosen[i].parts {
			w.write(inner)
		}
		w.isOpen[i], at = false, w.chosen[i].At.End
	}
}

func (w *wordWriter) copy(at int) {
	word := Word{Token: w.Tokens[at], Renamed: w.Tokens[at].Text, From: at}
	if w.renamed != nil && isOrdinaryName(w.Function, at) {
		word.Renamed = cmp.Or(w.renamed[word.Text], word.Text)
	}
	w.words, w.last = append(w.words, word), at
}
