package termination

import (
	"cmp"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
)

var say = absint.Say

func loopOf(w *absint.Writer) string {
	return cmp.Or(say("the loop that tests %s", w.Quote(w.Finding.At)), "a loop")
}

func stuckWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       loopOf(w) + " can repeat without changing what its end depends on, and then never ends",
		Operation: loopOf(w) + " repeats until its condition ends it",
		Needs:     "each pass must change what that depends on",
		Cause:     "a pass can leave that unchanged",
		Harm:      "the loop can run for ever",
	}
}

func retryWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       say("nothing limits how often %s tries again", loopOf(w)),
		Operation: loopOf(w) + " waits for something that may never happen",
		Needs:     "it must give up at some point",
		Ensured:   "it counts its tries, and stops at a limit",
		Cause:     "nothing limits its tries",
		Harm:      "the loop can run for ever",
		Assumes:   []string{"what the loop waits for may never happen, since the original limits its tries"},
	}
}

func stepWords(w *absint.Writer) absint.Wording {
	step := cmp.Or(w.Name(w.Finding.Subject), "the step")
	return absint.Wording{
		Why:       say("%s need not be positive, so %s can make no progress and the loop never ends", step, w.Op),
		Operation: w.Op + " moves a loop on",
		Needs:     step + " must be more than zero",
		Harm:      "the loop can run for ever",
	}
}

func depthWords(w *absint.Writer) absint.Wording {
	return absint.Wording{
		Why:       say("nothing limits how deep %s recurses, so the stack can run out", w.Op),
		Operation: w.Op + " recurses",
		Needs:     "the depth must have a limit",
		Harm:      "the stack can run out",
	}
}
