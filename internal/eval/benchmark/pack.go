package benchmark

import (
	"math/big"

	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// symbol is a name of the project, with the sets of trees that it has to do with. A name is marked once for each
// tree, so packing costs no more than copying the trees does.
type symbol struct {
	uses, usedBy []*symbol
	// The trees with a sample whose function leads to this name; whose function or globals this name leads to;
	// whose function it is; and whose sanitizer stack has it.
	below, above, hosts, stacked big.Int
}

type symbols map[string]*symbol

func (all symbols) named(name string) *symbol {
	if all[name] == nil {
		all[name] = new(symbol)
	}
	return all[name]
}

func (m *mentions) symbols() symbols {
	all := symbols{}
	for name, used := range m.uses {
		user := all.named(name)
		for _, name := range used {
			s := all.named(name)
			user.uses, s.usedBy = append(user.uses, s), append(s.usedBy, user)
		}
	}
	return all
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
// one's function can call the other's, has it on its stack, or uses a global that the other's edit names.
func pack(sites []srctree.Site, m *mentions, perTree int) (trees [][]srctree.Site) {
	type placed struct {
		srctree.Site
		tree int
	}
	all, byFile := m.symbols(), map[*srctree.File][]placed{}
	for _, site := range sites {
		function := all.named(site.Function)
		exposed, stack := []*symbol{function}, []*symbol(nil)
		for _, name := range m.globalsOf(site.Sample) {
			exposed = append(exposed, all.named(name))
		}
		if finding := site.Evidence.Finding; finding != nil {
			for _, frame := range finding.Frames {
				stack = append(stack, all.named(frame.Function))
			}
		}

		barred := new(big.Int).Or(&function.above, &function.stacked)
		for _, s := range exposed {
			barred.Or(barred, &s.below)
		}
		for _, s := range stack {
			barred.Or(barred, &s.hosts)
		}
		for _, other := range byFile[site.In] {
			if other.Overlaps(site) {
				add(barred, other.tree)
			}
		}
		tree := 0
		for tree < len(trees) && (barred.Bit(tree) == 1 || len(trees[tree]) == perTree) {
			tree++
		}
		if tree == len(trees) {
			trees = append(trees, nil)
		}

		trees[tree], byFile[site.In] = append(trees[tree], site), append(byFile[site.In], placed{site, tree})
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
