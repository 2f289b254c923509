package weakness

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/flow"
	"github.com/flawgraft/flawgraft/internal/analysis/idiom"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/mutate/edit"
)

// objectSize returns the sizeof that is the whole size of an allocation, or nil.
func (j *Judge) objectSize(call *node) (size *node) {
	callee := j.Callee(call)
	if callee.Traits.Has(idiom.Grows) || callee.Sizes == 0 && !allocatorWords.In(call.Text) {
		return nil
	}
	for place, arg := range call.Args() {
		switch {
		case arg.Kind == syntax.Sizeof && size == nil:
			size = arg
		case arg.Is(syntax.Number, "1"):
		case callee.Sizes.Has(place) || callee.Sizes == 0 && !syntax.IsUpper(arg.Text) &&
			j.typeOf(j.PathOf(arg)).scalar().Bits > 0:
			return nil
		}
	}
	if size == nil || callee.Sizes != 0 && !callee.Sizes.Has(slices.Index(call.Args(), size)) {
		return nil
	}
	return size
}

// offerPointerSize allocates the size of the pointer in place of that of the structure.
func (j *Judge) offerPointerSize(call *node, offer offering) {
	size, store := j.objectSize(call), j.storeOf(call)
	if size == nil {
		return
	}
	if store == nil {
		j.offerReturnedPointerSize(call, size, offer)
		return
	}
	path := j.PathOf(store)
	object := j.typeOf(path).element()
	if object.structure() == "" || j.Tokens[size.End-1].Text != ")" || j.Tokens[size.First+1].Text != "(" ||
		j.leastBytes(object, 2) <= pointerBytes {
		return
	}
	pointer := edit.Literal(path.Name)
	if store.Kind == syntax.Assign {
		pointer = edit.From(store.Children[0])
	}
	e := j.inParentheses(size, pointer)
	const tooSmall = ": %s now gets only the size of a pointer."
	var handedOn *node
	finding := j.afterStore(store, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if a.writes && j.PathOf(a.buffer) == path &&
				(a.node.Kind == syntax.Unary || a.size != nil && j.Equal(a.size, size) ||
					a.node.Kind == syntax.Arrow && j.offsetOf(object.members, a.node.Text) >= pointerBytes) {
				return found(WrongSize, []int{787, 131}, a.node, "%s writes past the end"+tooSmall, a.node,
					call.Children[0]), false
			}
		}
		if handedOn == nil &&
			(j.keeps(s, path) != nil || j.touch(s, aliases{path}) != nil && j.release(s, aliases{path}) == nil) {
			handedOn = s.Node
		}
		return nil, s.DefOf(path) == nil
	})
	// Of a structure several times that size, some part beyond the first is used sooner or later.
	if finding == nil && handedOn != nil && j.leastBytes(object, 2) > 2*pointerBytes {
		finding = found(WrongSize, []int{131, 787}, handedOn, "%s takes the block for a whole structure"+tooSmall,
			handedOn, call.Children[0])
	}
	offer(e, finding)
}

// inParentheses makes the edit that gives a sizeof another operand.
func (j *Judge) inParentheses(size *node, operand ...edit.Piece) *edit.Edit {
	opening, closing := syntax.Span{First: size.First, End: size.First + 2},
		syntax.Span{First: size.End - 1, End: size.End}
	return j.rewrite(size, slices.Concat([]edit.Piece{{From: opening}}, operand, []edit.Piece{{From: closing}})...)
}

// offerReturnedPointerSize handles "return malloc(sizeof(struct s))", whose type becomes a pointer to that.
func (j *Judge) offerReturnedPointerSize(call, size *node, offer offering) {
	operand := syntax.Span{First: size.First + 2, End: size.End - 1}
	if call.Outer().Parent.Kind != syntax.Return || operand.Len() < 1 || operand.Len() > 2 ||
		j.Tokens[operand.End-1].Kind != syntax.TokenName || j.Tokens[operand.End].Text != ")" {
		return
	}
	if t := j.resolved(syntax.Member{Type: syntax.TypeName(j.TokensOf(operand))}); t.structure() != "" &&
		j.leastBytes(t, 2) > 2*pointerBytes {
		offer(j.inParentheses(size, edit.Piece{From: operand}, edit.Literal(" *")),
			found(WrongSize, []int{131, 787}, call,
				"The caller takes the block for a whole structure: %s now gets only the size of a pointer.",
				call.Children[0]))
	}
}

