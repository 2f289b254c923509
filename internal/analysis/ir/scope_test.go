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
