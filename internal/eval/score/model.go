package score

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/eval/benchmark"
	"github.com/flawgraft/flawgraft/internal/eval/detection"
	"github.com/flawgraft/flawgraft/internal/eval/findings"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
)

// The reasons for which a model's answer plays no part.
var (
	errUnknownID = errors.New("id is not in this benchmark")
	errRepeatID  = errors.New("id was already answered")
)

// prediction is what a model said of one record.
type prediction struct {
	status findings.Status
	answer
	// cwe is empty for a model that only says yes or no. lines has the likeliest first.
	cwe, lines []int
}

// isSettled reports whether the model got to the record.
func (p prediction) isSettled() bool { return p.status != "" && p.status != findings.Failed }

// model holds the predictions of one model, by the record's id.
type model struct {
	name string
	// served is the name that a batch's replies give, and isBatch is set for any batch.
	served      string
	isBatch     bool
	predictions map[string]prediction
	unused      schema.Tally
}

func newModel(name string) *model {
	return &model{name: name, predictions: map[string]prediction{}, unused: schema.Tally{}}
}

// add keeps the first answer for a record. A request that failed may have been sent again.
func (m *model) add(s *Scorer, id string, p prediction) error {
	earlier, isRepeat := m.predictions[strings.ToLower(id)]
	switch {
	case !s.ids[strings.ToLower(id)]:
		return fmt.Errorf("%w: %.40q", errUnknownID, id)
	case isRepeat && earlier.status != findings.Failed:
		return fmt.Errorf("%w: %s", errRepeatID, id)
	}
	m.predictions[strings.ToLower(id)] = p
	return nil
}

// orNothing is the error for a file that gave no prediction.
func (m *model) orNothing(firstFault error) error {
	if len(m.predictions) > 0 {
		return nil
	}
	err := fmt.Errorf("%s: holds no prediction for any id of this benchmark's %s", m.name, benchmark.FunctionsFile)
	if firstFault != nil {
		return fmt.Errorf("%w: %w", err, firstFault)
	}
	return err
}

func (s *Scorer) addPredictions(file string) error {
	m := newModel(file)
	loader := dataset.Loader{Warnings: s.Warnings, Skipped: m.unused}
	var firstFault error
	for d, err := range (dataset.Reader{Map: s.Columns}).ReadDetections(file) {
		if err != nil && !dataset.IsRecordError(err) {
			return err
		}
		if err == nil {
			p := prediction{status: findings.Answered, cwe: cwe.Numbers(d.CWE), lines: d.Lines}
			p.answer = yesOrNo(d.Label == schema.LabelVulnerable || d.Label == schema.LabelUnknown &&
				d.Probability >= s.Threshold)
			if d.Scored {
				p.score = d.Probability
			}
			err = m.add(s, d.ID, p)
		}
		if err != nil {
			firstFault = cmp.Or(firstFault, err)
			loader.Skip(&dataset.Record{At: d.At}, err)
		}
	}
	if err := m.orNothing(firstFault); err != nil {
		return err
	}
	s.tools = append(s.tools, m)
	return nil
}

var errReply = errors.New("damaged line of a batch")

func (s *Scorer) addBatch(file string, text []byte) error {
	m := newModel(file)
	m.isBatch = true
	loader, at := dataset.Loader{Warnings: s.Warnings, Skipped: m.unused}, dataset.Place{Path: file}
	var firstFault error
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		at.Line++
		if strings.TrimSpace(line) == "" {
			continue
		}
		reply, err := findings.ReadReply([]byte(line))
		switch {
		case errors.Is(err, findings.ErrRequest):
			return fmt.Errorf("%s: %w", file, err)
		case err != nil:
			err = fmt.Errorf("%w: %s", errReply, err.Error())
		default:
			m.served, err = cmp.Or(m.served, reply.Model), m.add(s, reply.ID, s.predictionOf(reply))
		}
		if err != nil {
			firstFault = cmp.Or(firstFault, err)
			loader.Skip(&dataset.Record{At: at}, err)
		}
	}
	if err := m.orNothing(firstFault); err != nil {
		return err
	}
	for _, t := range slices.Backward(s.tools) {
		if earlier, isModel := t.(*model); isModel && earlier.absorb(m) {
			return nil
		}
	}
	s.tools = append(s.tools, m)
	return nil
}