// offerAddressSize copies the size of a small variable's address in place of its own.
func (j *Judge) offerAddressSize(size *node, offer offering) {
	call := size.Parent
	callee, place := j.Callee(call), slices.Index(call.Args(), size)
	for at, arg := range call.Args() {
		if arg = arg.Bare(); !arg.Is(syntax.Unary, "&") || arg.Children[0].Kind != syntax.Name {
			continue
		}
		variable := arg.Children[0]
		bits := j.scalar(variable).Bits
		if bits == 0 || bits > 32 || size.Len() != 4 || j.Tokens[size.First+2].Text != variable.Text &&
			idiom.ScalarNamed(j.Tokens[size.First+2].Text).Bits != bits {
			continue
		}
		role := callee.Library.Role(call, arg.Outer())
		// A project's function may refuse a size that it does not expect.
		if callee.Library.Role(call, size) == 'n' && idiom.IsFullCopy(callee.Library.Base) &&
			strings.IndexByte("wro", role) >= 0 ||
			callee.Copies.Has(place) && callee.Copies.Has(at) {
			a := access{writes: role == 'w' || callee.Library == nil && receivingWords.In(call.Text)}
			offer(j.inParentheses(size, edit.Literal("&"), edit.From(variable)),
				found(WrongSize, []int{a.cwe(), 131}, call,
					"%s runs past the end of %s: it is now given the size of its address.", call.Children[0], variable))
		}
		return
	}
}

var receivingWords = idiom.NewVocabulary(`read recv receive get from load`)

// offerPartialClearing clears the size of a pointer in place of the structure that a caller leaves to the function to
// set.
func (j *Judge) offerPartialClearing(size *node, offer offering) {
	call := size.Parent
	if call.Text != "memset" || len(call.Children) != 4 || !j.isGivenUnset(call.Children[1]) {
		return
	}
	object := j.typeOf(j.PathOf(call.Children[1])).element()
	unset := 0
	for member := range object.firstMembers() {
		if j.offsetOf(object.members, member.Name) >= pointerBytes && !fillerWords.In(member.Name) &&
			!j.mentionsField(member.Name, nil) {
			unset++
		}
	}
	if unset >= 2 && !j.isHandedToACall(j.PathOf(call.Children[1]), call) {
		offer(j.inParentheses(size, edit.From(call.Children[1].Bare())),
			found(Uninitialised, []int{908, 131}, call,
				"The caller's %s keeps what was on the stack: only the size of a pointer is cleared now.",
				call.Children[1]))
	}
}

// offsetOf is an offset that a member is sure to reach, up to the size of a pointer. It is 0 for an unknown member.
func (j *Judge) offsetOf(members syntax.Members, name string) (offset int64) {
	if _, ok := members.Find(name); !ok {
		return 0
	}
	for member := range members.All() {
		if member.Name == name || offset >= pointerBytes {
			break
		}
		offset += j.leastBytes(j.resolved(member), 1)
	}
	return offset
}

// droppedElementSize handles malloc(n * sizeof *p) that becomes malloc(n).
func (j *Judge) droppedElementSize(product, count *node) *Finding {
	call := product.Outer().Parent
	if !j.Callee(call).Traits.Has(idiom.Allocates) ||
		!j.Callee(call).Sizes.Has(slices.Index(call.Args(), product.Outer())) || j.IsFixed(count) ||
		!slices.ContainsFunc(product.Children, func(n *node) bool {
			return n.Kind == syntax.Sizeof
		}) || j.storeOf(call) == nil {
		return nil
	}
	store := j.storeOf(call)
	path := j.PathOf(store)
	if j.leastBytes(j.typeOf(path).element(), 1) < 2 {
		return nil
	}
	return j.afterStore(store, func(s *flow.Step) (*Finding, bool) {
		for _, a := range j.accesses(s) {
			if a.writes && j.PathOf(a.buffer) == path &&
				(a.offset != nil && !j.IsFixed(a.offset) || a.size != nil && j.Equal(a.size, product)) {
				return found(WrongSize, []int{787, 131}, a.node,
						"%s writes past the end: the buffer now has %s bytes, not that many elements.", a.node, count),
					false
			}
		}
		if store.Kind == syntax.Assign && (s == j.Exit && !path.OnStack() || j.keeps(s, path) != nil) {
			return found(WrongSize, []int{131, 787}, store,
				"%s now has %s bytes, but its users take it for that many elements.", store.Children[0], count), false
		}
		return nil, s.DefOf(path) == nil
	})
}

