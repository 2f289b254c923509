package analysis

import (
	"fmt"
	"math/bits"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/analysis/model"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
)

// change is how a variant differs from its original.
type change struct {
	// lost holds the original's tokens that are gone, and written the variant's that are new.
	lost, written []syntax.Token
	isMoved       bool
	// at is the variant's first token that differs.
	at int
}

func changeOf(original, variant []syntax.Token, origins []int32) (c change) {
	isKept, last := make([]bool, len(original)), int32(-1)
	for c.at < len(origins) && int(origins[c.at]) == c.at {
		c.at++
	}
	for at, origin := range origins {
		if origin < 0 {
			c.written = append(c.written, variant[at])
			continue
		}
		isKept[origin], c.isMoved, last = true, c.isMoved || origin < last, origin
	}
	for at, t := range original {
		if !isKept[at] {
			c.lost = append(c.lost, t)
		}
	}
	return c
}

func (c change) shape() string {
	const few, many = 4, 16
	written := len(c.written)
	switch {
	case written > len(c.lost)+many:
		return "adds-much"
	case written > len(c.lost)+few:
		return "adds"
	case written > many:
		return "rewrites-much"
	case c.isMoved:
		return "moves"
	case written > 1 || written >= len(c.lost):
		return "rewrites"
	case !c.loses(";") && c.loses("if"):
		return "unwraps"
	case !c.loses(";"):
		return "shortens"
	}
	return "deletes"
}

// operators names an edit of a few tokens by the operators that it takes away and writes, as in ">=:==".
func (c change) operators() string {
	const few = 4
	if len(c.lost)+len(c.written) == 0 || len(c.lost) > few || len(c.written) > few {
		return ""
	}
	var name strings.Builder
	for _, tokens := range [...][]syntax.Token{c.lost, c.written} {
		name.WriteByte(':')
		for _, t := range tokens {
			if t.Kind == syntax.TokenPunct && !t.IsOneOf("(", ")", "->", ".", ",") {
				name.WriteString(t.Text)
			}
		}
	}
	return "operators" + name.String()
}

func (c change) loses(texts ...string) bool {
	return slices.ContainsFunc(c.lost, func(t syntax.Token) bool { return t.IsOneOf(texts...) })
}

func isErrno(t syntax.Token) bool {
	return t.Text[0] == 'E' && syntax.IsUpper(t.Text) && !strings.Contains(t.Text, "_")
}

func isRelease(t syntax.Token) bool {
	return t.Kind == syntax.TokenName && model.IsReleaseName(t.Text)
}

// isKernelPath reports whether a token names a file whose text the kernel writes, and so never gets wrong.
func isKernelPath(t syntax.Token) bool {
	return t.Text[0] == '"' && (strings.Contains(t.Text, "/proc/") || strings.Contains(t.Text, "/sys/"))
}

func isLimit(t syntax.Token) bool {
	return t.Text == "sizeof" || syntax.IsUpper(t.Text) && model.IsLimitName(t.Text)
}

// excuses sorts the words in which a lost branch says why it gives up. The first kind that fits counts.
var excuses = []struct {
	kind  string
	words word.Vocabulary
}{
	{"impossible", word.NewVocabulary("internal bug never impossible unreachable assert")},
	{"no-memory", word.NewVocabulary("memory enomem nomem allocate allocation allocating oom")},
	{"bad-input", word.NewVocabulary("invalid bad corrupt corrupted too truncated short overflow exceeds exceeded " +
		"malformed illegal large long many range eproto emsgsize enametoolong e2big erange ebadmsg eoverflow")},
	{"bad-argument", word.NewVocabulary("einval argument param parameter")},
	{"failure", word.NewVocabulary("failed cannot unable could couldn")},
}

func excuseIn(tokens []syntax.Token) string {
	var words []string
	for _, t := range tokens {
		if t.Text[0] == '"' || syntax.IsUpper(t.Text) {
			words = append(words, strings.FieldsFunc(strings.ToLower(t.Text), func(r rune) bool {
				return !unicode.IsLetter(r)
			})...)
		}
	}
	for _, excuse := range excuses {
		if slices.ContainsFunc(words, func(w string) bool { return excuse.words[w] }) {
			return excuse.kind
		}
	}
	return ""
}

// readers are the words in the names of functions that take data from outside.
var readers = word.NewVocabulary("parse read decode recv receive rx ioctl store unpack load process handle handler " +
	"main input import rcv")

// extras are the words in the names of folders whose code a build often leaves out, or uses only in part.
var extras = word.NewVocabulary("contrib compat missing replace gnulib gl extras misc party external vendor deps")

// traitList collects traits.
type traitList []string

func (l *traitList) add(trait string, holds bool) {
	if holds {
		*l = append(*l, trait)
	}
}

