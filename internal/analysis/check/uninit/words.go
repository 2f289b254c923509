package uninit

import (
	"cmp"
	"slices"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/ir"
)

var say, when = absint.Say, absint.If

type words = func(*absint.Writer) absint.Wording

// useOf names a value, and says what uses it.
func useOf(w *absint.Writer, v absint.Value) (name, user string) {
	whole := w.Name(absint.Value{Form: w.Root(w.Symbol(v.Form).A)})
	name = cmp.Or(w.Name(v), say("a part of %s", whole), "a value")
	return name, cmp.Or(when(name != w.Op && w.Finding.At.End > w.Finding.At.First+1, w.Op), w.Statement(w.Finding.At),
		"the function")
}

// failedSetter names the one callee that is given the address of a value, if the path has gone on from its failure.
func failedSetter(w *absint.Writer, v absint.Value) (callee string) {
	address, count := w.Symbol(v.Form).A, 0
	if w.State.Unheeded == absint.Ordinary || w.State.CauseEdge != 0 || address.Form == 0 {
		return ""
	}
	w.Function.HasInstr(ir.Span{End: w.Finding.At.First}, func(i *ir.Instr) bool {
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
		return absint.Wording{
			Why:       say("%s can use %s before it has been set", user, name),
			Operation: say("%s uses %s", user, name),
			Needs:     "it must have been set on every path that gets there",
			Ensured: cmp.Or(say("%s sets it where nothing else does", w.LostWith(absint.LastName(name))),
				w.ByLostTest(),
				say("a path that does not set it is cut short by %s", when(w.LosesExit(), w.Lost())),
				"every such path sets it"),
			Cause: cmp.Or(say("%s can fail without setting it, and its result is ignored", failedSetter(w, v)),
				say("it is still unset on the path on which %s", w.Mishap()), "one path does not set it"),
			Harm: "an uninitialised value is used",
		}
	}
}

func outputWords(v absint.Value) words {
	return func(w *absint.Writer) absint.Wording {
		name, user := useOf(w, v)
		name = cmp.Or(w.Name(absint.Value{Form: w.Base(w.Symbol(v.Form).A)}), name) // and not a copy of it
		callee := cmp.Or(w.Ident(w.Symbol(w.Finding.Subject.Form).Name), "an earlier call")
		return absint.Wording{
			Why:       say("%s can fail without setting %s, which %s uses all the same", callee, name, user),
			Operation: say("%s uses %s, which %s is to set", user, name, callee),
			Needs:     "that call must have succeeded",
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
