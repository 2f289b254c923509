package program

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Type notes the members of a structure. Of one that is nested in it, only the name is kept.
func (r *reader) Type(before, body []token) {
	r.defining = ""
	at := slices.IndexFunc(before, func(t token) bool { return t.Text == "struct" })
	if at < 0 || len(body) == 0 {
		for _, t := range body { // it may be a function whose whole heading is a macro
			if t.Kind == syntax.TokenName {
				r.Mention(t.Text)
			}
		}
		return
	}
	r.text = r.text[:0]
	for start, end, depth, nested := 0, 0, 0, false; end < len(body); end++ {
		switch text := body[end].Text; {
		case text == "{":
			depth++
		case text == "}":
			depth, start, nested = depth-1, end+1, true
		case text == ";" && depth == 0:
			size := len(r.text)
			for m := range syntax.Declared(body[start:end]) {
				r.text = m.Append(r.text)
			}
			if nested || len(r.text) == size && start < end {
				r.text = syntax.Member{}.Append(r.text[:size])
			}
			start, nested = end+1, false
		}
	}
	members := syntax.Members(r.text)
	if tag := before[len(before)-1]; at < len(before)-1 && tag.Kind == syntax.TokenName {
		r.types = append(r.types, definedType{keyOf("struct " + tag.Text), members})
	}
	if slices.ContainsFunc(before, isTypedef) {
		r.defining = members
	}
}

func isTypedef(t token) bool { return t.Text == "typedef" }

// Declaration notes typedefs, and the functions that a variable or a macro's arguments may name.
func (r *reader) Declaration(tokens []token) {
	defining := r.defining
	r.defining = ""
	switch {
	case len(tokens) == 0:
	case defining != "":
		if tokens[0].Kind == syntax.TokenName && (len(tokens) == 1 || tokens[1].Text == ",") {
			r.types = append(r.types, definedType{keyOf(tokens[0].Text), defining})
		}
	case isTypedef(tokens[0]):
		for m := range syntax.Declared(tokens[1:]) {
			name := m.Name
			m.Name = syntax.Alias
			r.text = m.Append(r.text[:0])
			r.types = append(r.types, definedType{keyOf(name), syntax.Members(r.text)})
		}
	default:
		for i, t := range tokens[1:] {
			if t.Kind == syntax.TokenName && tokens[i].IsOneOf("(", ",", "=", "&") {
				r.Mention(t.Text)
			}
		}
	}
}
