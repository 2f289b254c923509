package export

import (
	"context"
	"encoding/json"
	jsonv2 "encoding/json/v2"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// parquetSink writes a row for each record, with our own keys. What a record lacks is null.
type parquetSink struct {
	file   *output.File
	spool  *spool
	header header
}

func newParquetSink(file *output.File, _ *Options) (sink, error) {
	rows, err := newSpool(file.Scratch())
	s := &parquetSink{file: file, spool: rows}
	s.header.declare(typeText, "id", "vulnerable", "fixed", "func")
	s.header.declare(typeInt, "target")
	s.header.declare(typeIntList, "flaw_lines")
	s.header.declare(typeText, "source", "project", "commit", "cve")
	s.header.declare(typeTextList, "cwe")
	s.header.declare(typeText, "crash_type", "date", "file", "function")
	s.header.declare(typeInt, "functions_in_fix")
	s.header.declare(typeText, "signal", "family", "origin")
	s.header.declare(typeInt, "line", "offset", "rank")
	s.header.declare(typeFloat, "score")
	s.header.declare(typeText, "edit", "evidence")
	return s, err
}

func (s *parquetSink) write(j *job) error {
	r := j.record
	own := dataset.Columns{dataset.TextColumn("id", r.ID)}
	if r.IsPair() {
		own = append(own, dataset.TextColumn("vulnerable", r.Vulnerable), dataset.TextColumn("fixed", r.Fixed))
	} else {
		own = append(own, dataset.TextColumn("func", r.Func))
	}
	if r.Label != schema.LabelUnknown {
		own = append(own, dataset.LabelColumn("target", r.Label))
	}
	row := r.Row(append(own, r.KnownColumns(0)...)...)
	s.header.note(row...)
	return s.spool.add(row)
}

func (s *parquetSink) finish(context.Context, *Report) error {
	return writeParquet(s.file, &s.header, s.spool)
}

// typeOf returns the narrowest type that holds a value exactly.
func typeOf(c dataset.Column) valueType {
	switch c.Kind {
	case 'n':
		return typeNull
	case 't', 'f':
		return typeBool
	case '0':
		if _, err := strconv.ParseInt(c.Text, 10, 64); err == nil {
			return typeInt
		}
		if strings.ContainsAny(c.Text, ".eE") { // else too long for any type of number, as a hash is
			return typeFloat
		}
	case '[':
		switch {
		case c.Text == "[]":
			return typeEmptyList
		case c.Name == messagesColumn && messagesIn(c) != nil:
			return typeMessages
		case strings.Contains(c.Text, "null"):
		case json.Unmarshal([]byte(c.Text), new([]int64)) == nil:
			return typeIntList
		case json.Unmarshal([]byte(c.Text), new([]string)) == nil:
			return typeTextList
		}
	}
	return typeText
}

// messagesColumn holds a conversation, as a list of records.
const messagesColumn = "messages"

// messagesIn returns nil for a column that holds anything else.
func messagesIn(c dataset.Column) (messages []message) {
	if jsonv2.Unmarshal([]byte(c.Text), &messages, json.DefaultOptionsV1(), jsonv2.RejectUnknownMembers(true)) != nil {
		return nil
	}
	return messages
}

// orderedGroup is a Parquet schema whose fields are not sorted by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (h *header) parquetSchema() *parquet.Schema {
	group := parquet.Group{}
	for i, name := range h.names {
		switch h.types[i] {
		case typeBool:
			group[name] = parquet.Optional(parquet.Leaf(parquet.BooleanType))
		case typeInt:
			group[name] = parquet.Optional(parquet.Int(64))
		case typeFloat:
			group[name] = parquet.Optional(parquet.Leaf(parquet.DoubleType))
		case typeIntList:
			group[name] = parquet.List(parquet.Int(64))
		case typeTextList, typeEmptyList:
			group[name] = parquet.List(parquet.String())
		case typeMessages:
			group[name] = parquet.Optional(parquet.List(parquet.Group{
				"content": parquet.String(), "role": parquet.String(),
			}))
		case typeNull, typeText:
			group[name] = parquet.Optional(parquet.String())
		}
	}
	fields := slices.SortedFunc(slices.Values(group.Fields()), func(a, b parquet.Field) int {
		return h.place[a.Name()] - h.place[b.Name()]
	})
	return parquet.NewSchema("records", orderedGroup{group, fields})
}

// rowGroupBytes bounds the text that waits in memory.
const rowGroupBytes = 32 << 20

func writeParquet(out io.Writer, h *header, rows *spool) error {
	options := []parquet.WriterOption{h.parquetSchema(), parquet.Compression(&parquet.Zstd)}
	for i, name := range h.names {
		if h.types[i] == typeText { // the least and the greatest text of each page would only swell the footer
			options = append(options, parquet.SkipPageBounds(name))
		}
	}
	writer, waiting := parquet.NewWriter(out, options...), 0
	err := rows.each(func(row dataset.Columns) error {
		var values parquet.Row
		leaf := 0
		addLeaf := func(items []parquet.Value, depth int) {
			if len(items) == 0 {
				values = append(values, parquet.NullValue().Level(0, 0, leaf))
			}
			for at, item := range items {
				values = append(values, item.Level(min(at, 1), depth, leaf))
			}
			leaf++
		}
		for i, c := range h.arrange(row) {
			if h.types[i] == typeMessages {
				var contents, roles []parquet.Value
				for _, m := range messagesIn(c) {
					contents = append(contents, parquet.ValueOf(m.Content))
					roles = append(roles, parquet.ValueOf(m.Role))
				}
				addLeaf(contents, 2)
				addLeaf(roles, 2)
			} else {
				addLeaf(parquetValues(c, h.types[i]), 1)
			}
			waiting += len(c.Text)
		}
		if _, err := writer.WriteRows([]parquet.Row{values}); err != nil || waiting < rowGroupBytes {
			return err
		}
		waiting = 0
		return writer.Flush()
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// parquetValues returns a value, or the items of a list. typeOf has seen that they parse.
func parquetValues(c dataset.Column, as valueType) (values []parquet.Value) {
	if c.Kind == 'n' {
		return nil
	}
	switch as {
	case typeBool:
		return append(values, parquet.BooleanValue(c.Kind == 't'))
	case typeInt:
		number, _ := strconv.ParseInt(c.Text, 10, 64)
		return append(values, parquet.Int64Value(number))
	case typeFloat:
		number, _ := strconv.ParseFloat(c.Text, 64)
		return append(values, parquet.DoubleValue(number))
	case typeIntList:
		var numbers []int64
		_ = json.Unmarshal([]byte(c.Text), &numbers)
		for _, number := range numbers {
			values = append(values, parquet.Int64Value(number))
		}
		return values
	case typeTextList, typeEmptyList:
		var texts []string
		_ = json.Unmarshal([]byte(c.Text), &texts)
		for _, text := range texts {
			values = append(values, parquet.ByteArrayValue([]byte(text)))
		}
		return values
	default:
		return append(values, parquet.ByteArrayValue([]byte(c.Text)))
	}
}
