package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/schollz/progressbar/v3"
)

// spinner shows on a terminal that work goes on, from a Step until Stop.
type spinner struct {
	activity string
	stderr   io.Writer
	bar      *progressbar.ProgressBar
}

func (s *spinner) Step() {
	if s.bar == nil {
		s.bar = newProgressBar(-1, isTerminal(os.Stderr))
		s.bar.Describe(s.activity)
	}
	_ = s.bar.Add(1)
}

func (s *spinner) Stop() {
	if s.bar != nil {
		_, _ = s.bar.Clear(), s.bar.Exit()
		s.bar = nil
	}
}

// Write puts one line on stderr, clear of the spinner. The line may quote a dataset's text.
func (s *spinner) Write(line []byte) (int, error) {
	s.Stop()
	_, err := fmt.Fprintln(s.stderr, printable(strings.TrimSuffix(string(line), "\n")))
	return len(line), err
}
