package analysis

import (
	"cmp"
	"go/token"
	"strings"

	"github.com/flawgraft/flawgraft/internal/analysis/absint"
	"github.com/flawgraft/flawgraft/internal/analysis/facts"
	"github.com/flawgraft/flawgraft/internal/c/project"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// stepAt places a byte of a definition, and returns the file's text from there.
func (h *Host) stepAt(id project.ID, at int32) (step schema.Step, rest string) {
	session := h.worker.Session
	d := session.Index.Definition(id)
	text := session.Text(d.File)
	start := min(int(d.Start+at), len(text))
	step = schema.Step{File: session.Index.Path(d.File), Line: session.Line(d.File, start)}
	if d.Kind == project.Function {
		heading := session.TextOf(d)
		if functions := syntax.Split(heading[:min(int(d.Count), len(heading))] + "{}").Functions; len(functions) > 0 {
			step.Function = strings.Clone(functions[0].Name)
		}
	}
	return step, text[start:]
}

func (h *Host) calleeSteps(via *absint.Via) (steps []schema.Step) {
	for ; via != nil; via = via.Next {
		step, text := h.stepAt(via.Function, via.Start)
		code := absint.Quoted(syntax.Tokenize(text[:min(int(via.End-via.Start), len(text))]))
		if step.Note = "The fault is at " + cmp.Or(code, "this line") + "."; via.Next != nil {
			step.Note = cmp.Or(code, "A call") + " passes it on."
		}
		steps = append(steps, step)
	}
	return steps
}

// maxEntrySteps is the most steps that are shown of the way from where data enters: the first, and the last few.
const maxEntrySteps = 5

// entrySteps shows how data from outside gets to the function.
func (h *Host) entrySteps(f *Finding) (steps []schema.Step) {
	if f.Trigger != schema.TriggerInput {
		return nil
	}
	for i, passed := range f.Trail {
		isShown := i == 0 || passed.At > 0 && i > len(f.Trail)-maxEntrySteps
		if !isShown || passed.Function == h.run.ID {
			continue
		}
		step, rest := h.stepAt(passed.Function, passed.At)
		callee, _, _ := strings.Cut(rest, "(")
		callee = strings.TrimSpace(callee)
		switch {
		case i == 0 && f.Cause == facts.Data:
			step.Note = "Data from outside enters here."
		case i == 0:
			step.Note = "Another program passes the value here."
		case passed.Passes && token.IsIdentifier(callee):
			step.Note = "It is passed to `" + callee + "`."
		case passed.Passes:
			step.Note = "A call passes it on."
		case strings.HasPrefix(rest, "return"):
			step.Note = "It is returned."
		default:
			step.Note = "It is stored or handed on here."
		}
		steps = append(steps, step)
	}
	return steps
}
