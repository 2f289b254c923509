package dataset

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// ColumnMap gives a file's columns our meanings, as --map OURS=THEIRS does. It is a flag's value: its zero value
// and nil map nothing. After the last Set it is safe for concurrent use.
type ColumnMap struct{ mappings []*mapping }

type mapping struct {
	ours, theirs string
	field        field
	found        atomic.Bool
}

// Set adds one OURS=THEIRS, or several that are joined by commas.
func (m *ColumnMap) Set(text string) error {
	parts := strings.Split(text, ",")
	if len(parts) != strings.Count(text, "=") { // the comma is part of a name
		parts = []string{text}
	}
	for _, part := range parts {
		ours, theirs, _ := strings.Cut(part, "=")
		added := &mapping{ours: strings.TrimSpace(ours), theirs: strings.TrimSpace(theirs), field: fieldNamed(ours)}
		switch {
		case added.theirs == "":
			return fmt.Errorf("%q is not OURS=THEIRS, as in func=source_code", part)
		case added.field == ignored:
			return fmt.Errorf("%q is none of our keys, such as func, target, vulnerable, fixed, id, cwe, commit or "+
				"prediction; ours comes first, as in func=source_code", added.ours)
		case slices.ContainsFunc(m.mappings, func(other *mapping) bool {
			return other.field == added.field || plainName(other.theirs) == plainName(added.theirs)
		}):
			return fmt.Errorf("%q maps a key or a column for the second time", part)
		}
		m.mappings = append(m.mappings, added)
	}
	return nil
}

func (m *ColumnMap) String() string {
	var parts []string
	for _, each := range m.all() {
		parts = append(parts, each.ours+"="+each.theirs)
	}
	return strings.Join(parts, ",")
}

// Type names the flag's value in help.
func (*ColumnMap) Type() string { return "OURS=THEIRS" }

func (m *ColumnMap) all() []*mapping {
	if m == nil {
		return nil
	}
	return m.mappings
}

// CheckUsed fails if nothing that has been read had a column that was mapped, which is then likely misspelt.
func (m *ColumnMap) CheckUsed() error {
	for _, each := range m.all() {
		if !each.found.Load() {
			return fmt.Errorf("--map %s=%s: no input has a column %[2]q", each.ours, each.theirs)
		}
	}
	return nil
}

// fieldOf returns a column's meaning, and whether it was mapped.
func (m *ColumnMap) fieldOf(name string) (f field, mapped bool) {
	for _, each := range m.all() {
		if plainName(each.theirs) == plainName(name) {
			each.found.Store(true)
			return each.field, true
		}
	}
	return fieldNamed(name), false
}

// overrules reports whether a column that was mapped to f takes the place of one whose own name means other.
func (f field) overrules(other field) bool {
	switch {
	case f == fieldFunc:
		return other.isCode()
	case f.isLabel():
		return other.isLabel()
	}
	return f == other
}
