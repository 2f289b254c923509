package validation

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

var say = absint.Say

type words = func(*absint.Writer) absint.Wording

func unvettedWords(a absint.Access, check absint.Warrant) words {
	return func(w *absint.Writer) absint.Wording {
		does := "reads from"
		buffer, _ := w.Buffer(&a)
		if a.IsWrite {
			does = "writes to"
		}
		checker := cmp.Or(w.InOriginal().Code(check.Span), "a call")
		return absint.Wording{
			Why:       say("%s %s %s, and nothing has checked that this access is valid", w.Op, does, buffer),
			Operation: say("%s %s %s", w.Op, does, buffer),
			Needs:     "the access must first be checked to be valid",
			Ensured:   checker + " makes that check",
			Cause:     "no check covers it",
			Harm:      "bad input can make it go out of bounds",
			Assumes:   []string{absint.ByName(true, checker+" is what makes the access safe in the original")},
		}
	}
}

func permissionWords(w *absint.Writer) absint.Wording {
	test := cmp.Or(w.InOriginal().Code(w.LostGuard(w.Finding.Warrant).Span), "the original's test")
	return absint.Wording{
		Why: cmp.Or(say("the function goes on to %s without the check of the caller's rights that it needs",
			w.Code(w.Finding.At)), "the function lacks a check of the caller's rights"),
		Operation: w.Op + " does work that not every caller may ask for",
		IsVague:   w.Code(w.Finding.At) == "",
		Needs:     "the caller's rights must be checked first",
		Harm:      "a caller without those rights can get there",
		Assumes:   []string{absint.ByName(true, test+" checks the caller's rights")},
	}
}

func formatWords(w *absint.Writer) absint.Wording {
	text := cmp.Or(w.Name(w.Finding.Subject), "variable text")
	return absint.Wording{
		Why:       say("%s takes %s as its format, so any conversions in it are carried out", w.Op, text),
		Operation: say("%s formats %s", w.Op, text),
		Needs:     "that text must not be used as the format",
		Ensured:   "the format is a constant, and the text only its argument",
		Cause:     "it is passed as the format itself",
		Harm:      "conversions in the text are carried out",
		Assumes:   []string{text + " can hold a percent sign"},
	}
}

func pathWords(path absint.Value) words {
	return func(w *absint.Writer) absint.Wording {
		name := cmp.Or(w.Name(path), "the path")
		return absint.Wording{
			Why:       say(`%s can hold "..", so that %s reaches outside its folder`, name, w.Op),
			Operation: cmp.Or(say("%s uses %s as a path", w.Op, w.Name(path)), w.Op+" uses a path"),
			Needs:     name + ` must not hold ".."`,
			Harm:      "a file outside the folder can be reached",
			Assumes:   []string{name + ` is made from the text in which the original looks for ".."`},
		}
	}
}

func rightsWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       w.Op + " can fail, and the program then goes on with rights that it meant to give up",
		Operation: w.Op + " gives up rights, and can fail",
		Needs:     "the program must not go on if it does",
		Ensured:   say("a failure is caught: %s", w.LostExit()),
		Cause:     "its result is ignored",
		Harm:      "the program can go on with the old rights",
	}
}
