package csyntax

// nulls is where a file shows that null, or zero, can occur.
type nulls struct {
	// arguments has an entry for each of the file's functions that it mentions, with a bit for each such place.
	arguments map[string]uint64
	fields    map[string]bool
}

// NeverPassedNull reports whether the file calls a function, only ever calls it, and nowhere shows that
// the argument in the given place can be null.
func (s *Scope) NeverPassedNull(function string, place int) bool {
	if s == nil || place >= 64 {
		return false
	}
	places, called := s.nulls().arguments[function]
	return called && places&(1<<place) == 0
}

// tellingBytes is the size from which a file's silence about a field means something.
const tellingBytes = 8 << 10

// NeverCleared reports whether a file of some size nowhere gives a field null, zero, or a call's result.
func (s *Scope) NeverCleared(field string) bool {
	return s != nil && s.bytes >= tellingBytes && !s.nulls().fields[field]
}

// openCall is a call whose arguments are being read.
type openCall struct {
	function     string
	depth, place int
	// length counts the tokens of the argument so far, and last is the last of them.
	length int
	last   string
}

// findNulls takes for null a literal, a call's result, and a variable that was given one of those and not followed since.
func findNulls(src string, functions []Definition) nulls {
	fields := map[string]bool{}
	nullable, defined := make(map[string]uint64, len(functions)), make(map[string]bool, len(functions))
	for _, d := range functions {
		defined[d.Name] = true
	}
	doubtful := map[string]bool{"NULL": true, "0": true}
	var calls []openCall
	var before [4]Token // the latest first
	depth := 0
	for lex, t := newLexer(src), (Token{}); lex.next(&t); before = [4]Token{t, before[0], before[1], before[2]} {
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
		case before[1].Text == "=" && before[2].Kind == TokenName && (name == "NULL" || name == "0" || before[0].Kind == TokenName && t.Text == "("):
			if before[3].IsOneOf("->", ".") {
				fields[before[2].Text] = true
			} else {
				doubtful[before[2].Text] = true
			}
		case before[0].Kind != TokenName:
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
	return nulls{nullable, fields}
}
