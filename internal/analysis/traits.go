package analysis

import (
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
	// lost holds the original's tokens that are gone.
	lost    []syntax.Token
	written int
	isMoved bool
	// at is the variant's first token that differs.
	at int
}

func changeOf(original []syntax.Token, origins []int32) (c change) {
	isKept, last := make([]bool, len(original)), int32(-1)
	for c.at < len(origins) && int(origins[c.at]) == c.at {
		c.at++
	}
	for _, origin := range origins {
		if origin < 0 {
			c.written++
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
	switch {
	case c.written > len(c.lost)+many:
		return "adds-much"
	case c.written > len(c.lost)+few:
		return "adds"
	case c.written > many:
		return "rewrites-much"
	case c.isMoved:
		return "moves"
	case c.written > 1 || c.written >= len(c.lost):
		return "rewrites"
	case !c.loses(";") && c.loses("if"):
		return "unwraps"
	case !c.loses(";"):
		return "shortens"
	}
	return "deletes"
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

func (c change) excuse() string {
	var words []string
	for _, t := range c.lost {
		if t.Text[0] == '"' || syntax.IsUpper(t.Text) {
			words = append(words, strings.FieldsFunc(strings.ToLower(t.Text), func(r rune) bool {
				return !unicode.IsLetter(r)
			})...)
		}
	}
	for _, excuse := range excuses {
		if slices.ContainsFunc(words, excuse.words.In) {
			return excuse.kind
		}
	}
	return ""
}

// readers are the words in the names of functions that take data from outside.
var readers = word.NewVocabulary("parse read decode recv receive rx ioctl store unpack load process handle handler " +
	"main input import rcv")

// traitsOf adds what the edit and the function's place say of a finding.
func (h *Host) traitsOf(f *Finding, c change, variant []syntax.Token) []string {
	const near, far = 30, 150
	traits := slices.Concat(f.Traits, []string{triggerTrait(f.Trigger), "edit:" + c.shape()})
	add := func(trait string, holds bool) {
		if holds {
			traits = append(traits, trait)
		}
	}
	excuse, distance := c.excuse(), int(f.At.First)-c.at
	add("says:"+excuse, excuse != "")
	add("loses-errno", slices.ContainsFunc(c.lost, isErrno))
	add("loses-limit", slices.ContainsFunc(c.lost, isLimit))
	add("loses-skip", c.loses("break", "continue"))
	add("loses-release", slices.ContainsFunc(c.lost, isRelease))
	add("loses-and", c.loses("&&"))
	add("loses-or", c.loses("||"))
	add("loses-choice", c.loses("?"))
	add("loses-else", c.loses("else"))
	add("loses-assignment", c.loses("="))
	add("loses-jump", c.loses("return", "goto"))
	if index := h.project.Index; h.run.ID != 0 {
		d := index.Definition(h.run.ID)
		add("perhaps-dead", d.Flags.Has(project.Presumed) && index.HasMain(d.File))
		isUncalled := !d.Flags.Has(project.Indirect|project.Entry) && len(index.Callers(h.run.ID)) == 0
		add("uncalled", isUncalled)
		add("uncalled-in-program", isUncalled && !index.IsLibrary(d.File))
		add("in-library", index.IsLibrary(d.File))
		add("static", d.Flags.Has(project.Static))
		add("callers:"+absint.Magnitude(int64(len(index.Callers(h.run.ID)))), true)
		add("public", d.Flags.Has(project.Public))
		add("callback", d.Flags.Has(project.Indirect))
	}
	add(alone, !h.project.isSurveyed || h.project.Index.IsTiny())
	add("near", distance < near)
	add("far", distance > far)
	add("in-reader", readers.In(h.place.Name))
	add("conditional-code", h.place.IsConditional)
	add("under-directive", isUnderDirective(variant[:f.At.First]))
	add("guessed", f.IsGuessed)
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
	var traits []string
	for i := range all {
		if family := cwe.FamilyOf(all[i].CWE[0]); family != cwe.FamilyOf(f.CWE[0]) {
			if other := "also:" + string(family); !slices.Contains(traits, other) {
				traits = append(traits, other)
			}
		} else if !slices.Contains(places, all[i].At) {
			places = append(places, all[i].At)
		}
	}
	return append(traits, "faults:"+absint.Magnitude(int64(len(places))))
}
