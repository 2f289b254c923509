package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/flawgraft/flawgraft/internal/data/schema"
	"github.com/flawgraft/flawgraft/internal/report/codeview"
)

var (
	headingColour = color.New(color.Bold)
	removedColour = color.New(color.FgRed)
	addedColour   = color.New(color.FgGreen)
	flawColour    = color.New(color.FgYellow)
	faintColour   = color.New(color.Faint)
)

// printDiff shows a sample: its label, its reason, and the lines around the edit and the flaw.
func printDiff(out io.Writer, s *schema.Sample) {
	label := strings.Join(s.CWE, " ")
	if label == "" {
		label = "no evidence"
	}
	fmt.Fprintf(out, "%s  %s  %s\n%s\n", headingColour.Sprint(printable(s.Origin+" "+s.Function)),
		flawColour.Sprint(label),
		faintColour.Sprintf("score %.3f", s.Score), printable(s.Evidence.Why))
	printChange(out, s)
}

// printChange shows the lines around a sample's edit and its flaw.
func printChange(out io.Writer, s *schema.Sample) {
	const context = 2
	lines, shown := codeview.Diff{
		Before: s.Fixed, After: s.Vulnerable, FirstLine: s.Line, FlawLines: s.FlawLines,
	}.Lines(), -1
	for i, line := range lines {
		if !slices.ContainsFunc(lines[max(i-context, 0):min(i+context+1, len(lines))], func(l codeview.Line) bool {
			return l.Mark != ' ' || l.IsFlaw
		}) {
			continue
		}
		if shown >= 0 && i > shown+1 {
			fmt.Fprintln(out, faintColour.Sprint("    ..."))
		}
		shown = i
		switch text := printable(strings.TrimRight(line.Text, "\r")); {
		case line.Mark == '+':
			fmt.Fprintln(out, addedColour.Sprintf("+%5s  %s", "", text))
		case line.Mark == '-':
			fmt.Fprintln(out, removedColour.Sprintf("-%5d  %s", line.Number, text))
		case line.IsFlaw:
			fmt.Fprintln(out, flawColour.Sprintf("!%5d  %s", line.Number, text))
		default:
			fmt.Fprintf(out, " %s  %s\n", faintColour.Sprintf("%5d", line.Number), text)
		}
	}
	fmt.Fprintln(out)
}
