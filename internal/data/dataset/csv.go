package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrCSV marks a row that does not fit its table.
var ErrCSV = errors.New("damaged CSV row")

var errNoHeader = errors.New("not a dataset: no JSON, and no CSV header that names a column of code")

// maxTitleLines is how far down a header is looked for.
const maxTitleLines = 30

// csvReader is not encoding/csv because that rewrites the CRLF in code, holds every cell of a row, and
// has no bound on one. Here a column that no format reads is skipped as it streams past.
type csvReader struct {
	in        *bufio.Reader
	separator byte
	rules     columnRules
	header    Columns
	// lineEnd is the header's. If it is not LF, the whole file was converted, and its cells are converted back.
	lineEnd string
	cell    boundedText
	// row counts as a spreadsheet does.
	row int
}

func csvRows(t *textFile) rows {
	return func(yield func(*row, error) bool) {
		c := csvReader{in: t.Reader, rules: t.rules}
		head, err := t.head()
		if err == nil {
			err = c.readHeader(head)
		}
		for err == nil {
			c.row++
			r := &row{at: Place{t.path, c.row}}
			var blank bool
			if blank, err = c.readRow(r); IsRecordError(err) {
				if !yield(nil, err) {
					return
				}
				err = nil
			} else if err == nil && !blank && !yield(r, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, err)
		}
	}
}

// readHeader passes over any title to the first line that names a column of code, and takes its separator.
// Failing that, it takes a line that names any two known columns, whose rows then say what is wrong.
func (c *csvReader) readHeader(head []byte) error {
	best, bestEnd := 1, 0
	var widest Columns
	for at, line := 0, 1; at < len(head) && line <= maxTitleLines && best < codeColumnScore; line++ {
		text, lineEnd := cutLine(head[at:])
		at += len(text) + len(lineEnd)
		for _, separator := range []byte(",;\t|") {
			columns, score := c.columnsOf(text, separator)
			if line == 1 && len(columns) > len(widest) {
				widest = columns
			}
			if score > best {
				best, bestEnd = score, at
				c.separator, c.header, c.lineEnd, c.row = separator, columns, lineEnd, line
			}
		}
	}
	if c.header == nil {
		return because(errNoHeader, "its first line has %s; %s", widest.describe(), mapAdvice)
	}
	_, err := c.in.Discard(bestEnd)
	return err
}

func cutLine(text []byte) (line, lineEnd string) {
	switch end := bytes.IndexAny(text, "\r\n"); {
	case end < 0:
		return string(text), ""
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return string(text[:end]), "\r\n"
	default:
		return string(text[:end]), string(text[end : end+1])
	}
}

// codeColumnScore makes a line that names a column of code the header, whatever the others name.
const codeColumnScore = 100

// columnsOf reads a line as a header, and scores it by the names that are known.
func (c *csvReader) columnsOf(line string, separator byte) (columns Columns, score int) {
	names := csvReader{in: bufio.NewReader(strings.NewReader(line)), separator: separator}
	for more := true; more; {
		more, _ = names.readCell(true)
		column := c.rules.column(strings.TrimSpace(names.cellText()))
		if len(columns) == 0 && column.Name == "" { // pandas gives its index no name
			column.field = fieldIdx
		}
		columns = append(columns, column)
		if column.field.isCode() {
			score += codeColumnScore
		} else if column.field != ignored {
			score++
		}
	}
	columns.settle()
	return columns, score
}

