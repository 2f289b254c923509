package dataset

import (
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

var (
	numberPattern = lazyPattern(`\d+(\.0+)?`)
	timeOfDay     = lazyPattern(`[T ]\d+:\d\d.*`)
)

// numbersIn returns the whole numbers of a list in any notation.
func numbersIn(text string) []int {
	var numbers []int
	for _, match := range numberPattern().FindAllString(text, -1) {
		digits, _, _ := strings.Cut(match, ".")
		if n, err := strconv.Atoi(digits); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func firstNumber(text string) int {
	if numbers := numbersIn(text); len(numbers) > 0 {
		return numbers[0]
	}
	return 0
}

// parseCWEs reads "cwe-022", `["CWE-22"]` and the like. NVD's "no information" classes have no number.
func parseCWEs(text string) []string {
	cwes := []string{}
	for _, n := range numbersIn(text) {
		if cwe := "CWE-" + strconv.Itoa(n); !slices.Contains(cwes, cwe) {
			cwes = append(cwes, cwe)
		}
	}
	return cwes
}

// parseDate gives YYYY-MM-DD. A date that could mean two days, as 01/02/2024 does, stays as it is.
func parseDate(text string) string {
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
