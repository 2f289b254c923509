package buildfile

import (
	"path"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// Setting is what a build makes of a variable or a macro.
type Setting struct {
	// Truth says whether a variable is on, or a macro defined. It is 0 if the build files do not set it.
	Truth cpp.Truth
	// Value is empty unless it is known.
	Value string
}

// Variable returns the default of a variable that a template or a condition may use.
func (b *Build) Variable(name string) Setting {
	result, isKnown := b.values[name]
	if isKnown {
		return result
	}
	b.values[name] = Setting{} // its conditions may test it
	for _, s := range b.settings[name] {
		result = b.assign(result, s)
	}
	if isGuess := !result.Truth.IsSure(); isGuess && platform.IsProbe(name) {
		result.Truth = platform.Guess(name)
	} else if option := b.settings[optionName(name)]; isGuess && option != nil {
		// Distributions turn on many features that are off by default.
		if result.Truth = min(platform.Guess(name), cpp.Unlikely); option[0].value == "on" && platform.Guess(name) > 0 {
			result.Truth = cpp.True
		}
	} else if isGuess && result.Truth != 0 {
		result.Truth = min(result.Truth, platform.Guess(name))
	}
	b.values[name] = result
	return result
}

// assign returns a variable's setting after one more assignment.
func (b *Build) assign(before Setting, s *setting) Setting {
	holds, value := b.holds(s.when), s.value
	truth, _ := truthOfValue(value)
	if s.isMacro {
		truth = cpp.True
	}
	if name := nameIn(value); strings.ContainsAny(value, "$@`") {
		other := b.Variable(name)
		if value = other.Value; !s.isMacro {
			truth = other.Truth
		}
		if truth == 0 {
			truth = platform.Guess(name).Doubted()
		}
	}
	switch {
	case s.isOption && before.Truth != 0:
		return before
	case holds == cpp.True:
		return Setting{truth, value}
	case before.Truth == 0:
		return Setting{min(truth, holds), value}
	case holds == cpp.False:
		return before
	case before.Truth == cpp.False && before.Value == value:
		return Setting{min(truth, holds), value}
	}
	after := before
	if before.Value != value {
		after.Value = ""
	}
	if (before.Truth > 0) != (truth > 0) {
		if after.Truth = before.Truth.Doubted(); holds > 0 && truth > 0 {
			after.Truth = cpp.Likely
		}
	}
	return after
}

// flag is a -D for the files of a folder, or for one source there.
type flag struct {
	Setting
	folder, source string
}

func (b *Build) noteFlag(definition, folder string, s *statement, truth cpp.Truth) {
	name, value, hasValue := strings.Cut(definition, "=")
	switch {
	case !hasValue:
		value = "1"
	case strings.ContainsAny(value, "$@\\"):
		value = b.Variable(nameIn(value)).Value
	}
	if truth == 0 {
		truth = cpp.False // only tests have it
	} else if !s.isGlobal || truth == cpp.Likely {
		truth = min(truth, platform.Guess(name))
	}
	b.flags[name] = append(b.flags[name], flag{Setting{truth, value}, folder, s.source})
}

// Macro says whether the build gives the compiler a macro for a file.
func (b *Build) Macro(name, file string) (result Setting) {
	for _, f := range b.flags[name] {
		if f.source != "" && f.source != path.Base(file) {
			f.Truth = cpp.False
		} else if f.folder != "." && !strings.HasPrefix(file, f.folder+"/") {
			f.Truth = min(f.Truth, cpp.Unlikely)
		}
		switch {
		case result.Truth == 0 || f.Truth > 0 && result.Truth < 0:
			result = f.Setting
		case f.Truth > 0 && f.Value != result.Value:
			result.Value = ""
			fallthrough
		default:
			result.Truth = max(result.Truth, f.Truth)
		}
	}
	if settings := b.settings[name]; result.Truth == 0 && len(settings) > 0 && settings[0].isMacro {
		return b.Variable(name)
	}
	return result
}

// Knows reports whether the build files have a variable of a name, from which they may make a macro.
func (b *Build) Knows(name string) bool { return len(b.settings[name])+len(b.variables[name]) > 0 }
