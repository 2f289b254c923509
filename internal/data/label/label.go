// Package label keeps what raters said of samples.
//
// A folder's labels are an append-only log, shared under advisory file locks.
// A label names its sample by the code alone, so it holds whatever else
// happens to the sample: a verdict from verify, another id, a merge.
package label

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
)

// File is the name of the labels in a folder of samples.
const File = dataset.LabelsFile

// format is the version of a line of File.
const format = 1

// Key names a pair by its code.
type Key uint64

// KeyOf is the key of a pair. Labels store it, so it must never change.
func KeyOf[Text string | []byte](fixed, vulnerable Text) Key {
	var digest xxhash.Digest
	digest.Reset()
	for _, side := range [...][]byte{[]byte(fixed), {0}, []byte(vulnerable)} {
		if !utf8.Valid(side) {
			side = []byte(string([]rune(string(side)))) // as JSON holds it
		}
		_, _ = digest.Write(side)
	}
	return Key(digest.Sum64())
}

func (k Key) String() string { return fmt.Sprintf("%016x", uint64(k)) }

// MarshalText writes the key as 16 hexadecimal digits.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Key) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 16, 64)
	*k = Key(value)
	if err != nil {
		return fmt.Errorf("%.40q is not an item's name, which is 16 hexadecimal digits", text)
	}
	return nil
}

// Task is a question that raters answer.
type Task string

// The tasks.
const (
	TaskVerdict Task = "verdict"
	TaskRealism Task = "realism"
)

// Verdict says whether a variant is vulnerable.
type Verdict string

// The verdicts.
const (
	Vulnerable    Verdict = "vulnerable"
	NotVulnerable Verdict = "not-vulnerable"
	Unsure        Verdict = "unsure"
)

// Domain says whether a flaw could arise in any program, or needs one of a certain purpose.
type Domain string

// The domains.
const (
	Generic  Domain = "generic"
	Specific Domain = "domain-specific"
)

// MostRealistic is the highest confidence that a developer made a flaw. The lowest is 1.
const MostRealistic = 4

const (
	maxNote = 4000
	maxName = 64
)

// Answer is what a rater said. An empty one takes an earlier one back.
type Answer struct {
	Verdict Verdict `json:"verdict,omitzero"`
	Domain  Domain  `json:"domain,omitzero"`
	Realism int     `json:"realism,omitzero"`
	Note    string  `json:"note,omitzero"`
}

// IsGiven reports whether there is more than a note.
func (a Answer) IsGiven() bool { return a.Verdict != "" || a.Realism != 0 }

// Standing is a rater's answer as it is now.
type Standing struct {
	Answer
	// Revision is another each time that the rater gives or takes back a verdict or a rating. A note leaves it.
	Revision int `json:"revision,omitzero"`
}

// followedBy is what stands after the rater's next label, which is at a place in the file.
func (s Standing) followedBy(next Answer, place int) Standing {
	noted := s.Answer
	if noted.Note = next.Note; noted == next && s.Note != next.Note {
		return Standing{next, s.Revision}
	}
	return Standing{next, place}
}

// Change is a part of an answer. What is nil stays as it was. Domain goes with Verdict.
type Change struct {
	Verdict *Verdict `json:"verdict"`
	Domain  Domain   `json:"domain"`
	Realism *int     `json:"realism"`
	Note    *string  `json:"note"`
	// NoteWas is the note that Note was edited from. If another stands by now, neither is lost.
	NoteWas *string `json:"note_was"`
	// IfRevision keeps the change from being made to any other revision of the answer.
	IfRevision *int `json:"if_revision"`
}

func (c Change) applyTo(a Answer) Answer {
	if c.Verdict != nil {
		a.Verdict, a.Domain = *c.Verdict, c.Domain
	}
	a.Realism = *cmp.Or(c.Realism, &a.Realism)
	switch {
	case c.Note == nil:
	case c.NoteWas == nil || *c.NoteWas == a.Note || strings.Contains(*c.Note, a.Note):
		a.Note = *c.Note
	case !strings.HasPrefix(a.Note, *c.Note) && !strings.HasSuffix(a.Note, "\n"+*c.Note):
		a.Note += "\n" + *c.Note
	}
	return a
}

// Check says what is wrong with an answer to a task.
func (a Answer) Check(task Task) error {
	switch {
	case task == TaskRealism && (a.Verdict != "" || a.Domain != ""):
		return errors.New("this review asks for realism, not for a verdict")
	case task == TaskVerdict && a.Realism != 0:
		return errors.New("this review asks for a verdict, not for realism")
	case !slices.Contains([]Verdict{"", Vulnerable, NotVulnerable, Unsure}, a.Verdict):
		return fmt.Errorf("the verdict is %s, %s or %s, not %.40q", Vulnerable, NotVulnerable, Unsure, a.Verdict)
	case !slices.Contains([]Domain{"", Generic, Specific}, a.Domain):
		return fmt.Errorf("the domain is %s or %s, not %.40q", Generic, Specific, a.Domain)
	case a.Domain != "" && a.Verdict != Vulnerable:
		return errors.New("only a vulnerable variant has a domain")
	case a.Realism < 0 || a.Realism > MostRealistic:
		return fmt.Errorf("realism is from 1 to %d, not %d", MostRealistic, a.Realism)
	case utf8.RuneCountInString(a.Note) > maxNote:
		return fmt.Errorf("a note has at most %d characters", maxNote)
	}
	return nil
}

// Rater is a person or a model.
type Rater struct {
	Name  string `json:"rater"`
	Model bool   `json:"model"`
}

// String is the name, with a mark if it is a model's.
func (r Rater) String() string {
	if r.Model {
		return r.Name + " (model)"
	}
	return r.Name
}

// Label is one line of File.
type Label struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Rater
	Task Task `json:"task"`
	Item Key  `json:"item"`
	// ID is the sample's id at the time, for whoever reads the file. Item alone decides what is meant.
	ID string `json:"id,omitzero"`
	// Blind is set if the rater had been shown nothing of the item but its code.
	Blind bool `json:"blind"`
	// SawOthers is set if the rater had been shown another rater's label of the item, or figures that rest on it.
	SawOthers bool `json:"saw_others,omitzero"`
	// Draw is the random sample that the rater was working through, if any.
	Draw Draw `json:"draw,omitzero"`
	Answer

	// Order is the place in the file, from 1, at which the rater answered; a later change of mind does not move it.
	Order int `json:"-"`
	// Independent is the rater's last verdict from before seeing another's, if any.
	Independent Verdict `json:"-"`
}

func checkName(name string) error {
	if name == "" || utf8.RuneCountInString(name) > maxName || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("a rater needs a name of 1 to %d printable characters", maxName)
	}
	return nil
}
