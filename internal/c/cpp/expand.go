package cpp

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Token is a token after preprocessing.
type Token struct {
	Text string
	Hash uint32
	// Site names the token in a way that an edit elsewhere in the function does not change.
	Site uint32
	// First and End are the source's tokens that it stands for: itself, or the use of the macro that wrote it.
	First, End int32
	Kind       syntax.TokenKind
	// Edited is set on a token that an edit wrote, and on the one after a deletion.
	Edited bool

	expanded bool
}

// Macros finds the macro that a name stands for, or nil.
type Macros interface {
	Macro(name string, hash uint32) *Macro
}

// The limits on one use of a macro, past which it stays a call.
const (
	maxGrowth = 600
	maxDepth  = 12
)

// maxRereads is how many times over a text is read for uses that then stay calls. After that, macros with arguments are
// left alone, since a deep nest of uses would take quadratic time.
const maxRereads = 16

// Expander expands macros. It keeps its buffers from one use to the next.
type Expander struct {
	macros Macros
	// objectsOnly leaves macros with arguments as calls.
	objectsOnly bool
	// isCondition leaves the operand of "defined" as it is.
	isCondition bool
	active      []*Macro
	scratch     []Token
	// arguments holds those of the uses under way that have been expanded, and spare ones after them.
	arguments     [][]Token
	argumentsUsed int
	// room is the tokens that the current use may still write, and patience those that may still be read in vain.
	room, patience int
}

// Expand appends the tokens to out, with their macros expanded.
func (x *Expander) Expand(out, tokens []Token, macros Macros, objectsOnly bool) []Token {
	x.macros, x.objectsOnly, x.active, x.argumentsUsed = macros, objectsOnly, x.active[:0], 0
	x.patience = maxRereads * len(tokens)
	return x.expand(out, tokens)
}

// waste notes that so many tokens were read for a use that stays a call.
func (x *Expander) waste(tokens int) {
	x.patience -= tokens
	x.objectsOnly = x.objectsOnly || x.patience < 0
}

func (x *Expander) expand(out, tokens []Token) []Token {
	for i := 0; i < len(tokens); i++ {
		// Most tokens stay, so each is looked at in its new place.
		isOperand, before := x.isCondition && endsInDefined(out), len(out)
		out = append(out, tokens[i])
		own := &out[before]
		own.expanded = own.expanded || isOperand
		m := x.macroAt(own)
		end := i + 1
		if m != nil && m.IsFunction {
			end = x.argumentsEnd(tokens, i+1)
		}
		if m == nil || end < 0 {
			own.expanded = m == nil
			continue
		}
		t, outermost := *own, len(x.active) == 0
		if outermost {
			x.room, x.scratch = maxGrowth+4*(end-i), x.scratch[:0]
		}
		t.End = max(t.End, tokens[end-1].End)
		t.Edited = t.Edited || slices.ContainsFunc(tokens[i:end], func(t Token) bool { return t.Edited })
		out = x.substitute(out[:before], m, t, tokens[i+1:end])
		switch {
		case outermost && x.room < 0:
			x.waste(end - i)
			t.expanded = true
			out = append(out[:before], t)
			continue
		case t.Edited && len(out) > before:
			out[before].Edited = true
		}
		i = end - 1
	}
	return out
}

func endsInDefined(tokens []Token) bool {
	last := len(tokens) - 1
	if last > 0 && tokens[last].Text == "(" {
		last--
	}
	return last >= 0 && tokens[last].Text == "defined"
}

// macroAt returns the macro to expand at a token. It follows macros that only rename, since the new name may take
// the arguments that come next.
func (x *Expander) macroAt(t *Token) *Macro {
	if t.Kind != syntax.TokenName || t.expanded {
		return nil
	}
	for range maxDepth {
		m := x.macros.Macro(t.Text, t.Hash)
		if m == nil || m.Opaque || m.IsFunction && x.objectsOnly || slices.Contains(x.active, m) {
			return nil
		}
		if m.IsFunction || len(m.body) != 1 {
			return m
		}
		only := m.body[0]
		isSame := only.hash == t.Hash
		t.Text, t.Hash, t.Kind = only.text, only.hash, only.kind
		if isSame || only.kind != syntax.TokenName {
			return nil
		}
	}
	return nil
}

func (x *Expander) isMacro(t Token) bool {
	hash := t.Hash
	return x.macroAt(&t) != nil || t.Hash != hash
}

// argumentsEnd returns the place after the parenthesised list at open, or -1 if there is none.
func (x *Expander) argumentsEnd(tokens []Token, open int) int {
	if open >= len(tokens) || tokens[open].Text != "(" {
		return -1
	}
	if end := Closing(tokens, open); end < len(tokens) {
		return end + 1
	}
	x.waste(len(tokens) - open)
	return -1
}

