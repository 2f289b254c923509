package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/fatih/color"

	"github.com/flawgraft/flawgraft/internal/dataset"
)

var (
	headingColour = color.New(color.Bold)
	removedColour = color.New(color.FgRed)
	addedColour   = color.New(color.FgGreen)
	flawColour    = color.New(color.FgYellow)
	faintColour   = color.New(color.Faint)
)

// diffLine is one line of a sample's diff. mark is ' ', '-', '+', or '!' for a flawed line that did not change.
type diffLine struct {
	mark byte
	text string
	// number is the line's place in the input, or 0 if it was added.
	number int
}

// printDiff shows a sample: its label, its reason, and the lines around the edit and the flaw.
func printDiff(out io.Writer, s *dataset.Sample) {
	const context = 2
	label := strings.Join(s.CWE, " ")
	if label == "" {
		label = "no evidence"
	}
	fmt.Fprintf(out, "%s  %s  %s\n%s\n", headingColour.Sprint(printable(s.Origin+" "+s.Function)), flawColour.Sprint(label),
		faintColour.Sprintf("score %.3f", s.Score), printable(s.Evidence.Why))
	lines, shown := diffLines(s), -1
	for i, line := range lines {
		if !slices.ContainsFunc(lines[max(i-context, 0):min(i+context+1, len(lines))], func(l diffLine) bool { return l.mark != ' ' }) {
			continue
		}
		if shown >= 0 && i > shown+1 {
			fmt.Fprintln(out, faintColour.Sprint("    ..."))
		}
		shown = i
		text, number := printable(strings.TrimRight(line.text, "\r")), "     "
		if line.number > 0 {
			number = fmt.Sprintf("%5d", line.number)
		}
		if colour := map[byte]*color.Color{'-': removedColour, '+': addedColour, '!': flawColour}[line.mark]; colour != nil {
			fmt.Fprintln(out, colour.Sprintf("%c%s  %s", line.mark, number, text))
		} else {
			fmt.Fprintf(out, " %s  %s\n", faintColour.Sprint(number), text)
		}
	}
	fmt.Fprintln(out)
}

func diffLines(s *dataset.Sample) []diffLine {
	before, after := strings.Split(s.Fixed, "\n"), strings.Split(s.Vulnerable, "\n")
	var lines []diffLine
	first, at, atAfter := max(s.Line, 1), 0, 0
	for _, change := range append(lcs.DiffLines(before, after), lcs.Diff{Start: len(before)}) {
		for ; at < change.Start; at, atAfter = at+1, atAfter+1 {
			line := diffLine{' ', before[at], first + at}
			if slices.Contains(s.FlawLines, atAfter+1) {
				line.mark = '!'
			}
			lines = append(lines, line)
		}
		for ; at < change.End; at++ {
			lines = append(lines, diffLine{'-', before[at], first + at})
		}
		for ; atAfter < change.ReplEnd; atAfter++ {
			lines = append(lines, diffLine{'+', after[atAfter], 0})
		}
	}
	return lines
}

// printable keeps control characters in users' text from acting on the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
