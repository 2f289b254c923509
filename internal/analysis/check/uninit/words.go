package uninit

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// useOf names a value, and says what uses it.
func useOf(w *absint.Writer, v absint.Value) (name, user string) {
	whole := w.Name(absint.Value{Form: w.Root(w.Symbol(v.Form).A)})
	name = cmp.Or(w.Name(v), say("a part of %s", whole), "a value")
	at := w.Finding.At
	if name != w.Op && at.End > at.First+1 {
		return name, w.Op
	}
	statement := w.Statement(at)
	if w.Quote(statement) == name {
		heading := ir.Span{First: statement.First - 2, End: statement.End + 1}
		return name, cmp.Or(when(w.Source.Tokens[heading.First].IsOneOf("if", "while", "switch"),
			w.LocatedInBoth(heading)), "a condition")
	}
	return name, cmp.Or(w.LocatedInBoth(statement), w.Code(statement), "the function")
}

// failedSetter names the one callee that is given the address of a value, if the path has gone on from its failure.
func failedSetter(w *absint.Writer, v absint.Value) (callee string) {
	address, count := w.Symbol(v.Form).A, 0
	if w.State.Unheeded == absint.Ordinary || address.Form == 0 {
		return ""
	}
	before := w.Finding.At.First
	if w.State.CauseEdge != 0 { // the error branch may have led past a later call
		before = min(before, w.Function.Guards[w.State.CauseEdge.Guard()].First)
	}
	w.Function.HasInstr(ir.Span{End: before}, func(i *ir.Instr) bool {
		if i.Call != nil && slices.ContainsFunc(i.Call.Args, func(e *ir.Expr) bool { return w.Peek(e) == address }) {
			callee, count = when(w.Function.Guards[i.Call.Guard].Test == 0, w.Ident(i.Call.Name)), count+1
		}
		return false
	})
	return when(count == 1, callee)
}

func unsetWords(v absint.Value) words {
	return func(w *absint.Writer) absint.Wording {
		name, user := useOf(w, v)
		words := absint.Wording{
			Why:       say("%s can use %s before it has been set", user, name),
			Operation: say("%s uses %s", user, name),
			Needs:     "it must have been set on every path that gets there",
			Harm:      "an uninitialised value is used",
			IsVague:   name == "a value",
		}
		if own := w.Symbol(v.Form); own.A.Form == 0 && w.Ident(own.Name) != "" && w.Ident(own.Name) != name {
			name = w.Ident(own.Name)
			words.Why = say("%s can use a value that comes from %s before that has been set", user, name)
			words.Operation = say("%s uses a value that comes from %s", user, name)
			words.Needs = name + " must have been set on every path that gets there"
		}
		words.Ensured = cmp.Or(w.LostAssignment(absint.LastName(name), w.Symbol(w.Root(w.Symbol(v.Form).A)).Name),
			say("a path that leaves it unset never gets there: %s", w.LostExit()), w.ByLostTest(),
			say("every such path sets it, one of them with %s", w.LostWith(absint.LastName(name))),
			"every such path sets it")
		words.Cause = cmp.Or(
			say("%s can fail without setting it, and its result is not tested first", failedSetter(w, v)),
			when(isFirstUse(w, name), "nothing has set it by then"),
			say("it is still unset on a path on which %s", w.Mishap()), "one path does not set it")
		return words
	}
}

// isFirstUse reports whether the code before the finding has a variable only in its declaration.
func isFirstUse(w *absint.Writer, name string) bool {
	before := syntax.Occurrences(w.Source.Tokens[:w.Finding.At.First], absint.Unquoted(name))
	return len(before) == 1 && name == w.Ident(absint.LastName(name))
}

func outputWords(v absint.Value) words {
	return func(w *absint.Writer) absint.Wording {
		name, user := useOf(w, v)
		name = cmp.Or(w.Name(absint.Value{Form: w.Base(w.Symbol(v.Form).A)}), name) // and not a copy of it
		callee := cmp.Or(w.Ident(w.Symbol(w.Finding.Subject.Form).Name), "an earlier call")
		return absint.Wording{
			Why:       say("%s can fail without setting %s, which %s uses all the same", callee, name, user),
			Operation: say("%s uses %s, which %s is to set", user, name, callee),
			Needs:     "that call must have succeeded in setting it",
			Harm:      "an uninitialised value can be used",
			Assumes:   []string{when(w.Finding.IsAssumed, callee+" leaves its output unset when it fails")},
		}
	}
}

func disclosureWords(a absint.Access) words {
	return func(w *absint.Writer) absint.Wording {
		object, _ := w.Buffer(&a)
		return absint.Wording{
			Why:       say("%s sends out %s, some bytes of which may never have been written", w.Op, object),
			Operation: say("%s sends out %s", w.Op, object),
			Needs:     "every byte that is sent must have been written, padding included",
			Ensured:   cmp.Or(say("%s ensures that", w.LostWith(absint.LastName(object))), "all of it is filled first"),
			Cause:     "it is not cleared first",
			Harm:      "old contents of memory can be disclosed",
			Assumes: []string{when(w.Finding.IsAssumed,
				"some field or padding is left unset, since the original clears it all")},
		}
	}
}

func unclearedWords(block absint.Value, allocation ir.Span) words {
	return func(w *absint.Writer) absint.Wording {
		name, source := cmp.Or(w.Name(block), "a new block"), cmp.Or(w.Code(allocation), "the allocation")
		return absint.Wording{
			Why:       say("the function hands on %s with parts that were never written", name),
			Operation: say("the function hands on %s", name),
			Needs:     "all of its fields must have values by then",
			Ensured:   cmp.Or(say("%s ensures that", w.Lost()), "all of it is cleared first"),
			Cause:     source + " does not clear it, and only some fields are set",
			Harm:      "other code can read uninitialised memory",
			Assumes:   []string{"other code reads a part that is left unset, since the original clears it all"},
			Steps:     []absint.Note{{At: allocation, Text: source + " gives memory that is not cleared"}},
		}
	}
}
