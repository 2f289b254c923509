package buildfile

import (
	"regexp"
	"strings"
)

var (
	autoconfSetting = regexp.MustCompile(`\bAC_(DEFINE|DEFINE_UNQUOTED|SUBST)\(\s*\[*(\w+)\]*\s*(?:,\s*\[*([^\],)]*))?`)
	autoconfOption  = regexp.MustCompile(`--(enable|disable|without)-([\w-]+)`)
	autoconfHeader  = regexp.MustCompile(`([\w./-]+\.h):([\w./-]+)`)
	shellAssignment = regexp.MustCompile(`^(\w+)=["']?(\w+)["']?$`)
	onByDefault     = regexp.MustCompile(`(?i)default\W*(is\W*)?(yes|auto|enabled|on|check|detect)|\bauto`)
)

// undecided is the condition of what configure does only after some test.
var undecided = []string{"undecided"}

func (r *reader) readAutoconf(text string) {
	blocks, brackets := 0, 0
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
		r.autoconfLine(line, words)
		for _, word := range words {
			if word == "fi" || word == "esac" || word == "elif" {
				blocks--
			}
		}
		brackets += strings.Count(line, "[") - strings.Count(line, "]")
	}
}

func (r *reader) autoconfLine(line string, words []string) {
	if strings.Contains(line, "AC_") {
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
	// The help names the flag that changes the default.
	if strings.Contains(line, "HELP_STRING") || strings.HasPrefix(strings.TrimLeft(line, "[ \t"), "--") {
		if m := autoconfOption.FindStringSubmatch(line); m != nil {
			value := "on"
			if m[1] == "enable" && !onByDefault.MatchString(line) {
				value = "off"
			}
			r.settings = append(r.settings, setting{name: optionName(m[2]), value: value, isOption: true})
		}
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
