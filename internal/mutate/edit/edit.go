package edit

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// Kind says what an edit means.
type Kind uint8

// The kinds of edit, with the fields of [Edit] that each uses.
const (
	DeleteStatements Kind = iota // Removed, of which Node is the first
	UnwrapBranch                 // the if statement Node becomes its branch Kept
	DropElse                     // the else branch Node goes
	KeepOperand                  // the operation, cast or call Node becomes its operand Kept
	DropInitialiser              // the declarator Node loses its value
	DropArgument                 // the argument Node goes
	SwapStatements               // Node changes places with the later statement Kept
	IgnoreResult                 // the if statement Node goes, and the call or assignment Kept that it checked stays
	Rewrite                      // Node becomes With, by a Template or an Operator

	// The later kinds bring their own Ops.
	MoveStatements // Removed, of which Node is the first, go beside the statement Kept
	CopyStatement  // the statement Kept is done once more, before Node
	Redirect       // the way out Node becomes another, such as Kept
	Substitute     // the operand Node becomes another, such as Kept
	Fold           // the assignment Kept goes into its variable's declaration, and the guard Node, if it is one, goes
	Inline         // the value Kept takes the place of its variable, and the guard Node, if it is one, goes
	Hoist          // Node becomes Kept, which lay deep inside it
	Learnt         // a Pattern is applied, chiefly at Node
	Combined       // several edits are made at once
	KindCount
)

// Finish is how an edit is tidied. People do not always tidy as a function's style would have it.
type Finish uint8

// The finishes.
const (
	Tidied   Finish = iota
	Rough           // not at all
	Unbraced        // a statement that is left alone loses its braces, against the style
)

func (k Kind) String() string {
	return [...]string{
		"delete-statements", "unwrap-branch", "drop-else", "keep-operand", "drop-initialiser", "drop-argument",
		"swap-statements", "ignore-result", "rewrite", "move-statements", "copy-statement", "redirect", "substitute",
		"fold",
		"inline", "hoist", "pattern", "combined",
	}[k]
}

// Edit is one whole change to a function.
type Edit struct {
	Kind     Kind
	Finish   Finish
	Node     *syntax.Node
	Kept     *syntax.Node
	Removed  []*syntax.Node
	Template *Template
	With     []Piece
	Ops      Script
	Match    *Match
	// Operator names the mutation operator that made the edit, if one did.
	Operator string
	// Also holds the same edit at later places in the function.
	Also []Edit
}

// Clone returns a copy that shares no memory with an edit that its maker goes on to reuse.
func (e *Edit) Clone() Edit {
	clone := *e
	clone.With, clone.Ops = slices.Clone(e.With), slices.Clone(e.Ops)
	for i := range clone.Ops {
		clone.Ops[i].With = slices.Clone(clone.Ops[i].With)
	}
	return clone
}

// Deleting makes the edit that deletes one statement, along with any others.
func Deleting(statement *syntax.Node, also ...Edit) Edit {
	return Edit{Kind: DeleteStatements, Node: statement, Removed: []*syntax.Node{statement}, Also: also}
}

// Rewriting makes the edit that puts pieces in place of a node.
func Rewriting(n *syntax.Node, with ...Piece) Edit { return Edit{Kind: Rewrite, Node: n, With: with} }

// Script returns the operations of the edit itself, before any tidying.
func (e *Edit) Script() Script {
	script := e.ops()
	for i := range e.Also {
		script = append(script, e.Also[i].ops()...)
	}
	return script.sorted()
}

func (e *Edit) ops() Script {
	n := e.Node
	switch e.Kind {
	case DeleteStatements:
		script := make(Script, len(e.Removed))
		for i, statement := range e.Removed {
			script[i] = removeStatement(statement)
		}
		return script
	case UnwrapBranch:
		kept := e.Kept.Span
		if n.Parent.Kind == syntax.Block {
			statements := e.Kept.Statements()
			kept = syntax.Span{First: statements[0].First, End: statements[len(statements)-1].End}
		}
		return Script{Replacement(n.Span, Piece{From: kept})}
	case DropElse:
		return Script{removeStatement(n)}
	case KeepOperand:
		return Script{keepOperand(n, e.Kept)}
	case DropInitialiser:
		return Script{Deletion(syntax.Span{First: n.Children[0].First - 1, End: n.End})}
	case DropArgument:
		return Script{removeListItem(n, n.Parent.Args())}
	case SwapStatements:
		return Script{Replacement(n.Span, From(e.Kept)), Replacement(e.Kept.Span, From(n))}
	case IgnoreResult:
		if n.Contains(e.Kept.Span) {
			return Script{Replacement(n.Span, From(e.Kept), semicolon)}
		}
		return Script{Replacement(e.Kept.Statement().Span, From(e.Kept), semicolon), removeStatement(n)}
	case Rewrite:
		return Script{Replacement(n.Span, e.With...)}
	default:
		return slices.Clone(e.Ops)
	}
}

var semicolon = Literal(";")

// removeStatement deletes a statement, with the "else" before it if there is one.
func removeStatement(n *syntax.Node) Op {
	if n.Role == syntax.RoleElse {
		return Deletion(syntax.Span{First: n.First - 1, End: n.End})
	}
	return Deletion(n.Span)
}

// removeListItem deletes one item of a list with the comma that goes with it.
func removeListItem(n *syntax.Node, list []*syntax.Node) Op {
	switch {
	case len(list) == 1:
		return Deletion(n.Span)
	case n == list[0]:
		return Deletion(syntax.Span{First: n.First, End: n.End + 1})
	}
	return Deletion(syntax.Span{First: n.First - 1, End: n.End})
}

// keepOperand drops the parentheses too, where they would be left around something that needs none.
func keepOperand(n, kept *syntax.Node) Op {
	at := n
	inner := kept
	if kept.Kind == syntax.Paren && kept.Children[0].Kind != syntax.Comma {
		inner = kept.Children[0]
	}
	switch parent := n.Parent; {
	case parent.Kind == syntax.Paren && (IsPrimary(kept) || n.IsLogical() && parent.Parent.IsLogical() && isTest(kept)):
		at = parent
	case inner.Kind != syntax.Assign && IsDelimited(n):
		kept = inner
	}
	return Replacement(at.Span, From(kept))
}

// isTest reports whether an expression is a comparison or a negation, which nobody needs parentheses to read.
func isTest(n *syntax.Node) bool {
	return n.Kind == syntax.Unary || flow.IsComparison(n)
}

// IsPrimary reports whether an expression binds tighter than any operator around it.
func IsPrimary(n *syntax.Node) bool {
	return syntax.Name <= n.Kind && n.Kind <= syntax.Dot || n.Kind == syntax.Paren || n.Kind == syntax.Sizeof
}

// IsDelimited reports whether any expression but a comma can stand in n's place without parentheses.
func IsDelimited(n *syntax.Node) bool {
	switch parent := n.Parent; parent.Kind {
	case syntax.Call, syntax.Index, syntax.Assign:
		return parent.Children[0] != n
	case syntax.Paren, syntax.Declarator, syntax.InitList:
		return true
	default:
		return parent.Kind.IsStatement()
	}
}

// CanKeep reports whether kept can take the place of n without changing how its neighbours bind.
func CanKeep(n, kept *syntax.Node) bool {
	return n.Kind != syntax.Call && n.Kind != syntax.Ternary || IsPrimary(kept) || IsDelimited(n)
}
