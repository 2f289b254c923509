package export

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// DefaultContextBudget is the most bytes of context in a question, about 1,500 of a model's tokens.
const DefaultContextBudget = 6000

// message is a turn of a conversation, as OpenAI's service and TRL read one.
type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

const chatInstruction = "You review C and C++ functions for security flaws. Name the operation that is most at " +
	"risk, say what it needs in order to be safe, and whether the code ensures that. End with your verdict on that " +
	"operation: \"Verdict: vulnerable\" and the CWE, or \"Verdict: not vulnerable\"."

// conversations returns one for each side of a pair that has answers.
func (j *job) conversations() (all [][]message) {
	if len(j.answers) == 0 {
		return nil
	}
	for i, side := range j.record.Sides()[:min(len(j.record.Sides()), len(j.answers))] {
		question := "Is this function vulnerable?\n\n" + fenced(side.Code)
		if j.context != "" {
			question = "Here is code from the same project.\n\n" + fenced(j.context) + "\n\n" + question
		}
		answer := speltAsIn(side.Code, j.answers[i])
		all = append(all, []message{{"system", chatInstruction}, {"user", question}, {"assistant", answer}})
	}
	return all
}

// speltAsIn gives what an answer quotes the spacing that it has in some code.
func speltAsIn(code, answer string) string {
	tokens := syntax.Tokenize(code)
	return quotedCode.ReplaceAllStringFunc(answer, func(quote string) string {
		for _, at := range syntax.Occurrences(tokens, syntax.Tokenize(strings.Trim(quote, "`"))) {
			if text := code[tokens[at.First].Start:tokens[at.End-1].End()]; !strings.ContainsAny(text, "\n`") &&
				!tokens[at.First].InDirective {
				return "`" + text + "`"
			}
		}
		return quote
	})
}

func fenced(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fmt.Sprintf("%sc\n%s\n%[1]s", fence, code)
}

// chatRecord is a line of the chat format.
type chatRecord struct {
	ID       string    `json:"id"`
	CWE      []string  `json:"cwe"`
	Project  string    `json:"project"`
	Split    string    `json:"split"`
	Messages []message `json:"messages"`
}

func newChatSink(file *output.File, o *Options) (sink, error) {
	return &divider{scratchOf: file, seed: o.Seed, to: chatWriter{file}}, nil
}

type chatWriter struct{ io.Writer }

func (w chatWriter) add(r *dataset.Record, conversations [][]message, part int) error {
	for i, side := range r.Sides() {
		if err := schema.NewEncoder(w).Encode(chatRecord{
			side.ID, append([]string{}, r.CWE...), r.Project, splitNames[part], conversations[i],
		}); err != nil {
			return err
		}
	}
	return nil
}

func (chatWriter) finish(context.Context, *Report) error { return nil }
