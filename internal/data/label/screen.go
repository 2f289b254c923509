package label

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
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
	return (&screen{keep: keep, warnings: warnings, labels: new(Set)}).judge
}

type screen struct {
	keep     Keep
	warnings io.Writer
	mutex    sync.Mutex // copies of a loader share the screen

	// labels, or their fault, are those beside the file at path.
	path   string
	labels *Set
	fault  error
	// archived has the text of each File in an archive, which is thus searched only once.
	archive  string
	archived map[string]string
}

func (s *screen) judge(r *dataset.Record) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if r.At.Path != s.path {
		s.path = r.At.Path
		s.labels, s.fault = s.read()
		if s.labels.Damaged > 0 {
			fmt.Fprintln(s.warnings, "warning:", s.labels.DamageIn(filepath.Dir(s.path)))
		}
	}
	var verdict Verdict
	if len(s.labels.Raters) > 0 {
		verdict = s.labels.Verdict(KeyOf(r.Fixed, r.Vulnerable))
	}
	switch {
	case s.fault != nil:
		return s.fault
	case verdict == NotVulnerable:
		return ErrRefuted
	case verdict == Vulnerable || s.keep == KeepUnrefuted:
		return nil
	case verdict == Unsure:
		return ErrUnsure
	}
	return ErrUnlabelled
}

func (s *screen) read() (labels *Set, err error) {
	folder, archive := filepath.Dir(s.path), dataset.ArchiveOf(s.path)
	if archive == "" {
		return Read(folder)
	}
	labels = new(Set)
	if archive != s.archive || s.archived == nil {
		s.archive = archive
		s.archived, err = dataset.Archived(archive, File)
	}
	return labels, cmp.Or(err, labels.readAll([]byte(s.archived[folder])))
}

// DamageIn is the warning for a set with damaged lines.
func (s *Set) DamageIn(folder string) string {
	return fmt.Sprintf("%s: lines that hold no label, as when a crash cut one short: %d", filepath.Join(folder, File),
		s.Damaged)
}
