package leak

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

var say, when = absint.Say, absint.If

// words tells of a leak. released is the original's mark, and acquired the variant's, or nil.
func words(released absint.Mark, acquired *absint.Mark) func(*absint.Writer) absint.Wording {
	return func(w *absint.Writer) absint.Wording {
		f, original := w.Finding, w.InOriginal()
		name, source := w.Name(f.Subject), ""
		if acquired != nil {
			source = w.Code(acquired.Span)
			name = w.NameIn(acquired.Span, f.Subject)
			name = when(name != source, name)
		}
		thing := cmp.Or(name, say("what %s acquires", source), "a resource that it owns")
		kind := cmp.Or(when(f.CWE[0] == 772, "a resource"), "memory")
		releaser := cmp.Or(w.LostWith(original.Source.Tokens[released.Span.First].Text), original.Code(released.Span),
			"the function")
		exit := w.Exit()
		shared := when(w.IsOfOriginal(exit), exit)
		words := absint.Wording{
			Why: cmp.Or(say("%s, from %s, is not released on %s", name, source, exit),
				say("the function does not release %s on %s", thing, exit)),
			Operation: cmp.Or(say("%s gets %s from %s", name, kind, source), say("%s acquires %s", source, kind),
				say("the function owns %s", cmp.Or(name, kind))),
			Needs:   "it must be released or handed on before the function returns" + say(", also on %s", shared),
			Ensured: when(shared != "", "on that path, ") + releaser + " releases it",
			// That the original releases something does not show that it has to.
			IsVague: f.IsAssumed || f.IsGuessed,
			Cause:   "neither happens " + cmp.Or(when(shared != "", "on that path"), "on "+exit),
			Harm:    cmp.Or(name, "it") + " leaks",
			Assumes: []string{
				when(f.IsAssumed && acquired == nil, say("the function owns %s, since the original releases it",
					cmp.Or(name, kind))),
				when(f.IsAssumed && acquired != nil, say("nothing releases %s through the place where it is stored",
					thing)),
				absint.ByName(f.IsGuessed, say("%s releases %s", cmp.Or(original.Callee(released.Span), "the call"),
					thing)),
			},
		}
		if origins := w.Source.Origins; acquired != nil && acquired.Span.First < f.At.First &&
			origins[acquired.Span.First] > origins[f.At.First] && origins[f.At.First] >= 0 {
			words.Ensured = when(shared != "", "that path returns before it is acquired")
			words.IsVague = words.IsVague || shared == ""
		}
		if acquired == nil && f.IsGuessed { // the call may release only something that the object holds
			object := cmp.Or(name, "an object")
			words.Why = cmp.Or(say("the function does not clean up after %s on %s, so a resource leaks", name, exit),
				say("the function does not release a resource on %s", exit))
			words.Operation = say("the function is responsible for a resource that %s holds", object)
			words.Needs, words.Cause = "that must be released before the function returns",
				"it is not released on "+exit
			words.Harm = "the resource leaks"
		} else if acquired != nil {
			words.Steps = []absint.Note{{At: acquired.Span, Text: say("%s acquires %s", source, cmp.Or(name, kind))}}
		}
		return words
	}
}
