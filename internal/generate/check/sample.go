package check

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/generate"
)

// noFlawShown starts the reason of a pair without evidence.
const noFlawShown = "No flaw shown, which does not rule one out."

var errInternal = errors.New("internal error, please report it")

// batch is the result of a task.
type batch struct {
	generate.Batch
	notAnalysed, byContext schema.Tally
	// err is a fault that is not one pair's, such as git's dying. It ends the run.
	err error
}

func (c *Checker) judgeAll(t *task) *batch {
	b := &batch{Batch: t.unread, notAnalysed: schema.Tally{}, byContext: schema.Tally{}}
	b.Functions, b.Hosts = len(t.records), len(t.records)
	for i := 0; i < len(t.records) && b.err == nil; i++ {
		// The ids of pairs may repeat, so that of a sample also depends on where its pair was.
		b.err = c.add(b, &t.records[i].Sample, fmt.Sprint(t.input, t.first+i))
	}
	return b
}

// Pair judges one pair. Its error is never about the pair: one that cannot be analysed shows no flaw, and says why.
func (c *Checker) Pair(pair schema.Pair) (schema.Sample, error) {
	b := c.judgeAll(&task{records: []dataset.Record{{Sample: schema.Sample{Pair: pair}}}})
	if b.err != nil {
		return schema.Sample{}, b.err
	}
	return b.Samples[0], nil
}

// add makes the sample of a pair. Of what a pair says of itself, only its weaknesses and flawed lines are replaced.
func (c *Checker) add(b *batch, given *schema.Sample, place string) error {
	s := schema.Sample{Pair: given.Pair, Origin: given.ID, Rank: 1}
	s.ID = fmt.Sprintf("%016x", xxhash.Sum64String(place+"\x00"+s.Origin+"\x00"+s.Fixed+"\x00"+s.Vulnerable))
	code, unreadable := read(&s.Pair)
	defer syntax.Recycle(code.fixed, code.vulnerable)
	if len(code.fixed) > 0 && (s.Function == "" || c.locator.hasAny()) {
		code.name = dataset.FunctionName(s.Fixed)
	}
	s.Function = cmp.Or(s.Function, code.name)
	var context Context
	if unreadable == nil && c.locator.hasAny() {
		found, err := c.locator.locate(given, code)
		if err != nil {
			return err
		}
		b.byContext[found.match.String()]++
		context = found.Context
		if found.place(&s) {
			code.vulnerable = syntax.Tokenize(s.Vulnerable)
		}
	}
	s.Edit = schema.Edit{Kind: schema.EditGiven, Ranges: rangesOf(s.Fixed, s.Vulnerable)}
	var verdict Verdict
	if unreadable == nil {
		verdict, unreadable = c.judge(context, &s.Pair)
	}
	if unreadable != nil {
		b.notAnalysed[dataset.ReasonOf(unreadable)]++
		verdict = Verdict{Evidence: schema.Evidence{Why: fmt.Sprintf("The pair was not analysed: %v.", unreadable)}}
	}
	label(&s, verdict)
	if len(s.FlawLines) == 0 {
		s.FlawLines = []int{code.firstEditedLine(s.Vulnerable)}
	}
	s.Evidence.PublishedCWE = given.CWE
	if given.Edit.Kind == schema.EditGiven { // checked before, so its own weaknesses are ours
		s.Evidence.PublishedCWE = given.Evidence.PublishedCWE
	}
	s.KeepBytes()
	b.Samples = append(b.Samples, s)
	return nil
}

// sides is a pair's code as tokens, and the name that its fixed side gives the function, if that is needed.
type sides struct {
	fixed, vulnerable []syntax.Token
	name              string
}

// read returns a pair's tokens, or the reason why there is nothing for the analysis to compare.
func read(pair *schema.Pair) (code sides, err error) {
	if max(len(pair.Fixed), len(pair.Vulnerable)) > syntax.MaxFunctionBytes {
		return code, syntax.ErrTooLarge
	}
	code.fixed, code.vulnerable = syntax.TokenizeSpare(pair.Fixed), syntax.TokenizeSpare(pair.Vulnerable)
	switch {
	case len(code.fixed) == 0 || len(code.vulnerable) == 0:
		return code, dataset.ErrEmpty
	case syntax.SameTokens(code.fixed, code.vulnerable):
		return code, dataset.ErrNoChange
	case dataset.IsCPlusPlus(code.fixed) || dataset.IsCPlusPlus(code.vulnerable):
		return code, dataset.ErrCPlusPlus
	}
	return code, nil
}

func (c *Checker) judge(context Context, pair *schema.Pair) (verdict Verdict, err error) {
	defer func() {
		// One odd pair must not cost the run.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%w: %v", errInternal, fault)
		}
	}()
	return c.Judge(context, pair.Fixed, pair.Vulnerable)
}

// label gives a sample its verdict. Without evidence it has no weakness.
func label(s *schema.Sample, v Verdict) {
	s.CWE, s.FlawLines, s.Evidence = append([]string{}, v.CWE...), v.FlawLines, v.Evidence
	if !v.Evidence.Level.AtLeast(schema.LevelFlow) {
		s.CWE, s.FlawLines = []string{}, nil
		s.Evidence = schema.Evidence{Level: schema.LevelNone, Why: noFlawShown}
		if v.Evidence.Why != "" {
			s.Evidence.Why += " " + v.Evidence.Why
		}
	}
}
