package dataset

import (
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func parseLabel(text string) (schema.Label, error) {
	switch strings.ToLower(text) {
	case "":
		return schema.LabelUnknown, nil
	case "true", "yes":
		return schema.LabelVulnerable, nil
	case "false", "no":
		return schema.LabelNormal, nil
	}
	switch number, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); {
	case err == nil && number == 0:
		return schema.LabelNormal, nil
	case err == nil && number == 1:
		return schema.LabelVulnerable, nil
	}
	return schema.LabelUnknown, because(ErrLabel, "%.40q", text)
}

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var timeOfDay = lazyPattern(`[T ]\d+:\d\d.*`)

// eachNumber yields the whole numbers of a list in any notation, which may spell 7 as 7.0.
func eachNumber(text string) iter.Seq[int] {
	isDigit := func(c rune) bool { return '0' <= c && c <= '9' }
	return func(yield func(int) bool) {
		for at := strings.IndexFunc(text, isDigit); at >= 0; at = strings.IndexFunc(text, isDigit) {
			rest := strings.TrimLeftFunc(text[at:], isDigit)
			if n, err := strconv.Atoi(text[at : len(text)-len(rest)]); err == nil && !yield(n) {
				return
			}
			if text = rest; strings.HasPrefix(rest, ".0") {
				text = strings.TrimLeft(rest[1:], "0")
			}
		}
	}
}

func numbersIn(text string) []int { return slices.Collect(eachNumber(text)) }

func firstNumber(text string) int {
	for n := range eachNumber(text) {
		return n
	}
	return 0
}

// parseCWEs reads "cwe-022", `["CWE-22"]` and the like. NVD's "no information" classes have no number.
func parseCWEs(text string) []string {
	cwes := []string{}
	for n := range eachNumber(text) {
		if cwe := "CWE-" + strconv.Itoa(n); !slices.Contains(cwes, cwe) {
			cwes = append(cwes, cwe)
		}
	}
	return cwes
}

// parseDate gives YYYY-MM-DD. A date that could mean two days, as 01/02/2024 does, stays as it is.
func parseDate(text string) string {
	if text == "" {
		return ""
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) > 8 {
		for n > 1e11 { // milliseconds or finer
			n /= 1000
		}
		return time.Unix(n, 0).UTC().Format(time.DateOnly)
	}
	day := timeOfDay().ReplaceAllString(text, "")
	for _, layout := range []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2.1.2006", "2-Jan-2006", "2 Jan 2006", "2 January 2006",
		"Jan 2, 2006", "January 2, 2006",
	} {
		if date, err := time.Parse(layout, day); err == nil {
			return date.Format(time.DateOnly)
		}
	}
	return text
}

func parseNumber(text string) (float64, error) {
	number, isPercent := strings.CutSuffix(strings.Replace(text, ",", ".", 1), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, strconv.ErrRange
	} else if isPercent {
		value /= 100
	}
	return value, err
}

func isNumber(text string) bool {
	_, err := parseNumber(text)
	return err == nil
}
