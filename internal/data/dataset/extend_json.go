package dataset

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// keysOf gathers the keys of the first records. A key's first value that is not null tells its kind.
func keysOf(path string, rules columnRules) (keys Columns, err error) {
	const recordsLookedAt = 1000
	in, err := diskFile(path).openText()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	in.rules = columnRules{mapping: rules.mapping, keepAll: true}
	seen := 0
	for r, err := range jsonRows(in) {
		seen++
		if seen > recordsLookedAt {
			break
		} else if err != nil {
			continue
		}
		for _, c := range r.columns {
			if at := keys.named(c.Name); at < 0 {
				keys = append(keys, c)
			} else if keys[at].Kind == 'n' {
				keys[at].Kind = c.Kind
			}
		}
	}
	return keys, nil
}

// appendValue writes a cell as the kind of value that its key has, since a table's reader wants one type in a column.
func (k Column) appendValue(out []byte, a *Addition, has *[fieldCount]bool) []byte {
	f := k.field
	items := a.cell(f, has)
	if k.Name == "hash" || k.Name == "func_hash" { // trainers drop the records that repeat one
		items = []string{strconv.FormatUint(xxhash.Sum64String(a.Code)>>1, 10)}
	}
	text := joined(f, items)
	quoted := func(out []byte, text string) []byte {
		out, _ = jsontext.AppendQuote(out, text) // the text is UTF-8
		return out
	}
	isWhole := func() bool { // a failure copies the text
		_, err := strconv.Atoi(text)
		return err == nil
	}
	switch {
	case k.Kind == '[':
		out = append(out, '[')
		for i, item := range items {
			if i > 0 {
				out = append(out, ',')
			}
			if f == fieldFlawLines || f == fieldFlawIndex {
				out = append(out, item...)
			} else {
				out = quoted(out, item)
			}
		}
		return append(out, ']')
	case k.Kind == 't' || k.Kind == 'f':
		return strconv.AppendBool(out, text == "1")
	case k.Kind == '0' && isWhole():
		return append(out, text...)
	case k.Kind == '"' || k.Kind == 'n' && text != "":
		return quoted(out, text)
	}
	return append(out, "null"...)
}

func extendJSON(out io.Writer, in *textFile, additions []Addition) error {
	keys, err := keysOf(in.path, in.rules)
	if err != nil {
		return err
	}
	var has [fieldCount]bool
	for _, key := range keys {
		has[key.field] = true
	}
	head, _ := in.head()
	before, end := "\n", "\n"
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		before, end = ",\n", "\n]\n"
	}
	if err := errors.Join(canTell(&has), copyBody(out, in, before != "\n")); err != nil {
		return err
	}
	var line []byte
	for i := range additions {
		line = append(line[:0], before...)
		for at, key := range keys {
			line, _ = jsontext.AppendQuote(append(line, "{,"[min(at, 1)]), key.Name)
			line = key.appendValue(append(line, ':'), &additions[i], &has)
		}
		if _, err := out.Write(append(line, '}')); err != nil {
			return err
		}
	}
	_, err = io.WriteString(out, end)
	return err
}
