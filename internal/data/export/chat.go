package export

import (
	"bytes"
	"context"
	"strings"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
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

// converse gives a conversation to each side of a pair that has answers.
func (j *job) converse() {
	for i, side := range j.record.Sides()[:min(len(j.record.Sides()), len(j.answers))] {
		question := "Is this function vulnerable?\n\n" + fenced(side.Code)
		if j.context != "" {
			question = "Here is code from the same project.\n\n" + fenced(j.context) + "\n\n" + question
		}
		answer := speltAsIn(side.Code, j.tokens[i], j.answers[i])
		j.conversations = append(j.conversations,
			[]message{{"system", chatInstruction}, {"user", question}, {"assistant", answer}})
	}
}

// speltAsIn gives what an answer quotes the spacing that it has in some code.
func speltAsIn(code string, tokens []syntax.Token, answer string) string {
	parts := strings.Split(answer, "`")
	for i := 1; i < len(parts)-1; i += 2 {
		quote := syntax.Tokenize(parts[i])
		if len(quote) < 2 {
			continue
		}
		for _, at := range syntax.Occurrences(tokens, quote) {
			if text := code[tokens[at.First].Start:tokens[at.End-1].End()]; !strings.ContainsAny(text, "\n`") &&
				!tokens[at.First].InDirective {
				parts[i] = text
				break
			}
		}
	}
	return strings.Join(parts, "`")
}

func fenced(code string) string {
	fence := "```"
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence + "c\n" + code + "\n" + fence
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
	return newDivider(chatWriter{file}, o, file.Scratch)
}

type chatWriter struct{ file *output.File }

func (w chatWriter) encode(j *job, buffer []byte) ([]byte, func(int, []byte) error) {
	r, lines := j.record, bytes.NewBuffer(buffer)
	for i, side := range r.Sides() {
		// Strings always encode.
		_ = schema.NewEncoder(lines).Encode(chatRecord{
			side.ID, append([]string{}, r.CWE...), r.Project, "", j.conversations[i],
		})
	}
	return lines.Bytes(), w.add
}

// add fills in the split of each line. No string before it can hold its key with bare quotes.
func (w chatWriter) add(part int, lines []byte) (err error) {
	const key = `"split":"`
	for line := range bytes.Lines(lines) {
		at := bytes.Index(line, []byte(key)) + len(key)
		// The file remembers a failed write.
		_, _ = w.file.Write(line[:at])
		_, _ = w.file.WriteString(splitNames[part])
		_, err = w.file.Write(line[at:])
	}
	return err
}

func (chatWriter) finish(context.Context, *Report) error { return nil }
