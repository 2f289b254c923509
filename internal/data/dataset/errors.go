package dataset

import (
	"errors"
	"fmt"
	"strconv"
)

// Place is a line of a file, or a row of a table. Line is 0 when the whole file is meant.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.Path
	}
	return p.Path + ":" + strconv.Itoa(p.Line)
}

// RecordError is one record that could not be used. Reading goes on after it.
type RecordError struct {
	Place
	Cause error
}

func (e *RecordError) Error() string { return fmt.Sprintf("%s: %v", e.Place, e.Cause) }
func (e *RecordError) Unwrap() error { return e.Cause }

// Reason is the cause without its particulars, for counting.
func (e *RecordError) Reason() string { return ReasonOf(e) }

// ReasonOf is an error's innermost cause.
func ReasonOf(cause error) string {
	for errors.Unwrap(cause) != nil {
		cause = errors.Unwrap(cause)
	}
	return cause.Error()
}

// MaxRecordBytes bounds one JSON record or CSV cell. A larger one is skipped without being held in memory.
const MaxRecordBytes = 32 << 20

// The reasons for which a record is not read.
var (
	ErrTooLarge  = fmt.Errorf("record larger than %d MiB", MaxRecordBytes>>20)
	ErrJSON      = errors.New("not a valid JSON object")
	ErrNoCode    = errors.New("no known key holds code")
	ErrEmpty     = errors.New("empty function")
	ErrLabel     = errors.New("label is not 0 or 1")
	ErrValue     = errors.New("bad value")
	ErrNotC      = errors.New("not C")
	ErrCPlusPlus = errors.New("not C but C++")
	ErrUnpaired  = errors.New("no matching second version")
)

// because adds particulars to a reason.
func because(reason error, format string, particulars ...any) error {
	return fmt.Errorf("%w: %s", reason, fmt.Sprintf(format, particulars...))
}

// IsRecordError reports whether err concerns one record only.
func IsRecordError(err error) bool {
	_, ok := errors.AsType[*RecordError](err)
	return ok
}
