package mine

import (
	"testing"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func TestSignalOf(t *testing.T) {
	for message, want := range map[string]schema.Signal{
		"BGP: add a check\n\nFixes cve-2017-13043.":      schema.SignalCVE,
		"x86: flush it\n\nThis is XSA-123.":              schema.SignalCVE,
		"Check the length\n\nCredit to OSS-Fuzz":         schema.SignalReport,
		"Fix use-after-free in close()":                  schema.SignalSecurity,
		"Refactor the parser to end an integer overflow": schema.SignalSecurity,
		"Plug a leak":                              schema.SignalFix,
		"Add a fuzzer for the parser":              schema.SignalNone,
		"Fix a typo\n\nIn the note on overflow.":   schema.SignalNone,
		"Sort as on https://stackoverflow.com/q/1": schema.SignalNone,
		"Brighten the bleak theme":                 schema.SignalNone,
	} {
		if got := SignalOf(message); got != want {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}
