package label

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/flawgraft/flawgraft/internal/dataset"
)

// Keep says which samples a dataset is to have, by their labels.
type Keep string

// The choices.
const (
	KeepUnrefuted  Keep = "not-refuted"
	KeepVulnerable Keep = "vulnerable"
	KeepAny        Keep = "any"
)

// Keeps lists the choices, the default first.
var Keeps = []Keep{KeepUnrefuted, KeepVulnerable, KeepAny}

// The reasons for which labels keep a sample out.
var (
	ErrRefuted    = errors.New("labelled not vulnerable in review")
	ErrUnsure     = errors.New("labelled unsure in review")
	ErrUnlabelled = errors.New("has no label from review")
)

// Screen returns a [dataset.Loader]'s Screen, which judges each sample by the labels that lie beside its file.
func Screen(keep Keep, warnings io.Writer) func(*dataset.Record) error {
	if keep == KeepAny {
		return nil
	}
	var (
		mutex  sync.Mutex // copies of a loader share the screen
		path   string
		labels = new(Set)
		fault  error
	)
	return func(r *dataset.Record) error {
		mutex.Lock()
		defer mutex.Unlock()
		if r.At.Path != path {
			path = r.At.Path
			if labels, fault = Read(filepath.Dir(path)); labels.Damaged > 0 {
				fmt.Fprintln(warnings, "warning:", labels.DamageIn(filepath.Dir(path)))
			}
		}
		var verdict Verdict
		if len(labels.Raters) > 0 {
			verdict = labels.Verdict(KeyOf(r.Fixed, r.Vulnerable))
		}
		switch {
		case fault != nil:
			return fault
		case verdict == NotVulnerable:
			return ErrRefuted
		case verdict == Vulnerable || keep == KeepUnrefuted:
			return nil
		case verdict == Unsure:
			return ErrUnsure
		}
		return ErrUnlabelled
	}
}

// DamageIn is the warning for a set with damaged lines.
func (s *Set) DamageIn(folder string) string {
	return fmt.Sprintf("%s: lines that hold no label, as when a crash cut one short: %d", filepath.Join(folder, File), s.Damaged)
}
