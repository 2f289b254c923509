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
	"github.com/flawgraft/flawgraft/internal/data/label"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/ml/stats"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// run is what a report takes from a manifest.
type run struct {
	Program string `json:"program"`
	Model   string `json:"model"`
	// Options has the flags of whichever command made the folder.
	Options   map[string]json.RawMessage `json:"options"`
	Shard     string                     `json:"shard"`
	Functions int                        `json:"functions"`
	Hosts     int                        `json:"functions_with_sample"`
	Decoys    int                        `json:"decoys"`
	Skipped   schema.Tally               `json:"skipped"`
	// SkippedFiles is a part of Skipped.
	SkippedFiles schema.Tally `json:"skipped_files"`
}

// sampleFolder is all that the report of a folder of samples is made from.
type sampleFolder struct {
	census
	run run
	// rejected counts the samples that verify took out because they do not compile.
	rejected int
	labels   *label.Set
	realism  []rated
}

// WriteSamples gives a folder of samples its report, which depends on the folder's other files alone.
func WriteSamples(folder string) error {
	path := filepath.Join(folder, File)
	if earlier, err := os.ReadFile(path); err == nil && !bytes.Contains(earlier, Render(signature)) {
		return fmt.Errorf("%s already exists and flawgraft did not write it", path)
	}
	f, err := readFolder(folder)
	if err != nil {
		return err
	}
	return cmp.Or(output.Adopt(folder, File), output.Replace(path, f.page().HTML()))
}

