package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// run is what a report takes from a manifest.
type run struct {
	Program   string       `json:"program"`
	Model     string       `json:"model"`
	Functions int          `json:"functions"`
	Hosts     int          `json:"functions_with_sample"`
	Skipped   schema.Tally `json:"skipped"`
}

// WriteSamples gives a folder of samples its report, which depends on the folder's other files alone.
func WriteSamples(folder string) error {
	path := filepath.Join(folder, File)
	if earlier, err := os.ReadFile(path); err == nil && !bytes.Contains(earlier, Render(signature)) {
		return fmt.Errorf("%s already exists and flawgraft did not write it", path)
	}
	var c census
	if err := c.read(filepath.Join(folder, schema.SamplesFile)); err != nil {
		return err
	}
	if err := c.read(filepath.Join(folder, schema.RejectedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// verify also takes samples that have no manifest. The report then goes without its figures.
	var r run
	if manifest, err := os.ReadFile(filepath.Join(folder, schema.ManifestFile)); err != nil ||
		json.Unmarshal(manifest, &r) != nil {
		r = run{}
	}
	return cmp.Or(output.Adopt(folder, File), output.Replace(path, c.page(r).HTML()))
}

func (c *census) page(r run) Page {
	kept := c.samples - c.byOutcome[string(schema.OutcomeDoesNotCompile)]
	p := Page{Title: "Generated samples", Tiles: []Tile{{Thousands(kept), "samples, flawed on purpose"}}}
	if r.Program != "" {
		p.Subtitle = "Made by " + r.Program + " with the model " + r.Model + "."
	}
	if r.Functions > 0 {
		p.Tiles = append(p.Tiles, Tile{percent(float64(r.Hosts) / float64(r.Functions)),
			"of " + Thousands(r.Functions) + " functions gave one"})
	}
	p.Tiles = append(p.Tiles, Tile{Thousands(len(c.byCWE) - min(c.byCWE[noWeakness], 1)), "weaknesses"})
	add := func(title, note string, rows int, plots ...Plot) {
		if rows > 0 {
			p.Sections = append(p.Sections, Section{Title: title, Note: note, Half: true, Plots: plots})
		}
	}
	funnel := []Plot{c.funnel(r)}
	if skipped := mix(r.Skipped, nil, 5); len(skipped.Rows) > 0 {
		skipped.Title = "Files and functions that gave no sample"
		funnel = append(funnel, skipped)
	}
	add("Evidence funnel",
		"Flow evidence shows that a function is weakened. A sanitizer's report shows that the program can be driven "+
			"there.", 1, funnel...)
	add("Precision against coverage", c.precisionNote(), c.samples, c.precision())
	if len(c.byOutcome) > 0 {
		p.Tiles = append(p.Tiles, Tile{Thousands(c.confirmedByCWE.Total()), "confirmed by a sanitizer"})
		add("Under the project's tests", "An outcome other than \"confirmed\" does not show that a label is false.", 1,
			mix(c.byOutcome, nil, 2))
		add("Confirmed, by weakness", "", len(c.confirmedByCWE), mix(c.confirmedByCWE, Weakness, 2))
	}
	add("Weaknesses", "Each sample counts once, under its first CWE.", c.samples, mix(c.byCWE, Weakness, 0))
	add("Kinds of edit", "", c.samples, mix(c.byEdit, nil, 0))
	if examples := c.bestExamples(); len(examples) > 0 {
		note := "One for each of the commonest weaknesses, chosen for evidence, shortness and score, so they are " +
			"not typical. To see a random sample, run flawgraft review on this folder."
		p.Sections = append(p.Sections, Section{Title: "Examples", Note: note, Plots: examples})
	}
	return p
}

// mix shows a tally's shares. title, which may be nil, gives a name its full form.
func mix(t schema.Tally, title func(string) string, series int) (bars Bars) {
	const mostRows = 30
	total := t.Total()
	rest := total
	for i, name := range t.CommonestFirst() {
		count := t[name]
		if i == mostRows {
			name, count = "others", rest
		} else if title != nil {
			name = title(name)
		}
		bars.Rows = append(bars.Rows, Bar{
			name, Thousands(count) + " · " + percent(float64(count)/float64(max(total, 1))), float64(count), series,
		})
		rest -= count
		if i == mostRows {
			break
		}
	}
	return bars
}

func (c *census) funnel(r run) (bars Bars) {
	add := func(name string, count, series int) {
		bars.Rows = append(bars.Rows, Bar{name, Thousands(count), float64(count), series})
	}
	if r.Functions > 0 {
		add("functions found", r.Functions, 5)
		add("functions with a sample", r.Hosts, 5)
	}
	add("samples made", c.samples, 0)
	add("with flow evidence or better", c.byLevel[string(schema.LevelFlow)]+c.byLevel[string(schema.LevelSanitizer)], 0)
	if tried := c.byOutcome.Total(); tried > 0 {
		compiled := tried - c.byOutcome[string(schema.OutcomeDoesNotCompile)]
		add("put to the project's tests", tried, 2)
		add("compile", compiled, 2)
		add("reached by a test", compiled-c.byOutcome[string(schema.OutcomeNotReached)], 2)
	}
	add("confirmed by a sanitizer", c.confirmedByCWE.Total(), 2)
	return bars
}

func (c *census) precisionNote() string {
	note := "The mean score is the model's own estimate of how many of the best-scoring samples undo a real fix " +
		"exactly. It is not how many are vulnerable."
	if len(c.byOutcome) > 0 {
		note += " The confirmed share, with its 95% interval, is of those that a test reached."
	}
	return note
}

// precision lowers a threshold through the scores, with a point for each twentieth of the samples.
func (c *census) precision() Curves {
	expected, confirmed := Curve{Name: "mean score"}, Curve{Name: "confirmed by a sanitizer", Series: 2}
	var above scoreBin
	for i, bin := range c.byScore {
		before := above.samples
		above.join(bin)
		if bin.samples == 0 || 20*above.samples/c.samples == 20*before/c.samples {
			continue
		}
		coverage, mean := float64(above.samples)/float64(c.samples),
			float64(above.millionths)/1e6/float64(above.samples)
		tip := fmt.Sprintf("%s samples score about %.2g or more: ", Thousands(above.samples),
			math.Pow(scoreStep, float64(i+1)))
		expected.Points = append(expected.Points, Point{coverage, stats.Estimate{Value: mean}, tip + percent(mean)})
		if share := stats.Wilson(above.confirmed, above.reached); above.reached > 0 {
			confirmed.Points = append(confirmed.Points, Point{coverage, share, tip + share.String()})
		}
	}
	if len(confirmed.Points) == 0 {
		return Curves{X: "samples kept, best score first", Y: "mean score", Series: []Curve{expected}}
	}
	return Curves{X: "samples kept, best score first", Y: "precision", Series: []Curve{expected, confirmed}}
}

func (c *census) bestExamples() (examples []Plot) {
	const most = 6
	for _, cwe := range c.byCWE.CommonestFirst() {
		if sample, err := dataset.DecodeSample(c.examples[cwe].line); err == nil && len(examples) < most {
			examples = append(examples, example{sample})
		}
	}
	return examples
}
