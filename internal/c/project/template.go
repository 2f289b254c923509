package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/buildfile"
	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// templateEndings stand for ".h" in the name of a header's template. Of several for one header, the earliest counts.
var templateEndings = []string{
	".h.in", ".hin", "-h.in", ".h.cmake.in", ".h.cmake", ".h.cmakein", ".h.in.cmake", ".h.meson", ".h.meson.in",
	".h.prebuilt", ".h.generic", ".h.dist", ".h.template", ".h.tmpl",
}

// oldTemplates are further names for the template of config.h. The last lists only the switches that are set by hand.
var oldTemplates = []string{"configh.in", partialTemplate}

const partialTemplate = "acconfig.h"

func templateEnding(file string) int {
	if at := slices.Index(oldTemplates, path.Base(file)); at >= 0 {
		return len(templateEndings) + at
	}
	return slices.IndexFunc(templateEndings, func(ending string) bool { return strings.HasSuffix(file, ending) })
}

// templateTarget returns the header that a file's name says it is the template of, or "".
func templateTarget(file string) string {
	if at := templateEnding(file); at >= len(templateEndings) {
		return path.Join(path.Dir(file), "config.h")
	} else if at >= 0 {
		return strings.TrimSuffix(file, templateEndings[at]) + ".h"
	}
	return ""
}

// placeholder is where a build puts the value of a variable.
var placeholder = regexp.MustCompile(`@\w+@|\$\{\w+\}`)

// fill works out what a build puts in a template's placeholders.
func (f *file) fill(placeholders []string) {
	f.values = map[string]string{}
	for _, own := range placeholders {
		name := strings.Trim(own, "@${}")
		s := f.part.variable(name)
		switch {
		case s.Value != "" && s.Truth.IsSure() && syntax.Tokenize(s.Value + " _")[0].Kind == syntax.TokenNumber:
			f.values[own] = s.Value
		case s.Truth.IsSure() && (platform.IsProbe(name) || platform.IsOption(name)):
			f.values[own] = bit(s.Truth)
		default:
			f.values[own] = name // its value is unknown
		}
	}
}

func bit(truth cpp.Truth) string {
	if truth > 0 {
		return "1"
	}
	return "0"
}

// variable says what the build makes of a name in a template.
func (p *part) variable(name string) buildfile.Setting {
	s := p.build.Variable(name)
	if size := platform.Size(name); size != "" {
		return buildfile.Setting{Truth: cpp.True, Value: size}
	}
	switch guess := platform.Guess(name); {
	case !syntax.IsUpper(name) && !platform.IsProbe(name): // a stand-in for const or size_t
		s.Truth = min(s.Truth, cpp.False)
	case s.Truth == 0 && name[0] == '_' && guess == cpp.Likely:
		s.Truth = cpp.Unlikely
	default:
		s.Truth = cmp.Or(s.Truth, guess)
	}
	return s
}

func (f *file) filled(text string) string {
	if len(f.values) == 0 || !strings.ContainsAny(text, "@$") {
		return text
	}
	return placeholder.ReplaceAllStringFunc(text, func(own string) string { return f.values[own] })
}

// Filled returns a definition's text as the build writes it, if it is in a template.
func (x *Index) Filled(d *Definition, text string) string { return x.files[d.File].filled(text) }

// nameTemplates gives each template the path of its header, unless the project has that header already.
func (x *Index) nameTemplates(units []*Unit) {
	var templates []int32
	for i, u := range units {
		if u.role == header && templateEnding(u.path) >= 0 {
			templates = append(templates, int32(i))
		}
	}
	slices.SortStableFunc(templates, func(a, b int32) int {
		return templateEnding(units[a].path) - templateEnding(units[b].path)
	})
	for _, i := range templates {
		f := &x.files[i]
		f.fill(units[i].placeholders)
		f.name = templateTarget(f.path)
		if named := f.part.build.Templates[path.Base(f.path)]; path.Ext(named) == ".h" &&
			!strings.Contains(named, "$") {
			f.name = path.Join(path.Dir(f.path), named)
		}
		if _, exists := x.fileAt[f.name]; exists {
			f.name, f.built = "", cpp.False
		} else {
			x.fileAt[f.name] = i
		}
	}
}
