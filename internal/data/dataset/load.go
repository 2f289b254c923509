package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/flawgraft/flawgraft/internal/data/schema"
)

// The reasons for which a sample's label has less support than was asked for.
var (
	ErrWeakEvidence = errors.New("sample's evidence is below --min-evidence")
	ErrUncompilable = errors.New("does not compile")
)

// Loader reads several datasets as one, and counts and explains whatever is left out.
type Loader struct {
	Reader `json:"-"`
	// MinEvidence is the least that a sample needs. Empty means LevelFlow.
	MinEvidence schema.Level `json:"-"`
	// Screen, if set, is asked of each sample, and gives the reason to leave it out.
	Screen func(*Record) error `json:"-"`
	// Warnings gets each unreadable input, and the first records skipped for each reason.
	Warnings io.Writer `json:"-"`
	// Progress, if set, gets a Step for each record found, and a Stop when reading ends.
	Progress interface {
		Step()
		Stop()
	} `json:"-"`
	// OnSkip, if set, is told of every record that is skipped. Its id is empty if it could not be read.
	OnSkip func(id string, cause *RecordError) `json:"-"`

	// Found counts records, skipped ones included.
	Found   int          `json:"read"`
	Skipped schema.Tally `json:"skipped"`
	// Failed holds the error of each input that could not be read to its end.
	Failed []string `json:"failed_inputs"`
	inputs int
	// refusal is why no input was read at all.
	refusal error
}

// warningsPerReason keeps a large damaged file from flooding the terminal.
const warningsPerReason = 3

// Records yields the usable records of each input in turn, until ctx ends. Call Err afterwards.
func (l *Loader) Records(ctx context.Context, paths []string) iter.Seq[*Record] {
	l.Skipped, l.Failed, l.inputs = schema.Tally{}, []string{}, len(paths)
	l.refusal = checkWhole(paths)
	return func(yield func(*Record) bool) {
		if l.refusal != nil {
			return
		}
		if l.Progress != nil {
			defer l.Progress.Stop()
		}
		for _, path := range paths {
			found := l.Found
			for record, err := range l.Read(path) {
				if ctx.Err() != nil {
					return
				}
				if err != nil && !IsRecordError(err) {
					found = -1
					l.fail(err)
					break
				}
				l.Found++
				if l.Progress != nil {
					l.Progress.Step()
				}
				if err == nil && record.IsSample() {
					err = l.admit(&record)
				}
				if err != nil {
					l.Skip(&record, err)
				} else if !yield(&record) {
					return
				}
			}
			if l.Found == found {
				l.fail(fmt.Errorf("%s: holds no records", path))
			}
		}
	}
}

// admit gives the reason to leave a sample out. One that verify rejected keeps its level, but is evidence of nothing.
func (l *Loader) admit(sample *Record) error {
	switch least := cmp.Or(l.MinEvidence, schema.LevelFlow); {
	case !sample.Evidence.Level.AtLeast(least):
		return ErrWeakEvidence
	case sample.Evidence.Outcome == schema.OutcomeDoesNotCompile && least != schema.LevelNone:
		return ErrUncompilable
	case l.Screen != nil:
		return l.Screen(sample)
	}
	return nil
}

func (l *Loader) fail(err error) {
	l.Failed = append(l.Failed, err.Error())
	if l.inputs > 1 {
		fmt.Fprintln(l.Warnings, "warning:", err)
	}
}

// Skip counts a record that will not be used.
func (l *Loader) Skip(record *Record, err error) {
	cause, ok := errors.AsType[*RecordError](err)
	if !ok {
		cause = &RecordError{record.At, err}
	}
	reason := cause.Reason()
	askedFor := l.MinEvidence == schema.LevelSanitizer && errors.Is(cause, ErrWeakEvidence)
	l.Skipped[reason]++
	if l.Skipped[reason] <= warningsPerReason && !askedFor {
		fmt.Fprintln(l.Warnings, "skipped", cause)
	}
	if l.OnSkip != nil {
		l.OnSkip(record.ID, cause)
	}
}

// Err is the reason to discard the run: it was interrupted, or no input could be read to its end.
func (l *Loader) Err(ctx context.Context) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case l.refusal != nil:
		return l.refusal
	case len(l.Failed) < l.inputs:
		return nil
	case l.inputs == 1:
		return errors.New(l.Failed[0])
	}
	return errors.New("no input could be read")
}
