package git

import (
	"fmt"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func TestChanges(t *testing.T) {
	const body = "(char *p, int n) { for (int i = 0; i < n; i++) p[i] ^= key[i % 8];"
	for name, c := range map[string]struct{ before, after, want string }{
		"moved":             {"a() { x; } b() { y; }", "b() { y; } a() { x; }", ""},
		"replaced":          {"a() { x = 1; }", "void b(int n) { while (n--) y(); }", ""},
		"renamed and fixed": {"a" + body + " }", "b" + body + " wipe(); }", "a>b:false "},
		"only renamed":      {"a" + body + " }", "b" + body + " }", "a>b:true "},
		"commented":         {"a() { x; }", "a() { x; /* y */ }", "a>a:true "},
		"one of two branches": {
			"#if A\na() { x; }\n#else\na() { y; }\n#endif", "#if A\na() { x; }\n#else\na() { if (y) y; }\n#endif",
			"a>a:false ",
		},
	} {
		got := ""
		for _, change := range Changes(syntax.Split(c.before).Functions, syntax.Split(c.after).Functions) {
			got += fmt.Sprintf("%s>%s:%v ", change.Before.Name, change.After.Name, change.Cosmetic)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestIsTest(t *testing.T) {
	for path, want := range map[string]bool{
		"Tests/a.c": true, "src/unit-tests/a.c": true, "test_a.c": true, "a_fuzzer.c": true, "test12.c": true,
		"latest.c": false, "attest/a.c": false, "bit_test_ops.c": false,
	} {
		if IsTest(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestIsRevert(t *testing.T) {
	for message, want := range map[string]bool{
		`Revert "Fix"`: true, "net: revert the fix": true, "Undo\n\nThis reverts commit 1234567.": true,
		"Revert \"Revert \"Fix\"\"\n\nThis reverts commit 1234567.": false, "Fix an overflow in revert_file": false,
		"revert_file: fix an overflow": false,
	} {
		if IsRevert(message) != want {
			t.Errorf("%q: want %v", message, want)
		}
	}
}

func TestProjectOf(t *testing.T) {
	for address, want := range map[string]string{
		"git@example.org:a/b.git": "a/b", "https://user:token@example.org/b/": "example.org/b",
	} {
		if got := ProjectOf(address); got != want {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
