package dataset

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
)

// nesting is where a JSON file keeps its records: CASTLE's are under "tests", and SecVulEval's under each CWE.
type nesting struct {
	// depth counts a record and the objects and arrays around it.
	depth   int
	inArray bool
}

// isFlat reports whether the records are the file's outermost objects.
func (n nesting) isFlat() bool { return n.depth <= 1 || n.depth == 2 && n.inArray }

func lenientDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// isAfterName reports whether the token that was just read is a member's name.
func isAfterName(d *jsontext.Decoder) bool {
	kind, length := d.StackIndex(d.StackDepth())
	return kind == '{' && length%2 == 1
}

// nestingOf finds the outermost object that holds code, in the start of a file's first value.
func nestingOf(head []byte, rules columnRules) (found nesting) {
	d := lenientDecoder(bytes.NewReader(withoutNaN(head)))
	for {
		token, err := d.ReadToken()
		if err != nil || d.StackDepth() == 0 {
			return found
		}
		if !isAfterName(d) || !rules.column(token.String()).field.isCode() || d.PeekKind() != '"' {
			continue
		}
		parent, _ := d.StackIndex(d.StackDepth() - 1)
		here := nesting{d.StackDepth(), parent == '['}
		if here.isFlat() {
			return here
		}
		// A value that the head cuts short is long enough to be code.
		value, err := d.ReadValue()
		if (err != nil || bytes.Contains(value, []byte("{"))) && (found.depth == 0 || here.depth < found.depth) {
			found = here
		}
	}
}

// inherited are the fields that a record takes from the objects around it, if it lacks them.
var inherited = []field{fieldCVE, fieldCWE, fieldCommit, fieldProject}

// nestedRows streams the records at one depth.
func nestedRows(t *textFile, records nesting) rows {
	return func(yield func(*row, error) bool) {
		walker := nestedWalker{
			nesting: records, decoder: lenientDecoder(t), parser: jsonParser{rules: t.rules},
			around: make([]Columns, records.depth), at: Place{Path: t.path},
		}
		for {
			r, err := walker.step()
			if errors.Is(err, io.EOF) {
				return
			}
			if (r != nil || err != nil) && (!yield(r, err) || err != nil && !IsRecordError(err)) {
				return
			}
		}
	}
}

type nestedWalker struct {
	nesting
	decoder *jsontext.Decoder
	parser  jsonParser
	// around has, by depth, what the open objects have said so far.
	around []Columns
	at     Place
	// list is the array or object that held the last record.
	list jsontext.Pointer
}

// step reads a record, or passes over a token and returns none.
func (w *nestedWalker) step() (*row, error) {
	d := w.decoder
	if parent, _ := d.StackIndex(d.StackDepth()); d.StackDepth() == w.depth-1 && d.PeekKind() == '{' &&
		w.inArray == (parent == '[') {
		return w.record()
	}
	token, err := d.ReadToken()
	if err != nil || d.StackDepth() >= w.depth {
		return nil, err
	}
	if token.Kind() == '{' || token.Kind() == '[' {
		w.around[d.StackDepth()] = nil
	} else if isAfterName(d) {
		if c := w.parser.rules.column(token.String()); slices.Contains(inherited, c.field) && d.PeekKind() == '"' {
			token, err = d.ReadToken()
			c.Text, c.Kind = token.String(), '"'
			w.around[d.StackDepth()] = append(w.around[d.StackDepth()], c)
		}
	}
	return nil, err
}

func (w *nestedWalker) record() (*row, error) {
	value, err := w.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	r := &row{at: Place{w.at.Path, w.at.Line + 1}}
	err = w.parser.parse(value, r)
	path := w.decoder.StackPointer()
	// Objects without code, in a list that has had no record, describe the dataset.
	if err == nil && !r.hasCode() && path.Parent() != w.list {
		return nil, nil
	}
	w.at, w.list = r.at, path.Parent()
	if err != nil {
		return nil, &RecordError{r.at, err}
	}
	context := slices.Concat(w.around...)
	slices.Reverse(context)
	context = append(context, TextColumn("cve", strings.Join(fixgroup.CVEsIn(string(path)), ",")),
		TextColumn("cwe", strings.Join(CWEsIn(string(path)), ",")))
	if !w.inArray {
		context = append(context, TextColumn("id", path.LastToken()))
	}
	for _, c := range context {
		r.set(c.field, c.Text)
	}
	return r, nil
}
