package weakness

import (
	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// usage is the set of ways in which a function uses a value anywhere. A rule asks before it searches,
// because most searches could find nothing.
type usage uint8

const (
	followed usage = 1 << iota // as a pointer
	sizes                      // in an index or a library call's argument
	copied                     // in the value of an assignment
	compared                   // in a loop's condition
	divides
	lessened
	anyUsage usage = 1<<iota - 1
)

func (u usage) has(some usage) bool { return u&some != 0 }

// usage returns how the function uses the place that n names. Anything else may be used in any way.
func (j *Judge) usage(n *node) usage {
	path := j.PathOf(n)
	if path == nil {
		return anyUsage
	}
	if j.usages == nil {
		j.usages = make(map[*flow.Path]usage, 16)
		for _, m := range j.Nodes {
			if path := j.PathOf(m); path != nil && !m.IsWrapper() {
				if u := j.usageAt(m); u != 0 {
					j.usages[path] |= u
				}
			}
		}
	}
	return j.usages[path]
}

// usageAt climbs from one mention through the arithmetic around it.
func (j *Judge) usageAt(n *node) (u usage) {
	if n.Kind == syntax.Update {
		u = lessened
	}
	if n.Kind == syntax.Assign || n.Kind == syntax.Declarator && len(n.Children) > 0 {
		if j.has(n.Children[len(n.Children)-1], func(m *node) bool { return j.Callee(m).Library != nil }) {
			u = sizes // it may be the length of a string that is copied
		}
	}
	for ; ; n = n.Parent {
		parent := n.Parent
		isFirst := parent.Children[0] == n
		switch {
		case parent.IsWrapper() || parent.Is(syntax.Unary, "&") || parent.Kind == syntax.Update || isByteSwap(parent):
		case parent.Kind == syntax.Binary || parent.Kind == syntax.Assign:
			if !isFirst && (parent.Text[0] == '/' || parent.Text[0] == '%') {
				u |= divides
			}
			if isFirst && parent.Text[0] == '-' {
				u |= lessened
			}
			if parent.Kind == syntax.Assign && isFirst {
				return u
			} else if parent.Kind == syntax.Assign {
				return u | copied
			}
		case parent.Kind == syntax.Declarator:
			return u | copied
		case parent.Kind == syntax.Index && !isFirst:
			return u | sizes
		case parent.Kind == syntax.Index || parent.Kind == syntax.Arrow || parent.Is(syntax.Unary, "*") ||
			parent.Kind == syntax.Call && isFirst:
			return u | followed
		case j.Callee(parent).Library != nil:
			return u | followed | sizes | divides
		case j.Callee(parent).Follows != 0:
			return u | followed
		case parent.Kind.IsLoop():
			return u | compared
		default:
			return u
		}
	}
}
