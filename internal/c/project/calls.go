package project

import (
	"regexp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/platform"
)

// callGraph has the calls between functions and macros. A name stands for all its definitions, because the nearest
// may not be the one that is built.
type callGraph struct {
	// callers lists the callers of each definition, from callersAt[id] to callersAt[id+1].
	callers   []ID
	callersAt []int32
	// order ranks the definitions so that a callee comes before its callers, except on a cycle.
	order []int32
}

// Callers returns the functions and macros that call a function, but for those in tests, or surely not built. They
// are in order, and one may be there several times.
func (x *Index) Callers(id ID) []ID { return x.callers[x.callersAt[id]:x.callersAt[id+1]] }

// Precedes reports whether a callee comes before a caller in an order that has no cycles, in which summaries are made.
// No chain of calls in that order is longer than maxCallDepth.
func (x *Index) Precedes(callee, caller ID) bool {
	return x.order[callee] < x.order[caller] && !x.definitions[callee].Flags.Has(tooDeep)
}

// maxCallDepth bounds the summaries that are under way at once, each of which holds its function in memory.
const maxCallDepth = 2000

// manyDefinitions is the number of definitions of one name from which it is taken for the entry point of plug-ins.
const manyDefinitions = 3

// maxTargets is the most definitions that one call is linked to.
const maxTargets = 8

// targets visits the functions and macros that a name may mean in a file.
func (x *Index) targets(file int32, key uint32, visit func(ID, *Definition)) {
	found, seen := 0, 0
	consider := func(id ID, d *Definition) bool {
		if (d.Kind == Function || d.Kind == Macro) && x.files[file].sees(&x.files[d.File]) {
			visit(id, d)
			found++
		}
		seen++
		return found < maxTargets && seen < maxDefinitions
	}
	x.each(key, file+1, consider)
	if found == 0 {
		x.each(key, shared, consider)
	}
}

func (x *Index) linkCalls(units []*Unit) {
	calleesAt, total := make([]int32, len(x.definitions)+1), 0
	for _, u := range units {
		total += len(u.calls)
	}
	callees := make([]ID, 0, total)
	for i, u := range units {
		f, start := &x.files[i], int32(0)
		for at, d := range u.definitions {
			for _, key := range u.calls[start:d.callsEnd] {
				x.targets(int32(i), key, func(id ID, callee *Definition) {
					callees = append(callees, id)
					callee.Flags |= Called
				})
			}
			start, calleesAt[int(f.first)+at+1] = d.callsEnd, int32(len(callees))
			if d.Kind == Prototype && u.role == header {
				x.declare(int32(i), &d)
			}
		}
		for _, key := range u.mentions {
			x.targets(int32(i), key, func(_ ID, d *Definition) {
				if (!f.isTest || x.files[d.File].isTest) && (f.built != cpp.False || !x.trustsBuild(f)) {
					d.Flags |= Indirect
				}
			})
		}
	}
	calleesOf := func(id ID) []ID { return callees[calleesAt[id]:calleesAt[id+1]] }
	x.markHidden(units, calleesOf)
	x.markForgotten(units)
	x.sortCalls(calleesOf)
	x.invert(calleesOf)
}

// declare passes what a header says of a function on to its definitions.
func (x *Index) declare(file int32, prototype *Definition) {
	x.targets(file, prototype.key, func(_ ID, d *Definition) { d.Flags |= declared | prototype.Flags&NoReturn })
}

// sortCalls numbers the definitions in the postorder of a search from every entry. What is left is unused.
func (x *Index) sortCalls(calleesOf func(ID) []ID) {
	x.order = make([]int32, len(x.definitions))
	next, heights := int32(1), make([]int16, len(x.definitions))
	var visit func(ID, Flags)
	visit = func(id ID, flags Flags) {
		if x.order[id] != 0 {
			return
		}
		x.order[id] = -1
		d, height := &x.definitions[id], int16(0)
		d.Flags |= flags
		for _, callee := range calleesOf(id) {
			if flags == Unused || !x.isLeftOut(d) {
				visit(callee, flags)
			}
			height = max(height, heights[callee])
		}
		switch {
		case d.Kind != Function:
			heights[id] = height
		case height < maxCallDepth:
			heights[id] = height + 1
		default:
			d.Flags |= tooDeep
		}
		x.order[id] = next
		next++
	}
	for id := 1; id < len(x.definitions); id++ {
		if x.isEntry(&x.definitions[id]) {
			visit(ID(id), 0)
		}
	}
	for id := 1; id < len(x.definitions); id++ {
		d := &x.definitions[id]
		if d.Kind == Function && !d.Flags.Has(Static) && x.files[d.File].part.hidesCallers() && d.key != mainKey {
			if d.Flags |= Public; x.isEntry(d) {
				visit(ID(id), Presumed)
			}
		}
	}
	for id := 1; id < len(x.definitions); id++ {
		visit(ID(id), Unused)
	}
}

