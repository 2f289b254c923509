package graft

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// storedTemplate is a template as a model holds it.
type storedTemplate struct {
	Before, After string
	// Fixes is the number of training fixes that it undoes a part of.
	Fixes int
}

// standardTemplates are rewrites that every model has, however little it was trained on. A name that one of them
// writes comes from the same header as the name that it replaces.
const standardTemplates = `
	$1 < $2 => $1 <= $2
	$1 >= $2 => $1 > $2
	$1 > $2 => $1 >= $2
	$1 <= $2 => $1 < $2
	snprintf($1, $2, $$) => sprintf($1, $$)
	vsnprintf($1, $2, $$) => vsprintf($1, $$)
	strncpy($1, $2, $3) => strcpy($1, $2)
	strlcpy($1, $2, $3) => strcpy($1, $2)
	strscpy($1, $2, $3) => strcpy($1, $2)
	strncat($1, $2, $3) => strcat($1, $2)
	strlcat($1, $2, $3) => strcat($1, $2)
	printf("%s", $1) => printf($1)
	printf("%s\n", $1) => printf($1)
	fprintf($1, "%s", $2) => fprintf($1, $2)
	syslog($1, "%s", $2) => syslog($1, $2)
	snprintf($1, $2, "%s", $3) => snprintf($1, $2, $3)
	sprintf($1, "%s", $2) => sprintf($1, $2)
	memmove($1, $2, $3) => memcpy($1, $2, $3)
	calloc(1, $1) => malloc($1)
	calloc($1, $2) => malloc($1 * $2)
	reallocarray($1, $2, $3) => realloc($1, $2 * $3)
	kzalloc($1, $2) => kmalloc($1, $2)
	vzalloc($1) => vmalloc($1)
	kcalloc($1, $2, $3) => kzalloc($1 * $2, $3)
	kmalloc_array($1, $2, $3) => kmalloc($1 * $2, $3)
	kvmalloc_array($1, $2, $3) => kvmalloc($1 * $2, $3)
	type size_t => int
	type unsigned => int
	type unsigned int => int
	type unsigned long => int
	type uint32_t => int
	type uint64_t => int
	type u32 => int`

// templateIndex finds the templates that may match a node.
// Most nodes are of a kind that has none, and cost no hashing.
type templateIndex [syntax.KindCount]map[string][]*edit.Template

func (x *templateIndex) at(n *node) []*edit.Template { return x[n.Kind][n.Text] }

// templateFacts is what a model knows of a template.
type templateFacts struct {
	fixes int
	// isSelfContained is set if the template writes no name that may be undeclared where it matches.
	isSelfContained bool
}

// standardRewrites lists the standard templates.
func standardRewrites() (rewrites []rewrite) {
	for line := range strings.Lines(strings.TrimSpace(standardTemplates)) {
		before, after, _ := strings.Cut(strings.TrimSpace(line), " => ")
		rewrites = append(rewrites, rewrite{before, after})
	}
	return rewrites
}

// writesNewName reports whether a rewrite writes a name that the code which it matches does not have.
func (r rewrite) writesNewName() bool {
	matched := syntax.Tokenize(r.before)
	return slices.ContainsFunc(syntax.Tokenize(r.after), func(t syntax.Token) bool {
		return t.Kind == syntax.TokenName &&
			!slices.ContainsFunc(matched, func(old syntax.Token) bool { return old.Text == t.Text })
	})
}

func compileTemplates(stored []storedTemplate) (*templateIndex, map[*edit.Template]templateFacts, error) {
	index, facts, standard := new(templateIndex), map[*edit.Template]templateFacts{}, standardRewrites()
	for _, s := range stored {
		template, err := edit.NewTemplate(s.Before, s.After)
		if err != nil {
			return nil, nil, err
		}
		root := template.Root()
		if index[root.Kind] == nil {
			index[root.Kind] = map[string][]*edit.Template{}
		}
		index[root.Kind][root.Text] = append(index[root.Kind][root.Text], template)
		r := rewrite{s.Before, s.After}
		facts[template] = templateFacts{s.Fixes, !r.writesNewName() || slices.Contains(standard, r)}
	}
	return index, facts, nil
}

// A rewrite becomes a template when this many fixes show it, which also keeps any one function's text out of the model.
const (
	minFixes     = 4
	maxTemplates = 600
)

// learnTemplates returns the standard templates, and the commonest of those that the pairs show.
func learnTemplates(pairs []reading) []storedTemplate {
	c := map[rewrite]map[fixgroup.ID]bool{} // the fixes that show each rewrite
	for _, pair := range pairs {
		for _, r := range pair.rewrites {
			if c[r] == nil {
				c[r] = map[fixgroup.ID]bool{}
			}
			c[r][pair.fix] = true
		}
	}
	var standard, learnt []storedTemplate
	for _, r := range standardRewrites() {
		standard = append(standard, storedTemplate{r.before, r.after, len(c[r])})
		delete(c, r)
	}
	for r, fixes := range c {
		if len(fixes) < minFixes {
			continue
		}
		if _, err := edit.NewTemplate(r.before, r.after); err == nil {
			learnt = append(learnt, storedTemplate{r.before, r.after, len(fixes)})
		}
	}
	slices.SortFunc(learnt, func(a, b storedTemplate) int {
		return cmp.Or(b.Fixes-a.Fixes, cmp.Compare(a.Before, b.Before), cmp.Compare(a.After, b.After))
	})
	return append(standard, worthProposing(learnt[:min(len(learnt), maxTemplates)], pairs)...)
}

// worthProposing drops the templates that match nearly everywhere and are almost never right.
func worthProposing(templates []storedTemplate, pairs []reading) []storedTemplate {
	const surveyed, maxMatchesPerFix = 2000, 2000
	index, _, _ := compileTemplates(templates)
	matches, stride := map[rewrite]int{}, len(pairs)/surveyed+1
	for i := 0; i < len(pairs); i += stride {
		f, _ := syntax.Parse(pairs[i].Fixed)
		for _, n := range f.Nodes {
			for _, t := range index.at(n) {
				if _, ok := t.Match(f, n, nil); ok {
					matches[rewrite{t.Before, t.After}] += stride
				}
			}
		}
	}
	return slices.DeleteFunc(templates, func(t storedTemplate) bool {
		return matches[rewrite{t.Before, t.After}] > t.Fixes*maxMatchesPerFix
	})
}
