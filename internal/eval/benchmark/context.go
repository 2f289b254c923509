package benchmark

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/c/testcode"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// mostCallers is how many callers a context shows, beside those on the flaw's path.
const mostCallers = 3

// contextPicker gathers definitions for one pair, until its budget of bytes is spent.
type contextPicker struct {
	*index
	site   srctree.Site
	budget int
	picked []*definition
	// seen has the names that were looked up.
	seen map[string]bool
}

// contextOf returns the code that a reader of a function needs beside it. It is one text for both sides of the pair,
// in the order of the project's files, so neither its content nor its order tells the sides apart.
//
// The budget goes first to the functions on the flaw's path, then to the names on the edited and faulting lines with
// what those use, then to the function's other names, its callers, and what all these use. With no item, the
// context depends on the original alone.
func (x *index) contextOf(site srctree.Site, item *Item, budget int) string {
	p := contextPicker{index: x, site: site, budget: budget, seen: map[string]bool{site.Function: true}}
	used := freeNames(site.Fixed)
	if item != nil {
		used = append(used, freeNames(site.Vulnerable)...)
		p.pickAroundFlaw(item, used)
	}
	nearFlaw := len(p.picked)
	p.pickOfKinds(used, kindType, kindMacro, kindConstant, kindVariable)
	p.pickUsedBy(p.picked[nearFlaw:], kindType, kindMacro)
	p.pick(used...)
	p.pickCallers()
	p.pickUsedBy(p.picked, kindType, kindMacro, kindConstant, kindFunction)
	return p.text()
}

func (p *contextPicker) pickAroundFlaw(item *Item, used []string) {
	for _, frame := range pathOf(p.site.Sample) {
		if frame.Function != "main" && !testcode.Is(frame.File) {
			p.pick(frame.Function)
		}
	}
	onPath := len(p.picked)
	p.pick(slices.DeleteFunc(namesNearFlaw(item), func(name string) bool { return !slices.Contains(used, name) })...)
	p.pickUsedBy(p.picked[onPath:], kindType, kindMacro, kindConstant)
}

// namesNearFlaw lists the names on the flawed lines, and on the original's lines that the variant lacks.
func namesNearFlaw(item *Item) []string {
	variant := strings.Split(item.Flawed.Code, "\n")
	var near []string
	for _, line := range item.FlawLines {
		near = append(near, variant[line-1])
	}
	for i, text := range strings.Split(item.Original.Code, "\n") {
		at, kept := slices.BinarySearch(item.Counterparts, i+1)
		if !kept || variant[at] != text {
			near = append(near, text)
		}
	}
	return namesIn(syntax.Tokenize(strings.Join(near, "\n")))
}

func (p *contextPicker) pick(names ...string) {
	for _, name := range names {
		if !p.seen[name] {
			p.seen[name] = true
			for _, d := range p.nearest(name) {
				p.take(d)
			}
		}
	}
}

func (p *contextPicker) pickOfKinds(names []string, kinds ...definitionKind) {
	for _, name := range names {
		if slices.ContainsFunc(kinds, func(kind definitionKind) bool { return p.has(name, kind) }) {
			p.pick(name)
		}
	}
}

func (p *contextPicker) pickUsedBy(users []*definition, kinds ...definitionKind) {
	for _, d := range users {
		p.pickOfKinds(d.uses, kinds...)
	}
}

func (p *contextPicker) pickCallers() {
	isPrivate := slices.ContainsFunc(p.nearest(p.site.Function), isStatic)
	callers := slices.DeleteFunc(slices.Clone(p.callers[p.site.Function]), func(d *definition) bool {
		return p.seen[d.names[0]] || d.file != p.site.In.Name && (isPrivate || testcode.Is(d.file))
	})
	slices.SortStableFunc(callers, func(a, b *definition) int {
		return cmp.Or(p.closeness(b)-p.closeness(a), len(a.text)-len(b.text))
	})
	for _, d := range callers[:min(len(callers), mostCallers)] {
		p.seen[d.names[0]] = true
		p.take(d)
	}
}

func (p *contextPicker) take(d *definition) {
	if cost := len(d.text) + len(definitionGap); cost <= p.budget && !slices.Contains(p.picked, d) {
		p.picked, p.budget = append(p.picked, d), p.budget-cost
	}
}

func isStatic(d *definition) bool {
	heading, _, _ := strings.Cut(d.text, "(")
	return slices.Contains(strings.Fields(heading), "static")
}

// closeness is the length of the start that a definition's file shares with the function's.
func (p *contextPicker) closeness(d *definition) int { return sharedStart(d.file, p.site.In.Name) }

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// nearest returns what the nearest file that the function can see has under a name. That may be a tag and a typedef,
// or a macro in each branch of a conditional. A prototype serves only for want of anything else.
func (p *contextPicker) nearest(name string) []*definition {
	visible := slices.DeleteFunc(slices.Clone(p.defined[name]), func(d *definition) bool {
		isLinked := d.kind != kindMacro && d.kind != kindType && !isStatic(d) && !testcode.Is(d.file)
		return d.file != p.site.In.Name && !isHeader(d.file) && !isLinked
	})
	if slices.ContainsFunc(visible, func(d *definition) bool { return d.kind != kindPrototype }) {
		visible = slices.DeleteFunc(visible, func(d *definition) bool { return d.kind == kindPrototype })
	}
	if len(visible) == 0 {
		return nil
	}
	file := slices.MaxFunc(visible, func(a, b *definition) int { return p.closeness(a) - p.closeness(b) }).file
	return slices.DeleteFunc(visible, func(d *definition) bool { return d.file != file })
}

const definitionGap = "\n\n"

// text has headers before sources, as a compiler would see them.
func (p *contextPicker) text() string {
	rank := func(d *definition) int {
		if isHeader(d.file) {
			return 0
		}
		return 1
	}
	slices.SortFunc(p.picked, func(a, b *definition) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.file, b.file), a.start-b.start)
	})
	texts := make([]string, len(p.picked))
	for i, d := range p.picked {
		texts[i] = d.text
	}
	return strings.Join(texts, definitionGap)
}
