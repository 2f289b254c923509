package graft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/csyntax"
	"github.com/flawgraft/flawgraft/internal/edit"
)

// storedTemplate is a template as a model holds it.
type storedTemplate struct {
	Before, After string
	// Fixes is the number of training fixes that it undoes a part of.
	Fixes int
}

// standardTemplates are the rewrites that the flow rules are written for. Every model has them, however little it was trained on.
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
type templateIndex [csyntax.KindCount]map[string][]*edit.Template

func (x *templateIndex) at(n *node) []*edit.Template { return x[n.Kind][n.Text] }

func compileTemplates(stored []storedTemplate) (*templateIndex, map[*edit.Template]int, error) {
	index, fixes := new(templateIndex), map[*edit.Template]int{}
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
		fixes[template] = s.Fixes
	}
	return index, fixes, nil
}

type rewrite struct{ before, after string }

// A rewrite becomes a template when this many fixes show it, which also keeps any one function's text out of the model.
const (
	minFixes     = 4
	maxTemplates = 600
)

// learnTemplates returns the standard templates, and the commonest of those that the pairs show.
func learnTemplates(pairs []reading) []storedTemplate {
	c := map[rewrite]map[string]bool{} // the fixes that show each rewrite
	for _, pair := range pairs {
		for _, r := range pair.rewrites {
			if c[r] == nil {
				c[r] = map[string]bool{}
			}
			c[r][fixOf(pair.Pair)] = true
		}
	}
	var standard, learnt []storedTemplate
	for line := range strings.Lines(strings.TrimSpace(standardTemplates)) {
		before, after, _ := strings.Cut(strings.TrimSpace(line), " => ")
		standard = append(standard, storedTemplate{before, after, len(c[rewrite{before, after}])})
		delete(c, rewrite{before, after})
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
		f, _ := csyntax.Parse(pairs[i].Fixed)
		for _, n := range f.Nodes {
			for _, t := range index.at(n) {
				if _, ok := t.Match(f, n); ok {
					matches[rewrite{t.Before, t.After}] += stride
				}
			}
		}
	}
	return slices.DeleteFunc(templates, func(t storedTemplate) bool { return matches[rewrite{t.Before, t.After}] > t.Fixes*maxMatchesPerFix })
}

// maxRewriteTokens bounds the code on either side of a template, and maxHunks the fixes that teach one.
const (
	maxRewriteTokens = 60
	maxHunks         = 6
)

// rewritesOf abstracts the small replacements that turn fixed into vulnerable.
func rewritesOf(fixed, vulnerable *csyntax.Function, hunks []edit.Hunk) []rewrite {
	if len(hunks) > maxHunks {
		return nil
	}
	var rewrites []rewrite
	for _, hunk := range hunks {
		before, after := hunk.Before, hunk.After
		// A child that was replaced whole is the smaller place.
		if at := slices.IndexFunc(before.Kids, func(n *node) bool { return n.Span == hunk.Op.At }); at >= 0 &&
			len(before.Kids) == len(after.Kids) && (before.Kind.IsStatement() || len(before.Kids[at].Kids) > 0 || before.Kind == csyntax.Cast) {
			before, after = before.Kids[at], after.Kids[at]
		}
		if before.Len() > maxRewriteTokens || after.Len() > maxRewriteTokens {
			continue
		}
		if r, ok := abstract(fixed, vulnerable, before, after); ok && !slices.Contains(rewrites, r) {
			rewrites = append(rewrites, r)
		}
	}
	return rewrites
}

// abstraction turns one replacement into a template: what both sides share becomes holes.
type abstraction struct {
	fixed, vulnerable *csyntax.Function
	after             *node
	holes             []*node
	failed            bool
}

