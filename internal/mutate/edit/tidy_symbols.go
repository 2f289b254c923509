package edit

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// symbol is a local variable or a label.
type symbol struct {
	node     *syntax.Node // the declarator or the label
	variable *syntax.Variable
	// uses lists the tokens that name it, and reads, once it is needed, those that are no stores.
	uses, reads []int
}

func (t *Tidier) findSymbols() {
	f := t.f
	labels := map[string]int32{}
	for _, n := range f.Nodes {
		if n.Kind == syntax.Label {
			t.symbols = append(t.symbols, symbol{node: n})
			labels[n.Text], t.symbolAt[n.First] = int32(len(t.symbols)), int32(len(t.symbols))
		}
	}
	// Declarations come in order, so the last one in scope before a token is the one that it names.
	visible := map[string][]int32{}
	next := 0
	for i := f.Body.First + 1; i < f.Body.End; i++ {
		token := &f.Tokens[i]
		if token.Kind != syntax.TokenName || t.symbolAt[i] != 0 {
			continue
		}
		for next < len(f.Variables) && f.Variables[next].NameToken < i {
			next++
		}
		switch before := f.Tokens[i-1].Text; {
		case next < len(f.Variables) && f.Variables[next].NameToken == i:
			t.symbols = append(t.symbols, symbol{node: f.Variables[next].Node, variable: &f.Variables[next]})
			t.symbolAt[i] = int32(len(t.symbols))
			visible[token.Text] = append(visible[token.Text], t.symbolAt[i])
			continue
		case before == "." || before == "->" || before == "struct":
			continue
		case before != "goto":
			t.symbolAt[i] = t.innermost(visible, i)
		}
		if t.symbolAt[i] == 0 {
			t.symbolAt[i] = labels[token.Text]
		}
		if id := t.symbolAt[i]; id > 0 {
			t.symbols[id-1].uses = append(t.symbols[id-1].uses, i)
		}
	}
}

// innermost returns the variable that a token names, and forgets those whose block has ended.
func (t *Tidier) innermost(visible map[string][]int32, token int) int32 {
	name := t.f.Tokens[token].Text
	for ids := visible[name]; len(ids) > 0; ids = ids[:len(ids)-1] {
		id := ids[len(ids)-1]
		if token < scopeOf(t.symbols[id-1].node).End {
			return id
		}
		visible[name] = ids[:len(ids)-1]
	}
	return 0
}

// scopeOf returns the block or the loop in which a declarator's name is visible.
func scopeOf(declarator *syntax.Node) *syntax.Node {
	scope := declarator.Parent.Parent
	for scope.Parent != nil && (scope.Kind == syntax.PreprocIf || scope.Parent.Kind == syntax.PreprocIf) {
		scope = scope.Parent
	}
	return scope
}
