package suite

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// texts are the parts of a proven sample that may hold a package's text, apart from the function itself. The rest is
// numbers, the names of files and functions, and our own words and commands.
type texts struct {
	// code is made of the function's.
	code []*string
	// sentences quote code, and transcripts may show anything. The sample is of use without either.
	sentences, transcripts []*string
	// The proof needs its words and its inputs exactly.
	words  []*string
	inputs []*schema.Input
}

func textsOf(s *schema.Sample) (t texts) {
	e := &s.Evidence
	proof := e.Finding.Proof
	t.code = []*string{&s.Vulnerable}
	for i := range s.Edit.Ranges {
		t.code = append(t.code, &s.Edit.Ranges[i].Text)
	}
	t.sentences = append(append(e.Reason.Parts(), &e.Why), each(e.Assumes)...)
	for i := range e.Trace {
		t.sentences = append(t.sentences, &e.Trace[i].Note)
	}
	t.transcripts = []*string{&e.Detail, &e.Finding.Test, &proof.Report}
	t.words = append(each(proof.Command), each(proof.Env)...)
	if t.inputs = append(t.inputs, proof.Files...); proof.Input != nil {
		t.inputs = append(t.inputs, proof.Input)
	}
	t.inputs = slices.DeleteFunc(t.inputs, func(input *schema.Input) bool { return len(input.Data) == 0 })
	return t
}

func each(texts []string) (pointers []*string) {
	for i := range texts {
		pointers = append(pointers, &texts[i])
	}
	return pointers
}
