package project

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// meaning is what a name is to the condition at hand. It has no truth if the one who was asked does not know the name.
type meaning struct {
	truth cpp.Truth
	// id is the project's definition, or else text is what would follow "#define", if that is known.
	id   ID
	text string
}

func valued(name string, truth cpp.Truth, value string) meaning {
	if value == "" {
		return meaning{truth: truth}
	}
	return meaning{truth: truth, text: name + " " + value}
}

// Defined implements [cpp.Environment].
func (p *preprocessor) Defined(name string) cpp.Truth { return p.meaningOf(name).truth }

// Value implements [cpp.Environment].
func (p *preprocessor) Value(name string) (m *cpp.Macro, isSure bool) {
	if isKconfigTest(name) {
		return nil, false
	}
	own := p.meaningOf(name)
	if own.truth > 0 && own.id != 0 {
		own.text = p.bodyOf(name, own.id)
	}
	if own.truth < 0 || own.text == "" {
		return nil, false
	}
	if p.macros[own.text] == nil {
		p.macros[own.text] = cpp.ParseMacro(own.text)
	}
	return p.macros[own.text], own.truth.IsSure()
}

// isKconfigTest recognises the macros with which Linux tests its options, by a trick of pasting.
func isKconfigTest(name string) bool {
	return name == "IS_ENABLED" || name == "IS_BUILTIN" || name == "IS_REACHABLE"
}

// Query implements [cpp.Environment].
func (p *preprocessor) Query(name, argument string) cpp.Truth {
	switch {
	case isKconfigTest(name):
		return cpp.TruthOf(argument == "1")
	case strings.HasPrefix(name, "__has_include"):
		return cpp.TruthOf(!platform.Lacks(argument)).Doubted()
	case platform.IsOther(name), name == "__has_feature", name == "__has_extension":
		return cpp.Unlikely
	}
	return cpp.Likely // mostly a test that a library is new enough
}

func (p *preprocessor) bodyOf(name string, id ID) string {
	d := &p.definitions[id]
	if d.Flags.Has(number) {
		return name + " " + strconv.Itoa(int(d.Count))
	}
	body, isKnown := p.bodies[id]
	if !isKnown {
		if text := p.Text(d.File); int(d.End) <= len(text) && strings.HasPrefix(text[d.Start:], name) {
			body = strings.Clone(p.Filled(d, text[d.Start:d.End]))
		}
		p.bodies[id] = body
	}
	return body
}

func (p *preprocessor) meaningOf(name string) meaning {
	own := p.inCode(name)
	if own.truth > 0 || own.truth == cpp.False {
		return own
	}
	outer := p.outsideCode(name)
	outer.truth = max(outer.truth, cmp.Or(own.truth, cpp.False))
	return outer
}

// inCode asks the directives that the source has passed so far. In one file the last counts.
func (p *preprocessor) inCode(name string) (found meaning) {
	key, decided := syntax.HashText(name), int32(-1)
	var elsewhere meaning
	isPassedOver, isUndone, seen := false, false, 0
	consider := func(id ID, d *Definition) bool {
		if seen++; d.Kind != Macro && d.Kind < undefinition || d.Start >= p.reached[d.File] || d.File == decided {
			return seen < maxDefinitions
		}
		p.look()
		own := meaning{truth: p.files[d.File].stretchAt(d.Start).built, id: id}
		switch {
		case p.sight[d.File] != p.open[0]+1:
			if d.Kind == Macro && own.truth > 0 && p.files[d.File].built > 0 {
				elsewhere = meaning{truth: cpp.Likely, id: id}
			}
		case own.truth == cpp.False:
			isPassedOver = isPassedOver || d.Flags.Has(fallback)
		case d.Kind == undefinition:
			if own.truth > 0 && found.truth <= 0 {
				found, decided = meaning{truth: max(-own.truth, cmp.Or(found.truth, cpp.False))}, d.File
				isUndone = true
			}
		default:
			if d.Kind == buildSwitch {
				own = p.switchOf(name, d, own.truth)
			}
			if found.truth == 0 || own.truth > found.truth {
				found = own
			}
		}
		return seen < maxDefinitions && found.truth != cpp.True && !isUndone
	}
	for _, space := range [...]int32{p.open[0] + 1, shared} {
		if found.truth != cpp.True && !isUndone {
			p.each(key, space, consider)
		}
	}
	if found.truth == 0 && isPassedOver { // in the source that decided the header, another had the name first
		return elsewhere
	}
	return found
}

