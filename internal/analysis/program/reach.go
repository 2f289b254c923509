package program

import "github.com/flawgraft/flawgraft/internal/c/syntax"

// manyDefinitions is the number of definitions of one name from which it is taken for the entry point of plug-ins.
const manyDefinitions = 3

// markUnused finds the functions that no chain of calls and mentions leads to from anywhere that a program can start.
func (p *Program) markUnused(units []*Unit) {
	entries := p.functions.entries
	live, named := make([]bool, len(entries)), make([]bool, len(entries))
	var pending []int32
	reach := func(at int32) {
		if !live[at] {
			live[at], pending = true, append(pending, at)
		}
	}
	// A name stands for all its definitions here, because the nearest may not be the one that is built.
	reachAll := func(last int32) {
		if last > 0 && !named[last-1] {
			named[last-1] = true
			for at := last; at > 0; at = entries[at-1].earlier {
				reach(at - 1)
			}
		}
	}
	for i, u := range units {
		f := &p.files[i]
		for _, name := range u.roots {
			reachAll(p.functions.lastOf(f, name))
		}
		for at, function := range u.functions {
			if f.isEntry(function, entries[f.first+at].value.Does) {
				reach(int32(f.first + at))
			}
		}
	}
	for len(pending) > 0 {
		at := int(pending[len(pending)-1])
		pending = pending[:len(pending)-1]
		f := &p.files[entries[at].file]
		u := units[f.id]
		calls, mentions := u.usesOf(at - f.first)
		for _, c := range calls {
			reachAll(u.callees[c.callee].last)
		}
		for _, name := range mentions {
			reachAll(p.functions.lastOf(f, name))
		}
	}
	for at := range entries {
		entries[at].value.Does &^= isTried | isDeclared | isNamed
		if !live[at] {
			entries[at].value.Does |= syntax.IsUnused
		}
	}
}

// isEntry reports whether something that the tree does not show may call a function.
func (f *file) isEntry(function function, does syntax.Effects) bool {
	switch unnamed := !does.Has(syntax.IsCalled | isNamed); {
	case function.entry || does.Has(syntax.IsMacro|syntax.IsPublic) || f.project.isPartial() || len(f.files) == 1:
		return true
	case function.private: // a compiler would warn of it, unless a macro makes its name
		return unnamed && !function.inline
	case f.project.hidesCallers() && !f.trial:
		return true
	}
	// What the linker or a loader finds by name needs no header.
	return !does.Has(isDeclared) && !does.Has(syntax.IsCalled) || f.functions.count(f, function.name) >= manyDefinitions
}

// usesOf returns the calls and the mentions in one of the unit's functions.
func (u *Unit) usesOf(at int) ([]call, []key) {
	var before function
	if at > 0 {
		before = u.functions[at-1]
	}
	return u.calls[before.calls:u.functions[at].calls], u.mentions[before.mentions:u.functions[at].mentions]
}