func readFolder(folder string) (f *sampleFolder, err error) {
	f = new(sampleFolder)
	if err := f.read(filepath.Join(folder, schema.SamplesFile)); err != nil {
		return nil, err
	}
	var rejected census
	err = rejected.read(filepath.Join(folder, schema.RejectedFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.rejected = rejected.samples
	f.byOutcome.Add(rejected.byOutcome)
	// verify also takes samples that have no manifest. The report then goes without its figures.
	manifest, err := os.ReadFile(filepath.Join(folder, schema.ManifestFile))
	if err != nil || json.Unmarshal(manifest, &f.run) != nil {
		f.run = run{}
	}
	if f.labels, err = label.Read(folder); err != nil {
		return nil, err
	}
	f.realism, err = readRealism(folder, f.labels)
	return f, err
}

// The series that have a meaning in the report of a folder.
const (
	seriesSamples   = 0
	seriesUndecided = 1
	seriesProven    = 2
	seriesBroken    = 4
	seriesNeutral   = 5
)

func (f *sampleFolder) page() Page {
	p := Page{Title: "Generated samples", Summary: f.summary(), Tiles: f.tiles()}
	if f.isGiven() {
		p.Title = "Checked pairs"
	}
	if f.run.Model != "" {
		p.Subtitle = "Made by " + f.run.Program + " with the model " + f.run.Model + "."
	} else if f.run.Program != "" {
		p.Subtitle = "Made by " + f.run.Program + "."
	}
	half := func(title, note string, plots ...Plot) {
		p.Sections = append(p.Sections, Section{Title: title, Note: note, Half: true, Plots: plots})
	}
	half("Evidence funnel", "Flow evidence is a static analysis's finding. A sanitizer's report shows the fault "+
		"in a real run.", append([]Plot{f.funnel()}, f.run.skippedBars()...)...)
	if f.samples == 0 {
		return p
	}
	if f.byScore[scoreBins-1].score.count < f.samples {
		half("Score against coverage", f.scoreNote(), f.scoreCurves())
	}
	if len(f.byOutcome) > 0 {
		half("When built and run", `An outcome other than "confirmed" does not show that a label is false.`,
			f.outcomeBars())
	}
	if len(f.confirmedByCWE) > 0 {
		half("Confirmed, by weakness", "", tallyBars(f.confirmedByCWE, Weakness, seriesProven))
	}
	half("Weaknesses", "Each sample counts once, under its first CWE.", tallyBars(f.byCWE, Weakness, seriesSamples))
	if !f.isGiven() {
		half("Kinds of edit", "", tallyBars(f.byEdit, EditName, seriesSamples))
	}
	for _, r := range f.realism {
		p.Sections = append(p.Sections, RealismSection(r.Result, r.models))
	}
	if len(f.byProject) > 1 {
		half("Projects", "The samples from each.", everyBar(f.byProject, nil, seriesSamples))
	}
	if mix := f.mixSection(); len(mix.Plots) > 0 {
		p.Sections = append(p.Sections, mix)
	}
	if examples := f.bestExamples(); len(examples) > 0 {
		note := "One for each of the commonest weaknesses, chosen for evidence, shortness and score, so they are " +
			"not typical. A line marked ! is where the flaw does its harm. To see a random sample, run flawgraft " +
			"review on this folder."
		p.Sections = append(p.Sections, Section{Title: "Examples", Note: note, Plots: examples})
	}
	return p
}

func (f *sampleFolder) tiles() []Tile {
	tiles := []Tile{{Thousands(f.samples), "samples, flawed on purpose"}}
	switch {
	case f.isGiven():
		shown := f.samples - f.atLevel(schema.LevelNone)
		tiles = []Tile{{Thousands(f.samples), "pairs checked"}, {Thousands(shown), "with a flaw shown"}}
	case f.run.Functions > 0:
		share := percent(float64(f.run.Hosts) / float64(f.run.Functions))
		tiles = append(tiles, Tile{share, "of " + Thousands(f.run.Functions) + " functions gave one"})
	}
	tiles = append(tiles, Tile{Thousands(len(f.byCWE) - min(f.byCWE[noFlawShown], 1)), "weaknesses"})
	if len(f.byOutcome) > 0 {
		tiles = append(tiles, Tile{Thousands(f.confirmedByCWE.Total()), "confirmed by a sanitizer"})
	}
	return tiles
}

// everyBar shows a tally's shares. title, which may be nil, gives a name its full form.
func everyBar(t schema.Tally, title func(string) string, series int) (bars Bars) {
	total := t.Total()
	for _, name := range t.CommonestFirst() {
		count := t[name]
		if title != nil {
			name = title(name)
		}
		bars.Rows = append(bars.Rows, shareBar(name, count, total, series))
	}
	return bars
}

func shareBar(name string, count, total, series int) Bar {
	return Bar{name, Thousands(count) + " · " + percent(float64(count)/float64(max(total, 1))), float64(count), series}
}

// tallyBars is everyBar with the rarest joined in one row.
func tallyBars(t schema.Tally, title func(string) string, series int) Bars {
	const mostRows = 30
	bars := everyBar(t, title, series)
	if len(bars.Rows) > mostRows {
		rest := 0
		for _, row := range bars.Rows[mostRows:] {
			rest += int(row.Value)
		}
		bars.Rows = append(bars.Rows[:mostRows], shareBar("others", rest, t.Total(), series))
	}
	return bars
}

// skippedBars says why functions gave no sample, and apart from them why files gave none.
func (r run) skippedBars() (plots []Plot) {
	add := func(title string, causes schema.Tally) {
		if len(causes) > 0 {
			bars := tallyBars(causes, nil, seriesNeutral)
			bars.Title = title + ": " + Thousands(causes.Total())
			plots = append(plots, bars)
		}
	}
	functions := schema.Tally{}
	for cause, count := range r.Skipped {
		if count > r.SkippedFiles[cause] {
			functions[cause] = count - r.SkippedFiles[cause]
		}
	}
	if r.SkippedFiles == nil && functions.Total() > r.Functions-r.Hosts { // the manifest does not tell them apart
		add("Files and functions that gave no sample", functions)
		return plots
	}
	add("Functions that gave no sample", functions)
	add("Files left out, and records that could not be read", r.SkippedFiles)
	return plots
}

func (c *census) outcomeBars() Bars {
	series := map[schema.Outcome]int{
		schema.OutcomeConfirmed: seriesProven, schema.OutcomeNotReached: seriesNeutral,
		schema.OutcomeNotBuilt: seriesNeutral, schema.OutcomeDoesNotCompile: seriesBroken,
	}
	bars := tallyBars(c.byOutcome, nil, seriesUndecided)
	for i := range bars.Rows {
		row := &bars.Rows[i]
		outcome := schema.Outcome(row.Name)
		row.Name, row.Series = OutcomeName(outcome), cmp.Or(series[outcome], seriesUndecided)
	}
	return bars
}

func (f *sampleFolder) funnel() (bars Bars) {
	add := func(name string, count, series int) {
		bars.Rows = append(bars.Rows, Bar{name, Thousands(count), float64(count), series})
	}
	if f.run.Functions > 0 && !f.isGiven() {
		add("functions found", f.run.Functions, seriesNeutral)
		add("functions with a sample", f.run.Hosts, seriesNeutral)
	}
	add("samples", f.samples+f.rejected, seriesSamples)
	if f.rejected > 0 {
		add("left after compiling", f.samples, seriesSamples)
	}
	add("with flow evidence or better", f.samples-f.atLevel(schema.LevelNone), seriesSamples)
	if len(f.byOutcome) > 0 {
		add("reached by a test", f.reached(), seriesUndecided)
		add("confirmed by a sanitizer", f.confirmedByCWE.Total(), seriesProven)
	}
	return bars
}

func (c *census) reached() (samples int) {
	for _, bin := range c.byScore {
		samples += bin.reached
	}
	return samples
}

func (c *census) scoreNote() string {
	note := "A score is the model's own estimate that an edit undoes a real fix exactly. It is not the chance that " +
		"the sample is vulnerable."
	if c.reached() > 0 {
		note += " The confirmed share, with its 95% interval, is of those that a test reached."
	}
	return note
}

// scoreCurves lowers a threshold through the scores.
func (c *census) scoreCurves() Curves {
	const points = 20
	expected := Curve{Name: "mean score", Series: seriesSamples}
	confirmed := Curve{Name: "confirmed by a sanitizer", Series: seriesProven}
	var above scoreBin
	for i, bin := range c.byScore {
		before := above.score.count
		above.join(bin)
		kept := above.score.count
		if points*kept/c.samples == points*before/c.samples {
			continue
		}
		coverage, score := float64(kept)/float64(c.samples), above.score.value()
		tip := fmt.Sprintf("%s samples score about %.2g or more: ", Thousands(kept), math.Pow(scoreStep, float64(i+1)))
		expected.Points = append(expected.Points, Point{coverage, stats.Estimate{Value: score}, tip + percent(score)})
		if above.reached > 0 {
			share := stats.Wilson(above.confirmed, above.reached)
			confirmed.Points = append(confirmed.Points, Point{coverage, share, tip + share.String()})
		}
	}
	plot := Curves{X: "samples kept, best score first", Y: "mean score", Series: []Curve{expected}}
	if len(confirmed.Points) > 0 {
		plot.Y, plot.Series = "mean score; confirmed share", append(plot.Series, confirmed)
	}
	return plot
}

func (c *census) bestExamples() (examples []Plot) {
	const most = 6
	for _, weakness := range c.byCWE.CommonestFirst() {
		sample, err := dataset.DecodeSample(c.examples[weakness].line)
		if err == nil && len(examples) < most && (weakness != noFlawShown || len(c.byCWE) == 1) {
			examples = append(examples, example{sample})
		}
	}
	return examples
}
