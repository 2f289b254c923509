package buildfile

import (
	"regexp"
	"strings"
)

var (
	autoconfOption = regexp.MustCompile(`--(enable|disable|without)-([\w-]+)`)
	onByDefault    = regexp.MustCompile(
		`(?i)default\W*(is\W*)?(yes|auto|enabled|on\b|check|detect)|\bauto|(enabled|\bon) by default|\(default\)`)
	turnsOn = regexp.MustCompile(`(?i)^[\s\[]*(\w+=["']?(yes|auto|check|maybe|true)\b|AC_DEFINE)`)
)

// readOptions notes the default of each option of a configure script.
func (r *reader) readOptions(text string) {
	note := func(help, ifAbsent string) {
		// The help names the flag that changes the default.
		if m := autoconfOption.FindStringSubmatch(help); m != nil {
			value := "on"
			if m[1] == "enable" && !onByDefault.MatchString(help) && !turnsOn.MatchString(ifAbsent) {
				value = "off"
			}
			r.settings = append(r.settings, setting{name: optionName(m[2]), value: value, isOption: true})
		}
	}
	for _, call := range strings.Split(text, "AC_ARG_ENABLE(")[1:] {
		arguments := append(m4Arguments(call), "", "", "", "")
		note(arguments[1], arguments[3])
	}
	// A project's own macros declare options too. Of two notes of one, the first counts.
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, "[ \t")
		if line, _, _ = strings.Cut(line, "dnl "); strings.HasPrefix(line, "--") ||
			strings.Contains(line, "HELP_STRING") && line[0] != '#' {
			note(line, "")
		}
	}
}

// m4Arguments splits the text after a macro's opening parenthesis.
func m4Arguments(text string) (arguments []string) {
	quotes, depth, start := 0, 0, 0
	for at, c := range []byte(text) {
		switch {
		case c == '[':
			quotes++
		case c == ']':
			quotes--
		case quotes > 0:
		case c == '(':
			depth++
		case c == ')' && depth > 0:
			depth--
		case c == ')':
			return append(arguments, text[start:at])
		case c == ',' && depth == 0:
			arguments, start = append(arguments, text[start:at]), at+1
		}
	}
	return arguments
}

// optionName is the name under which the default of configure's --enable-foo-bar is kept, also for ENABLE_FOO_BAR.
func optionName(name string) string {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	for _, word := range []string{"enable", "enabled", "use", "with", "build", "want", "support"} {
		if _, rest, found := strings.Cut("_"+name, "_"+word+"_"); found {
			name = rest
		}
		name = strings.TrimSuffix(name, "_"+word)
	}
	return "--" + name
}
