package syntax

// header locates the parts of a function's heading among its tokens.
type header struct {
	name        int
	open, close int // the parentheses of the parameter list
}

// Closing returns the index of the bracket that closes tokens[open], or len(tokens).
func Closing(tokens []Token, open int) int {
	depth := 0
	for i := open; i < len(tokens); i++ {
		depth += BracketStep(tokens[i].Text)
		if depth == 0 {
			return i
		}
	}
	return len(tokens)
}

// readHeader finds the name and parameters among the tokens before a body. Macros with arguments may
// stand on either side, so the group that looks most like a parameter list wins, and the last of equals.
func readHeader(tokens []Token) (header, bool) {
	best, bestScore := header{}, 0
	for i := 1; i < len(tokens); i++ {
		if tokens[i].Text == "=" || tokens[i].Text == ";" {
			break
		}
		if tokens[i].Text != "(" {
			continue
		}
		end := Closing(tokens, i)
		if end == len(tokens) {
			break
		}
		if tokens[i+1].Text == "*" && end+1 < len(tokens) && Closing(tokens, end+1) > end+1 {
			// int (*name(parameters))(int): the list that follows belongs to the returned pointer.
			if inner, ok := readHeader(tokens[i+1 : end]); ok {
				return header{inner.name + i + 1, inner.open + i + 1, inner.close + i + 1}, true
			}
		}
		found := header{name: i - 1, open: i, close: end}
		switch {
		case tokens[i-1].Text == ")" && i >= 2: // (name)(parameters) or MANGLE(name)(parameters)
			found.name = i - 2
		case tokens[i+1].Text == "(" && tokens[end-1].Text == ")" && i >= 2 && tokens[i-2].Kind == TokenName &&
			tokens[i-1].Kind == TokenName && IsUpper(tokens[i-1].Text): // name PROTO((parameters))
			found = header{name: i - 2, open: i + 1, close: end - 1}
		}
		if tokens[found.name].Kind == TokenName {
			if score := headerScore(tokens, found); score >= bestScore {
				best, bestScore = found, score
			}
			if oldStyle(tokens, found) {
				return found, true
			}
		}
		i = end
	}
	return best, bestScore > 0
}

func headerScore(tokens []Token, h header) int {
	inside := tokens[h.open+1 : h.close]
	for i, t := range inside {
		if t.IsTypeKeyword() || i > 0 && inside[i-1].IsWord() && (t.IsWord() || t.Text == "*") {
			return 3
		}
	}
	if LooksLikeAttribute(tokens[h.name].Text) {
		return 1
	}
	return 2
}

// oldStyle reports whether a list of bare names is followed by a declaration of one of them (K&R).
func oldStyle(tokens []Token, h header) bool {
	if h.close+2 >= len(tokens) || !tokens[h.close+1].IsWord() {
		return false
	}
	names := tokens[h.open+1 : h.close]
	for i, t := range names {
		if i%2 == 0 && t.Kind != TokenName || i%2 == 1 && t.Text != "," {
			return false
		}
	}
	for i := h.close + 2; i < len(tokens) && tokens[i-1].Text != ";"; i++ {
		if tokens[i].Text == "(" && (i+1 == len(tokens) || tokens[i+1].Text != "*") {
			return false
		}
		for j := 0; j < len(names); j += 2 {
			if names[j].Text == tokens[i].Text {
				return true
			}
		}
	}
	return false
}

// declaredName returns the index of the name that a parameter or a declarator declares, or -1.
// typed says that the type has been read already, as it has for a declarator.
func declaredName(tokens []Token, typed bool) int {
	name := -1
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		opensGroup := i+1 < len(tokens) && tokens[i+1].Text == "("
		switch {
		case t.Text == "(" && i+1 < len(tokens) && tokens[i+1].Text == "*":
			name, typed = -1, true
		case t.Text == "(" && name < 0 && typed: // (name), or UNUSED(name)
		case t.Text == "[" || t.Text == "(" || t.Text == ")" && name >= 0:
			return name
		case t.Text == "*":
			name, typed = -1, true
		case t.Kind == TokenKeyword:
			switch classOf(t.Text) {
			case tagKeyword:
				i, typed = i+1, true
			case primitiveKeyword:
				name, typed = -1, true
			case groupKeyword:
				if opensGroup {
					i = Closing(tokens, i+1)
				}
			default:
			}
		case t.Kind != TokenName:
		case !typed:
			typed = true
			if opensGroup && i+2 < len(tokens) && tokens[i+2].Text != "*" {
				i = Closing(tokens, i+1)
			}
		case name < 0 || !LooksLikeAttribute(t.Text):
			name = i
		}
	}
	return name
}
