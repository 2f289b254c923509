package report

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// census is what a report needs to know of a file of samples. Only keys grows with them.
type census struct {
	// unread counts the lines that hold no sample.
	samples, unread            int
	byCWE, confirmedByCWE      schema.Tally
	byEdit, byLevel, byOutcome schema.Tally
	byTrigger, bySize          schema.Tally
	byProject                  schema.Tally
	// latent counts the proofs that the project's own tests would miss.
	latent  int
	byScore [scoreBins]scoreBin
	// confidence is of the samples that rest on flow evidence alone, and have an estimate.
	confidence mean
	// examples has the best sample to show for each weakness.
	examples map[string]candidate
	// keys has each sample's, in order.
	keys []label.Key

	fixed, vulnerable []byte // buffers
}

// mean is that of values from 0 to 1. It sums whole millionths, which add up the same in any order.
type mean struct {
	count      int
	millionths int64
}

func (m *mean) add(value float64) { m.join(mean{1, int64(min(max(value, 0), 1) * 1e6)}) }
func (m *mean) join(other mean)   { *m = mean{m.count + other.count, m.millionths + other.millionths} }
func (m mean) value() float64     { return float64(m.millionths) / 1e6 / float64(max(m.count, 1)) }

// scoreBin counts the samples whose scores are within one scoreStep.
type scoreBin struct {
	score              mean
	reached, confirmed int
}

// Each bin's scores are 5% below those of the one before, so the last holds all below about 2e-7.
const (
	scoreBins = 300
	scoreStep = 0.95
)

// binOf is 0 for the highest scores.
func binOf(score float64) int {
	return int(min(max(math.Log(max(score, 0))/math.Log(scoreStep), 0), scoreBins-1))
}

func (b *scoreBin) join(other scoreBin) {
	b.score.join(other.score)
	b.reached += other.reached
	b.confirmed += other.confirmed
}

type candidate struct {
	confirmed, short bool
	score            float64
	line             []byte
}

// The sizes of a record, in bytes, that make a good example, and that make one at all.
const (
	shortExample   = 4 << 10
	longestExample = 32 << 10
)

func (c candidate) beats(other candidate) bool {
	switch {
	case other.line == nil:
		return true
	case c.confirmed != other.confirmed:
		return c.confirmed
	case c.short != other.short:
		return c.short
	}
	return c.score > other.score
}

// noFlawShown stands for the weakness of a sample that has none. It must not suggest that the sample is harmless.
const noFlawShown = "no flaw shown"

func (c *census) tallies() []*schema.Tally {
	return []*schema.Tally{
		&c.byCWE, &c.confirmedByCWE, &c.byEdit, &c.byLevel, &c.byOutcome, &c.byTrigger, &c.bySize, &c.byProject,
	}
}

func (c *census) start() {
	if c.examples == nil {
		c.examples = map[string]candidate{}
		for _, tally := range c.tallies() {
			*tally = schema.Tally{}
		}
	}
}

func (c *census) add(s *dataset.Heading) {
	c.start()
	weakness, e := noFlawShown, &s.Evidence
	if len(s.CWE) > 0 {
		weakness = s.CWE[0]
	}
	c.samples++
	c.byCWE[weakness]++
	c.byEdit[cmp.Or(s.Edit.Kind, "unknown")]++
	c.byLevel[string(cmp.Or(e.Level, schema.LevelNone))]++
	if s.Project != "" {
		c.byProject[s.Project]++
	}
	if e.Trigger != "" {
		trigger := e.Trigger
		if trigger == schema.TriggerState { // the labels of real fixes do not tell the two apart
			trigger = schema.TriggerInput
		}
		c.byTrigger[string(trigger)]++
	}
	if e.Level == schema.LevelFlow && e.Confidence > 0 {
		c.confidence.add(e.Confidence)
	}
	c.addCode(s)
	c.addOutcome(s, weakness)
	next := candidate{e.Level == schema.LevelSanitizer, len(s.Text) <= shortExample, s.Score, s.Text}
	if len(s.Text) <= longestExample && next.beats(c.examples[weakness]) {
		next.line = bytes.Clone(s.Text)
		c.examples[weakness] = next
	}
}

func (c *census) addCode(s *dataset.Heading) {
	// A byte that is not UTF-8 becomes U+FFFD, as it does in a key.
	c.fixed, _ = jsontext.AppendUnquote(c.fixed[:0], s.Fixed)
	c.vulnerable, _ = jsontext.AppendUnquote(c.vulnerable[:0], s.Vulnerable)
	c.keys = append(c.keys, label.KeyOf(c.fixed, c.vulnerable))
	// Some datasets hold each function as one line, which says nothing of an edit's size.
	if bytes.ContainsRune(bytes.TrimSpace(c.fixed), '\n') {
		c.bySize[string(cwe.SizeOf(cwe.LinesChanged(string(c.fixed), string(c.vulnerable))))]++
	}
}

// neverRan lists the outcomes of a sample whose edit no test ran.
var neverRan = []schema.Outcome{schema.OutcomeDoesNotCompile, schema.OutcomeNotBuilt, schema.OutcomeNotReached}

func (c *census) addOutcome(s *dataset.Heading, weakness string) {
	bin, outcome := &c.byScore[binOf(s.Score)], s.Evidence.Outcome
	bin.score.add(s.Score)
	if s.Evidence.Level == schema.LevelSanitizer {
		outcome = schema.OutcomeConfirmed
		c.confirmedByCWE[weakness]++
		bin.confirmed++
		if s.Evidence.Finding.Latent {
			c.latent++
		}
	}
	if outcome == "" {
		return
	}
	c.byOutcome[string(outcome)]++
	if !slices.Contains(neverRan, outcome) {
		bin.reached++
	}
}

func (c *census) join(later *census) {
	c.samples += later.samples
	c.latent += later.latent
	c.confidence.join(later.confidence)
	c.keys = append(c.keys, later.keys...)
	for i, tally := range later.tallies() {
		c.tallies()[i].Add(*tally)
	}
	for i := range later.byScore {
		c.byScore[i].join(later.byScore[i])
	}
	for weakness, next := range later.examples {
		if next.beats(c.examples[weakness]) {
			c.examples[weakness] = next
		}
	}
}

func (c *census) read(path string) error {
	c.start()
	file, err := dataset.OpenSampleFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for stretch := range dataset.Skim(file.Content(), (*census).add) {
		if stretch.Err != nil {
			return fmt.Errorf("%s: %w", path, stretch.Err)
		}
		c.join(&stretch.Made)
		c.unread += stretch.Unread
	}
	return nil
}

func (c *census) outcomes(outcome schema.Outcome) int { return c.byOutcome[string(outcome)] }

func (c *census) atLevel(level schema.Level) int { return c.byLevel[string(level)] }

// isGiven reports whether the samples are someone's own pairs, which check judged.
func (c *census) isGiven() bool { return c.samples > 0 && c.byEdit[givenEdit] == c.samples }
