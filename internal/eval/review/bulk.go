package review

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/label"
)

// questions is what raters are asked, in the page and in bulk alike.
var questions = map[label.Task]string{
	label.TaskVerdict: "Has the edit made the function vulnerable?\n\n" +
		"It has if some input or state that can plausibly occur, such as a failed allocation or call, now leads to " +
		"harm that the original avoids: a bad memory access, a crash, a hang, a race, a leak of memory, resources " +
		"or data, or a bypassed security check. It has not if the edit is harmless, only changes what the function " +
		"computes, or would not compile.\n\n" +
		"A flaw is generic if any kind of program could have it, as with an overflow or a dangling pointer, and " +
		"domain-specific if it depends on the program's purpose, as with authentication or the validation of input.",
	label.TaskRealism: "Some of these flaws were made by a developer and later fixed, and some were put in by a " +
		"program. How confident are you that a developer made this one, from 1 (not at all) to 4 (very)?",
}

// Instructions tell a rater without a browser what to do with the items.
func (r *Review) Instructions() string {
	answers := `{"item": "NAME", "verdict": "vulnerable", "domain": "generic", "note": "why, in a sentence"}` + "\n" +
		`The verdict is vulnerable, not-vulnerable or unsure. ` +
		`Only a vulnerable one has a domain: generic or domain-specific.`
	if r.task == label.TaskRealism {
		answers = `{"item": "NAME", "realism": 3, "note": "why, in a sentence"}`
	}
	return "Each item is a whole C function. Lines marked - are only in the original, and lines marked + only in " +
		"the variant.\n\n" +
		questions[r.task] + "\n\nAnswer with one line of JSON for each item:\n" + answers + "\n"
}

// Handout is an item for a rater without a browser.
type Handout struct {
	Item label.Key `json:"item"`
	// Claim is the weakness, with its reason unless the review is blind. It may be empty.
	Claim string `json:"claim,omitempty"`
	Diff  string `json:"diff"`
}

// Unanswered lists the items that a rater has still to answer, in the order that the page has for that rater.
func (r *Review) Unanswered(rater string) (items []label.Key, err error) {
	rows, err := r.queue(rater)
	for _, row := range rows {
		if !row.Answer.IsGiven() {
			items = append(items, row.Item)
		}
	}
	return items, err
}

// Handout returns an item as text, for a rater.
func (r *Review) Handout(rater string, key label.Key) (Handout, error) {
	r.showing(label.Viewer{Rater: rater}, nil, key)
	it, err := r.item(key, 0)
	if s := it.sample; s != nil {
		it.weakness = strings.TrimSpace(strings.Join(s.CWE, " ") + " " + s.Evidence.Why)
	}
	return Handout{key, it.weakness, it.diff.Text()}, err
}

// Receipt says what became of the answers that were handed in.
type Receipt struct {
	Recorded int `json:"recorded"`
	// Refused has the place and the reason of each that was not.
	Refused []string `json:"refused"`
	// Left counts the items that the rater has still to answer.
	Left int `json:"left"`
}

// Submit records the answers in a file of JSON Lines, or in one JSON array.
func (r *Review) Submit(rater label.Rater, path string) (Receipt, error) {
	receipt := Receipt{Refused: []string{}}
	text, err := dataset.ReadText(path)
	if err != nil {
		return receipt, err
	}
	var answers []jsontext.Value
	if json.Unmarshal(text, &answers) != nil {
		answers = nil
		for line := range bytes.Lines(text) {
			answers = append(answers, bytes.Trim(line, ", \t\r\n"))
		}
	}
	sights, err := r.seen.By(label.Viewer{Rater: rater.Name})
	if err != nil {
		return receipt, err
	}
	var labels []label.Label
	for i, answer := range answers {
		if len(answer) == 0 || bytes.HasPrefix(answer, []byte("```")) { // models fence what they write
			continue
		}
		if l, err := r.readAnswer(rater, answer, sights); err != nil {
			receipt.Refused = append(receipt.Refused, fmt.Sprintf("%s:%d: %v", path, i+1, err))
		} else {
			labels = append(labels, l)
		}
	}
	if len(labels) == 0 {
		return receipt, fmt.Errorf("%s: holds no answer that could be recorded", path)
	}
	if err := r.Begin(); err != nil {
		return receipt, err
	}
	if err := r.labels.Add(labels...); err != nil {
		return receipt, err
	}
	left, err := r.Unanswered(rater.Name)
	receipt.Recorded, receipt.Left = len(labels), len(left)
	return receipt, err
}

func (r *Review) readAnswer(rater label.Rater, text jsontext.Value,
	sights map[label.Key]label.Sight) (label.Label, error) {
	var given struct {
		Item *label.Key `json:"item"`
		label.Answer
	}
	if err := json.Unmarshal(text, &given, json.MatchCaseInsensitiveNames(true),
		jsontext.AllowInvalidUTF8(true)); err != nil {
		if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.Err != nil {
			return label.Label{}, wrong.Err
		} else if ok && wrong.JSONPointer != "" {
			return label.Label{}, fmt.Errorf("%q has a value of the wrong type", wrong.JSONPointer.LastToken())
		}
		return label.Label{}, fmt.Errorf("not an answer in JSON: %w", err)
	}
	given.Verdict, given.Domain = spelled(given.Verdict), spelled(given.Domain)
	if given.Item == nil || !given.IsGiven() {
		return label.Label{}, errors.New(`an answer needs "item" and "` + string(r.task) + `"`)
	}
	l, err := r.labelOf(rater, *given.Item, sights)
	l.Answer = given.Answer
	return l, cmp.Or(err, given.Check(r.task))
}

// spelled reads "Not vulnerable" and "not_vulnerable" as "not-vulnerable".
func spelled[T ~string](word T) T {
	return T(strings.Join(strings.Fields(strings.ReplaceAll(strings.ToLower(string(word)), "_", " ")), "-"))
}