// trustsBuild reports whether enough is known of a file's build to say that what it leaves out calls nothing.
func (x *Index) trustsBuild(f *file) bool {
	return f.part.hasBuild && !f.part.hasKbuild && f.part.bytes >= wholeBytes
}

func (x *Index) isLeftOut(d *Definition) bool {
	f := &x.files[d.File]
	// An #if often cuts across the heading of main.
	return d.Kind == Function && (f.built < 0 || d.Built == cpp.False && d.key != mainKey) && x.trustsBuild(f)
}

// loaderWords are in the names of functions that a loader or generated code may look for.
var loaderWords = regexp.MustCompile(`^_|__$|[A-Z]{4}$|^yy|^pam_|(?i:init|fini|main|load|module|plugin|_abi|version)`)

// markForgotten takes a function for declared, and so for no entry, if it seems only to have lost its callers: others
// in its file are declared, so the file is no plug-in.
func (x *Index) markForgotten(units []*Unit) {
	for i, u := range units {
		f := &x.files[i]
		own := x.definitions[f.first : f.first+f.count]
		if !x.trustsBuild(f) || !slices.ContainsFunc(own, func(d Definition) bool {
			return d.Kind == Function && d.Flags.Has(declared) && !d.Flags.Has(Static)
		}) {
			continue
		}
		for at, name := range u.functions() {
			if !own[at].Flags.Has(declared|Called|Static) && platform.Replaced(name) == "" &&
				!loaderWords.MatchString(name) && !x.isRenamed(&own[at]) {
				own[at].Flags |= declared
			}
		}
	}
}

// isRenamed reports whether a macro of a header may give a function another name.
func (x *Index) isRenamed(function *Definition) (found bool) {
	x.each(function.key, shared, func(_ ID, d *Definition) bool {
		found = d.Kind == Macro
		return !found
	})
	return found
}

// isEntry reports whether something that the project does not show may call a function, or use a macro.
func (x *Index) isEntry(d *Definition) bool {
	f := &x.files[d.File]
	switch {
	case f.built == cpp.False:
		return false
	case d.Kind != Function:
		return d.Kind == Macro && (d.Flags.Has(Indirect) || !d.Flags.Has(TakesArguments) || f.isPublic)
	case d.Flags.Has(Entry|Public|Indirect) || f.part.bytes < wholeBytes || len(x.files) == 1:
		return !f.isTest || !d.Flags.Has(Entry)
	case d.Flags.Has(Static): // a compiler would warn of it, unless a macro makes its name
		return !d.Flags.Has(Called | inline)
	}
	definitions := 0
	x.targets(d.File, d.key, func(ID, *Definition) { definitions++ })
	// What the linker or a loader finds by name needs no header.
	return !d.Flags.Has(declared|Called) || definitions >= manyDefinitions
}

func (x *Index) invert(calleesOf func(ID) []ID) {
	x.callersAt = make([]int32, len(x.definitions)+2)
	eachCall := func(visit func(caller, callee ID)) {
		for id := 1; id < len(x.definitions); id++ {
			if d := &x.definitions[id]; !d.Flags.Has(Unused) && d.Built != cpp.False && !x.files[d.File].isTest {
				for _, callee := range calleesOf(ID(id)) {
					if x.definitions[callee].Kind == Function {
						visit(ID(id), callee)
					}
				}
			}
		}
	}
	eachCall(func(_, callee ID) { x.callersAt[callee+2]++ })
	for i := 1; i < len(x.callersAt); i++ {
		x.callersAt[i] += x.callersAt[i-1]
	}
	x.callers = make([]ID, x.callersAt[len(x.callersAt)-1])
	eachCall(func(caller, callee ID) {
		x.callers[x.callersAt[callee+1]] = caller
		x.callersAt[callee+1]++
	})
}

// IsTest reports whether a file is a test or an example of a project that has other code.
func (x *Index) IsTest(file int32) bool { return x.files[file].isTest }