// switchOf evaluates a line of a template that the build turns into a definition, or leaves out.
func (p *preprocessor) switchOf(name string, d *Definition, reached cpp.Truth) meaning {
	f, line := &p.files[d.File], p.units[d.File].switches[d.Count]
	s := f.part.variable(name)
	switch {
	case path.Base(f.path) == partialTemplate && !f.part.configures[syntax.HashText(name)]:
		s.Truth = cpp.False
	case line.isBit && s.Truth < 0:
		return valued(name, min(reached, -s.Truth), "0")
	case line.isBit:
		s.Value = "1"
	case line.value != "":
		s.Value = f.filled(line.value)
	}
	if own := f.part.build.Macro(name, f.path); own.Truth > s.Truth && !platform.IsProbe(name) {
		s = own
	}
	if _, err := strconv.ParseInt(s.Value, 0, 64); err != nil {
		s.Value = "1"
	}
	return valued(name, min(reached, s.Truth), s.Value)
}

// outsideCode asks the compiler's command and the system, and then guesses.
func (p *preprocessor) outsideCode(name string) meaning {
	root := &p.files[p.open[0]]
	if root.flags != nil {
		if text, isSet := root.flags.macros[name]; isSet {
			return meaning{truth: cpp.TruthOf(text != ""), text: text}
		}
	}
	if text, isDefined := platform.Macro(name); isDefined {
		return meaning{truth: cpp.True, text: text}
	}
	if root.flags == nil {
		if s := root.part.build.Macro(name, root.path); s.Truth != 0 {
			return valued(name, s.Truth, cmp.Or(s.Value, "1"))
		}
	}
	if platform.IsFromLibrary(name) && platform.IsVersion(name) && name != p.isAboutToDefine {
		return valued(name, cpp.Likely, "0x7fffffff") // the newest
	}
	return valued(name, p.guess(name, root), cmp.Or(platform.Size(name), "1"))
}

// guess says whether something that the project does not show defines a macro.
func (p *preprocessor) guess(name string, root *file) cpp.Truth {
	if p.guesses[name] == 0 {
		p.guesses[name] = platform.Guess(name)
	}
	part, byName := root.part, p.guesses[name]
	p.look()
	// All that the build can set is known, if not its value.
	isListed := (p.seesSettings || root.flags != nil) && !p.lacksSettings
	switch {
	case name == "HAVE_CONFIG_H":
		return cpp.TruthOf(root.flags == nil)
	case strings.HasPrefix(name, "CONFIG_") && (part.hasKbuild || !isListed && !part.hasBuild):
		return cpp.TruthOf(!platform.IsOther(name))
	case byName == cpp.False:
		return cpp.False
	case platform.IsFromLibrary(name) && name != p.isAboutToDefine && !p.isOwnMacro(name):
		return cpp.Likely
	case isListed, name == p.isAboutToDefine && !p.lacksSettings && !part.build.Probes:
	case platform.IsProbe(name):
		return byName
	case part.build.Knows(name):
		return cmp.Or(part.build.Variable(name).Truth, byName).Doubted()
	case part.configures[syntax.HashText(name)] && platform.IsOwnFile(name):
		return cpp.True
	case part.configures[syntax.HashText(name)], p.lacksSettings && platform.IsOption(name):
		return byName.Doubted()
	}
	// Another source may define it before it includes a header.
	isSource := p.units[p.open[len(p.open)-1]].role == source
	if name == p.isAboutToDefine || isSource && (isListed || part.hasBuild && !p.lacksSettings) {
		return cpp.False
	}
	return cpp.Unlikely
}

// isOwnMacro reports whether a header of the project has a macro in some branch, so that it is no other library's.
func (p *preprocessor) isOwnMacro(name string) (found bool) {
	p.each(syntax.HashText(name), shared, func(_ ID, d *Definition) bool {
		found = d.Kind == Macro && !d.Flags.Has(fallback)
		return !found
	})
	return found
}
