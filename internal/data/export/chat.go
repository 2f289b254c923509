package export

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flawgraft/flawgraft/internal/cwe"
	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/run/output"
)

// conversation is a record for fine-tuning, as OpenAI's service and TRL read one.
type conversation struct {
	Messages [3]message `json:"messages"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

const (
	chatInstruction = "You review C and C++ functions for security flaws. Explain what you find from the code shown, " +
		"counting its first line as line 1. End with \"Verdict: vulnerable\" and the CWE, or \"Verdict: not " +
		"vulnerable\"."
	chatQuestion = "Is this function vulnerable?"
)

func newChatSink(file *output.File) (sink, error) {
	encoder := schema.NewEncoder(file)
	return sinkFunc(func(j *job) error {
		for i, side := range j.record.Sides() {
			fence := "```"
			for strings.Contains(side.Code, fence) {
				fence += "`"
			}
			question := fmt.Sprintf("%s\n\n%sc\n%s\n%[2]s", chatQuestion, fence, side.Code)
			if err := encoder.Encode(conversation{[3]message{
				{"system", chatInstruction}, {"user", question}, {"assistant", j.answers[i]},
			}}); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

var errNoLines = errors.New("no line shows the flaw")

// explain returns the answer for each side of a pair, or for a decoy. No answer speaks of an edit or another version,
// which a reader of the one function cannot know of.
func (o *Options) explain(j *job) ([]string, error) {
	r := j.record
	if !r.IsPair() {
		// A decoy is safe for the same reason as its original, so its sample is brought into the same form.
		sample := &dataset.Record{Sample: *j.sample}
		if err := o.treat(&job{record: sample}); err != nil {
			return nil, err
		}
		return []string{explainSafe(r.Func, sample)}, nil
	}
	if len(statementLines(r.Vulnerable, r.FlawLines)) == 0 {
		return nil, errNoLines
	}
	return []string{explainFlaw(r), explainSafe(r.Fixed, r)}, nil
}

var triggerSentences = map[schema.Trigger]string{
	schema.TriggerInput:   "It takes unusual data or arguments to get there.",
	schema.TriggerState:   "It takes an unusual state of the program to get there.",
	schema.TriggerFailure: "It happens when a call fails.",
	schema.TriggerRace:    "It takes another thread running at the same time.",
	schema.TriggerAlways:  "Ordinary use is enough to get there.",
}

func explainFlaw(r *dataset.Record) string {
	code, evidence := r.Vulnerable, &r.Evidence
	var sentences []string
	for _, step := range evidence.Trace {
		if line, inside := lineWithin(r, step); inside && standsAlone(step.Note, code) {
			sentences = append(sentences, fmt.Sprintf("Line %d: %s.", line, strings.TrimSuffix(step.Note, ".")))
		}
	}
	sentences = append(sentences,
		fmt.Sprintf("The code at %s %s.", cite(code, r.FlawLines), cwe.WordingOf(r.CWE).Fault))
	// A reason tends to go on, after a colon, to what the edit did.
	if reason, _, _ := strings.Cut(evidence.Why, ": "); standsAlone(reason, code) {
		sentences = append(sentences, strings.TrimSuffix(reason, ".")+".")
	}
	if sentence, ok := triggerSentences[evidence.Trigger]; ok {
		sentences = append(sentences, sentence)
	}
	for _, assumption := range evidence.Assumes {
		if standsAlone(assumption, code) {
			sentences = append(sentences, "Assumed: "+strings.TrimSuffix(assumption, ".")+".")
		}
	}
	verdict := "Verdict: vulnerable"
	if len(r.CWE) > 0 {
		verdict += " (" + strings.TrimSuffix(r.CWE[0]+", "+cwe.Title(r.CWE[0]), ", ") + ")"
	}
	return strings.Join(sentences, " ") + "\n\n" + verdict
}

// explainSafe says which lines keep a function from having a pair's flaw. The code is the pair's fixed version or a
// harmless variant of that.
func explainSafe(code string, pair *dataset.Record) string {
	safe, fixed, vulnerable := listingOf(code), listingOf(pair.Fixed), listingOf(pair.Vulnerable)
	guards := fixed.counterparts(fixed.without(vulnerable), safe)
	if len(guards) == 0 && len(fixed.without(vulnerable)) > 0 { // the decoy has rewritten them
		guards = safe.without(vulnerable)
	}
	flawLines := pair.FlawLines
	if len(flawLines) == 0 {
		flawLines = changedLines(pair.Vulnerable, pair.Fixed)
	}
	risky := vulnerable.counterparts(flawLines, safe)
	if len(risky) == 0 && len(guards) == 0 {
		risky = changedLines(code, pair.Vulnerable)
	}
	var text string
	switch holds := cwe.WordingOf(pair.CWE).Safe; {
	case len(guards) == 0:
		text = fmt.Sprintf("The code at %s needs care. There, %s.", cite(code, risky), holds)
	case len(risky) == 0:
		text = fmt.Sprintf("The code at %s needs care. As it is written, %s.", cite(code, guards), holds)
	default:
		text = fmt.Sprintf("The code at %s needs care. Because of %s, %s.", cite(code, risky), cite(code, guards),
			holds)
	}
	return text + "\n\nVerdict: not vulnerable"
}

// statementLines returns those of some lines that the code has, and that are not blank.
func statementLines(code string, numbers []int) []int {
	lines := strings.Split(code, "\n")
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool {
		return n < 1 || n > len(lines) || strings.TrimSpace(lines[n-1]) == ""
	})
}

// cite quotes the first few of some lines.
func cite(code string, numbers []int) string {
	const most = 3
	lines := strings.Split(code, "\n")
	var cited []string
	for _, n := range statementLines(code, numbers) {
		cited = append(cited, fmt.Sprintf("line %d (`%s`)", n, strings.TrimSpace(lines[n-1])))
	}
	return cmp.Or(strings.Join(cited[:min(len(cited), most)], " and "), "its end")
}

// speaksOfEdit also matches a line's number, which may be the file's.
var speaksOfEdit = regexp.MustCompile(`(?i)\b(original|variant|edit(ed|s)?|gone|removed|deleted|dropped|lost|moved|` +
	`now|no longer|any ?more|used to|instead|fix(ed)?|sanitizer|line \d+)\b`)

// standsAlone reports whether a sentence makes sense to a reader who has only the code.
func standsAlone(sentence, code string) bool {
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	return sentence != "" && !speaksOfEdit.MatchString(quotedCode.ReplaceAllString(sentence, "")) &&
		!slices.ContainsFunc(quotedCode.FindAllString(sentence, -1), func(quote string) bool {
			return !strings.Contains(squeezed(code), squeezed(strings.Trim(quote, "`")))
		})
}
