package project

import (
	"path"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// directive is a conditional one, a "#pragma pack", or with no words an "#include".
type directive struct {
	offset  int32
	isGuard bool
	words   []token
	text    string
	// name is the file to include, or a macro that the condition tests and its branch goes on to define.
	name string
}

// switchLine is a line of a template such as "#undef HAVE_X" or "#cmakedefine X 1".
type switchLine struct {
	value string
	// isBit is set if the macro is defined either way, as 0 or 1.
	isBit bool
}

var (
	elseWords  = syntax.Tokenize("else")
	endifWords = syntax.Tokenize("endif")
)

func (r *reader) Directive(offset int32, words []token) {
	textFrom := func(first int) string {
		if first >= len(words) {
			return ""
		}
		return strings.Clone(r.text[words[first].Start:words[len(words)-1].End()])
	}
	switch keyword := words[0].Text; {
	case keyword == "else":
		r.directives = append(r.directives, directive{offset: offset, words: elseWords})
	case keyword == "endif":
		r.directives = append(r.directives, directive{offset: offset, words: endifWords})
	case words[0].IsOneOf("if", "ifdef", "ifndef", "elif", "elifdef", "elifndef"), cpp.IsPack(words):
		text := textFrom(0)
		own := syntax.AppendTokens(make([]token, 0, len(words)), text)
		r.directives = append(r.directives, directive{offset: offset, words: own, text: text})
	case len(words) < 2:
	case keyword == "include":
		r.directives = append(r.directives, directive{offset: offset, name: strings.Trim(textFrom(1), `"<>`)})
	case keyword == "define":
		r.macro(words[1:])
	case keyword == "undef" && (!r.isTemplate || !r.isSettings && !r.followsTestOf(words[1].Text)):
		r.define(words[1].Text, Definition{Kind: undefinition, Start: words[1].Start, End: int32(words[1].End())})
	case words[0].IsOneOf("undef", "cmakedefine", "cmakedefine01", "mesondefine"):
		r.define(words[1].Text, Definition{
			Kind: buildSwitch, Start: words[1].Start, End: int32(words[1].End()), Count: int32(len(r.switches)),
		})
		isBit := keyword == "cmakedefine01" || strings.HasPrefix(words[1].Text, "HAVE_DECL_")
		r.switches = append(r.switches, switchLine{textFrom(2), isBit})
		r.listsSwitches = r.listsSwitches || r.isSettings || keyword != "undef"
	}
}

// isSettings recognises the header in which a build keeps its switches.
func isSettings(file string) bool { return strings.Contains(strings.ToLower(path.Base(file)), "conf") }

func (r *reader) macro(words []token) {
	name := words[0].Text
	d := Definition{Kind: Macro, Start: words[0].Start, End: int32(words[len(words)-1].End())}
	if len(words) > 1 && words[1].Text == "(" && int(words[1].Start) == words[0].End() {
		d.Flags = TakesArguments
		r.notePastes(words[2:])
	} else if len(words) == 2 && words[1].Kind == syntax.TokenNumber {
		if value, err := strconv.ParseInt(words[1].Text, 0, 32); err == nil {
			d.Flags, d.Count = number, int32(value)
		}
	}
	if last := len(r.directives) - 1; r.followsTestOf(name) {
		test := &r.directives[last]
		d.Flags |= fallback
		test.name = strings.Clone(name)
		test.isGuard = last == 0 && r.role == header && len(r.definitions) == 0 &&
			(len(words) == 1 || strings.HasSuffix(strings.TrimRight(name, "_"), "_H"))
	}
	r.listsSwitches = r.listsSwitches || r.isSettings && strings.HasPrefix(name, "HAVE_")
	r.noteUses(words[1:])
	r.define(name, d)
}

// followsTestOf reports whether the last directive tests that a macro is not defined.
func (r *reader) followsTestOf(name string) bool {
	return len(r.directives) > 0 && testsAbsence(r.directives[len(r.directives)-1].words, name)
}

// testsAbsence reports whether a directive is "#ifndef name", or says the same with "defined".
func testsAbsence(words []token, name string) bool {
	if textAt(words, 1) == "!" && textAt(words, 2) == "defined" {
		return len(words) == 4 && words[3].Text == name || len(words) == 6 && words[4].Text == name
	}
	return textAt(words, 0) == "ifndef" && textAt(words, 1) == name
}
