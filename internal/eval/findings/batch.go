package findings

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Status says what came of a request to a language model.
type Status string

// The statuses.
const (
	Answered   Status = "answered"
	Refused    Status = "refused"
	Failed     Status = "failed"
	Unreadable Status = "unreadable"
)

// Reply is one line of a batch's output or error file.
type Reply struct {
	// ID is the request's custom_id. Model is empty where no model replied.
	ID, Model string
	Status    Status
	// Verdict is set if the status is Answered.
	Verdict
}

type (
	batchLine struct {
		CustomID string `json:"custom_id"`
		Response *struct {
			StatusCode scalars `json:"status_code"`
			Body       *completion
			// Early versions of vLLM have no body around the completion.
			completion
		}
		// Body is there only in a request.
		Body json.RawMessage
	}
	completion struct {
		Model   string
		Choices []struct {
			Message struct {
				Content content
				Refusal string
			}
			FinishReason string `json:"finish_reason"`
		}
	}
)

// content is a message's text, which is a string or a list of parts. Parts of other types, such as reasoning, are no
// part of the answer.
type content struct{ text, refusal string }

func (c *content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct{ Type, Text, Refusal string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if part.Type == "text" || part.Type == "output_text" {
			c.text += part.Text
		}
		c.refusal += part.Refusal
	}
	return err
}

var batchKey = pattern(`[{,]\s*"custom_id"\s*:`)

// IsBatch reports whether text looks like a file of the OpenAI Batch API.
func IsBatch(text []byte) bool {
	return batchKey().Match(text)
}

// isSuccess reads an HTTP status, which may be missing, or have become 200.0 on its way through a table.
func isSuccess(status string) bool { return status == "" || strings.HasPrefix(status, "2") }

// ErrRequest marks a line of a batch's input, where its output was meant.
var ErrRequest = errors.New("this is a request, not a reply; score the output of the batch")

// ReadReply reads one line of a batch's output.
func ReadReply(text []byte) (Reply, error) {
	var line batchLine
	if err := json.Unmarshal(text, &line); err != nil {
		return Reply{}, fmt.Errorf("not a reply of a batch: %w", err)
	}
	if line.Response == nil && line.Body != nil {
		return Reply{}, ErrRequest
	}
	reply := Reply{ID: line.CustomID, Status: Failed}
	if line.Response == nil || !isSuccess(line.Response.StatusCode.first()) {
		return reply, nil
	}
	body := cmp.Or(line.Response.Body, &line.Response.completion)
	if len(body.Choices) == 0 {
		return reply, nil
	}
	choice := body.Choices[0]
	reply.Model, reply.Status = body.Model, Refused
	if choice.Message.Refusal+choice.Message.Content.refusal == "" && choice.FinishReason != "content_filter" {
		reply.Verdict, reply.Status = readVerdict(choice.Message.Content.text, choice.FinishReason == "length")
	}
	return reply, nil
}
