package dataset

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"iter"
)

// rows yields a container's rows. A *RecordError is one bad row; any other error ends the file.
type rows = iter.Seq2[*row, error]

// jsonRows reads JSON Lines, an array of objects, or indented objects one after another.
func jsonRows(t *textFile) rows {
	return func(yield func(*row, error) bool) {
		framer := jsonFramer{in: t.Reader}
		next := framer.nextLine
		head, _ := t.head()
		if records := nestingOf(head, t.rules); t.findsNested && !records.isFlat() {
			nestedRows(t, records)(yield)
			return
		}
		if !isLineFramed(head) {
			next = framer.nextObject
		}
		parser := jsonParser{rules: t.rules}
		for {
			line, err := next()
			if errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield(nil, err)
				return
			}
			r := &row{at: Place{t.path, line}}
			if framer.tooLarge {
				err = ErrTooLarge
			} else {
				err = parser.parse(framer.text, r)
			}
			if err != nil {
				r, err = nil, &RecordError{r.at, err}
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// isLineFramed tells JSON Lines from an array and from indented objects, by the start of the text.
func isLineFramed(head []byte) bool {
	first, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	first = bytes.TrimSpace(first)
	return !bytes.HasPrefix(first, []byte("[")) && string(first) != "{"
}

// boundedText collects a record's bytes up to MaxRecordBytes.
type boundedText struct {
	text     []byte
	tooLarge bool
}

func (b *boundedText) reset() { b.text, b.tooLarge = b.text[:0], false }

func (b *boundedText) add(part []byte) {
	b.tooLarge = b.tooLarge || len(b.text)+len(part) > MaxRecordBytes
	if !b.tooLarge {
		b.text = append(b.text, part...)
	}
}

// jsonFramer finds where records end without judging them, so that a damaged one costs only itself.
type jsonFramer struct {
	boundedText
	in      *bufio.Reader
	lines   int // line breaks passed
	inArray bool
	objects int
}

// nextLine reads the next line that is not blank and returns its number.
func (f *jsonFramer) nextLine() (int, error) {
	for f.reset(); ; {
		part, err := f.in.ReadSlice('\n')
		f.add(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		f.lines++
		blank := !f.tooLarge && len(bytes.TrimSpace(f.text)) == 0
		switch {
		case err != nil && (blank || !errors.Is(err, io.EOF)):
			return 0, err
		case !blank:
			return f.lines, nil
		}
		f.reset()
	}
}

var errCutShort = errors.New("the file is cut short: its JSON does not close")

// nextObject reads the next outermost value. An array is often one line, so it returns the value's number.
func (f *jsonFramer) nextObject() (int, error) {
	if err := f.skipToValue(); err != nil {
		return 0, err
	}
	f.reset()
	f.objects++
	depth, inString, escaped := 0, false, false
	for {
		if _, err := f.in.Peek(1); errors.Is(err, io.EOF) {
			return 0, errCutShort
		} else if err != nil {
			return 0, err
		}
		chunk, _ := f.in.Peek(f.in.Buffered())
		end, done := 0, false
		for ; end < len(chunk) && !done; end++ {
			switch c := chunk[end]; {
			case escaped:
				escaped = false
			case inString:
				inString, escaped = c != '"', c == '\\'
			case c == '"':
				inString = true
			case c == '{' || c == '[':
				depth++
			case c == '}' || c == ']':
				depth--
				done, f.inArray = depth <= 0, f.inArray && depth >= 0
			case c == ',':
				done = depth == 0
			}
		}
		f.add(chunk[:end])
		if _, err := f.in.Discard(end); done || err != nil {
			return f.objects, err
		}
	}
}

func (f *jsonFramer) skipToValue() error {
	for {
		switch c, err := f.in.ReadByte(); {
		case errors.Is(err, io.EOF) && f.inArray:
			return errCutShort
		case err != nil:
			return err
		case c == '[' && !f.inArray, c == ']':
			f.inArray = c == '['
		case c > ' ' && c != ',':
			return f.in.UnreadByte()
		}
	}
}

type jsonParser struct {
	rules   columnRules
	decoder jsontext.Decoder
	scratch []byte
}

var stringOrNaN = lazyPattern(`"(?:[^"\\]|\\.)*"|NaN`)

// withoutNaN puts null for Python's way to write a missing value.
func withoutNaN(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) {
		return text
	}
	return stringOrNaN().ReplaceAllFunc(text, func(match []byte) []byte {
		if match[0] == '"' {
			return match
		}
		return []byte("null")
	})
}

func (p *jsonParser) parse(text []byte, into *row) error {
	err := p.parseStrict(text, into)
	if err != nil && bytes.Contains(text, []byte("NaN")) {
		err = p.parseStrict(withoutNaN(text), into)
	}
	if err != nil {
		return because(ErrJSON, "%v", err)
	}
	into.fill()
	return nil
}

func (p *jsonParser) parseStrict(text []byte, into *row) error {
	into.columns = make(Columns, 0, usualColumns)
	d := &p.decoder
	d.Reset(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New(`it does not start with "{"`)
	}
	for d.PeekKind() != '}' {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		c := p.rules.column(name.String())
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if p.rules.wants(c) {
			c.Text, c.Kind = p.textOf(value), value.Kind()
		}
		into.columns = append(into.columns, c)
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	if len(bytes.Trim(text[d.InputOffset():], ", \t\r\n")) > 0 {
		return errors.New("more text follows the object")
	}
	return nil
}

// textOf returns a string's content, and any other value on one line.
func (p *jsonParser) textOf(value jsontext.Value) string {
	switch {
	case value.Kind() == '"':
		// The value is well formed, so the only complaint left is a byte that became U+FFFD.
		p.scratch, _ = jsontext.AppendUnquote(p.scratch[:0], value)
		return string(p.scratch)
	case hasLooseSpace(value):
		value = value.Clone()
		_ = value.Compact()
	}
	return string(value)
}

// hasLooseSpace reports whether well-formed JSON has a space or a line break outside its strings.
func hasLooseSpace(value []byte) bool {
	for at := 0; at < len(value); at++ {
		switch value[at] {
		case ' ', '\r', '\n':
			return true
		case '"':
			at += max(len(leadingString(value[at:]))-1, 0)
		}
	}
	return false
}