// offerShorterArray takes one element from a local array whose last element is used.
func (j *Judge) offerShorterArray(declarator *node, offer offering) {
	v := j.Variable(declarator.Text)
	if v == nil || !v.Array || v.Shadowed || len(declarator.Children) > 0 && declarator.Children[0].Len() > 3 ||
		v.Length.Len() == 0 {
		return
	}
	length := j.TokensOf(v.Length)
	with := []edit.Piece{
		{From: syntax.Span{First: declarator.First, End: v.Length.First}}, {},
		{From: syntax.Span{First: v.Length.End, End: declarator.End}},
	}
	count, isConstant := j.Scope.Evaluate(length)
	var last []syntax.Token // spells the last index
	switch n := len(length); {
	case n == 3 && length[1].Text == "+" && length[2].Text == "1":
		last, with[1].From = length[:1], syntax.Span{First: v.Length.First, End: v.Length.First + 1}
	case n == 1 && length[0].Kind == syntax.TokenNumber && isConstant && 2 < count && count <= maxShortened:
		with[1] = edit.Literal(strconv.FormatInt(count-1, 10))
	default:
		return
	}
	e, path := j.rewrite(declarator, with...), j.PathOf(declarator)
	is := func(n *node, tokens []syntax.Token, value int64) bool {
		own, ok := j.Constant(n)
		return syntax.SameTokens(j.TokensOf(n.Bare().Span), tokens) || ok && isConstant && own == value
	}
	for _, n := range j.within(j.Body) {
		if n.Kind != syntax.Name || j.PathOf(n) != path || !j.Reachable(j.StepOf(n)) {
			continue
		}
		user := n.Outer().Parent
		a := access{node: user}
		switch call, place := j.givenAddress(n); {
		case user.Kind == syntax.Index && is(user.Children[1], last, count-1) && !flow.IsAddressed(user) &&
			j.touchesMemory(user):
			a.writes = j.isStoredTo(user)
		case call == nil:
			continue
		case j.Callee(call).Library != nil:
			library := j.Callee(call).Library
			if size := library.Arg(call, "n"); size == nil || !is(size, length, count) ||
				!idiom.IsFullCopy(library.Base) {
				continue
			}
			a.node, a.writes = call, library.Role(call, call.Args()[place]) == 'w'
		case last != nil && strings.HasSuffix(last[0].Text, "MAX") && v.Pointers > 0 && place+2 < len(call.Children) &&
			is(call.Children[place+2], last, count-1):
			a.node, a.writes = call, true // a table of attributes, with the highest that may occur
		default:
			continue
		}
		offer(e, found(WrongSize, []int{a.cwe(), 193}, a.node,
			"%s runs past the end of %s, which is now one element shorter.", a.node, n))
		return
	}
}

// maxShortened is the longest array whose literal length is cut: beyond it, one less than a round number gives itself
// away.
const maxShortened = 20

// offerBytesForCount passes an array's size in bytes where its number of elements belongs.
func (j *Judge) offerBytesForCount(count *node, offer offering) {
	call, array := count.Parent, count.Children[1]
	if call.Kind != syntax.Call || j.Callee(call).Library != nil ||
		j.Callee(call).Traits.Has(idiom.Pure|idiom.Logs|idiom.Allocates) ||
		!j.among(call.Args(), array) || !j.typeOf(j.PathOf(array)).isArray || !j.Reachable(j.StepOf(call)) {
		return
	}
	if element := j.typeOf(j.PathOf(array)).element(); element.pointers == 0 && element.base.Bits <= 8 &&
		!strings.HasPrefix(element.name, "struct") {
		return
	}
	finding := found(WrongSize, []int{125, 131}, call,
		"%s is now told of several times more elements than %s has: it gets their size in bytes.", call.Children[0],
		array)
	if v := j.PathOf(array).Variable; j.PathOf(array).Parent != nil || v != nil && len(v.Node.Children) == 0 {
		finding.CWE[0], finding.Presumed = 787, true // room to fill, which may never be used up
	}
	// A call that answers may be a search, which a test only makes for what is there.
	if isSearch := call.Outer().Parent.Kind != syntax.ExprStmt; isSearch && j.isTrial() {
		return
	} else if isSearch && searchWords.In(call.Text) {
		finding.Presumed = true
	}
	offer(j.rewrite(count, edit.Literal("sizeof"), edit.Piece{From: syntax.Span{
		First: count.Children[0].End, End: count.End,
	}}), finding)
}

var searchWords = idiom.NewVocabulary(`find match lookup search get closest`)
