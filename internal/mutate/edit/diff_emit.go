package edit

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// emit appends the operations that edit x into y.
func (d *differ) emit(x, y *syntax.Node) {
	xs, ys := d.differing(x, y)
	at := d.firstDifference(x, y, xs)
	if len(xs)*len(ys) > maxCells {
		d.gap(x, y, at, xs, ys)
		return
	}
	table, width := d.align(xs, ys), len(ys)+1
	i, j, fromI, fromJ := 0, 0, 0, 0
	for i < len(xs) && j < len(ys) {
		switch here := table[i*width+j]; {
		case here == table[(i+1)*width+j+1]+d.matchCost(xs[i], ys[j]):
			d.gap(x, y, xs[fromI].First, xs[fromI:i], ys[fromJ:j])
			if !d.equal(xs[i], ys[j]) {
				d.emit(xs[i].node, ys[j].node)
			}
			at = xs[i].End
			i, j = i+1, j+1
			fromI, fromJ = i, j
		case here == table[(i+1)*width+j]+deleteCost(xs[i]):
			i++
		default:
			j++
		}
	}
	d.gap(x, y, at, xs[fromI:], ys[fromJ:])
}

// firstDifference is the token of a at which the children of x and y start to differ.
func (d *differ) firstDifference(x, y *syntax.Node, differing []item) int {
	if len(differing) > 0 {
		return differing[0].First
	}
	at, ys := x.First, d.b.items(y)
	for i, it := range d.a.items(x) {
		if i >= len(ys) || !d.equal(it, ys[i]) {
			break
		}
		at = it.End
	}
	return at
}

// gap appends one operation that puts ys in place of xs, which start at the token at.
func (d *differ) gap(x, y *syntax.Node, at int, xs, ys []item) {
	if len(xs)+len(ys) == 0 {
		return
	}
	op := Op{Action: Replace, At: syntax.Span{First: at, End: at}, steps: len(xs), shape: uint64(x.Kind)}
	for _, it := range xs {
		op.At.End = it.End
		op.shape = syntax.Mix(op.shape, shapeOf(d.a, it))
	}
	if len(ys) == 0 {
		op.Action = Delete
	} else {
		text := syntax.Span{First: ys[0].First, End: ys[0].First}
		d.write(&op, ys, &text)
		d.flush(&op, text, false)
	}
	if len(xs) == 0 {
		op.Action = Insert
		if len(op.With) == 1 && op.With[0].From.Len() > 0 {
			op.Action = Copy
		}
	}
	d.script = append(d.script, op)
	d.hunks = append(d.hunks, Hunk{Before: x, After: y})
}

func shapeOf(s side, it item) uint64 {
	if it.node != nil {
		return uint64(it.node.Kind)
	}
	if t := s.Tokens[it.First]; t.Kind == syntax.TokenPunct || t.Kind == syntax.TokenKeyword {
		return uint64(t.Hash)
	}
	return uint64(syntax.KindCount)
}

// write adds items of b to an operation. text is the run of new tokens that is not yet in a piece.
func (d *differ) write(op *Op, items []item, text *syntax.Span) {
	for _, it := range items {
		op.shape = syntax.Mix(op.shape, ^shapeOf(d.b, it))
		if original := d.original(it); original != nil {
			d.flush(op, *text, true)
			op.With = append(op.With, Piece{From: original.Span})
			*text = syntax.Span{First: it.End, End: it.End}
			op.steps++
			continue
		}
		if it.node != nil {
			op.steps++
		}
		if it.node == nil || len(it.node.Children) == 0 {
			text.End = it.End
			op.steps = max(op.steps, 1)
			continue
		}
		d.write(op, d.b.items(it.node), text)
	}
}

// flush makes a piece of new tokens, with the layout that b has between them and their neighbours.
func (d *differ) flush(op *Op, text syntax.Span, more bool) {
	tokens := d.b.Tokens
	if text.Len() == 0 && (!more || len(op.With) == 0) {
		return
	}
	start, end := int(tokens[text.First].Start), tokens[text.End-1].End()
	if len(op.With) > 0 {
		start = tokens[text.First-1].End()
	}
	if more {
		end = int(tokens[text.End].Start)
	}
	op.With = append(op.With, Piece{Text: d.b.Source[start:end], Tokens: tokens[text.First:text.End]})
}

// markMoves turns a copy into a move when the script deletes the same subtree elsewhere.
func (d *differ) markMoves() {
	deleted := map[uint64]syntax.Span{}
	for _, op := range d.script {
		if op.Action == Delete {
			deleted[d.a.hasher.Span(op.At)] = op.At
		}
	}
	for i, op := range d.script {
		if op.Action != Copy {
			continue
		}
		if from, ok := deleted[d.a.hasher.Span(op.With[0].From)]; ok {
			d.script[i].Action, op.With[0].From = Move, from
		}
	}
}