func abstract(fixed, vulnerable *csyntax.Function, before, after *node) (rewrite, bool) {
	if before.Kind == csyntax.Type && after.Kind == csyntax.Type {
		return rewrite{edit.TypePrefix + spell(fixed.TokensOf(before.Span)), spell(vulnerable.TokensOf(after.Span))}, true
	}
	isExpression := func(n *node) bool { return csyntax.Name <= n.Kind && n.Kind <= csyntax.Paren }
	isSimple := func(n *node) bool {
		return n.Kind == csyntax.Return || n.Kind == csyntax.ExprStmt || n.Kind == csyntax.Break || n.Kind == csyntax.Continue
	}
	if (!isExpression(before) || !isExpression(after) || len(before.Kids) == 0) && (!isSimple(before) || !isSimple(after)) {
		return rewrite{}, false
	}
	a := abstraction{fixed: fixed, vulnerable: vulnerable, after: after}
	r := rewrite{before: a.write(fixed, before, a.patternHole)}
	if r.after = a.hole(a.vulnerable, after); r.after != "" {
		return r, !a.failed && !slices.ContainsFunc(before.Kids, func(n *node) bool { return a.hole(fixed, n) == r.after })
	}
	r.after = a.write(vulnerable, after, a.resultHole)
	return r, !a.failed && r.before != r.after && !isLocal(vulnerable, after) && after.Kind != csyntax.String
}

func spell(tokens []csyntax.Token) string {
	words := make([]string, len(tokens))
	for i, t := range tokens {
		words[i] = t.Text
	}
	return strings.Join(words, " ")
}

// write spells a node in the usual layout, with holes where hole gives one for a descendant.
func (a *abstraction) write(f *csyntax.Function, n *node, hole func(*node) string) string {
	var text strings.Builder
	at := n.First
	own := func(end int) {
		for ; at < end; at++ {
			switch token := f.Tokens[at].Text; {
			case f.Tokens[at].InDirective:
				a.failed = true
			case n.Kind == csyntax.Binary || n.Kind == csyntax.Assign || n.Kind == csyntax.Ternary:
				text.WriteString(" " + token + " ")
			case token == "," || token == "return" && len(n.Kids) > 0 || f.Tokens[at].IsWord() && at+1 < n.End && f.Tokens[at+1].IsWord():
				text.WriteString(token + " ")
			default:
				text.WriteString(token)
			}
		}
	}
	for _, kid := range n.Kids {
		own(kid.First)
		if name := hole(kid); name != "" {
			text.WriteString(name)
		} else {
			text.WriteString(a.write(f, kid, hole))
		}
		at = kid.End
	}
	own(n.End)
	return text.String()
}

func isCallee(n *node) bool {
	return n.Parent.Kind == csyntax.Call && n.Parent.Kids[0] == n && n.Kind == csyntax.Name
}

// isLocal reports whether a node is a name that means nothing outside its function or project.
func isLocal(f *csyntax.Function, n *node) bool {
	return n.Kind == csyntax.Name && !isCallee(n) && (f.Variable(n.Text) != nil || !csyntax.IsUpper(n.Text) && n.Text != "true" && n.Text != "false")
}

// hole returns the name of the hole that already stands for the same code as n, or "".
func (a *abstraction) hole(f *csyntax.Function, n *node) string {
	for i, bound := range a.holes {
		if csyntax.SameTokens(a.fixed.TokensOf(bound.Span), f.TokensOf(n.Span)) {
			return fmt.Sprintf("$%d", i+1)
		}
	}
	return ""
}

func (a *abstraction) isKept(n *node) bool {
	return !isCallee(n) && n.Kind != csyntax.Type && slices.ContainsFunc(a.vulnerable.Subtree(a.after), func(m *node) bool {
		return csyntax.SameTokens(a.fixed.TokensOf(n.Span), a.vulnerable.TokensOf(m.Span))
	})
}

func (a *abstraction) patternHole(n *node) string {
	if isCallee(n) || n.Kind == csyntax.Type {
		return ""
	}
	if name := a.hole(a.fixed, n); name != "" {
		return name
	}
	isLiteral := n.Kind == csyntax.Number || n.Kind == csyntax.Name && !isLocal(a.fixed, n) || n.Is(csyntax.Unary, "-") && n.Len() == 2
	if !a.isKept(n) && (isLiteral || slices.ContainsFunc(a.fixed.Subtree(n), a.isKept)) {
		return ""
	}
	a.holes = append(a.holes, n)
	a.failed = a.failed || len(a.holes) > 9
	return fmt.Sprintf("$%d", len(a.holes))
}

func (a *abstraction) resultHole(n *node) string {
	if name := a.hole(a.vulnerable, n); name != "" && !isCallee(n) {
		return name
	}
	a.failed = a.failed || isLocal(a.vulnerable, n) || n.Kind == csyntax.String || n.Kind == csyntax.Sizeof || n.Kind == csyntax.Opaque
	return ""
}
