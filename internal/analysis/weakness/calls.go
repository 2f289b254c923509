package weakness

import (
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// callChange is a call that an edit has replaced by another.
type callChange struct {
	call     *node
	was, now *idiom.Callee
	with     []edit.Piece
}

// isDeclared reports whether the new function can be taken to be declared wherever the old one is:
// it is a standard one, or of the same family, as kmalloc is of kzalloc's.
func (c callChange) isDeclared() bool {
	if c.now.Name == c.was.Name || c.now.Library != nil && c.now.Library.Base == c.now.Name &&
		!c.now.Traits.Has(idiom.Allocates) {
		return true
	}
	was, _, wasAllocator := strings.Cut(c.was.Name, "alloc")
	now, _, isAllocator := strings.Cut(c.now.Name, "alloc")
	return wasAllocator && isAllocator && strings.TrimRight(was, "mcz") == strings.TrimRight(now, "mcz")
}

// keeps reports whether an argument is still passed.
func (c callChange) keeps(arg *node) bool {
	return slices.ContainsFunc(c.with, func(p edit.Piece) bool { return p.From.Contains(arg.Span) })
}

func (j *Judge) unboundedCall(c callChange) *Finding {
	target, size := c.was.Library.Arg(c.call, "w"), c.was.Library.Arg(c.call, "n")
	if target == nil || j.IsFixed(target) || size == nil || c.now.Library == nil ||
		!strings.HasPrefix(c.now.Library.Roles, "W") {
		return nil
	}
	sources := []*node{c.was.Library.Arg(c.call, "s")}
	if format := c.was.Library.Arg(c.call, "f"); format != nil {
		sources = j.printedStrings(c.call, format)
		if len(c.call.Children) == 5 && c.was.Library.Base == "vsnprintf" {
			sources = []*node{format}
		}
	}
	// strlcpy and strcpy return different things.
	if c.was.Library.Arg(c.call, "f") == nil && c.call.Outer().Parent.Kind != syntax.ExprStmt {
		return nil
	}
	b := j.bufferOf(target)
	if j.allocation(b) != nil && !j.IsFixed(size) || j.names(size, func(name string) bool {
		return name == "PAGE_SIZE"
	}) {
		return nil // it was made to fit, or is far larger than the names that are printed into it
	}
	if !j.measures(size, b) && !j.IsFixed(size) && !j.pairs(target, size) {
		return nil
	}
	for _, source := range sources {
		if source != nil && c.keeps(source) && j.isOpenEnded(source, b) {
			finding := found(UnboundedCall, []int{120, 787}, c.call,
				"%s is copied into %s whatever its length: the bound %s is gone.", source, target, size)
			return finding.given(j.overflowChance(source, size, b))
		}
	}
	return nil
}

var pathLimits = idiom.NewVocabulary(`max maxpathlen bufsiz`)

// overflowChance says whether a string can be too long for a buffer. One for a whole path has room for any name that
// the program makes up.
func (j *Judge) overflowChance(text, size *node, b buffer) chance {
	const ample = 256
	room, _ := j.elements(b)
	isAmple := room >= ample || j.names(size, pathLimits.In) ||
		slices.ContainsFunc(b.length, func(t syntax.Token) bool { return pathLimits.In(t.Text) })
	switch {
	case !isAmple || j.own == nil || j.names(text, func(name string) bool { return name == "argv" }):
		return shown
	case j.own.Does.Has(syntax.IsPublic):
		return presumed
	}
	return never
}

// printedStrings returns the arguments that a literal format prints with a plain %s.
func (j *Judge) printedStrings(call, format *node) []*node {
	if format.Kind != syntax.String || format.Len() > 1 {
		return nil
	}
	var printed []*node
	args := call.Children[slices.Index(call.Children, format)+1:]
	for _, conversion := range strings.Split(strings.ReplaceAll(format.Text, "%%", ""), "%")[1:] {
		end := strings.IndexAny(conversion, "diouxXeEfgGcspnm")
		if end < 0 {
			break
		}
		if args = args[min(strings.Count(conversion[:end], "*"), len(args)):]; len(args) == 0 {
			break
		}
		if conversion[end] == 's' && !strings.Contains(conversion[:end], ".") {
			printed = append(printed, args[0])
		}
		args = args[1:]
	}
	return printed
}

func (j *Judge) printsString(call *node) bool {
	return slices.ContainsFunc(call.Args(), func(arg *node) bool {
		return arg.Kind == syntax.String && strings.Contains(arg.Text, "%s")
	})
}

// isOpenEnded reports whether a string comes from outside the function and nothing has measured it.
func (j *Judge) isOpenEnded(source *node, target buffer) bool {
	if !j.comesFromOutside(source) {
		return false
	}
	if from := j.bufferOf(source); from.isArray {
		have, known := j.elements(from)
		room, fits := j.elements(target)
		return known && fits && have > room
	}
	return !j.has(j.Body, func(n *node) bool {
		return n.Kind == syntax.Call && strings.Contains(n.Text, "len") && n.First < source.First &&
			j.among(n.Args(), source)
	})
}

// comesFromOutside reports whether a string is a parameter, the environment's, or read in, as opposed to the program's
// own text.
func (j *Judge) comesFromOutside(text *node) bool {
	for range 3 {
		if text = text.Bare(); text.Is(syntax.Call, "getenv") {
			return true
		}
		path := j.PathOf(text)
		if path == nil || path.Variable == nil {
			return false
		}
		if v := path.Variable; v.IsParam() {
			if !j.getsAny(v) || j.isTrial() {
				return false
			}
			// A field may be an array that fits, unless the file says that it is none.
			return path.Parent == nil || path.Kind != syntax.Arrow && path.Kind != syntax.Dot ||
				j.bufferOf(text).isArray
		} else if v.Array {
			return j.has(j.Body, func(n *node) bool {
				library := j.Callee(n).Library
				filled := library.Arg(n, "wW")
				return filled != nil && j.PathOf(filled) == path && inputCalls[library.Base]
			})
		}
		if text = j.Source(text); text == nil {
			return false
		}
	}
	return false
}

var inputCalls = idiom.NewVocabulary(`read pread recv recvfrom fread fgets readlink copy_from_user vsnprintf vsprintf`)

func (j *Judge) exposedFormat(c callChange) *Finding {
	format := c.was.Library.Arg(c.call, "f")
	if format == nil || c.now.Library != c.was.Library || format.Text != `"%s"` && format.Text != `"%s\n"` ||
		c.keeps(format) {
		return nil
	}
	text := c.call.Children[len(c.call.Children)-1]
	if text == format || !c.keeps(text) || !j.comesFromOutside(text) {
		return nil
	}
	return found(Format, []int{134}, c.call, "%s is now the format, so any conversions in it are carried out.", text)
}

// uncheckedProduct handles calloc(n, size) and its like that became malloc(n * size).
func (j *Judge) uncheckedProduct(c callChange) *Finding {
	if c.was.Library == nil || c.now.Library == nil || !strings.Contains(c.was.Library.Roles, "aa") ||
		strings.Contains(c.now.Library.Roles, "aa") {
		return nil
	}
	at := strings.Index(c.was.Library.Roles, "aa") + 1
	if at+1 >= len(c.call.Children) {
		return nil
	}
	count, size := c.call.Children[at], c.call.Children[at+1]
	if j.IsFixed(count) {
		count, size = size, count
	}
	if value, _ := j.Constant(size); j.IsFixed(count) || value == 1 || j.Text(size.Span) == "sizeof(char)" ||
		!c.keeps(count) || !c.keeps(size) {
		return nil
	}
	// With a 64-bit size_t, a count of 32 bits times a sizeof cannot wrap.
	if bits := j.scalar(count).Bits; bits < 64 && (bits != 32 || j.scalar(size).Bits != 32) || !j.isUnchecked(count) ||
		j.has(j.Body, func(n *node) bool {
			return n.Kind == syntax.Call && n.First < c.call.First && j.among(n.Args(), count) &&
				j.among(n.Args(), size)
		}) {
		return nil
	}
	return found(Overflow, []int{190}, c.call,
		"The product of %s and %s can wrap around and give a buffer that is too small: nothing checks it now.", count,
		size)
}

// isUnchecked reports whether a variable comes from outside the function and nothing has bounded it.
func (j *Judge) isUnchecked(value *node) bool {
	path := j.PathOf(value)
	if path == nil || j.StepOf(value) == nil {
		return false
	}
	defs, _ := j.Reaching(j.StepOf(value), path)
	if slices.ContainsFunc(defs, func(def *flow.Def) bool {
		return def.Kind == flow.Modified || def.Kind == flow.Assigned &&
			(def.Value.Bare().Kind == syntax.Binary || j.IsFixed(def.Value) ||
				j.Callee(def.Value.Bare()).Traits.Has(idiom.Pure))
	}) {
		return false
	}
	_, bounded := j.earlierLimit(j.StepOf(value), value)
	return !bounded
}

// unclearedAllocation handles kzalloc and calloc that became their plain forms.
func (j *Judge) unclearedAllocation(c callChange) *Finding {
	result := c.call.Outer().Parent
	if !c.was.Traits.Has(idiom.Zeroes) || !c.now.Traits.Has(idiom.Allocates) || c.now.Traits.Has(idiom.Zeroes) ||
		!isStore(result) || j.PathOf(result) == nil {
		return nil
	}
	own := j.StepOf(c.call)
	if own.Kind == flow.Eval && len(own.Next) > 0 {
		facts := j.With(j.Past(j.Holding(own), own), j.nonNull(result))
		if finding := j.readsGarbage(own.Next[0], facts, j.PathOf(result), c.call); finding != nil {
			return finding
		}
	}
	return j.leavesUnset(result, c.call)
}
