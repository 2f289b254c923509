package benchmark

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/excerpt"
	"github.com/flawgraft/flawgraft/internal/verify/compdb"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

// PromptOptions say what a language model is asked.
type PromptOptions struct {
	Model string
	// Template is the prompt, with placeholders. Empty means the default.
	Template string
	// Budget is the most bytes of context in a prompt.
	Budget int
}

// The defaults. The budget is about 3,000 of a model's tokens.
const (
	DefaultModel  = "default"
	DefaultBudget = 12_000
)

// The placeholders of a template.
const (
	functionMark = "{function}"
	numberedMark = "{numbered_function}"
	contextMark  = "{context}"
)

const fence = "```"

const codeTemplate = "For reference, here is code from the same project.\n\n" +
	fence + "c\n" + contextMark + "\n" + fence + "\n\nThis is the function to judge.\n\n" +
	fence + "c\n" + functionMark + "\n" + fence + "\n"

// defaultTemplate asks for lines by their text, as models count lines badly.
const defaultTemplate = "Decide whether a C function has a security vulnerability, such as a memory error, a leak, " +
	"an integer error, a race or a missing check.\n\n" + codeTemplate + `
End your answer with one JSON object that has these keys:
- "vulnerable": true or false
- "probability": that it is vulnerable, from 0 to 1
- "cwe": the weakness, such as "CWE-125", or null
- "lines": up to five lines of the function where the flaw is, each copied exactly, the likeliest first
`

// openExcerpts indexes what the trees publish, and no more.
func openExcerpts(ctx context.Context, project *srctree.Snapshot, build *compdb.Build) (*excerpt.Project, error) {
	var names []string
	for _, entry := range project.Entries {
		if entry.Mode.IsRegular() {
			names = append(names, entry.Name)
		}
	}
	return excerpt.Open(ctx, project.Root, names, cmp.Or(build, new(compdb.Build)).Generated)
}

// ReadTemplate takes the prompt from a file. One that never shows the function gets its context and it at the end.
func (o *PromptOptions) ReadTemplate(path string) error {
	text, err := dataset.ReadText(path)
	if err != nil {
		return fmt.Errorf("--prompt: %w", err)
	}
	o.Template = string(text)
	if strings.TrimSpace(o.Template) == "" {
		return fmt.Errorf("--prompt: %s is empty", path)
	}
	if !strings.Contains(o.Template, functionMark) && !strings.Contains(o.Template, numberedMark) {
		o.Template += "\n" + codeTemplate
	}
	return nil
}

// These are a line of an input file for the OpenAI Batch API. It sets no temperature and no length, which some
// models refuse.
type (
	batchRequest struct {
		CustomID string      `json:"custom_id"`
		Method   string      `json:"method"`
		URL      string      `json:"url"`
		Body     chatRequest `json:"body"`
	}
	chatRequest struct {
		Model    string        `json:"model"`
		Messages []chatMessage `json:"messages"`
	}
	chatMessage struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
)

func (o PromptOptions) request(id, function, context string) batchRequest {
	var numbered strings.Builder
	for i, line := range strings.Split(function, "\n") {
		fmt.Fprintf(&numbered, "%d\t%s\n", i+1, line)
	}
	prompt := strings.NewReplacer(
		functionMark, function, numberedMark, strings.TrimSuffix(numbered.String(), "\n"), contextMark, context,
	).Replace(cmp.Or(o.Template, defaultTemplate))
	return batchRequest{
		CustomID: id, Method: "POST", URL: "/v1/chat/completions",
		Body: chatRequest{Model: o.Model, Messages: []chatMessage{{Role: "user", Content: prompt}}},
	}
}
