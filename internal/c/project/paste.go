package project

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// paste is the names that a macro can make with "##": those with its two ends. One with neither joins its arguments.
type paste struct {
	prefix, suffix string
	// isSimple is set if one argument is all that stands between them.
	isSimple bool
}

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
		own := paste{prefix: strings.Clone(literal(words[first])), suffix: strings.Clone(literal(words[at]))}
		own.isSimple = at == first+2 || at == first+4 && own.prefix != "" && own.suffix != ""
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

// pasted is the names that some code can make. It lists each paste by its prefix, or else by its suffix.
type pasted struct{ byPrefix, bySuffix map[string][]paste }

func (p *pasted) add(own paste) {
	if p.byPrefix == nil {
		p.byPrefix, p.bySuffix = map[string][]paste{}, map[string][]paste{}
	}
	lists, key := p.byPrefix, own.prefix
	if key == "" {
		lists, key = p.bySuffix, own.suffix
	}
	if !slices.Contains(lists[key], own) {
		lists[key] = append(lists[key], own)
	}
}

func (p *pasted) has(name string, isArgument func(string) bool) bool {
	fits := func(own paste) bool {
		middle, ends := strings.CutSuffix(name[len(own.prefix):], own.suffix)
		return ends && middle != "" && (!own.isSimple || isArgument(middle))
	}
	for at := 1; at < len(name) && p.byPrefix != nil; at++ {
		if slices.ContainsFunc(p.byPrefix[name[:at]], fits) || slices.ContainsFunc(p.bySuffix[name[at:]], fits) {
			return true
		}
	}
	return false
}

// pieces holds the names that may be arguments of a macro that joins them.
type pieces map[uint32]bool

func (p pieces) canMake(name string) bool {
	isPiece := func(text string) bool { return p[syntax.HashText(text)] || p[syntax.HashText(strings.Trim(text, "_"))] }
	for at := 1; at < len(name) && p != nil; at++ {
		if isPiece(name[at:]) && (isPiece(name[:at]) || strings.Trim(name[:at], "_") == "") {
			return true
		}
	}
	return false
}
