package dataset

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestTokensBesideAreThoseOfTheText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "\nx", "\ny;\n", "\n#if A", "#", " ", "\r", "\\", "/*", "*/", "/", "\"", "1", "-", "{", "\ufeff",
	})
	rapid.Check(t, func(t *rapid.T) {
		part := func(name string) string { return strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(t, name), "") }
		start, end := "f\ng"+part("start"), part("end")+"\n}"
		text, other := start+part("own")+end, start+part("other")+end
		if got := tokensBeside(text, other, syntax.Tokenize(other)); !slices.Equal(got, syntax.Tokenize(text)) {
			t.Fatalf("%q beside %q gives %v", text, other, got)
		}
	})
}
