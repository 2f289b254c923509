package report

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// census is what a report needs to know of any number of samples. Its size does not grow with them.
type census struct {
	samples                    int
	byCWE, confirmedByCWE      schema.Tally
	byEdit, byLevel, byOutcome schema.Tally
	byScore                    [scoreBins]scoreBin
	// examples has the best sample to show for each weakness.
	examples map[string]candidate
}

// scoreBin counts the samples whose scores are within a step of 5%.
type scoreBin struct {
	samples, reached, confirmed int
	// millionths is the sum of the scores. Whole numbers add up the same in any order.
	millionths int64
}

const (
	scoreBins = 300
	scoreStep = 0.95
)

// binOf is 0 for the highest scores.
func binOf(score float64) int {
	return int(min(max(math.Log(max(score, 1e-30))/math.Log(scoreStep), 0), scoreBins-1))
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

const noWeakness = "no harm shown"

func (c *census) tallies() []*schema.Tally {
	return []*schema.Tally{&c.byCWE, &c.confirmedByCWE, &c.byEdit, &c.byLevel, &c.byOutcome}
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
	cwe, bin := noWeakness, &c.byScore[binOf(s.Score)]
	if len(s.CWE) > 0 {
		cwe = s.CWE[0]
	}
	c.samples++
	c.byCWE[cwe]++
	c.byEdit[cmp.Or(s.Edit.Kind, "unknown")]++
	c.byLevel[string(s.Evidence.Level)]++
	bin.samples++
	bin.millionths += int64(min(max(s.Score, 0), 1) * 1e6)
	if outcome := s.Evidence.Outcome; outcome != "" {
		c.byOutcome[string(outcome)]++
		if outcome != schema.OutcomeNotReached && outcome != schema.OutcomeDoesNotCompile {
			bin.reached++
		}
	}
	next := candidate{s.Evidence.Level == schema.LevelSanitizer, len(s.Text) <= shortExample, s.Score, s.Text}
	if next.confirmed {
		c.confirmedByCWE[cwe]++
	}
	if s.Evidence.Outcome == schema.OutcomeConfirmed {
		bin.confirmed++
	}
	if len(s.Text) <= longestExample && s.Evidence.Outcome != schema.OutcomeDoesNotCompile &&
		next.beats(c.examples[cwe]) {
		next.line = bytes.Clone(s.Text)
		c.examples[cwe] = next
	}
}

func (c *census) join(later *census) {
	c.samples += later.samples
	for i, tally := range later.tallies() {
		c.tallies()[i].Add(*tally)
	}
	for i := range later.byScore {
		c.byScore[i].join(later.byScore[i])
	}
	for cwe, next := range later.examples {
		if next.beats(c.examples[cwe]) {
			c.examples[cwe] = next
		}
	}
}

func (b *scoreBin) join(other scoreBin) {
	*b = scoreBin{
		b.samples + other.samples, b.reached + other.reached, b.confirmed + other.confirmed,
		b.millionths + other.millionths,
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
	}
	return nil
}
