package dataset

import (
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"
)

// Detection is what a detector said of one function.
type Detection struct {
	ID string
	// Label is LabelUnknown where only Probability was given.
	Label       Label
	Probability float64
	// Lines, which count from the function's first, and CWE are optional.
	Lines []int
	CWE   []string
	At    Place
}

var errNoDetection = errors.New(`a prediction needs "id", and "prediction" (0 or 1) or "probability"`)

// ReadDetections streams a table of a detector's predictions.
// A *RecordError is one bad record; any other error ends the file.
func ReadDetections(path string) iter.Seq2[Detection, error] {
	return func(yield func(Detection, error) bool) {
		for r, err := range tableRows(path) {
			var d Detection
			if errors.Is(err, errNoHeader) {
				err = inFile(path, because(errNoDetection, "this is no JSON, and has no CSV header that names them"))
			} else if err == nil {
				if d, err = r.detection(); err != nil {
					err = &RecordError{r.at, err}
				}
			}
			if !yield(d, err) {
				return
			}
		}
	}
}

func (r *row) detection() (d Detection, err error) {
	d = Detection{ID: r.text(fieldID, fieldIdx), Lines: numbersIn(r.text(fieldLines, fieldFlawLines, fieldLine)), CWE: parseCWEs(r.text(fieldCWE)), At: r.at}
	label, probability := r.text(fieldPrediction), r.text(fieldProbability, fieldScore)
	// Beside a probability, "target" or "label" is more likely the truth than the answer.
	if label == "" && probability == "" {
		label = r.text(fieldTarget, fieldVulnerable)
	}
	if d.ID == "" || label == "" && probability == "" {
		return d, errNoDetection
	}
	if d.Label, err = parseLabel(label); err != nil || d.Label != LabelUnknown {
		return d, err
	}
	number, isPercent := strings.CutSuffix(strings.Replace(probability, ",", ".", 1), "%")
	if d.Probability, err = strconv.ParseFloat(strings.TrimSpace(number), 64); isPercent {
		d.Probability /= 100
	}
	if inRange := d.Probability >= 0 && d.Probability <= 1; err != nil || !inRange {
		return d, because(ErrValue, "probability %.40q is not between 0 and 1", probability)
	}
	return d, nil
}

// ReadText returns a file's text, decompressed and without a byte-order mark.
func ReadText(path string) ([]byte, error) {
	in, err := diskFile(path).openText()
	if err != nil {
		return nil, inFile(path, err)
	}
	defer in.Close()
	text, err := io.ReadAll(in)
	if err != nil {
		return nil, inFile(path, err)
	}
	return text, nil
}