// absorb takes in another file of the same batch: its errors, a further part, or requests that were sent again.
// A file that answers the same record once more is another run.
func (m *model) absorb(more *model) bool {
	if !m.isBatch || m.served != more.served && m.served != "" && more.served != "" {
		return false
	}
	for id, p := range more.predictions {
		if p.isSettled() && m.predictions[id].isSettled() {
			return false
		}
	}
	for id, p := range more.predictions {
		if !m.predictions[id].isSettled() {
			m.predictions[id] = p
		}
	}
	if m.served == "" {
		m.name, m.served = more.name, more.served
	}
	m.unused.Add(more.unused)
	return true
}

func (s *Scorer) predictionOf(reply findings.Reply) prediction {
	p := prediction{status: reply.Status, answer: yesOrNo(reply.Vulnerable), cwe: reply.CWE}
	if reply.Probability != nil {
		p.score = *reply.Probability
	}
	for _, line := range reply.Lines {
		if number, err := strconv.Atoi(line); err == nil {
			p.lines = append(p.lines, number)
		} else {
			p.lines = append(p.lines, s.linesQuoted(strings.ToLower(reply.ID), line)...)
		}
	}
	return p
}

// linesQuoted finds the lines of a record that have a quoted text, in any spacing. A text that is in no line is a
// wrong guess, which line 0 stands for.
func (s *Scorer) linesQuoted(id, quote string) (lines []int) {
	if s.records == nil {
		var err error
		s.records, err = benchmark.ReadRecords(s.Folder)
		s.note(err)
	}
	spell := func(code string) string {
		var text strings.Builder
		for _, t := range syntax.Tokenize(code) {
			text.WriteString(" " + t.Text)
		}
		return text.String() + " "
	}
	quote, _, _ = strings.Cut(quote, "\n")
	wanted := spell(quote)
	for i, line := range strings.Split(s.records[id], "\n") {
		if wanted != " " && strings.Contains(spell(line), wanted) {
			lines = append(lines, i+1)
		}
	}
	if lines == nil {
		return []int{0}
	}
	return lines
}

// Replies counts what came of a language model's requests.
type Replies struct {
	Answered   int `json:"answered"`
	Refusals   int `json:"refusals"`
	Errors     int `json:"errors"`
	Unreadable int `json:"unreadable"`
	// Missing counts the records that the files have no line for.
	Missing int `json:"missing"`
}

func (m *model) judge(s *Scorer) (Result, []verdict) {
	r := Result{Tool: m.name, Version: m.served, Unused: m.unused, isModel: true}
	byStatus := map[findings.Status]int{}
	for _, p := range m.predictions {
		byStatus[p.status]++
		if p.vulnerable {
			r.Findings++
		}
	}
	if m.isBatch {
		r.Replies = &Replies{
			Answered: byStatus[findings.Answered], Refusals: byStatus[findings.Refused],
			Errors:     byStatus[findings.Failed],
			Unreadable: byStatus[findings.Unreadable], Missing: len(s.ids) - len(m.predictions),
		}
	}
	// A table may list only what was flagged, but a batch has a line for every request.
	listsOnlyFlagged := !m.isBatch && r.Findings == len(m.predictions)
	if listsOnlyFlagged {
		r.Unlisted = len(s.ids) - len(m.predictions)
	}
	predictionFor := func(id string) prediction {
		p, isListed := m.predictions[id]
		if !isListed && listsOnlyFlagged {
			return prediction{status: findings.Answered, answer: noAnswer}
		}
		return p
	}
	verdicts := make([]verdict, len(s.key.Items))
	for i := range s.key.Items {
		item := &s.key.Items[i]
		verdicts[i] = s.judgePair(item, predictionFor(item.Flawed.ID), predictionFor(item.Original.ID))
		if _, isListed := m.predictions[item.Original.ID]; !isListed && listsOnlyFlagged {
			r.WithoutOriginal++
		}
	}
	r.Records, r.CollapsedTo = recordsOf(s.key.Items, predictionFor)
	return r, verdicts
}

// Records counts the records that a model answered, whether or not it answered the other side of their pairs.
type Records struct {
	Flawed        int `json:"flawed"`
	FlawedFlagged int `json:"flawed_flagged"`
	Safe          int `json:"safe"`
	SafeFlagged   int `json:"safe_flagged"`
}

