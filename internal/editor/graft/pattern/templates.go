package pattern

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/fixgroup"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// StoredTemplate is a template as a model holds it.
type StoredTemplate struct {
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

// Templates is a model's templates, ready to match.
type Templates struct {
	// byNode is indexed by a node's kind and text. Most nodes are of a kind that has none, and cost no hashing.
	byNode [syntax.KindCount]map[string][]*edit.Template
	facts  map[*edit.Template]templateFacts
}

type templateFacts struct {
	fixes           int
	isSelfContained bool
}

// At returns the templates that may match a node.
func (t *Templates) At(n *node) []*edit.Template { return t.byNode[n.Kind][n.Text] }

// Fixes is the number of training fixes that a template, which may be nil, undoes a part of.
func (t *Templates) Fixes(template *edit.Template) int { return t.facts[template].fixes }

// IsSelfContained reports whether a template writes no name that may be undeclared where it matches.
func (t *Templates) IsSelfContained(template *edit.Template) bool {
	return t.facts[template].isSelfContained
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

// CompileTemplates prepares stored templates for matching.
func CompileTemplates(stored []StoredTemplate) (*Templates, error) {
	t, standard := &Templates{facts: map[*edit.Template]templateFacts{}}, standardRewrites()
	for _, s := range stored {
		template, err := edit.NewTemplate(s.Before, s.After)
		if err != nil {
			return nil, err
		}
		root := template.Root()
		if t.byNode[root.Kind] == nil {
			t.byNode[root.Kind] = map[string][]*edit.Template{}
		}
		t.byNode[root.Kind][root.Text] = append(t.byNode[root.Kind][root.Text], template)
		r := rewrite{s.Before, s.After}
		t.facts[template] = templateFacts{s.Fixes, !r.writesNewName() || slices.Contains(standard, r)}
	}
	return t, nil
}

// A rewrite becomes a template when this many fixes show it, which also keeps any one function's text out of the model.
const (
	MinFixes     = 4
	maxTemplates = 600
)

// LearnTemplates returns the standard templates, and the commonest of those that the pairs show.
func LearnTemplates(pairs []Fix) []StoredTemplate {
	c := map[rewrite]map[fixgroup.ID]bool{} // the fixes that show each rewrite
	for _, pair := range pairs {
		for _, r := range pair.rewrites {
			if c[r] == nil {
				c[r] = map[fixgroup.ID]bool{}
			}
			c[r][pair.Group] = true
		}
	}
	var standard, learnt []StoredTemplate
	for _, r := range standardRewrites() {
		standard = append(standard, StoredTemplate{r.before, r.after, len(c[r])})
		delete(c, r)
	}
	for r, fixes := range c {
		if len(fixes) < MinFixes {
			continue
		}
		if _, err := edit.NewTemplate(r.before, r.after); err == nil {
			learnt = append(learnt, StoredTemplate{r.before, r.after, len(fixes)})
		}
	}
	slices.SortFunc(learnt, func(a, b StoredTemplate) int {
		return cmp.Or(b.Fixes-a.Fixes, cmp.Compare(a.Before, b.Before), cmp.Compare(a.After, b.After))
	})
	return append(standard, worthProposing(learnt[:min(len(learnt), maxTemplates)], pairs)...)
}

// worthProposing drops the templates that match nearly everywhere and are almost never right.
func worthProposing(templates []StoredTemplate, pairs []Fix) []StoredTemplate {
	const sampled, maxMatchesPerFix = 2000, 2000
	index, _ := CompileTemplates(templates)
	matches, stride := map[rewrite]int{}, len(pairs)/sampled+1
	for i := 0; i < len(pairs); i += stride {
		f, _ := syntax.Parse(pairs[i].Fixed)
		for _, n := range f.Nodes {
			for _, t := range index.At(n) {
				if _, ok := t.Match(f, n, nil); ok {
					matches[rewrite{t.Before, t.After}] += stride
				}
			}
		}
	}
	return slices.DeleteFunc(templates, func(t StoredTemplate) bool {
		return matches[rewrite{t.Before, t.After}] > t.Fixes*maxMatchesPerFix
	})
}
