package project

import (
	"slices"

	"github.com/flawgraft/flawgraft/internal/c/cpp"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

// stretch is the text from one directive to the next.
type stretch struct {
	start   int32
	built   cpp.Truth
	packing int8
}

func (f *file) stretchAt(offset int32) stretch {
	at, _ := slices.BinarySearchFunc(f.stretches, offset+1, func(s stretch, offset int32) int {
		return int(s.start - offset)
	})
	if at == 0 {
		return stretch{built: cpp.True}
	}
	return f.stretches[at-1]
}

// Built says whether the build compiles a byte of the view's file. A file that was given by itself lacks its headers,
// so there a guess leaves nothing out.
func (v *View) Built(offset int) (isUnbuilt, isGuess bool) {
	f := &v.files[v.File]
	truth := min(f.built, f.stretchAt(int32(offset)).built)
	if v.IsOneFile() {
		return truth == cpp.False, truth == cpp.Unlikely
	}
	return truth < 0, !truth.IsSure()
}

func keyOfCondition(words []token) (key uint64) {
	for _, t := range words {
		key = syntax.Mix(key+1, uint64(syntax.HashText(t.Text)))
	}
	return key
}

// Holds is the [syntax.Holds] of the view's file. A condition that it has several times has the value of the last.
func (v *View) Holds(words []syntax.Token) bool {
	if holds, isKnown := v.files[v.File].conditions[keyOfCondition(words)]; isKnown {
		return holds
	}
	return cpp.MayHold(words)
}

// Packing returns the limit that "#pragma pack" sets at a byte of the view's file, or 0.
func (v *View) Packing(offset int32) int8 { return v.files[v.File].stretchAt(offset).packing }

// PackingOf is [View.Packing] at the start of one of the file's functions.
func (v *View) PackingOf(function string) int8 {
	if !v.files[v.File].packs {
		return 0
	}
	return v.Packing(v.definitions[v.Lookup(function, syntax.HashText(function)).ID].Start)
}
