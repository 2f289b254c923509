package dataset

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// This file decides what of a row that was read survives into a row that is written.

// fixedColumnsKey holds, in the one row of a pair that was read from two, what the fixed version's row had of its own.
const fixedColumnsKey = "fixed_columns"

// keepColumns gives the record its row's columns, and marks those that its fields now stand for.
func (r *row) keepColumns(record *Record) {
	var supplied [fieldCount]bool
	for i := range r.columns {
		c := &r.columns[i]
		first := !supplied[c.field]
		supplied[c.field] = supplied[c.field] || !isMissing(c.cell())
		switch f := c.field; {
		case f == fieldDiff:
		case f.isCode():
			// Another form of the code, such as LineVul's without comments, must not be taken for the code again.
			c.absorbed = !strings.Contains(c.Text, "{") || slices.Contains(record.Texts(), c.Text)
			if !c.absorbed {
				c.field = ignored
			}
		case f.isLabel(), f == fieldFlawLines, f == fieldFlawText, f == fieldFlawIndex, f == fieldFixedColumns:
			c.absorbed = true
		case f.isProvenance():
			c.absorbed = first
		case f.isOfSample():
			c.absorbed = record.HasEvidence() || record.IsDecoy()
		}
	}
	record.columns = [2]Columns{r.columns, r.columns}
}

// readFixedColumns restores the two rows of a pair that was written as one.
func (r *row) readFixedColumns(record *Record) {
	own, err := ParseColumns([]byte(r.text(fieldFixedColumns)))
	if err != nil {
		return
	}
	fixed := &row{columns: slices.Clone(r.columns)}
	for _, c := range own {
		if at := fixed.columns.named(c.Name); at >= 0 {
			c.absorbed = fixed.columns[at].absorbed
			fixed.columns[at] = c
		} else if c.Kind != 'n' {
			c.absorbed = c.field.isProvenance()
			fixed.columns = append(fixed.columns, c)
		}
	}
	fixed.fill()
	if record.columns[0] != nil {
		record.columns[1] = fixed.columns
	}
	record.sideIndexes = [2]string{r.text(fieldIdx), fixed.text(fieldIdx)}
	record.sideIDs = [2]string{r.text(fieldID, fieldIdx), fixed.text(fieldID, fieldIdx)}
	if record.sideIDs[0] == record.sideIDs[1] {
		record.sideIDs = record.sideIndexes
	}
}

// Number returns the whole number by which the input knew one of the record's Sides, if it had one of its own.
func (r *Record) Number(side int) (number int, ok bool) {
	ids := []string{r.Index, r.ID}
	if r.IsPair() {
		ids = []string{r.sideIndexes[side], r.sideIDs[side]}
	}
	for _, id := range ids {
		if number, err := strconv.Atoi(PlainID(id)); err == nil && number >= 0 {
			return number, true
		}
	}
	return 0, false
}

// SideRow completes the columns that a format has for one of the record's Sides, with all else that is known of it.
func (r *Record) SideRow(side int, own ...Column) Columns {
	source := r.columns[side]
	for i, c := range own {
		// A column that the input had under the same name keeps its spelling, such as "None" or "NVD-CWE-Other".
		at := source.named(c.Name)
		if at >= 0 && source[at].field == c.field && source.isVerbatim(c.field) &&
			(source[at].Kind == c.Kind || source[at].Kind == 'n') {
			own[i] = source[at]
		}
	}
	return r.withSource(r.withKnown(own, side), source)
}

func (cs Columns) isVerbatim(f field) bool {
	return slices.Contains([]field{fieldCWE, fieldCVE, fieldDate, fieldFile, fieldCommit}, f) ||
		f == fieldProject && cs.withField(fieldOwner) < 0
}

// Row completes the columns that a format has for the whole record.
func (r *Record) Row(own ...Column) Columns {
	return r.withFixedColumns(r.withSource(r.withKnown(own, 0), r.columns[0]))
}

// withKnown adds the record's fields that have a value and no column as yet.
func (r *Record) withKnown(row Columns, side int) Columns {
	hasLines := row.withField(fieldFlawIndex) >= 0
	var room [usualColumns]Column
	known := r.appendKnown(room[:0], side)
	row = slices.Grow(row, len(known)/2)
	for _, c := range known {
		if at := row.withField(fieldOrigin); c.field == fieldOrigin && at >= 0 && row[at].Text != c.Text {
			c = TextColumn("sample_origin", c.Text)
		}
		if row.withField(c.field) >= 0 || c.field == fieldFlawLines && hasLines {
			continue
		}
		source := r.columns[side]
		if at := source.withField(c.field); at >= 0 && !source[at].mapped && !c.field.isOfSample() {
			c.Name = source[at].Name
		}
		row = append(row, c)
	}
	return row
}

