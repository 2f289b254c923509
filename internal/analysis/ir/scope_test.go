package ir_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestASessionReadsTheSameAfterMakingRoom(t *testing.T) {
	const macros = 50_000
	var text strings.Builder
	text.WriteString("struct pair { int a; long b; };\n")
	for i := range macros {
		fmt.Fprintf(&text, "#define m%d (%d + sizeof(struct pair))\n", i, i)
	}
	session, trims := scopeOf(text.String()).Session, 0
	for i := range macros {
		if got := valueIn(t, session.Scope(0), fmt.Sprintf("m%d + m0", i)); got != int64(i+32) {
			t.Fatalf("m%d + m0 is %d", i, got)
		}
		if session.Trim() {
			trims++
		}
	}
	if trims != 1 {
		t.Errorf("room was made %d times, want once", trims)
	}
}

// Workers come to a declaration by different names, and must all read the same.
func TestATableHasItsLengthWhicheverOfItsNamesComesFirst(t *testing.T) {
	for _, c := range []struct {
		declaration, first string
		want               int64
	}{
		{"static struct row { int a, b; } table[] = {{1, 2}, {3, 4}, {5, 6}};", "sizeof(struct row)", 24},
		{"static struct row { int a, b; } table[] = {[4] = {1, 2}};", "sizeof(struct row)", 40},
		{"enum { OFF, ON } table[] = {ON, OFF, ON};", "ON", 12},
	} {
		for _, first := range []string{"0", c.first} {
			scope := scopeOf(c.declaration)
			valueIn(t, scope, first)
			if got := valueIn(t, scope, "sizeof table"); got != c.want {
				t.Errorf("%s: after %s the size is %d, want %d", c.declaration, first, got, c.want)
			}
		}
	}
}
