package dataset

import (
	"bytes"
	"encoding/csv"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestNumbersIn(t *testing.T) {
	for text, want := range map[string][]int{
		"":                        nil,
		"[3, 14]":                 {3, 14},
		"7.0,8.00":                {7, 8},
		"7.5":                     {7, 5},
		"CWE-022":                 {22},
		"99999999999999999999 4.": {4},
	} {
		if got := numbersIn(text); !slices.Equal(got, want) {
			t.Errorf("%q gives %v, not %v", text, got, want)
		}
	}
}

func TestAppendCSVAgreesWithTheLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cell := rapid.StringOfN(rapid.RuneFrom([]rune("a=\"\r\n\t,; \u00a0\\.")), 0, 4, -1)
		cells := rapid.SliceOfN(cell, 1, 3).Draw(t, "cells")
		separator := rapid.SampledFrom([]byte(",;\t")).Draw(t, "separator")
		got := AppendCSV(nil, separator, cells)
		for i := range cells {
			cells[i] = guardCell(cells[i])
		}
		var want bytes.Buffer
		writer := csv.NewWriter(&want)
		writer.Comma = rune(separator)
		if err := writer.WriteAll([][]string{cells}); err != nil || !bytes.Equal(got, want.Bytes()) {
			t.Fatalf("got %q, not %q (%v)", got, want.String(), err)
		}
	})
}
