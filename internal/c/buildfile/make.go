package buildfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	makeReference  = regexp.MustCompile(`\$[({]([\w.-]+)(?::[^(){}]*)?[)}]`)
	makeAssignment = regexp.MustCompile(`^(?:(?:export|override)\s+)?([^\s:=+?]+)\s*([:+?]*)=(.*)`)
	exportPattern  = regexp.MustCompile(`-export-symbols-regex[ =]+['"]?([^\s'"]+)`)
	// primaries end the names of Automake's variables that list targets.
	primaries = []string{"_PROGRAMS", "_LTLIBRARIES", "_LIBRARIES"}
)

func makeWords(text string) []string {
	if strings.Contains(text, "$") {
		text = makeReference.ReplaceAllString(text, "$${$1}")
	}
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t,;()'\"`|", c) })
}

func (r *reader) readMake(text string) {
	rule := ships
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		isRecipe := strings.HasPrefix(line, "\t")
		if line = strings.TrimSpace(line); line == "" || (!isRecipe || !isShell(line)) && r.makeConditional(line) {
			continue
		}
		r.makesLibrary = r.makesLibrary || strings.Contains(line, "-shared") || strings.Contains(line, "-soname") ||
			r.system == Make && strings.Contains(line, "lib") && strings.Contains(line+" ", ".a ")
		if strings.Contains(line, "-export-symbols-regex") {
			if m := exportPattern.FindStringSubmatch(line); m != nil {
				r.exportPatterns = append(r.exportPatterns, strings.ReplaceAll(m[1], "$$", "$"))
			}
		}
		if m := makeAssignment.FindStringSubmatch(line); m != nil && (!isRecipe || len(r.open) > 0 || rule == ships) {
			r.makeVariable(m[1], m[2], makeWords(m[3]))
		} else if targets, prerequisites, isRule := strings.Cut(line, ":"); isRule && !isRecipe {
			rule = useOfRule(makeWords(targets))
			r.add(rule, "", makeWords(prerequisites)...)
		} else if isRecipe {
			r.add(rule, "", makeWords(line)...)
		} else {
			r.add(builds, "", makeWords(line)...)
		}
	}
}

// isShell tells the shell's "if" and "else" in a recipe from those of Make.
func isShell(line string) bool { return strings.HasPrefix(line, "if ") || strings.Contains(line, ";") }

func (r *reader) makeConditional(line string) bool {
	keyword, rest := line, ""
	if at := strings.IndexAny(line, " \t("); at >= 0 {
		keyword, rest = line[:at], strings.TrimSpace(line[at:])
	}
	switch keyword {
	case "if", "ifdef", "ifndef", "ifeq", "ifneq":
		r.openIf(makeCondition(keyword, rest)...)
	case "else":
		if keyword, rest, _ = strings.Cut(rest, " "); r.system == Automake || keyword == "" {
			r.elseIf()
		} else {
			r.elseIf(makeCondition(keyword, rest)...)
		}
	case "endif":
		r.endIf()
	default:
		return false
	}
	return true
}

func makeCondition(keyword, rest string) []string {
	rest, isNegated := strings.CutPrefix(rest, "!")
	words := makeWords(rest)
	if at := strings.LastIndexByte(rest, ','); at >= 0 {
		words = slices.Concat(makeWords(rest[:at]), []string{"=="}, makeWords(rest[at:]))
	}
	if isNegated || keyword == "ifndef" || keyword == "ifneq" {
		return append([]string{"not"}, words...)
	}
	return words
}

func useOfRule(targets []string) use {
	target := strings.ToLower(strings.Join(targets, " "))
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(target, word) })
	}
	switch {
	// That an object depends on its source does not say that anything needs the object.
	case has("clean", "dist", "tags", "lint", "depend", "uninstall", ".phony", "release", "indent"),
		strings.HasSuffix(target, ".o") || strings.HasSuffix(target, ".lo"):
		return ships
	case has("install"):
		return installs
	case has("test", "check", "fuzz"):
		return tests
	}
	return builds
}

func (r *reader) makeVariable(name, operator string, words []string) {
	own := stores
	if r.system == Automake {
		own, words = r.automakeVariable(name, words)
	} else if strings.Contains(name, "DIST") {
		own = ships
	}
	isFlags := strings.HasSuffix(name, "FLAGS") || name == "DEFS" || name == "DEFINES" || name == "ccflags-y"
	r.add(own, name, words...).isGlobal = isFlags && (r.system == Make || strings.HasPrefix(name, "AM_") ||
		!strings.Contains(name, "_"))
	if r.system == Make && operator != "+" && len(words) <= 1 {
		r.set(setting{name: name, value: strings.Join(words, ""), isOption: operator == "?"})
	}
}

func (r *reader) automakeVariable(name string, words []string) (use, []string) {
	isPrivate := strings.Contains(name, "noinst_") || strings.HasPrefix(name, "EXTRA_") ||
		strings.Contains(name, "check_")
	listsTargets := slices.ContainsFunc(primaries, func(ending string) bool { return strings.HasSuffix(name, ending) })
	if listsTargets || strings.Contains(strings.ToLower(name), "test") {
		// A target's own variables count as much as the target does.
		for _, target := range words {
			for _, suffix := range []string{"_SOURCES", "_CFLAGS", "_CPPFLAGS"} {
				words = append(words, reference(canonical(target)+suffix))
			}
			if listsTargets {
				words = append(words, reference("nodist_"+canonical(target)+"_SOURCES"), target+".o")
			}
		}
		r.makesLibrary = r.makesLibrary || strings.HasPrefix(name, "lib_")
	}
	switch {
	case strings.HasPrefix(name, "EXTRA_"), strings.HasSuffix(name, "CLEANFILES"), name == "DIST_SUBDIRS",
		strings.HasSuffix(name, "_DATA"), name == "noinst_HEADERS":
		return ships, words
	case strings.Contains(name, "check_"), name == "TESTS":
		return tests, words
	case strings.HasSuffix(name, "_HEADERS") && !isPrivate && isDirectory(name):
		return installs, words
	case listsTargets:
		return builds, words
	}
	return stores, words
}

// isDirectory tells include_HEADERS, whose prefix names where they go, from a list such as PRIVATE_HEADERS.
func isDirectory(name string) bool { return name != strings.ToUpper(name) }

// canonical is how Automake spells a target in the names of its variables.
func canonical(target string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune("./-+", c) {
			return '_'
		}
		return c
	}, strings.TrimSuffix(target, "${EXEEXT}"))
}