// Closing returns the place of the bracket that closes tokens[open], or len(tokens).
func Closing(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		depth += syntax.BracketStep(tokens[i].Text)
		if depth == 0 {
			return i
		}
	}
	return len(tokens)
}

func (x *Expander) substitute(out []Token, m *Macro, use Token, list []Token) []Token {
	if len(x.active) > maxDepth || x.room < 0 {
		x.room = -1
		return out
	}
	var rawRoom, doneRoom [8][]Token
	raw, done := m.arguments(rawRoom[:0], list), doneRoom[:0]
	// An argument may use the same macro, so it is expanded first. The placeholder keeps the limit running.
	x.active = append(x.active, nil)
	outerArguments := x.argumentsUsed
	for _, argument := range raw {
		if slices.ContainsFunc(argument, x.isMacro) {
			argument = x.expandArgument(argument)
		}
		done = append(done, argument)
	}
	x.active[len(x.active)-1] = m
	// operand is where the left operand of a "##" starts. It may be empty.
	start, operand := len(x.scratch), len(x.scratch)
	for i := 0; i < len(m.body); i++ {
		p := m.body[i]
		if p.text != "##" && (i == 0 || m.body[i-1].text != "##") {
			operand = len(x.scratch)
		}
		switch last := i == len(m.body)-1; {
		case p.text == "#" && !last && m.body[i+1].param >= 0:
			x.write(piece{text: `"#"`, hash: p.hash, kind: syntax.TokenString}, &use, i)
			i++
		case p.text == "##" && len(x.scratch) <= operand:
		case p.text == "##" && !last:
			i++
			x.paste(m.body[i], raw)
		case p.param < 0:
			x.write(p, &use, i)
		case !last && m.body[i+1].text == "##", i > 0 && m.body[i-1].text == "##":
			x.scratch = append(x.scratch, raw[p.param]...)
		default:
			x.scratch = append(x.scratch, done[p.param]...)
		}
	}
	x.room, x.argumentsUsed = x.room-(len(x.scratch)-start), outerArguments
	out = x.expand(out, x.scratch[start:])
	x.active = x.active[:len(x.active)-1]
	return out
}

// write adds the token at a place in the body of a macro that is used.
func (x *Expander) write(p piece, use *Token, place int) {
	x.scratch = append(x.scratch, Token{})
	t := &x.scratch[len(x.scratch)-1]
	t.Text, t.Hash, t.Kind = p.text, p.hash, p.kind
	t.Site, t.First, t.End = Mix(use.Site, uint32(place)), use.First, use.End
}

func (x *Expander) expandArgument(argument []Token) []Token {
	at := x.argumentsUsed
	if x.argumentsUsed++; at == len(x.arguments) {
		x.arguments = append(x.arguments, nil)
	}
	expanded := x.expand(x.arguments[at][:0], argument)
	x.arguments[at] = expanded
	return expanded
}

// paste joins a piece to the last token written.
func (x *Expander) paste(p piece, arguments [][]Token) {
	left, right := &x.scratch[len(x.scratch)-1], []Token{{Text: p.text}}
	if p.param >= 0 {
		right = arguments[p.param]
	}
	switch {
	case left.Text == "," && len(right) == 0: // GNU C drops the comma before empty variable arguments
		x.scratch = x.scratch[:len(x.scratch)-1]
	case left.Text == "," && p.param >= 0:
		x.scratch = append(x.scratch, right...)
	case len(right) > 0:
		left.Text += right[0].Text
		left.Hash, left.expanded = syntax.HashText(left.Text), false
		if joined := syntax.AppendTokens(make([]syntax.Token, 0, 2), left.Text); len(joined) == 1 {
			left.Kind = joined[0].Kind // int ## 8_t is no keyword
		}
		x.scratch = append(x.scratch, right[1:]...)
	}
}

// arguments splits a parenthesised list into one slice for each parameter.
func (m *Macro) arguments(into [][]Token, list []Token) [][]Token {
	start, depth := 1, 0
	for i := 1; i < len(list) && len(into) < m.params; i++ {
		takesRest := m.variadic && len(into) == m.params-1
		if i == len(list)-1 || depth == 0 && list[i].Text == "," && !takesRest {
			into, start = append(into, list[start:i]), i+1
		}
		depth += syntax.BracketStep(list[i].Text)
	}
	for len(into) < m.params {
		into = append(into, nil)
	}
	return into
}

// Mix derives a site from another.
func Mix(site, part uint32) uint32 { return uint32(syntax.Mix(uint64(site)<<32|uint64(part), 1) >> 24) }
