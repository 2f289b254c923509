package buildfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var mesonToken = regexp.MustCompile(`(?s)#[^\n]*|'''.*?'''|'(?:[^'\\\n]|\\.)*'|\w+|[+=!]=|[\n()\[\]{}=:]`)

func (r *reader) readMeson(text string) {
	var tokens []string
	depth := 0
	for _, token := range mesonToken.FindAllString(text+"\n", -1) {
		switch {
		case token[0] == '#':
		case token == "\n":
			if depth <= 0 && len(tokens) > 0 {
				r.mesonStatement(tokens)
				tokens, depth = nil, 0
			}
		case syntax.BracketStep(token) > 0:
			tokens, depth = append(tokens, "("), depth+1
		case syntax.BracketStep(token) < 0:
			tokens, depth = append(tokens, ")"), depth-1
		default:
			tokens = append(tokens, token)
		}
	}
}

// mesonWords returns the contents of the strings among some tokens, and a reference for each variable.
func mesonWords(tokens []string) (words []string) {
	for i, token := range tokens {
		if token[0] == '\'' {
			words = append(words, strings.Trim(token, "'"))
		} else if !strings.ContainsAny(token, "()=:") &&
			(i+1 == len(tokens) || tokens[i+1] != "(" && tokens[i+1] != ":") {
			words = append(words, reference(token))
		}
	}
	return words
}

func mesonCondition(tokens []string) (words []string) {
	for _, token := range tokens {
		switch token {
		case "get_option", "enabled", "allowed", "host_machine", "system":
		default:
			words = append(words, strings.Trim(token, "'"))
		}
	}
	return words
}

func (r *reader) mesonStatement(tokens []string) {
	switch tokens[0] {
	case "if":
		r.openIf(mesonCondition(tokens[1:])...)
		return
	case "elif", "else":
		r.elseIf(mesonCondition(tokens[1:])...)
		return
	case "endif":
		r.endIf()
		return
	}
	variable := ""
	if len(tokens) > 2 && (tokens[1] == "=" || tokens[1] == "+=") {
		if variable, tokens = tokens[0], tokens[2:]; len(tokens) == 1 {
			r.set(setting{name: variable, value: strings.Trim(tokens[0], "'")})
		}
	}
	words := mesonWords(tokens)
	if len(words) == 0 {
		return
	}
	after := func(key string) string {
		if at := slices.Index(tokens, key); at >= 0 && at+2 < len(tokens) {
			return strings.Trim(tokens[at+2], "'")
		}
		return ""
	}
	switch call := tokens[0]; {
	case call == "option":
		if value := after("value"); value != "auto" && value != "" {
			r.set(setting{name: words[0], value: value, isOption: true})
		}
	case len(tokens) > 5 && strings.HasPrefix(tokens[1], "set") && tokens[3][0] == '\'':
		r.mesonSetting(tokens[1], strings.Trim(tokens[3], "'"), tokens[4:len(tokens)-1])
	case call == "configure_file":
		r.templates = append(r.templates, [2]string{after("input"), after("output")})
		if after("install") == "true" || after("install_dir") != "" {
			r.add(installs, "", after("output"))
		}
	case call == "subdir":
		r.add(builds, subfolders, words[0])
	case call == "install_headers", call == "install_subdir":
		r.add(installs, "", mesonWords(tokens[:indexOrEnd(tokens, ":")])...)
	case call == "executable" || strings.HasSuffix(call, "library") || call == "both_libraries":
		r.makesLibrary = r.makesLibrary || call != "executable" && call != "static_library"
		r.add(useOfTarget(words[0]), "", words[1:]...)
	case variable != "":
		r.add(stores, variable, words...)
	default:
		r.add(builds, "", words...).isGlobal = strings.HasPrefix(call, "add_")
	}
}

// mesonSetting takes conf.set('NAME', value) and its kin.
func (r *reader) mesonSetting(method, name string, value []string) {
	value = value[:max(indexOrEnd(value, "description"), 1)]
	switch {
	case len(value) > 1 && !slices.Contains(value, "get_option"):
		r.openIf(undecided...)
	case len(value) > 1 || method == "set10" || value[0] == "true" || value[0] == "false":
		r.openIf(mesonCondition(value)...)
	default:
		text := strings.Trim(value[0], "'")
		if method == "set_quoted" {
			text = `"` + text + `"`
		} else if value[0][0] > '9' {
			text = reference(text)
		}
		r.set(setting{name: name, value: text, isMacro: true})
		return
	}
	r.set(setting{name: name, value: "${}", isMacro: true})
	r.endIf()
}
