package codeview

import (
	"strconv"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"
)

// Around is a table of a file's lines near one of them, which counts from 1 and is marked as current. It is nil if
// the file has no such line.
func Around(file string, current int) g.Node {
	const context = 40
	lines := highlight(unix(file))
	if current < 1 || current > len(lines) {
		return nil
	}
	var rows g.Group
	for number := max(current-context, 1); number <= min(current+context, len(lines)); number++ {
		rows = append(rows, h.Tr(g.If(number == current, h.Class("current")),
			h.Td(h.Class("n"), g.Text(strconv.Itoa(number))), h.Td(lines[number-1].node([2]int{}))))
	}
	return h.Table(h.Class("listing"), h.ColGroup(h.Col(h.Class("number")), h.Col()), h.TBody(rows))
}
