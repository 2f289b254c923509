package benchmark

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// symbol is a name of the project, with the sets of trees that it has to do with. A name is marked once for each
// tree, so packing costs no more than copying the trees does.
type symbol struct {
	uses, usedBy []*symbol
	// The trees with a sample whose function leads to this name; whose function or globals this name leads to;
	// whose function it is; and whose trace or sanitizer's stack has it.
	below, above, hosts, stacked big.Int
}

type symbols map[string]*symbol

func (all symbols) named(name string) *symbol {
	if all[name] == nil {
		all[name] = new(symbol)
	}
	return all[name]
}

func (x *index) symbols() symbols {
	all := symbols{}
	for name, definitions := range x.defined {
		user := all.named(name)
		for _, d := range definitions {
			if d.kind == kindType || d.kind == kindPrototype {
				continue // these run nothing
			}
			for _, name := range d.uses {
				s := all.named(name)
				user.uses, s.usedBy = append(user.uses, s), append(s.usedBy, user)
			}
		}
	}
	return all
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
func pack(sites []srctree.Site, x *index, perTree int) (trees [][]srctree.Site) {
	// Two headings in the branches of a conditional may share one body, under different names.
	all, bodies := x.symbols(), map[spot]*big.Int{}
	for _, site := range sites {
		function := all.named(site.Function)
		exposed, stack := []*symbol{function}, []*symbol(nil)
		for _, name := range x.globalsOf(site.Sample) {
			exposed = append(exposed, all.named(name))
		}
		for _, frame := range pathOf(site.Sample) {
			stack = append(stack, all.named(frame.Function))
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
