package main

import (
	"fmt"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"

	"github.com/flawgraft/flawgraft/internal/generate"
)

// maxWarnings keeps a damaged input from flooding the terminal; the summary counts the rest.
const maxWarnings = 10

// batchProgress shows how far a run has come, and the first inputs that it could not read.
type batchProgress struct {
	stderr io.Writer
	// isPrinting is set if the samples go to standard output.
	isPrinting bool
	bar        *progressbar.ProgressBar
	warnings   int
}

func (p *batchProgress) start(bytes int64) {
	// Samples that scroll past are their own sign of progress.
	scrolls := p.isPrinting && isTerminal(os.Stdout)
	p.bar = newProgressBar(bytes, isTerminal(os.Stderr) && !scrolls)
}

func (p *batchProgress) add(b *generate.Batch, status string) {
	for _, skip := range b.Skipped {
		if skip.IsFault && p.warnings < maxWarnings {
			p.warnings++
			_ = p.bar.Clear()
			fmt.Fprintln(p.stderr, "skipped", printable(skip.String()))
		}
	}
	p.bar.Describe(status)
	_ = p.bar.Add64(b.Bytes)
}

func (p *batchProgress) stop() {
	if p.bar != nil {
		_, _ = p.bar.Clear(), p.bar.Exit()
	}
}
