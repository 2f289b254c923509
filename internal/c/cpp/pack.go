package cpp

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// Packing follows "#pragma pack".
type Packing struct {
	// Bytes is the greatest alignment of a structure's member, or 0 if there is no limit.
	Bytes  int8
	pushed []pushedPacking
}

type pushedPacking struct {
	label string
	bytes int8
}

// IsPack reports whether the words that follow a "#" set the packing.
func IsPack(words []syntax.Token) bool {
	return len(words) > 2 && words[0].Text == "pragma" && words[1].Text == "pack"
}

// Apply takes the words that follow "pack".
func (p *Packing) Apply(words []syntax.Token) {
	const most = 16
	action, label, bytes := "", "", int64(-1)
	for _, t := range words {
		switch {
		case t.IsOneOf("push", "pop", "show"):
			action = t.Text
		case t.IsWord():
			label = t.Text
		case t.Kind == syntax.TokenNumber:
			bytes, _ = syntax.NumberValue(t.Text)
		}
	}
	switch {
	case bytes > most || bytes > 0 && bytes&(bytes-1) != 0:
		return
	case action == "push":
		p.pushed = append(p.pushed, pushedPacking{label, p.Bytes})
	case action == "pop" && len(p.pushed) > 0:
		at := len(p.pushed) - 1
		for i, entry := range p.pushed {
			if label != "" && entry.label == label {
				at = i
			}
		}
		p.Bytes, p.pushed = p.pushed[at].bytes, p.pushed[:at]
	case action == "" && label == "":
		p.Bytes = 0
	}
	if bytes >= 0 {
		p.Bytes = int8(bytes)
	}
}