// traitsOf adds what the edit and the function's place say of a finding.
func (h *Host) traitsOf(f *Finding, c change, variant []syntax.Token) []string {
	const near, far = 30, 150
	traits := slices.Concat(f.Traits, traitList{triggerTrait(f.Trigger), "edit:" + c.shape()}, c.traits(),
		h.placeTraits())
	distance := int(f.At.First) - c.at
	traits.add(c.operators(), c.operators() != "")
	isName := func(t syntax.Token) bool { return t.Kind == syntax.TokenName }
	traits.add("writes-name", slices.ContainsFunc(c.written, isName))
	traits.add("near", distance < near)
	traits.add("far", distance > far)
	traits.add("under-directive", isUnderDirective(variant[:f.At.First]))
	traits.add("guessed", f.IsGuessed)
	if excuse := excuseIn(variant[f.Branch.First:f.Branch.End]); excuse != "" {
		traits = append(traits, "branch-says:"+excuse)
	}
	return traits
}

// traits says what the lost tokens were.
func (c change) traits() (traits traitList) {
	excuse := excuseIn(c.lost)
	traits.add("says:"+excuse, excuse != "")
	traits.add("loses-errno", slices.ContainsFunc(c.lost, isErrno))
	traits.add("loses-limit", slices.ContainsFunc(c.lost, isLimit))
	traits.add("loses-skip", c.loses("break", "continue"))
	traits.add("loses-release", slices.ContainsFunc(c.lost, isRelease))
	traits.add("loses-and", c.loses("&&"))
	traits.add("loses-or", c.loses("||"))
	traits.add("loses-choice", c.loses("?"))
	traits.add("loses-else", c.loses("else"))
	traits.add("loses-assignment", c.loses("="))
	traits.add("loses-jump", c.loses("return", "goto"))
	return traits
}

// placeTraits says what the project knows of the function.
func (h *Host) placeTraits() []string {
	if h.ownTraits != nil {
		return h.ownTraits
	}
	traits := traitList{}
	if index := h.project.Index; h.run.ID != 0 {
		d := index.Definition(h.run.ID)
		traits.add("perhaps-dead", d.Flags.Has(project.Presumed) && index.HasMain(d.File))
		isUncalled := !d.Flags.Has(project.Indirect|project.Entry) && len(index.Callers(h.run.ID)) == 0
		traits.add("uncalled", isUncalled)
		traits.add("uncalled-in-program", isUncalled && !index.IsLibrary(d.File))
		traits.add("in-library", index.IsLibrary(d.File))
		traits.add("in-kernel", index.IsKernel(d.File))
		traits.add("static", d.Flags.Has(project.Static))
		traits.add("callers:"+absint.Magnitude(int64(len(index.Callers(h.run.ID)))), true)
		traits.add("public", d.Flags.Has(project.Public))
		traits.add("under-main", len(index.Callers(h.run.ID)) > 0 &&
			!slices.ContainsFunc(index.Callers(h.run.ID), func(id project.ID) bool { return !index.IsMain(id) }))
		traits.add("callback", d.Flags.Has(project.Indirect))
	}
	traits.add(alone, h.IsAlone())
	stem := strings.TrimSuffix(path.Base(h.place.File), ".c")
	traits.add("stands-in", model.Of(h.place.Name) != nil || model.Of(stem) != nil)
	traits.add("in-extras", slices.ContainsFunc(strings.Split(path.Dir(h.place.File), "/"), extras.In))
	traits.add("reads-kernel", slices.ContainsFunc(h.tokens, isKernelPath))
	traits.add(fmt.Sprint("length:", bits.Len(uint(len(h.tokens)))), true)
	traits.add("in-reader", readers.In(h.place.Name))
	traits.add("conditional-code", h.place.IsConditional)
	h.ownTraits = traits
	return traits
}

// isUnderDirective reports whether some tokens leave a conditional open.
func isUnderDirective(tokens []syntax.Token) bool {
	depth := 0
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].StartsDirective && tokens[i].IsOneOf("if", "ifdef", "ifndef") {
			depth++
		} else if tokens[i-1].StartsDirective && tokens[i].Text == "endif" {
			depth--
		}
	}
	return depth > 0
}

// companyOf says what else an edit has broken. Many like faults bear a finding out; one of another kind may come first.
func companyOf(f *absint.Finding, all []absint.Finding) []string {
	var places []ir.Span
	var traits traitList
	for i := range all {
		if family := cwe.FamilyOf(all[i].CWE[0]); family != cwe.FamilyOf(f.CWE[0]) {
			traits = append(traits, "also:"+string(family))
			// The program stops at the first bad pointer.
			traits.add(absint.Doubt+"not-first", family == cwe.FamilyNull && all[i].Precedes(f))
		} else if !slices.Contains(places, all[i].At) {
			places = append(places, all[i].At)
		}
	}
	slices.Sort(traits)
	return append(slices.Compact(traits), "faults:"+absint.Magnitude(int64(len(places))))
}
