package csyntax

// NeverPassedNull reports whether the file calls a function, only ever calls it, and nowhere shows that
// the argument in the given place can be null. For a static function that is all the calls there are.
func (s *Scope) NeverPassedNull(function string, place int) bool {
	if s == nil || place >= 64 {
		return false
	}
	nullable, called := s.nullableArguments()[function]
	return called && nullable&(1<<place) == 0
}

// openCall is a call whose arguments are being read.
type openCall struct {
	function     string
	depth, place int
	// length counts the tokens of the argument so far, and last is the last of them.
	length int
	last   string
}

// readCalls returns, for each of the functions that is mentioned, the places at which some call may pass
// null: a literal, a call's result, or a variable that was given one of those and not followed since.
func readCalls(src string, functions []Definition) map[string]uint64 {
	nullable, defined := make(map[string]uint64, len(functions)), make(map[string]bool, len(functions))
	for _, d := range functions {
		defined[d.Name] = true
	}
	doubtful := map[string]bool{"NULL": true, "0": true}
	var calls []openCall
	var before [3]Token // the latest first
	depth := 0
	for lex, t := newLexer(src), (Token{}); lex.next(&t); before = [3]Token{t, before[0], before[1]} {
		for len(functions) > 0 && int(t.Start) >= functions[0].Start+len(functions[0].Text) {
			functions, calls, depth = functions[1:], calls[:0], 0
			clear(doubtful)
			doubtful["NULL"], doubtful["0"] = true, true
		}
		if n := len(calls) - 1; n >= 0 && depth == calls[n].depth && (t.Text == "," || t.Text == ")") {
			c := &calls[n]
			if c.last == ")" || c.last == "NULL" || c.length == 1 && doubtful[c.last] {
				nullable[c.function] |= 1 << c.place
			}
			if c.place, c.length = c.place+1, 0; t.Text == ")" {
				calls = calls[:n]
			}
		} else if n >= 0 {
			calls[n].length, calls[n].last = calls[n].length+1, t.Text
		}
		depth += bracketStep(t.Text)
		switch name := before[0].Text; {
		case before[0].Kind != TokenName:
		case before[1].Text == "=" && (name == "NULL" || t.Text == "(") && before[2].Kind == TokenName:
			doubtful[before[2].Text] = true
		case name != "NULL" && (t.Text == "->" || before[1].Text == "!" || t.Text == "=="):
			delete(doubtful, name)
		}
		switch name := before[0].Text; {
		case before[0].Kind != TokenName || !defined[name]:
		case t.Text != "(" || t.InDirective:
			nullable[name] = ^uint64(0)
		case depth > 1: // not its own heading or prototype
			nullable[name] |= 0 // it is called
			calls = append(calls, openCall{function: name, depth: depth})
		}
	}
	return nullable
}
