package project

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// View is a project as one of its files sees it.
type View struct {
	*Index
	File int32
	// inSight has a bit for each header that the file reaches through #include. It is made when first needed.
	inSight []uint64
}

// From returns the view of a file.
func (x *Index) From(file int32) *View { return &View{Index: x, File: file} }

func (v *View) includes(other *file) bool {
	if v.inSight == nil {
		v.inSight = v.reached(&v.files[v.File])
	}
	return v.inSight[other.header/64]&(1<<(other.header%64)) != 0
}

// Match is what a name means to a file.
type Match struct {
	// ID is 0 if the project does not define the name.
	ID ID
	// Rival is another definition that may be the one, as in the other branch of an #if whose value is a guess.
	Rival ID
	// Flags joins the flags of the definition with those of the name's prototypes.
	Flags Flags
}

// maxDefinitions is the most definitions of one name that are compared.
const maxDefinitions = 200

// The ranks of a definition for a file, which nearness then refines.
const (
	rankUnbuilt = (iota + 1) << 8
	rankElsewhere
	rankUnlikely // in sight, in a branch that is probably not built
	rankIncluded
	rankBody // a function's or a variable's definition, which says more than its declaration
	rankOwn
	rankMacro // a macro that is in sight, which the preprocessor applies first
)

// Lookup finds the definition of a name whose key is its hash, or its [TagKey].
func (v *View) Lookup(name string, key uint32) (m Match) {
	own, best, count := &v.files[v.File], 0, 0
	var unlikely ID
	compare := func(id ID, d *Definition) bool {
		rank := v.rank(own, d, name)
		if rank == rankUnlikely {
			unlikely = id
		}
		if rank > 0 && d.Kind == Prototype {
			m.Flags |= d.Flags & NoReturn
		}
		switch {
		case rank > best:
			best, m.ID, m.Rival = rank, id, 0
		case rank == best && rank > 0:
			// Of the branches of an #if, the longer is the one that does something.
			m.Rival = id
			if other := &v.definitions[m.ID]; d.End-d.Start >= other.End-other.Start {
				m.ID, m.Rival = id, m.ID
			}
		}
		count++
		return count < maxDefinitions
	}
	v.each(key, v.File+1, compare)
	if best < rankOwn {
		v.each(key, shared, compare)
	}
	if unlikely != m.ID && v.definitions[m.ID].Built != cpp.True {
		m.Rival = cmp.Or(m.Rival, unlikely)
	}
	m.Flags |= v.definitions[m.ID].Flags
	return m
}

func (v *View) rank(own *file, d *Definition, name string) int {
	f := &v.files[d.File]
	if !own.sees(f) || d.Kind >= undefinition {
		return 0
	}
	near := func() int { return nearness(own.path, f.path) }
	inSight := f == own || f.header > 0 && v.includes(f)
	isLinked := (d.Kind == Function || d.Kind == Variable && f.header == 0) && !d.Flags.Has(Static)
	built := d.Built
	if f == own || inSight && own.built < 0 {
		built = f.stretchAt(d.End - 1).built
	}
	switch {
	case built < 0 && d.Kind == Macro && !syntax.IsUpper(name) && (built == cpp.False || !d.Flags.Has(TakesArguments)):
		return 0 // it stands in for a function, a type or a keyword
	case built == cpp.False && (inSight || d.Kind != Variable):
		return rankUnbuilt + near()
	case built == cpp.Unlikely && inSight && (d.Kind != Function || f != own):
		return rankUnlikely
	case built == cpp.Unlikely && isLinked && f != own:
		return rankBody - 1
	case d.Kind == Macro && f == own:
		return rankMacro + 1
	case d.Kind == Macro && inSight:
		return rankMacro
	case f == own && d.Kind != Prototype:
		return rankOwn
	case isLinked:
		return rankBody + near()
	case inSight && d.Kind == Function:
		return rankIncluded + 1
	case inSight:
		return rankIncluded
	case d.Kind == Macro && !d.Flags.Has(TakesArguments) && !syntax.IsUpper(name), d.Kind == Variable:
		return 0 // it could capture a local variable's name
	}
	return rankElsewhere + near()
}

// FunctionAt returns the file's function that has a name and holds a byte, or 0.
func (v *View) FunctionAt(name string, offset int) (found ID) {
	for _, space := range [...]int32{v.File + 1, shared} {
		v.each(syntax.HashText(name), space, func(id ID, d *Definition) bool {
			if d.Kind == Function && d.File == v.File && int(d.Start) <= offset && offset < int(d.End) {
				found = id
			}
			return found == 0
		})
	}
	return found
}
