// Package private keeps the user's home folder, and the values of their variables, out of the texts that are stored.
//
// It finds a value as it stands, and not once it has been encoded or cut up.
package private

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Home stands for the user's home folder.
const Home = "$HOME"

// A value below the first length tells nothing. One below the second may be part of any word, so it counts only alone.
const shortestValue, shortestInWord = 4, 8

// Veil replaces what is private by a name for it.
type Veil struct {
	home, resolved string
	homes          *regexp.Regexp
	// values are by the name of their variable.
	values map[string]string
	hidden []replacement
}

type replacement struct {
	pattern *regexp.Regexp
	text    string
}

// New hides the home folder, and the values of some variables, each given as NAME=value.
func New(variables ...string) *Veil {
	v := &Veil{values: map[string]string{}}
	if home := filepath.Clean(os.Getenv("HOME")); filepath.IsAbs(home) && home != "/" && home != "/tmp" {
		resolved, _ := filepath.EvalSymlinks(home)
		v.home, v.resolved = home, cmp.Or(resolved, home)
		v.homes = Folders(regexp.QuoteMeta(v.home), regexp.QuoteMeta(v.resolved))
	}
	for _, variable := range variables {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= shortestValue && name != "HOME" {
			v.values[name] = value
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(v.values), func(a, b string) int {
		return cmp.Or(len(v.values[b])-len(v.values[a]), cmp.Compare(a, b)) // one value may hold another
	}) {
		pattern := regexp.QuoteMeta(string([]rune(v.values[name])))
		if len(v.values[name]) < shortestInWord {
			pattern = `(^|\W)` + pattern + `($|\W)`
		}
		v.hidden = append(v.hidden, replacement{regexp.MustCompile(pattern), placeholder(name)})
	}
	return v
}

func placeholder(name string) string { return "$ENV{" + name + "}" }

// Folders matches the paths that start with one of some patterns, for [Replace].
func Folders(patterns ...string) *regexp.Regexp {
	const before, after = `((?:^|[^\w./-]|\\[nt])(?:-[A-Za-z]+)?|://)`, `($|[^\w.+~-]|\.(?:\s|$))`
	return regexp.MustCompile(before + `(?:` + strings.Join(patterns, "|") + `)` + after)
}

// Replace puts a text in place of what a pattern matches between its two groups.
func Replace(text string, pattern *regexp.Regexp, by string) string {
	template := "${1}" + strings.ReplaceAll(by, "$", "$$") + "${2}"
	if changed := pattern.ReplaceAllString(text, template); changed != text {
		return pattern.ReplaceAllString(changed, template) // two mentions may share the character between them
	}
	return text
}

// Hide returns a text as it may be stored.
func (v *Veil) Hide(text string) string {
	for _, r := range v.hidden {
		text = Replace(text, r.pattern, r.text)
	}
	if v.homes != nil && (strings.Contains(text, v.home) || strings.Contains(text, v.resolved)) {
		text = Replace(text, v.homes, Home)
	}
	return text
}

// HideAll hides each of some texts.
func (v *Veil) HideAll(texts []string) (hidden []string) {
	for _, text := range texts {
		hidden = append(hidden, v.Hide(text))
	}
	return hidden
}

// Reveal is the reverse of Hide, with this user's home folder and values.
func (v *Veil) Reveal(text string) string {
	if v.home != "" {
		text = homeVariable.ReplaceAllLiteralString(text, v.home)
	}
	for name, value := range v.values {
		text = strings.ReplaceAll(text, placeholder(name), value)
	}
	return text
}

var homeVariable = regexp.MustCompile(regexp.QuoteMeta(Home) + `\b`)

var homeOnly = sync.OnceValue(func() *Veil { return New() })

// Hide hides the home folder alone.
func Hide(text string) string { return homeOnly().Hide(text) }

// Reveal is its reverse.
func Reveal(text string) string { return homeOnly().Reveal(text) }
