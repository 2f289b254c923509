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

// explain returns the answers for the flawed and the safe side of a pair. Both name the operation at risk, what it
// needs, and whether the code ensures that. Neither speaks of an edit or another version, which a reader of the one
// function cannot know of.
func explain(r *dataset.Record, context string) ([]string, error) {
	flawed, safe := r.Evidence.Reason, r.Evidence.Reason
	switch {
	case safe.Doubted:
		return nil, errDoubted
	case safe.Operation == "":
		if flawed, safe = reasonsFromLines(r); flawed.Operation == "" {
			return nil, errNoLines
		}
	case safe.Ensured == "":
		return nil, errNoCause
	}
	verdict := "vulnerable"
	if len(r.CWE) > 0 {
		verdict += " (" + strings.TrimSuffix(r.CWE[0]+", "+cwe.Title(r.CWE[0]), ", ") + ")"
	}
	answers := []string{
		fmt.Sprintf("%s %s %s\n\nVerdict: %s", flawed.Operation, flawed.Needs, flawed.Broken, verdict),
		fmt.Sprintf("%s %s %s\n\nVerdict: not vulnerable", safe.Operation, safe.Needs, safe.Ensured),
	}
	for i, code := range r.Texts() {
		if r.Evidence.Reason.Operation != "" && !showsAll(code+"\n"+context, schema.QuotesIn(answers[i])) {
			return nil, errNotShown
		}
	}
	return answers, nil
}

// showsAll reports whether some code has every name that is quoted.
func showsAll(code string, quotes []string) bool {
	isShown := map[string]bool{"NULL": true}
	for _, t := range syntax.Tokenize(code) {
		isShown[t.Text] = true
	}
	return !slices.ContainsFunc(syntax.Tokenize(strings.Join(quotes, "\n")), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName && !isShown[t.Text]
	})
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
