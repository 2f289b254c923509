package csyntax

// AlwaysValid reports whether the file calls a function, only ever calls it, and each time passes a
// pointer that cannot be null in the given place: an address, a string, or one that the caller has
// already followed. For a static function that is all the calls there are.
func (s *Scope) AlwaysValid(function string, place int) bool {
	return s != nil && place < 64 && s.validArguments()[function]&(1<<place) != 0
}

// openCall is a call whose arguments are being read.
type openCall struct {
	function     string
	depth, place int
	// length counts the tokens of the argument so far, and first is the first of them.
	length int
	first  Token
	valid  uint64
}

// readCalls returns, for each of the functions, the places at which every call passes a valid pointer.
func readCalls(src string, functions []Definition) map[string]uint64 {
	valid, called := make(map[string]uint64, len(functions)), make(map[string]bool, len(functions))
	for _, d := range functions {
		called[d.Name] = false
	}
	note := func(function string, places uint64) {
		if called[function] {
			places &= valid[function]
		}
		valid[function], called[function] = places, true
	}
	followed := map[string]bool{}
	var calls []openCall
	var previous, t Token
	depth := 0
	for lex := newLexer(src); lex.next(&t); previous = t {
		for len(functions) > 0 && int(t.Start) >= functions[0].Start+len(functions[0].Text) {
			functions, calls, depth = functions[1:], calls[:0], 0
			clear(followed)
		}
		if n := len(calls) - 1; n >= 0 && depth == calls[n].depth && (t.Text == "," || t.Text == ")") {
			c := &calls[n]
			if c.place < 64 && (c.first.Text == "&" || c.first.Kind == TokenString || c.length == 1 && followed[c.first.Text]) {
				c.valid |= 1 << c.place
			}
			if c.place, c.length, c.first = c.place+1, 0, (Token{}); t.Text == ")" {
				note(c.function, c.valid)
				calls = calls[:n]
			}
		} else if n >= 0 {
			if calls[n].length++; calls[n].length == 1 {
				calls[n].first = t
			}
		}
		depth += bracketStep(t.Text)
		if previous.Kind != TokenName {
			continue
		}
		switch _, isFunction := called[previous.Text]; {
		case t.Text == "->":
			followed[previous.Text] = true
		case t.Text == "=":
			delete(followed, previous.Text)
		case isFunction && (t.Text != "(" || t.InDirective):
			note(previous.Text, 0)
		case isFunction && depth > 1: // not its own heading or prototype
			calls = append(calls, openCall{function: previous.Text, depth: depth})
		}
	}
	return valid
}
