package buildfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/platform"
)

var (
	autoconfSetting = regexp.MustCompile(
		`\b[A-Z]+_(DEFINE|DEFINE_UNQUOTED|SUBST)\(\s*\[*(\w+)\]*\s*(?:,\s*\[*([^\],)]*))?`)
	autoconfHeader = regexp.MustCompile(`([\w./-]+\.h):([\w./-]+)`)
	replacements   = regexp.MustCompile(`\bAC_(?:REPLACE_FUNCS|LIBOBJ)\(([^)]*)`)
	// openCall is a call whose first argument is on the next line.
	openCall        = regexp.MustCompile(`\(\n\s*`)
	casePattern     = regexp.MustCompile(`^\(?([\w*?.|-][\w*?.|\[\] -]*)\)`)
	shellAssignment = regexp.MustCompile(`^(\w+)=["']?(\w+)["']?\s*(?:;;)?$`)
)

// undecided is the condition of what configure does only after some test.
var undecided = []string{"undecided"}

var never = []string{"false"}

func (r *reader) readAutoconf(text string) {
	text = openCall.ReplaceAllString(text, "(")
	r.readOptions(text)
	r.readReplacements(text)
	// otherAt is the depth of the case whose branch at hand is for other systems, or 0.
	blocks, brackets, otherAt := 0, 0, 0
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "dnl ")
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		words := makeWords(strings.NewReplacer("[", " ", "]", " ").Replace(line))
		for _, word := range words {
			if word == "then" || word == "case" && strings.HasSuffix(line, " in") {
				blocks++
			}
		}
		r.when = nil
		if blocks > 0 || brackets > 0 || !strings.HasPrefix(line, "AC_DEFINE") &&
			!strings.HasPrefix(line, "AC_SUBST") && !shellAssignment.MatchString(line) {
			r.when = &condition{words: undecided}
		}
		if m := casePattern.FindStringSubmatch(line); m != nil && blocks > 0 {
			if otherAt == 0 && areOthers(m[1]) {
				otherAt = blocks
			}
			line = strings.TrimSpace(line[len(m[0]):])
		}
		if otherAt > 0 {
			r.when = &condition{words: never}
		}
		r.autoconfLine(line, words)
		for _, word := range words {
			if word == "fi" || word == "esac" || word == "elif" {
				blocks--
			}
		}
		if blocks < otherAt || blocks == otherAt && strings.Contains(line, ";;") {
			otherAt = 0
		}
		brackets += strings.Count(line, "[") - strings.Count(line, "]")
	}
}

// areOthers reports whether a pattern of the shell, such as *-mingw*|*-cygwin*, fits only other systems.
func areOthers(pattern string) bool {
	return !slices.ContainsFunc(strings.Split(pattern, "|"), func(one string) bool { return !platform.IsOther(one) })
}

// readReplacements notes the files that are compiled only if the system lacks the function of their name.
func (r *reader) readReplacements(text string) {
	for _, m := range replacements.FindAllStringSubmatch(text, -1) {
		for _, name := range strings.Fields(strings.NewReplacer("[", " ", "]", " ", "\\", " ").Replace(m[1])) {
			if platform.Replaced(name) != "" {
				r.add(ships, "", name+".c")
			} else {
				r.add(builds, "", name+".c").when = &condition{words: undecided}
			}
		}
	}
}

func (r *reader) autoconfLine(line string, words []string) {
	if strings.Contains(line, "AC_") || strings.Contains(line, "_DEFINE") {
		for _, m := range autoconfSetting.FindAllStringSubmatch(line, -1) {
			value := strings.TrimSpace(m[3])
			if value == "" && m[1] == "SUBST" {
				continue
			} else if value == "" {
				value = "1"
			}
			r.set(setting{name: m[2], value: value, isMacro: m[1] != "SUBST"})
		}
		for _, m := range autoconfHeader.FindAllStringSubmatch(line, -1) {
			r.templates = append(r.templates, [2]string{m[2], m[1]})
		}
	}
	if m := shellAssignment.FindStringSubmatch(line); m != nil {
		r.set(setting{name: m[1], value: m[2]})
	}
	for i, word := range words {
		if _, value, isAssignment := strings.Cut(word, "="); isAssignment && word[0] != '-' {
			words[i] = value
		}
	}
	if !strings.Contains(line, "AC_CONFIG_SRCDIR") {
		r.add(builds, "", words...)
	}
}
