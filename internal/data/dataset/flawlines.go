package dataset

import (
	"encoding/json"
	"slices"
	"strings"
)

// flawLines returns 1-based lines of code. LineVul's positions start at 0, at 1 in some copies, and may
// index a text without comments, so its flawed lines are found by their text, nearest to their position.
func (r *row) flawLines(code string) []int {
	if !r.present[fieldFlawLines] && r.text(fieldNumberedLines) != "" {
		return locateNumberedLines(strings.Split(code, "\n"), r.text(fieldNumberedLines))
	}
	if r.present[fieldFlawLines] || r.text(fieldFlawText, fieldFlawIndex) == "" {
		return numbersIn(r.text(fieldFlawLines))
	}
	lines, positions := strings.Split(code, "\n"), numbersIn(r.text(fieldFlawIndex))
	var found []int
	if r.text(fieldFlawText) == "" {
		for _, position := range positions {
			if position < len(lines) {
				found = append(found, position+1)
			}
		}
		return found
	}
	for i, text := range strings.Split(r.cells[fieldFlawText], FlawLineSeparator) {
		position := 0
		if i < len(positions) {
			position = positions[i]
		}
		if line := nearestLine(lines, strings.TrimSpace(text), position); line > 0 && !slices.Contains(found, line) {
			found = append(found, line)
		}
	}
	return found
}

// FlawLineSeparator joins the flawed lines in a LineVul cell.
const FlawLineSeparator = "/~/"

// nearestLine returns the 1-based line with this text that is nearest to a 0-based position, or 0.
func nearestLine(lines []string, text string, position int) int {
	position = min(position, len(lines))
	for distance := 0; distance <= len(lines) && text != ""; distance++ {
		for _, at := range [...]int{position - distance, position + distance} {
			if 0 <= at && at < len(lines) && strings.TrimSpace(lines[at]) == text {
				return at + 1
			}
		}
	}
	return 0
}

// locateNumberedLines reads SecVulEval's list of [line of the file, text], and returns lines of the function: those of
// the first place where all the texts are at their distances.
func locateNumberedLines(lines []string, list string) []int {
	var entries [][2]json.RawMessage
	if json.Unmarshal([]byte(list), &entries) != nil || len(entries) == 0 {
		return nil
	}
	distances, texts := make([]int, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		distances[i] = firstNumber(string(entry[0])) - firstNumber(string(entries[0][0]))
		if json.Unmarshal(entry[1], &texts[i]) != nil {
			return nil
		}
	}
	for first := range lines {
		var found []int
		for i, distance := range distances {
			at := first + distance
			if at < 0 || at >= len(lines) || strings.TrimSpace(lines[at]) != strings.TrimSpace(texts[i]) {
				break
			}
			found = append(found, at+1)
		}
		if len(found) == len(entries) {
			return found
		}
	}
	return nil
}
