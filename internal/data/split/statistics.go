package split

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/data/shortcut"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
	"github.com/flawgraft/flawgraft/internal/run/output"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Statistics are those of Figure 5 in Nong et al., "Generating Realistic Vulnerabilities via Neural Code Editing".
type Statistics struct {
	// Vocabulary counts distinct tokens, by their 32-bit hashes.
	Vocabulary int `json:"vocabulary"`
	// ProgramLength is in tokens, of a pair's vulnerable version.
	ProgramLength Spread `json:"program_length"`
	// EditLength is in tree edits from the fixed to the vulnerable version.
	EditLength Spread `json:"edit_length"`
	// PatternFrequency is, for each test pair, the number of training pairs whose edit has the same shape.
	PatternFrequency Spread `json:"pattern_frequency"`
	// UnseenPatterns counts the test pairs for which that is 0.
	UnseenPatterns int `json:"unseen_patterns"`
	// Sampled is set when the edits are those of a sample of the pairs.
	Sampled bool `json:"edits_sampled"`
	// Unparsed counts the pairs whose edit could not be measured.
	Unparsed int `json:"unparsed"`
}

// Spread summarises Count values.
type Spread struct {
	Count  int     `json:"count"`
	Mean   float64 `json:"mean"`
	Median int     `json:"median"`
	P90    int     `json:"p90"`
	Max    int     `json:"max"`
}

func spreadOf(values []int) Spread {
	n := len(values)
	if n == 0 {
		return Spread{}
	}
	slices.Sort(values)
	total := 0
	for _, value := range values {
		total += value
	}
	return Spread{n, float64(total) / float64(n), values[(n-1)/2], values[(n*9+9)/10-1], values[n-1]}
}

type measuredEdit struct {
	length  int
	pattern uint64
}

func measureEdit(fixed, vulnerable string) (*measuredEdit, error) {
	from, err := syntax.Parse(fixed)
	if err != nil {
		return nil, err
	}
	to, err := syntax.Parse(vulnerable)
	if err != nil {
		return nil, err
	}
	script := edit.Diff(from, to)
	return &measuredEdit{script.Actions(), script.Pattern()}, nil
}

// measured is a kept record, back from the spool.
type measured struct {
	*item
	line     []byte
	unparsed bool
	err      error
}

// measure reads a record back, and measures its edit with the given chance.
func (s *splitter) measure(it *item, chance float64) measured {
	m := measured{item: it}
	m.line, m.err = s.spool.read(it.stored)
	draw := float64(syntax.Mix(syntax.Mix(it.fingerprints[0], s.Seed), it.fingerprints[1])) / math.MaxUint64
	if m.err != nil || !it.isPair() || it.edit != nil || draw > chance {
		return m
	}
	if it.isCPlusPlus {
		m.unparsed = true
		return m
	}
	var pair struct{ Vulnerable, Fixed string }
	if m.err = json.Unmarshal(m.line, &pair); m.err == nil {
		var err error
		it.edit, err = measureEdit(pair.Fixed, pair.Vulnerable)
		m.unparsed = err != nil
	}
	return m
}

// write fills the three files, and measures the records on their way.
func (s *splitter) write(ctx context.Context, folder *output.Folder) (err error) {
	var files [parts]*output.File
	for part, name := range PartNames {
		if files[part], err = folder.Create(name + ".jsonl"); err != nil {
			return err
		}
	}
	pairs := 0
	var probe shortcut.Probe
	for _, it := range s.items {
		probe.AddRecord(it.traits)
		pairs += len(it.profiles) - 1
	}
	s.report.Leak = probe.Figures()
	chance := 1.0
	if s.EditSample > 0 && s.MaxEdits == 0 && pairs > s.EditSample {
		chance = float64(s.EditSample) / float64(pairs)
	}
	stats := &s.report.Statistics
	vocabulary := map[uint32]bool{}
	var lengths []int
	for m := range parallel.Map(slices.Values(s.items), 0, func(it *item) measured { return s.measure(it, chance) }) {
		if err := cmp.Or(m.err, ctx.Err()); err != nil {
			return err
		}
		if _, err := files[m.part].Write(m.line); err != nil {
			return err
		}
		for _, hash := range m.vocabulary {
			vocabulary[hash] = true
		}
		lengths = append(lengths, m.length)
		if m.unparsed {
			stats.Unparsed++
		}
	}
	stats.Vocabulary, stats.ProgramLength, stats.Sampled = len(vocabulary), spreadOf(lengths), chance < 1
	stats.addEdits(s.items)
	return nil
}

func (p *Part) count(it *item) {
	switch p.Records++; {
	case it.isPair():
		p.Pairs++
	case it.label == schema.LabelVulnerable:
		p.Vulnerable++
	case it.label == schema.LabelNormal:
		p.Normal++
	}
}

func (s *Statistics) addEdits(items []*item) {
	var lengths, frequencies []int
	inTraining := map[uint64]int{}
	for _, it := range items {
		if it.edit != nil {
			lengths = append(lengths, it.edit.length)
			if it.part == train {
				inTraining[it.edit.pattern]++
			}
		}
	}
	for _, it := range items {
		if it.edit != nil && it.part == test {
			frequencies = append(frequencies, inTraining[it.edit.pattern])
			if inTraining[it.edit.pattern] == 0 {
				s.UnseenPatterns++
			}
		}
	}
	s.EditLength, s.PatternFrequency = spreadOf(lengths), spreadOf(frequencies)
}
