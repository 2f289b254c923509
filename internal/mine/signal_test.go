package mine

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/dataset"
)

func TestSignalOf(t *testing.T) {
	for message, want := range map[string]dataset.Signal{
		"BGP: add a check\n\nFixes cve-2017-13043.":      dataset.SignalCVE,
		"x86: flush it\n\nThis is XSA-123.":              dataset.SignalCVE,
		"Check the length\n\nCredit to OSS-Fuzz":         dataset.SignalReport,
		"Fix use-after-free in close()":                  dataset.SignalSecurity,
		"Refactor the parser to end an integer overflow": dataset.SignalSecurity,
		"Plug a leak":                              dataset.SignalFix,
		"Add a fuzzer for the parser":              dataset.SignalNone,
		"Fix a typo\n\nIn the note on overflow.":   dataset.SignalNone,
		"Sort as on https://stackoverflow.com/q/1": dataset.SignalNone,
		"Brighten the bleak theme":                 dataset.SignalNone,
	} {
		if got := SignalOf(message); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}
