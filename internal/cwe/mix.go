package cwe

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Family is a broad kind of flaw, by which samples are compared with real fixes. Each weakness is in exactly one,
// unlike in the looser groups of Related.
type Family string

// The families.
const (
	FamilyBounds      Family = "bounds"
	FamilyInteger     Family = "integer"
	FamilyNull        Family = "null"
	FamilyLifetime    Family = "lifetime"
	FamilyLeak        Family = "leak"
	FamilyUninit      Family = "uninit"
	FamilyLock        Family = "lock"
	FamilyErrcheck    Family = "errcheck"
	FamilyAccess      Family = "access"
	FamilyTermination Family = "termination"
	FamilyOther       Family = "other"
)

var familyMembers = map[Family][]int{
	FamilyBounds: {
		118, 119, 120, 121, 122, 123, 124, 125, 126, 127, 129, 130, 131, 170, 193, 242, 467, 785, 786, 787, 788, 805,
		806, 823,
	},
	FamilyInteger:     {128, 189, 190, 191, 192, 194, 195, 196, 197, 369, 680, 681, 682, 1335},
	FamilyNull:        {476, 690},
	FamilyLifetime:    {415, 416, 562, 590, 672, 675, 761, 762, 763, 825, 911, 1341},
	FamilyLeak:        leakFamily,
	FamilyUninit:      {200, 456, 457, 665, 824, 908, 909},
	FamilyLock:        {362, 364, 366, 367, 413, 662, 667, 764, 765, 832, 833},
	FamilyErrcheck:    {252, 253, 390, 391, 703, 754, 755},
	FamilyAccess:      {22, 23, 36, 59, 264, 269, 284, 285, 287, 732, 862, 863},
	FamilyTermination: {674, 834, 835},
}

// FamilyOf is the family of a weakness. A sample counts under that of its first.
func FamilyOf(id int) Family {
	for family, members := range familyMembers {
		if slices.Contains(members, id) {
			return family
		}
	}
	return FamilyOther
}

// EditSize is a range of the number of lines that an edit changes.
type EditSize string

// The sizes.
const (
	SizeOneLine  EditSize = "1 line"
	SizeTwoLines EditSize = "2 lines"
	SizeFewLines EditSize = "3 to 5 lines"
	SizeBlock    EditSize = "6 to 10 lines"
	SizeLarge    EditSize = "11 lines or more"
)

// SizeOf is the size of an edit that changes so many lines.
func SizeOf(lines int) EditSize {
	switch {
	case lines <= 1:
		return SizeOneLine
	case lines == 2:
		return SizeTwoLines
	case lines <= 5:
		return SizeFewLines
	case lines <= 10:
		return SizeBlock
	}
	return SizeLarge
}

// LinesChanged counts the lines that a diff removes, adds or replaces. Blank lines and indentation do not count.
func LinesChanged(before, after string) (lines int) {
	for _, change := range lcs.DiffLines(trimmedLines(before), trimmedLines(after)) {
		lines += max(change.End-change.Start, change.ReplEnd-change.ReplStart)
	}
	return lines
}

func trimmedLines(code string) []string {
	lines := make([]string, 0, strings.Count(code, "\n")+1)
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// Share is the part of a whole, from 0 to 1, that is of one kind.
type Share[Kind ~string] struct {
	Kind  Kind
	Share float64
}

// Mix divides real fixes by kind.
type Mix[Kind ~string] struct {
	// Fixes is the number that the shares were measured on.
	Fixes  int
	Shares []Share[Kind]
}

// Of is the share of one kind.
func (m Mix[Kind]) Of(kind Kind) float64 {
	for _, s := range m.Shares {
		if s.Kind == kind {
			return s.Share
		}
	}
	return 0
}

// The mix of real security fixes that change one function. They come from CVEfixes, Big-Vul, ARVO and the other
// public collections that the built-in model learnt from, and none is in a test split.
//
// Families and triggers are of 120 fixes drawn at random from the validation split, less 6 that were not about
// security. They are model-labelled, once each, from the diff alone, so a share is good to about 9 points either way.
// Sizes are by LinesChanged, on all such fixes of the training split.
var (
	RealFamilies = Mix[Family]{114, []Share[Family]{
		{FamilyBounds, 0.333}, {FamilyLifetime, 0.140}, {FamilyNull, 0.096}, {FamilyInteger, 0.088},
		{FamilyUninit, 0.079}, {FamilyAccess, 0.061}, {FamilyLeak, 0.061}, {FamilyErrcheck, 0.026},
		{FamilyTermination, 0.018}, {FamilyLock, 0.009}, {FamilyOther, 0.088},
	}}
	// RealTriggers is by the values of schema.Trigger.
	RealTriggers = Mix[string]{114, []Share[string]{
		{"input", 0.658}, {"failure", 0.096}, {"race", 0.061}, {"ordinary", 0.158}, {"always", 0.026},
	}}
	RealSizes = Mix[EditSize]{3783, []Share[EditSize]{
		{SizeOneLine, 0.252}, {SizeTwoLines, 0.178}, {SizeFewLines, 0.254}, {SizeBlock, 0.177}, {SizeLarge, 0.139},
	}}
)

// IsRace reports whether a weakness is a race condition, and not a wrong use of a lock.
func IsRace(id int) bool { return 362 <= id && id <= 367 && id != 365 }

// IsCore reports whether a family is one of those that matter most. The others are measured against them.
func IsCore(f Family) bool { return f == FamilyBounds || f == FamilyInteger || f == FamilyLifetime }
