package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// The experiments of a study read their datasets side by side.
func TestLoadersShareASpinner(t *testing.T) {
	const loaders, records = 4, 500
	var stderr strings.Builder
	s := &spinner{stderr: &stderr}
	var group sync.WaitGroup
	for range loaders {
		group.Go(func() {
			for range records {
				s.Step()
				fmt.Fprint(s, "skipped \u202e\n\n")
			}
			s.Stop()
		})
	}
	group.Wait()
	if want := "skipped \ufffd\ufffd\n"; stderr.String() != strings.Repeat(want, loaders*records) {
		t.Errorf("%d whole lines of %d", strings.Count(stderr.String(), want), loaders*records)
	}
}
