package dataset

import (
	"errors"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// ErrNoChange marks a pair whose two versions have the same tokens.
var ErrNoChange = errors.New("both versions are the same but for layout")

// Check returns the tokens of each of the record's Texts, or a *RecordError that says why its code is no usable C.
func (r *Record) Check() ([][]syntax.Token, error) {
	all, err := r.Tokens()
	if err == nil && r.IsCPlusPlus(all) {
		return nil, &RecordError{r.At, ErrCPlusPlus}
	}
	return all, err
}

// IsCPlusPlus reports whether the record is marked as C++, or the tokens of its Texts show it to be.
func (r *Record) IsCPlusPlus(tokens [][]syntax.Token) bool {
	return r.IsMarkedCPlusPlus || slices.ContainsFunc(tokens, IsCPlusPlus)
}

// Tokens is Check for a use that needs no syntax tree, and so can take C++.
func (r *Record) Tokens() ([][]syntax.Token, error) {
	var all [][]syntax.Token
	for side, text := range r.Texts() {
		switch {
		case len(text) > syntax.MaxFunctionBytes:
			return nil, &RecordError{r.At, syntax.ErrTooLarge}
		case side == 0:
			all = append(all, syntax.TokenizeSpare(text))
		default:
			all = append(all, tokensBeside(text, r.Vulnerable, all[0]))
		}
		if err := checkFunction(text, all[side]); err != nil {
			return nil, &RecordError{r.At, err}
		}
	}
	if r.IsPair() && syntax.SameTokens(all[0], all[1]) {
		return nil, &RecordError{r.At, ErrNoChange}
	}
	return all, nil
}

// checkFunction builds no tree: a quarter of real functions have macros that no grammar reads, and are fine.
func checkFunction(text string, tokens []syntax.Token) error {
	if len(tokens) == 0 {
		return ErrEmpty
	}
	opened, open, conditional := 0, 0, false
	for i := range tokens {
		switch t := &tokens[i]; {
		case t.InDirective:
			conditional = true
		case t.Text == "{":
			opened, open = opened+1, open+1
		case t.Text == "}" && opened > 0: // some datasets keep the brace that ended the function before
			open--
		}
	}
	switch {
	case opened == 0:
		return syntax.ErrNoFunction
	case open == 0:
		return nil
	case !conditional:
		return syntax.ErrUnbalanced
	}
	// Each branch of a conditional may open the same block.
	functions := syntax.Split(text).Functions
	if last := len(functions) - 1; last < 0 || functions[last].Err != nil ||
		hasBraceFrom(tokens, functions[last].Start+len(functions[last].Text)) {
		return syntax.ErrUnbalanced
	}
	return nil
}

func hasBraceFrom(tokens []syntax.Token, offset int) bool {
	return slices.ContainsFunc(tokens, func(t syntax.Token) bool {
		return int(t.Start) >= offset && (t.Text == "{" || t.Text == "}")
	})
}

// startsCPlusPlus has the first bytes of the tokens that IsCPlusPlus looks at.
var startsCPlusPlus = [256]bool{
	'{': true, ':': true, '&': true, 'c': true, 'd': true, 'n': true, 'o': true, 'r': true, 's': true, 't': true,
}

// IsCPlusPlus looks for what C cannot spell. Its keywords alone prove nothing, being fair names in C.
func IsCPlusPlus(tokens []syntax.Token) bool {
	at := func(i int) syntax.Token {
		if i < 0 || i >= len(tokens) {
			return syntax.Token{}
		}
		return tokens[i]
	}
	inHeading := true
	for i := range tokens {
		if t := &tokens[i]; t.InDirective || !startsCPlusPlus[t.Text[0]] {
			continue
		}
		found := false
		switch tokens[i].Text {
		case "{":
			inHeading = false
		case ":": // not the empty operand lists of asm
			found = at(i+1).Text == ":" && at(i-1).Text != ":" &&
				(at(i+2).Kind == syntax.TokenName || at(i+2).Text == "~") && at(i+3).Kind != syntax.TokenString
		case "&": // a reference parameter
			found = inHeading && at(i-1).IsWord() && at(i+1).Kind == syntax.TokenName && !syntax.IsUpper(at(i+1).Text)
		case "const", "override":
			found = inHeading && at(i-1).Text == ")" && at(i+1).Text == "{"
		case "template", "operator":
			found = inHeading && slices.Contains([]string{"<", "<<", "==", "!=", "=", "+", "+=", "->"}, at(i+1).Text)
		case "static_cast", "dynamic_cast", "reinterpret_cast", "const_cast":
			found = at(i+1).Text == "<"
		case "new":
			found = at(i+1).IsWord() && slices.Contains([]string{"=", "(", "return"}, at(i-1).Text)
		case "delete", "throw":
			found = slices.Contains([]string{";", "{", "}", ")"}, at(i-1).Text) &&
				(at(i+1).Kind == syntax.TokenName || at(i+1).Text == "[" && at(i+2).Text == "]")
		case "catch":
			found = at(i-1).Text == "}" && at(i+1).Text == "(" &&
				(at(i+2).Text == "..." || at(i+2).Text == "const" || at(i+3).Text == "&")
		}
		if found {
			return true
		}
	}
	return false
}
