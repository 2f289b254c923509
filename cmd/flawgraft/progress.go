package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// newProgressBar shows a bar for a known total, and a spinner for -1.
func newProgressBar(total int64, visible bool) *progressbar.ProgressBar {
	return progressbar.NewOptions64(cmp.Or(total, -1),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(visible),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetWidth(24), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
}

// spinner shows on a terminal that work goes on, from a Step until Stop. A study's loaders share one.
type spinner struct {
	activity string
	stderr   io.Writer
	mutex    sync.Mutex
	bar      *progressbar.ProgressBar
}

func (s *spinner) Step() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.bar == nil {
		s.bar = newProgressBar(-1, isTerminal(os.Stderr))
		s.bar.Describe(s.activity)
	}
	_ = s.bar.Add(1)
}

func (s *spinner) Stop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.clear()
}

func (s *spinner) clear() {
	if s.bar != nil {
		_, _ = s.bar.Clear(), s.bar.Exit()
		s.bar = nil
	}
}

// Write puts one line on stderr, clear of the spinner. The line may quote a dataset's text.
func (s *spinner) Write(line []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.clear()
	_, err := fmt.Fprintln(s.stderr, printable(strings.TrimSuffix(string(line), "\n")))
	return len(line), err
}
