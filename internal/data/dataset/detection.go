package dataset

import (
	"errors"
	"iter"
	"slices"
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

var (
	errNoDetection = errors.New(`a prediction needs "id", and "prediction" (0 or 1) or "probability"`)
	errTwoLabels   = errors.New("this file has no header and two columns of labels, so the prediction could be " +
		"either; add a header such as id,target,prediction")
)

// lackOfColumns says what a table of predictions has in place of what it needs.
func lackOfColumns(need error, found Columns, example string) error {
	return because(need, "found %s; name yours with --map OURS=THEIRS, as in --map %s", found.describe(), example)
}

// WithoutAnswers is the map for the dataset that predictions are scored on, whose label may be named as the
// prediction is in the other file.
func (m *ColumnMap) WithoutAnswers() *ColumnMap {
	return &ColumnMap{slices.DeleteFunc(slices.Clone(m.all()), func(each *mapping) bool {
		return each.field == fieldPrediction || each.field == fieldProbability || each.field == fieldLines
	})}
}

// ReadDetections streams a table of a detector's predictions. A column counts by its name, and by its place only
// in a file with no header, as PrimeVul and CodeXGLUE write. A *RecordError is one bad record; any other error ends
// the file.
func (r Reader) ReadDetections(path string) iter.Seq2[Detection, error] {
	return parsed(r.detectionRows(path), (*row).detection)
}

func (r Reader) detectionRows(path string) rows {
	return func(yield func(*row, error) bool) {
		for row, err := range r.tableRows(path) {
			if errors.Is(err, errNoHeader) {
				r.plainRows(path)(yield)
				return
			}
			if !yield(row, err) {
				return
			}
		}
	}
}

// plainLine is a line of a file that the CSV reader found no header in.
type plainLine struct {
	cells []string
	// separator is empty for white space.
	separator string
}

// isData reports whether the line ends in a label or a number, which a header does not.
func (l plainLine) isData() bool {
	if len(l.cells) < 2 {
		return false
	}
	_, err := parseLabel(l.cells[len(l.cells)-1])
	return err == nil || isNumber(l.cells[len(l.cells)-1])
}

// heads tells a header from a title, by whether it is divided as the first line of data is.
func (l plainLine) heads(data plainLine) bool {
	return l.separator == data.separator && len(l.cells) > 1 && (l.separator != "" || len(l.cells) == len(data.cells))
}

// splitPlainly splits a line at the least ambiguous separator that it has, and drops the empty cells at its end.
func splitPlainly(text string) plainLine {
	l := plainLine{cells: strings.Fields(text)}
	for _, separator := range []string{"\t", ";", "|", ","} {
		if strings.Contains(text, separator) {
			l = plainLine{strings.Split(text, separator), separator}
			break
		}
	}
	for i := range l.cells {
		l.cells[i] = strings.Trim(l.cells[i], " \t\n\"")
	}
	for len(l.cells) > 0 && l.cells[len(l.cells)-1] == "" {
		l.cells = l.cells[:len(l.cells)-1]
	}
	return l
}

// plainRows reads lines of an id, a label and a probability, or of an id and either, below any title.
func (r Reader) plainRows(path string) rows {
	return func(yield func(*row, error) bool) {
		text, err := ReadText(path)
		if err != nil {
			yield(nil, err)
			return
		}
		var lines []plainLine
		for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
			lines = append(lines, splitPlainly(line))
		}
		first, header, err := r.plainHeader(lines)
		if err != nil {
			yield(nil, inFile(path, err))
			return
		}
		for i := first; i < len(lines); i++ {
			row, cells := &row{at: Place{path, i + 1}, columns: header}, lines[i].cells
			for at := 0; at < len(cells) && len(cells) <= len(header); at++ {
				row.set(header[at].field, cells[at])
			}
			if len(cells) > 0 && !yield(row, nil) {
				return
			}
		}
	}
}

// plainHeader finds the first line of data, and the columns. It refuses a header that lacks the names that are needed.
func (r Reader) plainHeader(lines []plainLine) (first int, header Columns, err error) {
	named := func(names ...string) (columns Columns) {
		for _, name := range names {
			columns = append(columns, r.rules().column(name))
		}
		columns.settle()
		return columns
	}
	first = slices.IndexFunc(lines, plainLine.isData)
	if first < 0 {
		return 0, nil, lackOfColumns(errNoDetection, named(append(lines, plainLine{})[0].cells...), predictionExample)
	}
	// A title may end in a number, as in "Run 1".
	for first+1 < len(lines) && len(lines[first+1].cells) > 1 && lines[first].separator != lines[first+1].separator {
		first++
	}
	for _, above := range slices.Backward(lines[:first]) {
		if above.heads(lines[first]) {
			header = named(above.cells...)
			if header.withField(fieldPrediction) < 0 && header.withField(fieldProbability) < 0 &&
				header.withField(fieldTarget) < 0 {
				return 0, nil, lackOfColumns(errNoDetection, header, predictionExample)
			}
			return first, header, nil
		}
	}
	header, err = columnsByPlace(lines[first:])
	return first, header, err
}

const predictionExample = "prediction=y_pred"

// columnsByPlace takes the last column for probabilities if it has any number but 0 and 1.
func columnsByPlace(lines []plainLine) (Columns, error) {
	const id, label, probability = 0, 1, 2
	hasThree, onlyLabels, contradicts := false, true, false
	for _, line := range lines {
		if !line.isData() {
			continue
		}
		last, err := parseLabel(line.cells[len(line.cells)-1])
		given, _ := parseLabel(line.cells[label])
		hasThree, onlyLabels = hasThree || len(line.cells) > probability, onlyLabels && err == nil
		contradicts = contradicts || last != given
	}
	columns := Columns{id: TextColumn("id", ""), label: TextColumn("prediction", ""), TextColumn("probability", "")}
	switch {
	case hasThree && onlyLabels && contradicts:
		return nil, errTwoLabels
	case !hasThree && !onlyLabels:
		return slices.Delete(columns, label, probability), nil
	}
	return columns, nil
}

func (r *row) detection() (d Detection, err error) {
	d = Detection{
		ID: r.text(fieldID, fieldIdx), Lines: numbersIn(r.text(fieldLines, fieldFlawLines, fieldLine)),
		CWE: parseCWEs(r.text(fieldCWE)), At: r.at,
	}
	label, probability := r.text(fieldPrediction), r.text(fieldProbability, fieldScore)
	// Beside a probability or a column of unknown meaning, "target" or "label" may be the truth and not the answer.
	isUnknown := func(c Column) bool { return c.field == ignored }
	if !r.present[fieldPrediction] && !r.present[fieldProbability] && !r.present[fieldScore] &&
		!slices.ContainsFunc(r.columns, isUnknown) {
		label = r.text(fieldTarget, fieldVulnerable)
	}
	if d.ID == "" || label == "" && probability == "" {
		return d, lackOfColumns(errNoDetection, r.columns, predictionExample)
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
func (r Reader) HoldsDetections(path, dataset string) bool {
	for row, err := range r.detectionRows(path) {
		if err == nil &&
			(row.present[fieldOrigin] || row.present[fieldRank] || len(row.cells[fieldVulnerable]) > len("false")) {
			return false
		}
		if err == nil && (row.present[fieldID] || row.present[fieldIdx]) {
			return true
		}
		if !IsRecordError(err) {
			break
		}
	}
	for record, err := range (Reader{Map: r.Map.WithoutAnswers()}).Read(dataset) {
		return err == nil && !record.IsPair()
	}
	return false
}
