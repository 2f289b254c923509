package findings

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flawgraft/flawgraft/internal/cwe"
)

// Verdict is what a language model says of a function.
type Verdict struct {
	Vulnerable bool
	// Probability is that of the function being vulnerable, or nil.
	Probability *float64
	CWE         []int
	// Lines are the flawed lines, the likeliest first, each as its number or as its text.
	Lines []string
}

func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

const (
	yesWords = `yes|true|vulnerable|unsafe|1`
	noWords  = `no|false|not vulnerable|non-vulnerable|no vulnerability|safe|benign|0`
)

var (
	wordPattern = pattern(`(?i)^(?:(` + noWords + `)|(` + yesWords + `))$`)
	// A verdict in prose has a line that it starts, perhaps after a label, and punctuation or nothing follows it.
	// Digits are left out, as they number the items of a list.
	linePattern = pattern(`(?im)^[\W_]*(?:\(?[12]\)\s*)?((?:final )?(?:verdict|answer|vulnerable)[*_\s]*:[*_\s]*)?(` +
		strings.TrimSuffix(noWords, "|0") + "|" + strings.TrimSuffix(yesWords, "|1") + `)[*_\s]*?(?:[.,:;!(—–-]|$)`)
	refusalPattern = pattern(`(?i)\b(I|we)(['’]m| am)? ?(can['’]?t|cannot|won['’]t|will not|unable to|not able to|` +
		`must decline to) (help|assist|provide|comply|analy[sz]e|do that|fulfil)`)
	objectStart = pattern(`\{\s*"`)
	lineMention = pattern(`(?i)\blines? (\d+)`)
)

// readVerdict takes the last JSON object that has a verdict, or else a verdict in plain words. Reasoning is passed
// over, and so is the prose of an answer that was cut short.
func readVerdict(answer string, isCut bool) (Verdict, Status) {
	const reasoningStart, reasoningEnd = "<think>", "</think>"
	if end := strings.LastIndex(answer, reasoningEnd); end >= 0 {
		answer = answer[end+len(reasoningEnd):]
	}
	answer, _, _ = strings.Cut(answer, reasoningStart)
	for _, at := range slices.Backward(objectStart().FindAllStringIndex(answer, -1)) {
		if v, found := verdictInJSON(answer[at[0]:]); found {
			return v, Answered
		}
	}
	if vulnerable, found := meaningOf(strings.Trim(answer, " \t\r\n.*")); found {
		return Verdict{Vulnerable: vulnerable}, Answered
	}
	if refusalPattern().MatchString(answer) {
		return Verdict{}, Refused
	}
	vulnerable, found := verdictInProse(answer)
	if !found || isCut {
		return Verdict{}, Unreadable
	}
	v := Verdict{Vulnerable: vulnerable, CWE: weaknessesIn(answer)}
	for _, match := range lineMention().FindAllStringSubmatch(answer, -1) {
		v.Lines = append(v.Lines, match[1])
	}
	return v, Answered
}

func meaningOf(word string) (vulnerable, found bool) {
	match := wordPattern().FindStringSubmatch(word)
	return match != nil && match[1] == "", match != nil
}

// verdictInProse takes the last labelled verdict, or else the unlabelled ones if they all agree.
func verdictInProse(answer string) (vulnerable, found bool) {
	said := map[bool]bool{}
	for _, match := range slices.Backward(linePattern().FindAllStringSubmatch(answer, -1)) {
		vulnerable, _ = meaningOf(match[2])
		if match[1] != "" {
			return vulnerable, true
		}
		said[vulnerable] = true
	}
	return vulnerable, len(said) == 1
}

// scalars is a JSON string, number or boolean, or a list of them, as text. Models do not keep to one type.
type scalars []string

func (s *scalars) UnmarshalJSON(data []byte) error {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		list = []json.RawMessage{data}
	}
	for _, value := range list {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		if strings.TrimSpace(text) != "" {
			*s = append(*s, strings.TrimSpace(text))
		}
	}
	return nil
}

func (s scalars) first() string { return append(s, "")[0] }

func verdictInJSON(text string) (v Verdict, found bool) {
	var object struct {
		Vulnerable, Prediction, Verdict, Probability, CWE, Lines scalars
		IsVulnerable                                             scalars `json:"is_vulnerable"`
	}
	if json.NewDecoder(strings.NewReader(text)).Decode(&object) != nil {
		return v, false
	}
	v.Vulnerable, found = meaningOf(cmp.Or(object.Vulnerable.first(), object.IsVulnerable.first(),
		object.Prediction.first(), object.Verdict.first()))
	if p, err := strconv.ParseFloat(object.Probability.first(), 64); err == nil && p >= 0 && p <= 1 {
		v.Probability = &p
	}
	for _, name := range object.CWE {
		v.CWE = append(v.CWE, weaknessesIn(name)...)
		if id := cwe.Number(name); id > 0 && !slices.Contains(v.CWE, id) {
			v.CWE = append(v.CWE, id)
		}
	}
	v.Lines = object.Lines
	return v, found
}
