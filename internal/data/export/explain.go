package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The reasons for which a pair gets no answers.
var (
	errNoLines  = errors.New("no line shows the flaw")
	errDoubted  = errors.New("the analysis doubts the same operation in the original, so that cannot be called safe")
	errNoCause  = errors.New("the analysis cannot name what makes the original safe")
	errNotShown = errors.New("its explanation cites code that the question does not show")
)

// checkReason fails if the analysis does not vouch for the safe side.
func checkReason(reason *schema.Reason) error {
	if reason.Doubted {
		return errDoubted
	} else if reason.Operation != "" && reason.Ensured == "" {
		return errNoCause
	}
	return nil
}

// explain returns the answers for the flawed and the safe side of a pair. Both name the operation at risk, what it
// needs, and whether the code ensures that. Neither speaks of an edit or another version, which a reader of the one
// function cannot know of.
func (j *job) explain() ([]string, error) {
	r := j.record
	flawed, safe := r.Evidence.Reason, r.Evidence.Reason
	if err := checkReason(&safe); err != nil {
		return nil, err
	} else if safe.Operation == "" {
		if flawed, safe = reasonsFromLines(r); flawed.Operation == "" {
			return nil, errNoLines
		}
	}
	verdict := "vulnerable"
	if len(r.CWE) > 0 {
		verdict += " (" + strings.TrimSuffix(r.CWE[0]+", "+cwe.Title(r.CWE[0]), ", ") + ")"
	}
	answers := []string{
		fmt.Sprintf("%s %s %s\n\nVerdict: %s", flawed.Operation, flawed.Needs, flawed.Broken, verdict),
		fmt.Sprintf("%s %s %s\n\nVerdict: not vulnerable", safe.Operation, safe.Needs, safe.Ensured),
	}
	for i, tokens := range j.tokens {
		if r.Evidence.Reason.Operation != "" && !showsAll(schema.QuotesIn(answers[i]), tokens, j.context) {
			return nil, errNotShown
		}
	}
	return answers, nil
}

// showsAll reports whether every name that is quoted is in a function or in its context.
func showsAll(quotes []string, function []syntax.Token, context string) bool {
	isIn := func(shown []syntax.Token, name *syntax.Token) bool {
		for i := range shown {
			if shown[i].Hash == name.Hash && shown[i].Text == name.Text {
				return true
			}
		}
		return false
	}
	quoted := syntax.TokenizeSpare(strings.Join(quotes, "\n"))
	var around []syntax.Token
	defer func() { syntax.Recycle(quoted, around) }()
	for i := range quoted {
		if name := &quoted[i]; name.Kind == syntax.TokenName && name.Text != "NULL" && !isIn(function, name) {
			if around == nil {
				around = syntax.TokenizeSpare(context)
			}
			if !isIn(around, name) {
				return false
			}
		}
	}
	return true
}

// reasonsFromLines explains a pair that the analysis has not, such as a real fix, by its weakness and by the lines in
// which its sides differ. Those need not hold the operation at risk, so it claims less.
func reasonsFromLines(r *dataset.Record) (flawed, safe schema.Reason) {
	vulnerable, fixed := listingOf(r.Vulnerable), listingOf(r.Fixed)
	lines := r.FlawLines
	if len(lines) == 0 {
		lines = changedLines(vulnerable, fixed)
	}
	risky := cmp.Or(vulnerable.quote(lines)...)
	counterpart := risky
	if !fixed.has(risky) {
		counterpart = cmp.Or(fixed.quote(changedLines(fixed, vulnerable))...)
	}
	if risky == "" || counterpart == "" {
		return flawed, safe
	}
	wording, with := cwe.WordingOf(r.CWE), ""
	guards := fixed.quote(fixed.without(vulnerable))
	if guard := cmp.Or(slices.DeleteFunc(guards, func(q string) bool { return q == counterpart })...); guard != "" {
		with = ", with " + guard
	}
	const around = "The code around %s needs care."
	needs := "It is safe only if " + wording.Safe + "."
	flawed = schema.Reason{
		Operation: fmt.Sprintf(around, risky), Needs: needs, Broken: "As it is written, it " + wording.Fault + ".",
	}
	safe = schema.Reason{
		Operation: fmt.Sprintf(around, counterpart), Needs: needs, Ensured: "As it is written" + with + ", that holds.",
	}
	return flawed, safe
}
