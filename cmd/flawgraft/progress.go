package main

import (
	"cmp"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// newProgressBar shows a bar for a known total, and a spinner for -1.
func newProgressBar(total int64, visible bool) *progressbar.ProgressBar {
	return progressbar.NewOptions64(cmp.Or(total, -1),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(visible), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetWidth(24), progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())
}
