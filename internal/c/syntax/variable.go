package syntax

// Variable is a parameter or a local variable.
type Variable struct {
	Name string
	// Node is the Param or Declarator, and NameToken the place of the name in it.
	Node      *Node
	NameToken int
	// Type spans the specifiers. For a parameter it runs up to the name, stars included.
	Type     Span
	Pointers int
	// Array is set for a local array, and Length spans its first dimension. An array parameter is a pointer.
	Array  bool
	Length Span
	// Static is set for static and extern variables, which outlive a call.
	Static bool
	// Shadowed is set when the function declares the name more than once.
	Shadowed bool
}

// IsParam reports whether the variable is a parameter.
func (v *Variable) IsParam() bool { return v.Node.Kind == Param }

// Variable returns the first variable of that name, or nil.
func (f *Function) Variable(name string) *Variable {
	if at, ok := f.byName[name]; ok {
		return &f.Variables[at]
	}
	return nil
}

func (f *Function) collectVariables() {
	f.byName = map[string]int32{}
	for _, n := range f.Nodes {
		if n.Kind != Param && n.Kind != Declarator {
			continue
		}
		v, ok := f.variableOf(n)
		if !ok {
			continue
		}
		n.Text = v.Name
		if first, seen := f.byName[v.Name]; seen {
			f.Variables[first].Shadowed, v.Shadowed = true, true
		} else {
			f.byName[v.Name] = int32(len(f.Variables))
		}
		f.Variables = append(f.Variables, v)
	}
}

func (f *Function) variableOf(n *Node) (Variable, bool) {
	own := n.Span
	if len(n.Children) > 0 {
		own.End = max(n.Children[0].First-1, own.First)
	}
	at := declaredName(f.TokensOf(own), n.Kind == Declarator)
	if at < 0 {
		return Variable{}, false
	}
	at += own.First
	v := Variable{Name: f.Tokens[at].Text, Node: n, NameToken: at, Type: Span{own.First, at}}
	for _, t := range f.Tokens[own.First:at] {
		if t.Text == "*" {
			v.Pointers++
		}
	}
	if n.Kind == Declarator {
		v.Type = n.Parent.Children[0].Span
	}
	for _, t := range f.TokensOf(v.Type) {
		v.Static = v.Static || t.Text == "static" || t.Text == "extern"
	}
	if at+1 < own.End && f.Tokens[at+1].Text == "[" {
		if n.Kind == Param {
			v.Pointers++
		} else {
			v.Array, v.Length = true, Span{at + 2, min(Closing(f.Tokens, at+1), own.End)}
		}
	}
	return v, true
}
