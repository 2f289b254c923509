package buildfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	makeReference  = regexp.MustCompile(`\$[({]([\w.-]+)(?::[^(){}]*)?[)}]`)
	makeAssignment = regexp.MustCompile(`^(?:(?:export|override)\s+)?([^\s:=+?]+)\s*([:+?]*)=(.*)`)
	exportPattern  = regexp.MustCompile(`-export-symbols-regex[ =]+['"]?([^\s'"]+)`)
	automakeOnly   = regexp.MustCompile(`_l?a_SOURCES\s*\+?=`)
	// objectEnding is a variable that stands for ".o".
	objectEnding = regexp.MustCompile(`\.?\\?\$(?:[oO]|\{(?:[oO]|OBJEXT)\})([\s"]|$)`)
	// linePrefix is what configure turns into nothing, or into the start of a comment.
	linePrefix = regexp.MustCompile(`^@(\w+)_(CMT|TRUE|FALSE)@`)
	// primaries end the names of Automake's variables that list targets.
	primaries = []string{"_PROGRAMS", "_LTLIBRARIES", "_LIBRARIES"}
)

func makeWords(text string) []string {
	if strings.Contains(text, "$") {
		text = makeReference.ReplaceAllString(text, "$${$1}")
		if strings.Contains(text, "$o") || strings.Contains(text, "$O") || strings.Contains(text, "{O") ||
			strings.Contains(text, "{o}") {
			text = objectEnding.ReplaceAllString(text, ".o$1")
		}
	}
	return strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(" \t,;()'\"`|", c) })
}

// rule is the one whose recipe is being read.
type rule struct {
	use use
	// source is set if it makes the object of the same name.
	source string
}

func (r *reader) readMake(text string) {
	last := rule{use: ships}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		line, _, _ = strings.Cut(line, "#")
		if m := linePrefix.FindStringSubmatch(line); m == nil {
			r.makeLine(line, &last)
		} else {
			if r.openIf(m[1]); m[2] == "FALSE" {
				r.elseIf()
			}
			r.makeLine(line[len(m[0]):], &last)
			r.endIf()
		}
	}
	r.applyPatterns()
	if r.system == Automake {
		r.chooseExtras()
	}
}

func (r *reader) makeLine(line string, last *rule) {
	isRecipe := strings.HasPrefix(line, "\t")
	if line = strings.TrimSpace(line); line == "" || (!isRecipe || !isShell(line)) && r.makeConditional(line) {
		return
	}
	r.makesLibrary = r.makesLibrary || strings.Contains(line, "-shared") || strings.Contains(line, "-soname") ||
		r.system == Make && strings.Contains(line, "lib") && strings.Contains(line+" ", ".a ")
	if strings.Contains(line, "-export-symbols-regex") {
		if m := exportPattern.FindStringSubmatch(line); m != nil {
			r.exportPatterns = append(r.exportPatterns, strings.ReplaceAll(m[1], "$$", "$"))
		}
	}
	if m := makeAssignment.FindStringSubmatch(line); m != nil && (!isRecipe || len(r.open) > 0 || last.use == ships) &&
		(!isRecipe || last.source == "" || len(r.open) > 0) {
		r.makeVariable(m[1], m[2], makeWords(m[3]))
	} else if targets, prerequisites, isRule := strings.Cut(line, ":"); isRule && !isRecipe {
		*last = r.makeRule(makeWords(targets), makeWords(prerequisites))
	} else if isRecipe {
		s := r.add(last.use, "", makeWords(line)...)
		s.isRecipe, s.source = true, last.source
	} else {
		r.add(builds, "", makeWords(line)...)
	}
}

func (r *reader) makeRule(targets, prerequisites []string) rule {
	own := rule{use: useOfRule(targets)}
	r.add(own.use, "", prerequisites...)
	if len(targets) != 1 || len(prerequisites) == 0 || r.IsKbuild {
		return own
	}
	target, first := targets[0], path.Base(prerequisites[0])
	if strings.Contains(target, "%") {
		if (first == "%.o" || first == "%.c") && path.Ext(target) == ".so" {
			r.patterns = append(r.patterns, target)
		}
	} else if stem, isObject := strings.CutSuffix(path.Base(target), ".o"); isObject && first == stem+".c" {
		own.source = first
	}
	return own
}

// applyPatterns puts the object beside each word that a rule such as "lib%.so: %.o" makes from it.
func (r *reader) applyPatterns() {
	for _, pattern := range r.patterns[:min(len(r.patterns), maxPatterns)] {
		before, after, _ := strings.Cut(pattern, "%")
		for i := range r.statements {
			s := &r.statements[i]
			for _, word := range s.words {
				rest, starts := strings.CutPrefix(word, before)
				if stem, ends := strings.CutSuffix(rest, after); starts && ends {
					s.words = append(s.words, stem+".o")
				}
			}
		}
	}
}

const maxPatterns = 16

// chooseExtras builds the optional targets for which a list has a variable that configure sets.
//
//	bin_PROGRAMS = $(ftp_BUILD)
//	EXTRA_PROGRAMS = ftp
func (r *reader) chooseExtras() {
	extras := map[string]string{}
	for _, s := range r.statements {
		if strings.HasPrefix(s.name, "EXTRA_") && listsTargets(s.name) {
			for _, target := range s.words {
				if extension := path.Ext(target); extension != ".o" {
					extras[optionName(canonical(strings.TrimSuffix(target, extension)))] = target
				}
			}
		}
	}
	for _, s := range r.statements {
		if s.use != builds || !listsTargets(s.name) {
			continue
		}
		for _, word := range s.words {
			name := nameIn(word)
			if target := extras[optionName(name)]; target != "" && name != word {
				r.add(builds, "", partsOf(target, true)...).when = &condition{outer: s.when, words: undecided}
			}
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
	if listsTargets(name) || strings.Contains(strings.ToLower(name), "test") {
		for _, target := range words {
			words = append(words, partsOf(target, listsTargets(name))...)
		}
		r.makesLibrary = r.makesLibrary || strings.HasPrefix(name, "lib_")
	}
	switch {
	case strings.HasSuffix(name, "include_DATA"):
		return installs, words
	case strings.HasPrefix(name, "EXTRA_"), strings.HasSuffix(name, "CLEANFILES"), name == "DIST_SUBDIRS",
		strings.HasSuffix(name, "_DATA"), name == "noinst_HEADERS":
		return ships, words
	case strings.Contains(name, "check_"), name == "TESTS":
		return tests, words
	case strings.HasSuffix(name, "_HEADERS") && !isPrivate && isDirectory(name):
		return installs, words
	case listsTargets(name):
		return builds, words
	}
	return stores, words
}

func listsTargets(name string) bool {
	return slices.ContainsFunc(primaries, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// partsOf returns a target's own variables, which count as much as it does. One that is surely a target may also be
// made from the source of its name.
func partsOf(target string, isSure bool) (words []string) {
	for _, suffix := range []string{"_SOURCES", "_CFLAGS", "_CPPFLAGS"} {
		words = append(words, reference(canonical(target)+suffix))
	}
	if isSure {
		words = append(words, reference("nodist_"+canonical(target)+"_SOURCES"), target+".o")
	}
	return words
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
