package syntax

import (
	"iter"
	"strings"
)

// Member is one field of a structure.
type Member struct {
	Name string
	// Type is the specifiers without qualifiers, such as "struct node" or "unsigned long".
	Type     string
	Pointers int
	Array    bool
	// Length is the text of an array's first dimension.
	Length string
}

// Members lists the fields of a structure, or what a typedef stands for as one member named [Alias].
// It is one string because a large tree has a million members, which the collector then need not visit.
type Members string

// Alias is the name of a typedef's only member.
const Alias = "="

// Append adds a member to the text of a list.
func (m Member) Append(members []byte) []byte {
	members = append(append(append(append(members, '\n'), m.Name...), '\t'), m.Type...)
	members = append(members, '\t', byte('0'+min(m.Pointers, 9)))
	if m.Array {
		members = append(append(members, '['), m.Length...)
	}
	return members
}

func readMember(line string) (m Member) {
	m.Name, line, _ = strings.Cut(line, "\t")
	m.Type, line, _ = strings.Cut(line, "\t")
	m.Pointers = int(line[0] - '0')
	m.Length, m.Array = strings.CutPrefix(line[1:], "[")
	return m
}

// Find returns the member of a name.
func (m Members) Find(name string) (Member, bool) {
	at := strings.Index(string(m), "\n"+name+"\t")
	if at < 0 {
		return Member{}, false
	}
	line, _, _ := strings.Cut(string(m[at+1:]), "\n")
	return readMember(line), true
}

// Alias returns what a typedef stands for, if the list is a typedef's.
func (m Members) Alias() (Member, bool) {
	if !strings.HasPrefix(string(m), "\n"+Alias) {
		return Member{}, false
	}
	return readMember(string(m[1:])), true
}

// All yields the members in order.
func (m Members) All() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for line := range strings.SplitSeq(string(m), "\n") {
			if line != "" && !yield(readMember(line)) {
				return
			}
		}
	}
}

// TypeName spells specifiers as [Member.Type] does. It is empty where macros leave the type in doubt.
func TypeName(specifiers []Token) string {
	name, plain := "", false
	for i, t := range specifiers {
		switch class := classOf(t.Text); {
		case class == tagKeyword && i+1 < len(specifiers):
			return t.Text + " " + specifiers[i+1].Text
		case class == primitiveKeyword && plain:
			name += " " + t.Text
		case class == primitiveKeyword:
			name, plain = t.Text, true
		case t.Text == "*":
			return name
		case t.Text == "(" || t.Text == "{":
			return ""
		case t.Kind == TokenName && !plain && (name == "" || !looksLikeAttribute(t.Text)):
			name = t.Text
		}
	}
	return name
}

// Declared yields what a declaration, without its semicolon, declares. A type that it defines must have been cut out.
func Declared(tokens []Token) iter.Seq[Member] {
	return func(yield func(Member) bool) {
		var m Member
		for first := true; len(tokens) > 0; first = false {
			end := 0
			for ; end < len(tokens) && tokens[end].Text != ","; end++ {
				if bracketStep(tokens[end].Text) > 0 {
					end = min(closing(tokens, end), len(tokens)-1)
				}
			}
			own := tokens[:end]
			tokens = tokens[min(end+1, len(tokens)):]
			at := declaredName(own, !first)
			if at < 0 {
				return
			}
			m = (Member{Name: own[at].Text, Type: m.Type})
			if first {
				m.Type = TypeName(own[:at])
			}
			for _, t := range own[:at] {
				if t.Text == "*" {
					m.Pointers++
				}
			}
			if m.Array = at+1 < len(own) && own[at+1].Text == "["; m.Array {
				for _, t := range own[at+2 : closing(own, at+1)] {
					if t.Kind != TokenString && t.Kind != TokenChar {
						m.Length += t.Text + " "
					}
				}
			}
			if !yield(m) {
				return
			}
		}
	}
}
