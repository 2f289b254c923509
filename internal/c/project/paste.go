package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// paste is the names that a macro can make with "##": those with its two ends. One with neither joins its arguments.
type paste struct{ prefix, suffix string }

// notePastes reads a macro's parameters and body.
func (r *reader) notePastes(words []token) {
	end := slices.IndexFunc(words, func(t token) bool { return t.Text == ")" })
	literal := func(t token) string {
		if slices.ContainsFunc(words[:end], func(param token) bool { return param.Text == t.Text }) {
			return ""
		}
		return t.Text
	}
	isPasted := func(at int) bool {
		return textAt(words, at+1) == "##" && at+2 < len(words)
	}
	for at := end + 1; end >= 0 && at < len(words); at++ {
		first := at
		for isPasted(at) {
			at += 2
		}
		if at == first || !words[first].IsWord() || words[first-1].IsOneOf("->", ".", "struct") {
			continue
		}
		own := paste{strings.Clone(literal(words[first])), strings.Clone(literal(words[at]))}
		if strings.Trim(own.prefix+own.suffix, "_") == "" {
			own = paste{}
		}
		if r.pastes == nil {
			r.pastes = map[int32][]paste{}
		}
		macro := int32(len(r.definitions))
		r.pastes[macro] = append(r.pastes[macro], own)
	}
}

// pasted is the names that some code can make.
type pasted struct {
	// suffixes lists those that go with each prefix, and bare those that have none.
	suffixes map[string][]string
	bare     map[string]bool
	// pieces holds the names that may be arguments of a macro that joins them.
	pieces map[uint32]bool
}

func (p *pasted) add(own paste, u *Unit) {
	if p.suffixes == nil {
		p.suffixes, p.bare, p.pieces = map[string][]string{}, map[string]bool{}, map[uint32]bool{}
	}
	switch {
	case own == paste{}:
		for _, key := range u.mentions {
			p.pieces[key] = true
		}
	case own.prefix == "":
		p.bare[own.suffix] = true
	case !slices.Contains(p.suffixes[own.prefix], own.suffix):
		p.suffixes[own.prefix] = append(p.suffixes[own.prefix], own.suffix)
	}
}

func (p *pasted) has(name string) bool {
	if p == nil {
		return false
	}
	isPiece := func(text string) bool {
		return p.pieces[syntax.HashText(text)] || p.pieces[syntax.HashText(strings.Trim(text, "_"))]
	}
	for at := 1; at < len(name); at++ {
		start, rest := name[:at], name[at:]
		if p.bare[rest] || len(p.pieces) > 0 && isPiece(rest) && (isPiece(start) || strings.Trim(start, "_") == "") ||
			slices.ContainsFunc(p.suffixes[start], func(suffix string) bool { return strings.HasSuffix(rest, suffix) }) {
			return true
		}
	}
	return false
}

// markHidden marks as Indirect the functions that macros may call where no function's text shows it: by a name that
// they paste together, from code that they write outside any function, or from a header into the file that uses them.
func (x *Index) markHidden(units []*Unit, calleesOf func(ID) []ID) {
	byFile, byPart := make([]*pasted, len(units)), map[*part]*pasted{}
	w := macroWalk{Index: x, units: units, calleesOf: calleesOf, visited: make([]int32, len(x.definitions))}
	for i, u := range units {
		f := &x.files[i]
		if f.isTest {
			continue
		}
		for own := range w.walk(int32(i)) {
			byFile[i], byPart[f.part] = cmp.Or(byFile[i], &pasted{}), cmp.Or(byPart[f.part], &pasted{})
			byFile[i].add(own, u)
			byPart[f.part].add(own, u)
		}
	}
	x.eachFunction(units, func(d *Definition, name string) {
		made := byFile[d.File]
		if x.spaceOf(d) == shared {
			made = byPart[x.files[d.File].part]
		}
		if !d.Flags.Has(Indirect) && made.has(name) {
			d.Flags |= Indirect
		}
	})
}

// macroWalk follows the macros that one file after another uses.
type macroWalk struct {
	*Index
	units     []*Unit
	calleesOf func(ID) []ID
	// visited has for each macro the last file that used it, from 1.
	visited []int32
	file    int32
	pastes  map[paste]bool
}

// walk returns what a file's macros paste.
func (w *macroWalk) walk(file int32) map[paste]bool {
	w.file, w.pastes = file, map[paste]bool{}
	for _, key := range w.units[file].uses {
		w.targets(file, key, func(id ID, d *Definition) {
			if d.Kind == Macro {
				w.visit(id, true)
			}
		})
	}
	for at, d := range w.units[file].definitions {
		if d.Kind == Function {
			for _, callee := range w.calleesOf(w.files[file].first + ID(at)) {
				w.visit(callee, false)
			}
		}
	}
	return w.pastes
}

func (w *macroWalk) visit(id ID, isHidden bool) {
	d := &w.definitions[id]
	if isHidden {
		d.Flags |= Indirect
	}
	if d.Kind != Macro || w.visited[id] == w.file+1 {
		return
	}
	w.visited[id] = w.file + 1
	u, at := w.units[d.File], int32(id-w.files[d.File].first)
	for _, own := range u.pastes[at] {
		w.pastes[own] = true
	}
	for _, callee := range w.calleesOf(id) {
		w.visit(callee, isHidden)
	}
	if d.File == w.file {
		return
	}
	start := int32(0)
	if at > 0 {
		start = u.definitions[at-1].callsEnd
	}
	for _, key := range u.calls[start:d.callsEnd] {
		w.each(key, w.file+1, func(callee ID, own *Definition) bool {
			if own.Kind == Function || own.Kind == Macro {
				w.visit(callee, true)
			}
			return true
		})
	}
}
