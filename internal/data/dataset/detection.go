package dataset

import (
	"errors"
	"iter"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Detection is what a detector said of one function.
type Detection struct {
	ID string
	// Label is LabelUnknown where only Probability was given.
	Label schema.Label
	// Probability is given if Scored is set. Beside a label it may be any score that is higher when the detector is
	// surer.
	Probability float64
	Scored      bool
	// Lines, which count from the function's first, and CWE are optional.
	Lines []int
	CWE   []string
	At    Place
}

var errNoDetection = errors.New(`a prediction needs "id", and "prediction" (0 or 1) or "probability"`)

// ReadDetections streams a table of a detector's predictions. One without a header is PrimeVul's or CodeXGLUE's.
// A *RecordError is one bad record; any other error ends the file.
func ReadDetections(path string) iter.Seq2[Detection, error] {
	return parsed(detectionRows(path), (*row).detection)
}

func detectionRows(path string) rows {
	return func(yield func(*row, error) bool) {
		for r, err := range tableRows(path) {
			if errors.Is(err, errNoHeader) {
				bareRows(path)(yield)
				return
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// bareRows reads lines of an id, a label and a probability, or of an id and either. Lines above the first are a title.
func bareRows(path string) rows {
	return func(yield func(*row, error) bool) {
		text, err := ReadText(path)
		if err != nil {
			yield(nil, err)
			return
		}
		var lines [][]string
		labels := true
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
			cells := bareCells(line)
			lines = append(lines, cells)
			if len(cells) == 2 && isNumber(cells[1]) {
				_, err := parseLabel(cells[1])
				labels = labels && err == nil
			}
		}
		begun := false
		for i, cells := range lines {
			r := &row{at: Place{path, i + 1}}
			columns := []field{fieldIdx, fieldPrediction, fieldProbability}
			if len(cells) == 2 && !labels {
				columns = []field{fieldIdx, fieldProbability}
			}
			for at := 0; at < len(cells) && len(cells) <= len(columns); at++ {
				r.set(columns[at], cells[at])
			}
			if _, err := r.detection(); !begun && err != nil {
				continue
			}
			begun = true
			if len(cells) > 0 && !yield(r, nil) {
				return
			}
		}
		if !begun {
			yield(nil, inFile(path,
				because(errNoDetection,
					"this is no JSON, has no CSV header that names them, and no line of an id, a label and a "+
						"probability")))
		}
	}
}

// bareCells splits a line at the least ambiguous separator that it has, and drops the empty cells at its end.
func bareCells(line string) []string {
	cells := strings.Fields(line)
	for _, separator := range []string{"\t", ";", "|", ","} {
		if strings.Contains(line, separator) {
			cells = strings.Split(line, separator)
			break
		}
	}
	for i := range cells {
		cells[i] = strings.Trim(cells[i], " \t\n\"")
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (r *row) detection() (d Detection, err error) {
	d = Detection{
		ID: r.text(fieldID, fieldIdx), Lines: numbersIn(r.text(fieldLines, fieldFlawLines, fieldLine)),
		CWE: parseCWEs(r.text(fieldCWE)), At: r.at,
	}
	label, probability := r.text(fieldPrediction), r.text(fieldProbability, fieldScore)
	// Beside a probability, "target" or "label" is more likely the truth than the answer.
	if label == "" && probability == "" {
		label = r.text(fieldTarget, fieldVulnerable)
	}
	if d.ID == "" || label == "" && probability == "" {
		return d, errNoDetection
	}
	d.Probability, err = parseNumber(probability)
	d.Scored = err == nil
	if d.Label, err = parseLabel(label); err != nil || d.Label != schema.LabelUnknown {
		return d, err
	}
	if !d.Scored || d.Probability < 0 || d.Probability > 1 {
		return d, because(ErrValue, "probability %.40q is not between 0 and 1", probability)
	}
	return d, nil
}

// HoldsDetections tells a detector's predictions for a dataset from an editor's, which have an origin and a
// variant. Those that look like neither are a detector's if the dataset begins with a single function.
func HoldsDetections(path, dataset string) bool {
	for r, err := range detectionRows(path) {
		if err == nil &&
			(r.present[fieldOrigin] || r.present[fieldRank] || len(r.cells[fieldVulnerable]) > len("false")) {
			return false
		}
		if err == nil && (r.present[fieldID] || r.present[fieldIdx]) {
			return true
		}
		if !IsRecordError(err) {
			break
		}
	}
	for record, err := range Read(dataset) {
		return err == nil && !record.IsPair()
	}
	return false
}
