package buildfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
)

var cmakeToken = regexp.MustCompile(`(?s)#\[\[.*?\]\]|#[^\n]*|"(?:[^"\\]|\\.)*"|[()]|[^\s()"#]+`)

func (r *reader) readCMake(text string) {
	var words []string
	depth := 0
	for _, token := range cmakeToken.FindAllString(text, -1) {
		switch {
		case token[0] == '#':
		case depth == 0 && token != "(":
			words = []string{strings.ToLower(token)}
		case token == "(" && depth == 0:
			depth++
		case token == ")" && depth == 1:
			if depth--; len(words) > 0 {
				r.cmakeCommand(words[0], words[1:])
			}
		default:
			depth += syntax.BracketStep(strings.Trim(token, "[]{}"))
			words = append(words, strings.Trim(token, `"`))
		}
	}
}

func cmakeCondition(arguments []string) (words []string) {
	for _, word := range arguments {
		switch word {
		case "NOT", "AND", "OR":
			word = strings.ToLower(word)
		case "STREQUAL", "MATCHES", "EQUAL":
			word = "=="
		case "DEFINED":
			continue
		}
		words = append(words, word)
	}
	return words
}

func (r *reader) cmakeCommand(command string, arguments []string) {
	switch command {
	case "if":
		r.openIf(cmakeCondition(arguments)...)
	case "elseif":
		r.elseIf(cmakeCondition(arguments)...)
	case "else":
		r.elseIf()
	case "macro", "function": // it may never be called
		r.openIf(undecided...)
	case "endif", "endmacro", "endfunction":
		r.endIf()
	}
	if len(arguments) == 0 {
		return
	}
	first, rest := arguments[0], arguments[1:]
	switch command {
	case "if", "elseif", "else", "endif", "message", "source_group", "set_source_files_properties", "project":
	case "set":
		value := rest
		if at := slices.IndexFunc(rest, func(w string) bool { return w == "CACHE" || w == "PARENT_SCOPE" }); at >= 0 {
			value = rest[:at]
		}
		r.set(setting{name: first, value: strings.Join(value, " "), isOption: slices.Contains(rest, "CACHE")})
		r.add(stores, first, strings.Fields(strings.Join(value, " "))...).isGlobal = first == "CMAKE_C_FLAGS"
	case "option", "cmake_dependent_option":
		r.set(setting{name: first, value: strings.Join(rest[min(1, len(rest)):min(2, len(rest))], ""), isOption: true})
	case "list", "file":
		if len(rest) > 0 && (strings.HasSuffix(first, "PEND") || strings.HasPrefix(first, "GLOB")) {
			r.add(stores, rest[0], rest[1:]...)
		}
	case "configure_file":
		if len(rest) > 0 {
			r.templates = append(r.templates, [2]string{first, rest[0]})
		}
	case "add_definitions", "add_compile_options", "add_compile_definitions", "target_compile_definitions":
		r.cmakeFlags(command, arguments)
	case "add_subdirectory":
		r.add(builds, subfolders, first)
	case "install":
		r.add(installs, "", arguments[:indexOrEnd(arguments, "DESTINATION")]...)
	case "add_library":
		r.makesLibrary = r.makesLibrary || !slices.Contains(rest, "OBJECT") && !slices.Contains(rest, "IMPORTED") &&
			!slices.Contains(rest, "STATIC") && !slices.Contains(rest, "INTERFACE") && !slices.Contains(rest, "ALIAS")
		r.add(useOfTarget(first), "", rest...)
	case "add_executable":
		r.add(useOfTarget(first), "", rest...)
	case "set_target_properties", "set_property":
		if at := indexOrEnd(arguments, "PUBLIC_HEADER"); at < len(arguments) {
			r.add(installs, "", strings.Split(strings.Join(arguments[at:], ";"), ";")...)
		}
	default:
		if slices.Contains(arguments, "FILE_SET") && slices.Contains(arguments, "PUBLIC") {
			r.add(installs, "", arguments[indexOrEnd(arguments, "FILES"):]...)
		}
		r.add(builds, "", arguments...)
	}
}

func (r *reader) cmakeFlags(command string, arguments []string) {
	own := builds
	if command == "target_compile_definitions" {
		own, arguments = useOfTarget(arguments[0]), arguments[1:]
	}
	var flags []string
	for _, word := range arguments {
		if strings.HasSuffix(command, "compile_definitions") && !strings.HasPrefix(word, "-D") {
			word = "-D" + word
		}
		flags = append(flags, word)
	}
	r.add(own, "", flags...).isGlobal = strings.HasPrefix(command, "add_")
}

func useOfTarget(name string) use {
	if testcode.Is(name) {
		return tests
	}
	return builds
}

func indexOrEnd(words []string, wanted string) int {
	if at := slices.Index(words, wanted); at >= 0 {
		return at
	}
	return len(words)
}
