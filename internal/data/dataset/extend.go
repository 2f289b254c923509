package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// Addition is a row to add to a table.
type Addition struct {
	ID    int
	Label schema.Label
	// Code is the function, and Fixed its fixed version if it is vulnerable and has one.
	Code, Fixed string
	// PairID is shared by the two rows of a pair, in a table that has such.
	PairID string
	// From gives its provenance.
	From *Record
}

// cell returns the items that a field holds, in a table with these fields. Only a list has more than one.
func (a *Addition) cell(f field, has *[fieldCount]bool) []string {
	vulnerable := a.Label == schema.LabelVulnerable
	var text string
	switch f {
	case fieldFunc:
		text = a.Code
		if has[fieldIsVul] && vulnerable { // MegaVul's func is the fixed version
			text = a.Fixed
		}
	case fieldProcessed, fieldCode:
		text = a.Code
	case fieldBefore:
		if vulnerable || !has[fieldIsVul] {
			text = a.Code
		}
	case fieldAfter:
		text = a.Code
		if vulnerable {
			text = a.Fixed
		}
	case fieldVulnerable, fieldFixed:
		if !has[fieldFunc] {
			text = map[field]string{fieldVulnerable: a.Code, fieldFixed: a.Fixed}[f]
		}
	case fieldTarget, fieldVul, fieldIsVul:
		text = strconv.Itoa(*a.Label.Target())
	case fieldID, fieldIdx:
		text = strconv.Itoa(a.ID)
	case fieldCWE, fieldFlawLines, fieldFlawIndex, fieldFlawText:
		if vulnerable {
			return a.flaw(f)
		}
	default:
		r := a.From
		text = (&[fieldCount]string{
			fieldPairID: a.PairID, fieldSource: r.Source, fieldProject: r.Project, fieldCommit: r.Commit,
			fieldFile: r.File, fieldFunction: r.Function, fieldLanguage: "C", fieldOrigin: r.ID,
		})[f]
	}
	if text == "" {
		return nil
	}
	return []string{ValidText(text)}
}

func (a *Addition) flaw(f field) (items []string) {
	if f == fieldCWE {
		return a.From.CWE
	}
	lines := strings.Split(a.Code, "\n")
	for _, line := range a.From.FlawLines {
		switch {
		case line < 1 || line > len(lines):
		case f == fieldFlawText:
			items = append(items, ValidText(strings.TrimSpace(lines[line-1])))
		case f == fieldFlawIndex:
			items = append(items, strconv.Itoa(line-1))
		default:
			items = append(items, strconv.Itoa(line))
		}
	}
	return items
}

// joined is a cell as text.
func joined(f field, items []string) string {
	if f == fieldFlawText {
		return strings.Join(items, FlawLineSeparator)
	}
	return strings.Join(items, ",")
}

// InTwoRows reports whether a pair was read from two neighbouring functions.
func (r *Record) InTwoRows() bool { return r.inTwoRows }

var (
	errNotOneTable = errors.New("only one file of JSON, CSV or Parquet can be added to; convert makes one of any " +
		"dataset")
	errNoLabels = errors.New("it has no column for a label; convert it to codexglue first")
)

// canTell fails unless rows with these fields say what class their code is in.
func canTell(has *[fieldCount]bool) error {
	if has[fieldTarget] || has[fieldVul] || has[fieldIsVul] || has[fieldFixed] || has[fieldAfter] {
		return nil
	}
	return errNoLabels
}

// Extend writes the table at path as it is, and then more rows with the same keys or columns.
func (r Reader) Extend(out io.Writer, path string, additions []Addition) error {
	if err := r.extend(out, path, additions); err != nil {
		return inFile(path, err)
	}
	return nil
}

// NamedAlike is false if two files' names promise different containers.
func NamedAlike(a, b string) bool {
	return containerNamed(a) == containerNamed(b) || containerNamed(a) == unknown || containerNamed(b) == unknown
}

// CheckExtensible fails if the dataset at path is no single table.
func CheckExtensible(path string) error {
	if info, err := Stat(path); err != nil {
		return inFile(path, err)
	} else if info.IsDir() || isArchive(path) {
		return inFile(path, errNotOneTable)
	}
	return nil
}

func (r Reader) extend(out io.Writer, path string, additions []Addition) error {
	in, err := diskFile(path).openText()
	if err != nil {
		return err
	}
	defer in.Close()
	in.rules = r.rules()
	switch kind, err := in.container(); {
	case err != nil:
		return err
	case kind == jsonText:
		return extendJSON(out, in, additions)
	case kind == csvText:
		return extendCSV(out, in, additions)
	case kind == parquetTable:
		return extendParquet(out, in, additions)
	}
	return errNotOneTable
}

// copyBody copies a text but for the white space at its end, and in a JSON array the bracket before that.
func copyBody(out io.Writer, in *textFile, isArray bool) error {
	for {
		head, err := in.head()
		if err != nil {
			return err
		}
		if len(head) < peekSize {
			head = bytes.TrimRight(head, "\r\n")
			if isArray {
				head = bytes.TrimRight(bytes.TrimSuffix(bytes.TrimRight(head, " \t\r\n"), []byte("]")), ", \t\r\n")
			}
			_, err = out.Write(head)
			return err
		}
		if _, err := io.CopyN(out, in, peekSize/2); err != nil {
			return err
		}
	}
}

func extendCSV(out io.Writer, in *textFile, additions []Addition) error {
	head, err := in.head()
	if err != nil {
		return err
	}
	c := csvReader{in: bufio.NewReader(bytes.NewReader(head)), rules: in.rules}
	if err := c.readHeader(head); err != nil {
		return err
	}
	var has [fieldCount]bool
	for _, column := range c.header {
		has[column.field] = true
	}
	if err := errors.Join(canTell(&has), copyBody(out, in, false)); err != nil {
		return err
	}
	rows, cells := []byte("\n"), make([]string, len(c.header))
	for i := range additions {
		for at, column := range c.header {
			cells[at] = joined(column.field, additions[i].cell(column.field, &has))
		}
		rows = AppendCSV(rows, c.separator, cells)
	}
	text := string(rows)
	if c.lineEnd != "\n" {
		text = strings.NewReplacer("\r\n", c.lineEnd, "\n", c.lineEnd).Replace(text)
	}
	_, err = io.WriteString(out, text)
	return err
}