func (c *csvReader) readRow(into *row) (blank bool, err error) {
	if _, err := c.in.Peek(1); err != nil {
		return false, err
	}
	var fault error
	blank = true
	cells := 0
	into.columns = make(Columns, 0, len(c.header))
	for more := true; more; cells++ {
		extra := cells >= len(c.header)
		wanted := extra || c.rules.wants(c.header[cells])
		if more, err = c.readCell(wanted); errors.Is(err, ErrCSV) {
			return false, &RecordError{into.at, err}
		} else if err != nil {
			return false, err
		}
		filled := len(bytes.TrimSpace(c.cell.text)) > 0
		switch blank = blank && !filled; {
		case c.cell.tooLarge:
			fault = ErrTooLarge
		case extra && filled:
			fault = because(ErrCSV, "more cells than the header's %d", len(c.header))
		case !extra && (c.header[cells].Name != "" || cells == 0 || filled):
			column := c.header[cells]
			column.Text, column.Kind = c.cellText(), '"'
			into.columns = append(into.columns, column)
		}
	}
	into.fill()
	isEssential := func(column Column) bool { return column.field.isEssential() }
	if !blank && cells < len(c.header) && slices.ContainsFunc(c.header[cells:], isEssential) {
		fault = because(ErrCSV, "%d cells where the header has %d", cells, len(c.header))
	}
	if fault != nil {
		return false, &RecordError{into.at, fault}
	}
	return blank, nil
}

func (c *csvReader) cellText() string {
	text := string(c.cell.text)
	if strings.HasPrefix(c.lineEnd, "\r") {
		text = strings.ReplaceAll(text, c.lineEnd, "\n")
	}
	if strings.HasPrefix(text, "'") && looksLikeFormula(text) {
		return text[1:]
	}
	return text
}

// looksLikeFormula reports whether a spreadsheet might run the text, were it not for any apostrophes before it.
func looksLikeFormula(text string) bool {
	text = strings.TrimLeft(text, "' \n")
	return text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0
}

// guardCell keeps a cell from running as a formula, by the apostrophe that spreadsheets use. Read removes it.
func guardCell(text string) string {
	if looksLikeFormula(text) {
		return "'" + text
	}
	return text
}

// AppendCSV writes a row of guarded cells as encoding/csv would, which is several times slower on code, as it stops at
// each line break.
func AppendCSV(out []byte, separator byte, cells []string) []byte {
	special := "\"\r\n" + string(rune(separator))
	for i, cell := range cells {
		if i > 0 {
			out = append(out, separator)
		}
		cell = guardCell(cell)
		if first, _ := utf8.DecodeRuneInString(cell); !unicode.IsSpace(first) && cell != `\.` &&
			!strings.ContainsAny(cell, special) {
			out = append(out, cell...)
			continue
		}
		for part := range strings.SplitSeq(cell, `"`) { // so a quote within comes out twice
			out = append(append(append(out, '"'), part...), '"')
		}
	}
	return append(out, '\n')
}

// readCell reads one cell, and reports whether the row has more.
func (c *csvReader) readCell(keep bool) (more bool, err error) {
	c.cell.reset()
	for opening := true; ; {
		b, err := c.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case err != nil:
			return false, err
		case b == c.separator:
			return true, nil
		case b == '\r' && c.nextIs('\n'), b == '\r', b == '\n':
			return false, nil
		case b == '"' && opening:
			c.cell.reset()
			if err := c.readQuoted(keep); err != nil {
				return false, err
			}
		case keep:
			c.cell.add([]byte{b})
		}
		opening = opening && b == ' '
	}
}

// readQuoted reads up to and including the closing quote.
func (c *csvReader) readQuoted(keep bool) error {
	for {
		part, err := c.in.ReadSlice('"')
		switch {
		case errors.Is(err, io.EOF):
			return because(ErrCSV, "the file ends inside a quoted cell")
		case err == nil:
			part = part[:len(part)-1]
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
		if keep {
			c.cell.add(part)
		}
		if err == nil && !c.nextIs('"') {
			return nil
		} else if err == nil && keep {
			c.cell.add([]byte{'"'})
		}
	}
}

// nextIs consumes the next byte if it is b.
func (c *csvReader) nextIs(b byte) bool {
	next, _ := c.in.Peek(1)
	if len(next) == 0 || next[0] != b {
		return false
	}
	_, _ = c.in.Discard(1)
	return true
}
