package dataset

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Column is one named value of a row.
type Column struct {
	Name string
	// Text is a string's content, or else JSON.
	Text string
	// Kind is that of the value in JSON: 'n', '"', '0', 't', 'f', '[' or '{'.
	Kind jsontext.Kind

	field  field
	mapped bool
	// absorbed is set when the Record's own fields hold what the column said.
	absorbed bool
}

// Columns are a row's, in order.
type Columns []Column

// usualColumns is room for most rows.
const usualColumns = 16

// TextColumn makes a column of a string.
func TextColumn(name, text string) Column {
	return Column{Name: name, Text: text, Kind: '"', field: fieldNamed(name)}
}

// IntColumn makes a column of a whole number.
func IntColumn(name string, n int) Column { return rawColumn(name, strconv.Itoa(n)) }

// JSONColumn makes a column of a value of one of our own types, which always encode.
func JSONColumn[T any](name string, value T) Column {
	return rawColumn(name, string(marshal(value)))
}

func rawColumn(name, text string) Column {
	return Column{Name: name, Text: text, Kind: jsontext.Value(text).Kind(), field: fieldNamed(name)}
}

// cell is the value as a row holds it.
func (c Column) cell() string {
	if c.Kind == 'n' {
		return ""
	}
	return c.Text
}

// AppendJSON writes the columns as one object on one line. A byte that is not UTF-8 becomes U+FFFD.
func (cs Columns) AppendJSON(out []byte) []byte {
	out = append(out, '{')
	for i, c := range cs {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, c.Name)
		out = append(out, ':')
		if c.Kind == '"' {
			out, _ = jsontext.AppendQuote(out, c.Text)
		} else {
			out = append(out, ValidText(c.Text)...)
		}
	}
	return append(out, '}')
}

// ParseColumns reads a JSON object.
func ParseColumns(object []byte) (Columns, error) {
	r := new(row)
	parser := jsonParser{rules: columnRules{keepAll: true}}
	err := parser.parse(object, r)
	return r.columns, err
}

// Names lists the columns' names.
func (cs Columns) Names() []string {
	names := make([]string, len(cs))
	for i, c := range cs {
		names[i] = c.Name
	}
	return names
}

func (cs Columns) named(name string) int {
	return slices.IndexFunc(cs, func(c Column) bool { return c.Name == name })
}

func (cs Columns) withField(f field) int {
	for i := range cs {
		if cs[i].field == f {
			return i
		}
	}
	return -1
}

// describe lists the names for a message.
func (cs Columns) describe() string {
	const most = 30
	quoted := make([]string, min(len(cs), most))
	for i := range quoted {
		quoted[i] = fmt.Sprintf("%.40q", cs[i].Name)
	}
	return strings.Join(quoted, ", ")
}

// columnRules say how a file's columns are taken.
type columnRules struct {
	mapping *ColumnMap
	// keepAll keeps the values of the columns that have no meaning to us.
	keepAll bool
}

// column starts a column that has no value as yet.
func (rules columnRules) column(name string) Column {
	c := Column{Name: name, Kind: 'n'}
	c.field, c.mapped = rules.mapping.fieldOf(name)
	return c
}

func (rules columnRules) wants(c Column) bool { return rules.keepAll || c.field != ignored }

// settle takes its meaning from each column that a mapped one overrules.
func (cs Columns) settle() {
	for _, winner := range cs {
		for i := 0; winner.mapped && i < len(cs); i++ {
			if !cs[i].mapped && winner.field.overrules(cs[i].field) {
				cs[i].field = ignored
			}
		}
	}
}