// KnownColumns returns, under our own keys, the fields that have a value for one of the Sides,
// apart from the id, the code and the label.
func (r *Record) KnownColumns(side int) Columns {
	return r.appendKnown(make(Columns, 0, usualColumns), side)
}

func (r *Record) appendKnown(known Columns, side int) Columns {
	text := func(name, value string) {
		if value != "" {
			known = append(known, TextColumn(name, value))
		}
	}
	number := func(name string, value int) {
		if value != 0 {
			known = append(known, IntColumn(name, value))
		}
	}
	text("source", r.Source)
	text("project", r.Project)
	text("commit", r.Commit)
	text("cve", r.CVE)
	if len(r.CWE) > 0 {
		known = append(known, JSONColumn("cwe", r.CWE))
	}
	text("crash_type", r.CrashType)
	text("date", r.Date)
	text("file", r.File)
	text("function", r.Function)
	number("functions_in_fix", r.FunctionsInFix)
	text("signal", string(r.Signal))
	text("family", r.Family)
	text("revision", r.Revision)
	text("license", r.License)
	if side > 0 {
		return known
	}
	if len(r.FlawLines) > 0 {
		known = append(known, JSONColumn("flaw_lines", r.FlawLines))
	}
	if r.HasEvidence() || r.IsDecoy() {
		text("origin", r.Origin)
		number("line", r.Line)
		number("offset", r.Offset)
		number("rank", r.Rank)
		known = append(known, JSONColumn("edit", r.Edit))
	}
	if r.HasEvidence() {
		known = append(known, JSONColumn("score", r.Score), JSONColumn("evidence", r.Evidence))
	}
	if r.IsDecoy() {
		known = append(known, TextColumn("sample", r.SampleID), JSONColumn("harmless", r.Harmless))
	}
	return known
}

// withSource adds the input's columns that nothing in the row stands for. One whose name is taken, or would be
// misread, gets "source_" before it.
func (r *Record) withSource(row, source Columns) Columns {
	for _, c := range source {
		if c.absorbed || r.isRedundant(c, row) {
			continue
		}
		if c.Name == "" { // the index of a pandas table
			c.Name = "index"
		}
		if c.mapped && c.field == fieldID {
			c.Name = "id"
		}
		for taken := c.field == ignored && fieldNamed(c.Name) != ignored; taken || row.named(c.Name) >= 0; {
			c.Name, c.field, taken = "source_"+c.Name, ignored, false
		}
		row = append(row, c)
	}
	return row
}

// isRedundant reports whether a column says what the row already does, or is the mark of a pair in two rows.
func (r *Record) isRedundant(c Column, row Columns) bool {
	switch c.field {
	case fieldLanguage:
		return row.withField(fieldLanguage) >= 0
	case fieldPairID:
		return r.IsPair() || isMissing(c.cell())
	case fieldID, fieldIdx, fieldOrigin:
		// A number that is a record's only id is written as the id, but that of one side of a pair is not.
		if at := row.withField(fieldIdx); c.field == fieldIdx && (at >= 0 || r.sideIndexes[1] != "") {
			return isMissing(c.cell()) || at >= 0 && row[at].Text == PlainID(c.Text)
		}
		return isMissing(c.cell()) || slices.ContainsFunc(row, func(own Column) bool {
			return own.field.isID() && (own.Text == PlainID(c.Text) || own.Text == c.Text)
		})
	}
	return false
}

// withFixedColumns adds what the fixed version's row had that the vulnerable one's had not.
func (r *Record) withFixedColumns(row Columns) Columns {
	var differing Columns
	for _, c := range r.columns[1] {
		at := r.columns[0].named(c.Name)
		isOwn := !c.absorbed || r.columns[1].isVerbatim(c.field) || c.field == fieldID
		if isOwn && (at < 0 || r.columns[0][at].Text != c.Text) {
			differing = append(differing, c)
		}
	}
	if len(differing) == 0 {
		return row
	}
	slices.SortStableFunc(differing, func(a, b Column) int { return strings.Compare(a.Name, b.Name) })
	return append(row, rawColumn(fixedColumnsKey, string(differing.AppendJSON(nil))))
}

// OriginColumn names where a row of one function came from: its record's id, unless the input had a mere row number
// beside an origin of its own.
func (r *Record) OriginColumn() Column {
	source := r.columns[0]
	if at := source.withField(fieldOrigin); at >= 0 && source.withField(fieldID) < 0 && !isMissing(source[at].cell()) {
		return TextColumn("origin", source[at].Text)
	}
	return TextColumn("origin", r.ID)
}

// LabelColumn is the label as 1 or 0. It must be known.
func LabelColumn(name string, label schema.Label) Column { return IntColumn(name, *label.Target()) }
