package benchmark

import (
	"cmp"
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// symbol is a definition of the project, with the sets of trees that it has to do with. A name is marked once for each
// tree, so packing costs no more than copying the trees does.
type symbol struct {
	uses, usedBy []*symbol
	// The trees with a sample whose function leads to this name; whose function or globals this name leads to;
	// whose function it is; and whose trace or sanitizer's stack has it.
	below, above, hosts, stacked big.Int
}

// callGraph has a symbol for each name in each file that defines it, so that namesakes stay apart.
type callGraph struct {
	*index
	symbols map[scopedName]*symbol
	// resolved has the answers of resolve for names that the file itself does not define, by its folder.
	resolved map[scopedName][]*symbol
}

type scopedName struct{ name, scope string }

func (x *index) callGraph() *callGraph {
	g := &callGraph{index: x, symbols: map[scopedName]*symbol{}, resolved: map[scopedName][]*symbol{}}
	for name, definitions := range x.defined {
		for _, d := range definitions {
			if !d.isInert() {
				g.symbol(name, d.file)
			}
		}
	}
	for name, definitions := range x.defined {
		for _, d := range definitions {
			if d.isInert() {
				continue
			}
			user := g.symbol(name, d.file)
			for _, used := range d.uses {
				for _, s := range g.resolve(used, d.file) {
					user.uses, s.usedBy = append(user.uses, s), append(s.usedBy, user)
				}
			}
		}
	}
	return g
}

// isInert reports whether a definition neither runs nor holds anything.
func (d *definition) isInert() bool {
	return d.kind == kindType || d.kind == kindPrototype || strings.HasPrefix(d.text, "extern") &&
		d.kind != kindFunction
}

func (g *callGraph) symbol(name, file string) *symbol {
	key := scopedName{name, file}
	if g.symbols[key] == nil {
		g.symbols[key] = new(symbol)
	}
	return g.symbols[key]
}

// resolve returns what a name may mean in a file: the file's own definition, or else all those in the nearest folders.
// What another source keeps to itself is among them, as one may include another, but does not hide what is further off.
func (g *callGraph) resolve(name, file string) []*symbol {
	if own := g.symbols[scopedName{name, file}]; own != nil {
		return []*symbol{own}
	}
	key := scopedName{name, path.Dir(file) + "/"}
	if found, known := g.resolved[key]; known {
		return found
	}
	nearness := func(d *definition) int { return strings.Count(d.file[:sharedStart(d.file, key.scope)], "/") }
	definitions, nearest := slices.DeleteFunc(slices.Clone(g.defined[name]), (*definition).isInert), 0
	for _, d := range definitions {
		if isHeader(d.file) || d.kind != kindMacro && !isStatic(d) {
			nearest = max(nearest, nearness(d))
		}
	}
	var found []*symbol
	for _, d := range definitions {
		if nearness(d) >= nearest {
			found = append(found, g.symbol(name, d.file))
		}
	}
	if found == nil && len(g.defined[name]) > 0 {
		found = []*symbol{g.symbol(name, "")} // a variable of some library
	}
	g.resolved[key] = found
	return found
}

func isStatic(d *definition) bool {
	heading, _, _ := strings.Cut(d.text, "(")
	return slices.Contains(strings.Fields(heading), "static")
}

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

// globalsOf returns the variables that a sample's edit names, other than the function's own.
func (x *index) globalsOf(sample *schema.Sample) (globals []string) {
	for _, r := range sample.Edit.Ranges {
		edited := r.Text
		if 0 <= r.Start && r.Start <= r.End && r.End <= len(sample.Fixed) {
			edited += "\n" + sample.Fixed[r.Start:r.End]
		}
		for _, name := range namesIn(syntax.Tokenize(edited)) {
			if x.has(name, kindVariable) &&
				(slices.Contains(freeNames(sample.Fixed), name) ||
					slices.Contains(freeNames(sample.Vulnerable), name)) {
				globals = append(globals, name)
			}
		}
	}
	return globals
}

func add(set *big.Int, tree int) { set.SetBit(set, tree, 1) }

// spread adds a tree to one set of a symbol, and of all that lie further along.
func spread(from *symbol, tree int, along func(*symbol) (*big.Int, []*symbol)) {
	for stack := []*symbol{from}; len(stack) > 0; {
		set, next := along(stack[len(stack)-1])
		stack = stack[:len(stack)-1]
		if set.Bit(tree) == 0 {
			add(set, tree)
			stack = append(stack, next...)
		}
	}
}

func downwards(s *symbol) (*big.Int, []*symbol) { return &s.below, s.uses }
func upwards(s *symbol) (*big.Int, []*symbol)   { return &s.above, s.usedBy }

// pack puts each sample in the first tree that has room and nothing that interacts with it. Two samples interact if
// one's function can call the other's, has it on its trace or stack, or uses a global that the other's edit names.
func pack(sites []srctree.Site, x *index, files FileIndex, perTree int) (trees [][]srctree.Site) {
	// Two headings in the branches of a conditional may share one body, under different names.
	graph, bodies := x.callGraph(), map[spot]*big.Int{}
	for _, site := range sites {
		function := graph.symbol(site.Function, site.In.Name)
		exposed, stack := []*symbol{function}, []*symbol(nil)
		for _, name := range x.globalsOf(site.Sample) {
			exposed = append(exposed, graph.resolve(name, site.In.Name)...)
		}
		for _, frame := range site.Evidence.Path() {
			stack = append(stack, graph.resolve(frame.Function, cmp.Or(files.Resolve(frame.File), site.In.Name))...)
		}
		end := spot{site.In, site.End()}
		bodies[end] = cmp.Or(bodies[end], new(big.Int))

		barred := new(big.Int).Or(&function.above, &function.stacked)
		for _, s := range exposed {
			barred.Or(barred, &s.below)
		}
		for _, s := range stack {
			barred.Or(barred, &s.hosts)
		}
		barred.Or(barred, bodies[end])
		tree := 0
		for tree < len(trees) && (barred.Bit(tree) == 1 || len(trees[tree]) == perTree) {
			tree++
		}
		if tree == len(trees) {
			trees = append(trees, nil)
		}

		trees[tree] = append(trees[tree], site)
		add(bodies[end], tree)
		add(&function.hosts, tree)
		spread(function, tree, downwards)
		for _, s := range exposed {
			spread(s, tree, upwards)
		}
		for _, s := range stack {
			add(&s.stacked, tree)
		}
	}
	return trees
}
