package schema

import "slices"

// Path lists the steps of the trace and the frames of the sanitizer's stack that lie in the project.
func (e *Evidence) Path() []Frame { return slices.Concat(e.TraceFrames(), e.Stack()) }

// Faults has the last step of the trace and the top of the stack, as far as there are any.
func (e *Evidence) Faults() []Frame {
	trace, stack := e.TraceFrames(), e.Stack()
	return slices.Concat(trace[max(len(trace)-1, 0):], stack[:min(len(stack), 1)])
}

func isUnplaced(f Frame) bool { return f.File == "" || f.Line < 1 }

// TraceFrames has the steps of the trace that lie in a file. It ends at the fault.
func (e *Evidence) TraceFrames() (trace []Frame) {
	for _, step := range e.Trace {
		trace = append(trace, Frame{Function: step.Function, File: step.File, Line: step.Line})
	}
	return slices.DeleteFunc(trace, isUnplaced)
}

// Stack has the sanitizer's frames that lie in the project. It starts at the fault.
func (e *Evidence) Stack() (stack []Frame) {
	if e.Finding == nil {
		return nil
	}
	if e.Finding.Fault != nil {
		stack = append(stack, *e.Finding.Fault)
	}
	return slices.DeleteFunc(append(stack, e.Finding.Frames...), isUnplaced)
}