// fewestToCollapse is how many records of each class a part of a benchmark needs to show a collapse.
const fewestToCollapse = 5

func recordsOf(items []benchmark.Item, predictionFor func(id string) prediction) (_ *Records, collapsedTo string) {
	var c stats.Confusion
	seen := map[string]bool{}
	for _, item := range items {
		for _, id := range []string{item.Flawed.ID, item.Original.ID} {
			if p := predictionFor(id); p.status == findings.Answered && !seen[id] {
				c.Add(p.vulnerable, id == item.Flawed.ID)
			}
			seen[id] = true
		}
	}
	r := &Records{
		Flawed: c.TruePositives + c.FalseNegatives, FlawedFlagged: c.TruePositives,
		Safe: c.FalsePositives + c.TrueNegatives, SafeFlagged: c.FalsePositives,
	}
	if r.Flawed+r.Safe < len(seen) && min(r.Flawed, r.Safe) < fewestToCollapse {
		return r, ""
	}
	return r, detection.Figures{Confusion: c}.Collapsed()
}

// noAnswer is how a missing answer counts: as normal, with the lowest score.
var noAnswer = answer{score: -math.MaxFloat64}

var whyNoAnswer = map[findings.Status]string{
	"": "no answer", findings.Refused: "a refusal", findings.Failed: "an error",
	findings.Unreadable: "an unreadable answer",
}

// judgePair leaves out a pair that the model did not get to. One with a refusal or an unreadable answer is a miss, so
// that refusing the hard cases gains nothing.
func (r *Rules) judgePair(item *benchmark.Item, flawed, safe prediction) verdict {
	v := verdict{answers: [2]answer{flawed.answer, safe.answer}, candidates: item.Flawed.RecordLines}
	v.isUnanswered = !flawed.isSettled() || !safe.isSettled()
	v.rankLines(flawed.lines, item.RecordFlawLines)
	fits := flawed.vulnerable && (len(flawed.cwe) == 0 || r.fits(flawed.cwe, item))
	switch {
	case flawed.status != findings.Answered:
		v.whyNot, v.answers[0] = whyNoAnswer[flawed.status]+" for the flawed side", noAnswer
	case !flawed.vulnerable:
		v.whyNot = "called safe"
	case safe.vulnerable:
		v.whyNot = whyBothFlagged
	case safe.status != findings.Answered:
		v.whyNot = whyNoAnswer[safe.status] + " for the safe side"
	case !fits:
		v.whyNot = whyOtherWeakness + ": " + strings.Join(weaknessNames(flawed.cwe), ", ")
	default:
		v.by = &Citation{CWE: weaknessNames(flawed.cwe), Lines: flawed.lines}
	}
	if safe.status != findings.Answered {
		v.answers = [2]answer{noAnswer, noAnswer}
	}
	atFlaw := v.named > 0 && !v.isUnranked && r.isAtFlaw(flawed.lines[0], item)
	v.byFunction.note(fits, v.by != nil)
	v.byLine.note(fits && atFlaw, v.by != nil)
	if safe.vulnerable {
		v.byFunction.falseAlarm = 1
		if len(safe.lines) > 0 {
			v.byLine.falseAlarm = 1
		}
	}
	return v
}

func (r *Rules) isAtFlaw(line int, item *benchmark.Item) bool {
	return line > 0 && slices.ContainsFunc(item.RecordFlawLines, func(flawed int) bool {
		return max(flawed-line, line-flawed) <= r.Tolerance
	})
}

// rankLines scores the lines that a model named. To list most of a function in the order of its text is not to rank
// it, and would profit from the guards that functions start with, so such a list counts as a tie.
func (v *verdict) rankLines(named, flawed []int) {
	seen := map[int]bool{}
	named = slices.DeleteFunc(slices.Clone(named), func(line int) bool {
		isRepeat := seen[line] && line > 0
		seen[line] = true
		return isRepeat
	})
	v.named, v.flawed, v.rank = len(named), len(flawed), detection.FirstHit(named, flawed)
	for _, line := range flawed {
		if seen[line] {
			v.hits++
		}
	}
	inOrder := slices.IsSorted(named) || slices.IsSortedFunc(named, func(a, b int) int { return b - a })
	v.isUnranked = inOrder && len(named) > 1 && 2*len(named) > v.candidates
}
