package decoy

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/analysis/word"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// quietCalls only compute a value. A guess from a name's words would not do here.
var quietCalls = word.NewVocabulary(
	`strlen strerror strcmp strncmp memcmp likely unlikely PTR_ERR IS_ERR ARRAY_SIZE AVERROR dev_name ntohs ntohl`)

func hasEffect(n *syntax.Node) bool {
	switch n.Kind {
	case syntax.Assign, syntax.Update, syntax.Opaque, syntax.Invalid, syntax.Block:
		return true
	case syntax.Call:
		return !quietCalls[n.Text] || n.Children[0].Kind != syntax.Name
	default:
		return false
	}
}

// isQuiet reports whether evaluating an expression changes nothing.
func (d *Finder) isQuiet(n *syntax.Node) bool {
	return !slices.ContainsFunc(d.Subtree(n), hasEffect) && !d.mentions(n.Span, "volatile")
}

func (d *Finder) mentions(span syntax.Span, name string) bool {
	return slices.ContainsFunc(d.TokensOf(span), func(t syntax.Token) bool { return t.Text == name })
}

func (d *Finder) readsMemory(n *syntax.Node) bool {
	return slices.ContainsFunc(d.Subtree(n), func(n *syntax.Node) bool {
		return n.Kind == syntax.Arrow || n.Kind == syntax.Index || n.Kind == syntax.Call || n.Is(syntax.Unary, "*") ||
			n.Kind == syntax.Name && d.Variable(n.Text) == nil && !syntax.IsUpper(n.Text)
	})
}

func (d *Finder) isMacro(name string) bool {
	return (syntax.IsUpper(name) || d.facts.IsMacro != nil && d.facts.IsMacro(name)) && !quietCalls[name]
}

// inMacro reports whether an expression is an argument of a macro, which may use its spelling.
func (d *Finder) inMacro(n *syntax.Node) bool {
	for n = n.Parent; !n.Kind.IsStatement(); n = n.Parent {
		if n.Kind == syntax.Call && (d.isMacro(n.Text) || n.Parent.Kind == syntax.MacroLoop ||
			d.Callee(n).Traits.Has(idiom.Asserts)) {
			return true
		}
	}
	return false
}

func (d *Finder) findAddressed() {
	d.addressed = map[string]bool{}
	for _, s := range d.Steps {
		for _, def := range s.Defs {
			if def.Kind == flow.Escaped && def.Path.Parent == nil {
				d.addressed[def.Path.Name] = true
			}
		}
		// An array inside a structure gives its address away without an "&".
		for _, n := range s.Nodes {
			if n.Kind == syntax.Name && n.Parent.Kind == syntax.Dot {
				d.addressed[n.Text] = true
			}
		}
	}
}

// local returns the variable that a name or a declarator stands for, if only that name can reach it and
// nothing in its declaration makes it special.
func (d *Finder) local(n *syntax.Node) *syntax.Variable {
	v := d.Variable(n.Text)
	if v == nil || v.Static || v.Shadowed || v.Array || d.addressed[v.Name] {
		return nil
	}
	own := v.Node.Span
	if len(v.Node.Children) > 0 {
		own.End = v.Node.Children[0].First
	}
	isSpecial := func(t syntax.Token) bool {
		return t.IsOneOf("volatile", "register", "_Atomic", "auto", "(") || strings.HasPrefix(t.Text, "_") ||
			strings.Contains(t.Text, "auto")
	}
	if slices.ContainsFunc(d.TokensOf(v.Type), isSpecial) || slices.ContainsFunc(d.TokensOf(own), isSpecial) {
		return nil
	}
	return v
}

// searchBudget is the most steps that are searched for a read.
const searchBudget = 300

// isDead reports whether the value that a declarator or the target of an assignment gets is never read.
// Every route counts, whether or not its conditions can hold.
func (d *Finder) isDead(target *syntax.Node) bool {
	start := d.StepOf(target)
	// A branch of an #if may be missing from the flow, and setjmp returns twice.
	if d.searches == 0 || start == nil || d.local(target) == nil || !d.Plain(d.Body.Span) {
		return false
	}
	d.searches--
	if slices.ContainsFunc(d.Tokens, func(t syntax.Token) bool { return strings.HasSuffix(t.Text, "setjmp") }) {
		return false
	}
	seen, queue := map[*flow.Step]bool{}, slices.Clone(start.Next)
	for at := 0; at < len(queue); at++ {
		s := queue[at]
		if seen[s] {
			continue
		}
		seen[s] = true
		if len(seen) > searchBudget {
			return false
		}
		switch assigned, read := d.uses(s, target.Text); {
		case read || len(s.Next) == 0 && s != d.Exit:
			return false
		case !assigned:
			queue = append(queue, s.Next...)
		}
	}
	return true
}

// uses reports whether a step assigns to a variable, and whether it may read it. A macro may read anything.
func (d *Finder) uses(s *flow.Step, name string) (assigned, read bool) {
	for _, n := range s.Nodes {
		switch {
		case n.Is(syntax.Name, name) && n.Parent.Is(syntax.Assign, "=") && n.Parent.Children[0] == n:
			assigned = true
		case n.Kind == syntax.Call && (d.isMacro(n.Text) || n.Parent.Kind == syntax.MacroLoop),
			n.Kind == syntax.Name && n.Parent.Kind == syntax.ExprStmt,
			n.Kind == syntax.Opaque, n.Kind == syntax.Block,
			len(n.Children) == 0 && d.mentions(n.Span, name),
			n.Kind == syntax.Declarator && len(n.Children) > 0 &&
				d.mentions(syntax.Span{First: n.First, End: n.Children[0].First}, name):
			return false, true
		}
	}
	return assigned, false
}
