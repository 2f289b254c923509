package dataset

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// jsonKey is a key of a table's records, with the kind of value that it has there.
type jsonKey struct {
	name string
	kind jsontext.Kind
}

// keysOf gathers the keys of the first records. A key's first value that is not null tells its kind.
func keysOf(path string) (keys []jsonKey, err error) {
	in, err := diskFile(path).openText()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	framer := jsonFramer{in: in.Reader}
	for range 1000 {
		if _, err := framer.nextObject(); err != nil {
			break
		}
		d := jsontext.NewDecoder(bytes.NewReader(withoutNaN(framer.text)), jsontext.AllowInvalidUTF8(true),
			jsontext.AllowDuplicateNames(true))
		for open, err := d.ReadToken(); err == nil && open.Kind() == '{' && d.PeekKind() == '"'; err = d.SkipValue() {
			token, err := d.ReadToken()
			if err != nil {
				break
			}
			name := token.String()
			if at := slices.IndexFunc(keys, func(k jsonKey) bool { return k.name == name }); at < 0 {
				keys = append(keys, jsonKey{name, d.PeekKind()})
			} else if keys[at].kind == 'n' {
				keys[at].kind = d.PeekKind()
			}
			open = jsontext.BeginObject
		}
	}
	return keys, nil
}

// appendValue writes a cell as the kind of value that its key has, since a table's reader wants one type in a column.
func (k jsonKey) appendValue(out []byte, a *Addition, has *[fieldCount]bool) []byte {
	f := fieldNamed(k.name)
	items := a.cell(f, has)
	if k.name == "hash" || k.name == "func_hash" { // trainers drop the records that repeat one
		items = []string{strconv.FormatUint(xxhash.Sum64String(a.Code)>>1, 10)}
	}
	text := joined(f, items)
	quoted := func(out []byte, text string) []byte {
		out, _ = jsontext.AppendQuote(out, text) // the text is UTF-8
		return out
	}
	_, notNumber := strconv.Atoi(text)
	switch {
	case k.kind == '[':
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
	case k.kind == 't' || k.kind == 'f':
		return strconv.AppendBool(out, text == "1")
	case k.kind == '0' && notNumber == nil:
		return append(out, text...)
	case k.kind == '"' || k.kind == 'n' && text != "":
		return quoted(out, text)
	}
	return append(out, "null"...)
}

func extendJSON(out io.Writer, in *textFile, additions []Addition) error {
	keys, err := keysOf(in.path)
	if err != nil {
		return err
	}
	var has [fieldCount]bool
	for _, key := range keys {
		has[fieldNamed(key.name)] = true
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
			line, _ = jsontext.AppendQuote(append(line, "{,"[min(at, 1)]), key.name)
			line = key.appendValue(append(line, ':'), &additions[i], &has)
		}
		if _, err := out.Write(append(line, '}')); err != nil {
			return err
		}
	}
	_, err = io.WriteString(out, end)
	return err
}
