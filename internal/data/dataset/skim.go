package dataset

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"iter"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/parallel"
)

// Heading is a line of a file of samples, read without decoding its code.
type Heading struct {
	ID       string   `json:"id"`
	Project  string   `json:"project"`
	File     string   `json:"file"`
	Function string   `json:"function"`
	Origin   string   `json:"origin"`
	CWE      []string `json:"cwe"`
	Score    float64  `json:"score"`
	Edit     struct {
		Kind string `json:"kind"`
	} `json:"edit"`
	Evidence struct {
		Level   schema.Level   `json:"level"`
		Why     string         `json:"why"`
		Outcome schema.Outcome `json:"outcome"`

		Trigger    schema.Trigger `json:"trigger"`
		Confidence float64        `json:"confidence"`
		Assumes    []string       `json:"assumes"`
		Finding    struct {
			Latent bool `json:"latent"`
		} `json:"finding"`
	} `json:"evidence"`
	// Fixed and Vulnerable are JSON strings. They and Text hold only until the next line is read.
	Fixed      jsontext.Value `json:"fixed"`
	Vulnerable jsontext.Value `json:"vulnerable"`

	// Text is the whole line, and Offset its place in the file.
	Text   []byte `json:"-"`
	Offset int64  `json:"-"`
	// Code is a range of Text that holds both sides.
	Code [2]int `json:"-"`
}

// read reports whether Text is a sample. The code is most of a line, so where it lies as generate writes it, the
// decoder is given the line without it, in rest.
func (h *Heading) read(rest *[]byte) bool {
	const key, empty = `"vulnerable":`, `""`
	head, tail, _ := bytes.Cut(h.Text, []byte(key))
	vulnerable := leadingString(tail)
	tail, adjacent := bytes.CutPrefix(tail[len(vulnerable):], []byte(`,"fixed":`))
	if fixed := leadingString(tail); adjacent && vulnerable != nil && fixed != nil {
		*rest = append(append(append((*rest)[:0], head...), `"vulnerable":"","fixed":""`...), tail[len(fixed):]...)
		// Other values mean that the keys were those of an inner object.
		if json.Unmarshal(*rest, h, lenient) == nil && string(h.Fixed) == empty && string(h.Vulnerable) == empty {
			h.Fixed, h.Vulnerable, h.Code = fixed, vulnerable, [2]int{
				len(head) + len(key), len(h.Text) - len(tail) + len(fixed),
			}
			return true
		}
	}
	h.Code = [2]int{0, len(h.Text)}
	return json.Unmarshal(h.Text, h, lenient) == nil && h.Fixed.Kind() == '"' && h.Vulnerable.Kind() == '"'
}

// leadingString returns the JSON string that text starts with, or nil.
func leadingString(text []byte) []byte {
	for end := 1; bytes.HasPrefix(text, []byte(`"`)); end++ {
		at := bytes.IndexByte(text[end:], '"')
		if at < 0 {
			break
		}
		end += at
		if !IsEscaped(text, end) {
			return text[:end+1]
		}
	}
	return nil
}

// IsEscaped reports whether a byte of a JSON string is the one after a backslash.
func IsEscaped(text []byte, at int) bool { return (at-len(bytes.TrimRight(text[:at], `\`)))%2 == 1 }

// Skimmed is what was made of a stretch of a file.
type Skimmed[T any] struct {
	Made T
	// Unread counts the lines that hold no sample.
	Unread int
	// End is the offset just past the stretch.
	End int64
	Err error
}

var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true),
	json.MatchCaseInsensitiveNames(true))

const stretchSize = 512 << 10

type stretch struct {
	text   *bytes.Buffer
	offset int64
	err    error
}

var stretchBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Skim reads samples as generate writes them, on all cores and several times faster than Read. It starts a T
// for each stretch of the file, has add note each of its samples there, and yields them in order.
func Skim[T any](samples io.Reader, add func(*T, *Heading)) iter.Seq[Skimmed[T]] {
	return parallel.Map(stretchesOf(samples), 0, func(s stretch) Skimmed[T] {
		defer stretchBuffers.Put(s.text)
		result := Skimmed[T]{End: s.offset, Err: s.err}
		var h Heading
		var rest []byte
		for line := range bytes.Lines(s.text.Bytes()) {
			result.End += int64(len(line))
			line = bytes.TrimPrefix(line, byteOrderMark)
			h = Heading{Text: line, Offset: result.End - int64(len(line))}
			if h.read(&rest) {
				add(&result.Made, &h)
			} else if len(bytes.TrimSpace(line)) > 0 {
				result.Unread++
			}
		}
		return result
	})
}

// stretchesOf cuts a file at the ends of lines.
func stretchesOf(in io.Reader) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		var rest []byte
		for offset, more := int64(0), true; more; {
			s := stretch{text: stretchBuffers.Get().(*bytes.Buffer), offset: offset}
			s.text.Reset()
			s.text.Write(rest)
			end := 0
			for end == 0 && more {
				before := s.text.Len()
				if _, s.err = io.CopyN(s.text, in, stretchSize); s.err == nil && before > MaxRecordBytes {
					s.err = ErrTooLarge
				}
				if more = s.err == nil; !more {
					end = s.text.Len()
				} else if at := bytes.LastIndexByte(s.text.Bytes()[before:], '\n'); at >= 0 {
					end = before + at + 1
				}
			}
			if errors.Is(s.err, io.EOF) {
				s.err = nil
			}
			rest, offset = append(rest[:0], s.text.Bytes()[end:]...), offset+int64(end)
			s.text.Truncate(end)
			if !yield(s) {
				return
			}
		}
	}
}
