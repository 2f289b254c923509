package ir

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

// Every "goto *p" jumps to one block, which goes on to any label whose address is taken. dispatcher is its label.
const dispatcher = 0

// labelAddress reads the name after GNU C's "&&".
func (p *parser) labelAddress(at Place) *Expr {
	name := p.next()
	p.addressed = append(p.addressed, name.Hash)
	return p.expr(Expr{Op: Global, Place: at, Type: ctype.VoidPointer, Name: name.Text, Hash: ^name.Hash})
}

// gotoTarget reads what follows "goto", and returns the block to jump to.
func (p *parser) gotoTarget() (block int32, role Role) {
	if !p.accept("*") {
		return p.label(p.next().Hash), Check
	}
	p.discard(p.expression())
	return p.label(dispatcher), Choice
}

// dispatchGotos fills the dispatcher, if there is one, once all labels are known.
func (p *parser) dispatchGotos(at Place) {
	own := slices.IndexFunc(p.labels, func(l label) bool { return l.hash == dispatcher })
	if own < 0 {
		return
	}
	exit := Block{Exit: Stop, Place: at, X: p.unknown(ctype.Int32, at), HasDefault: true}
	for _, l := range p.labels {
		// The table of addresses may come from a file that the function includes.
		if l.hash == dispatcher || len(p.addressed) > 0 && !slices.Contains(p.addressed, l.hash) {
			continue
		}
		if exit.Exit == Stop {
			exit.Exit, exit.Succs[0], exit.Guard = Switch, l.block, p.guard(at.Span, Choice)
		} else {
			exit.Cases = append(exit.Cases, Case{To: l.block})
		}
	}
	p.enter(p.labels[own].block)
	p.end(exit)
}
