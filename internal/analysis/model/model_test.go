package model

import (
	"strings"
	"testing"
)

func TestEveryModelIsWellFormed(t *testing.T) {
	const results = " number block zeroed filled handle descriptor found valid first length amount status printed " +
		"fitted character parsed data16 data32 data64 zero "
	for name, f := range table() {
		if !strings.Contains(results, " "+string(f.Result)+" ") {
			t.Errorf("%s has the unknown result %q", name, f.Result)
		}
		if rest := strings.Trim(f.Roles, ".?wroWAstfpd&ncavxXh-+lu/g"); rest != "" {
			t.Errorf("%s has the unknown role %c", name, rest[0])
		}
		if strings.ContainsAny(f.Roles, "wro") && f.Place(Size) < 0 && f.Width == 0 {
			t.Errorf("%s has a buffer without a size", name)
		}
		if (f.Result == Block || f.Result == Zeroed) && f.Place(Allocated) < 0 {
			t.Errorf("%s allocates no size", name)
		}
	}
}

func TestLibraryRoles(t *testing.T) {
	for _, c := range []struct {
		name  string
		place int
		want  Role
	}{
		{"memcpy", 0, Written}, {"bcopy", 0, Read}, {"fread", 2, Count}, {"realloc", 0, Resized},
		{"devm_kfree", 0, Plain}, {"devm_kfree", 1, Freed}, {"sscanf", 4, Set}, {"printf", 4, Plain},
	} {
		if got := Of(c.name).Role(c.place); got != c.want {
			t.Errorf("argument %d of %s has the role %c, not %c", c.place, c.name, got, c.want)
		}
	}
	if Of("my_memcpy") != nil {
		t.Error("a guess passes for a model")
	}
}

func TestFaultyTables(t *testing.T) {
	for _, text := range []string{"number(x): free\n  free\n", "number(x) speedy: free\n"} {
		if _, err := parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestGuess(t *testing.T) {
	for _, c := range []struct {
		name      string
		arguments int
		result    Result
		roles     string
		traits    Traits
	}{
		{"ssl_memcpy", 3, First, "wrn", 0},
		{"ssl_memcpy", 4, Number, "", 0},
		{"xmalloc", 1, Block, "a", NoFail},
		{"xmlMalloc", 1, Block, "a", 0},
		{"my_sprintf", 4, Printed, "Wf", Terminates},
		{"xasprintf", 3, Number, "", 0},
		{"my_free", 1, Number, "x", 0},
		{"connection_free", 1, Number, "-", 0},
		{"count_free", 1, Number, "", 0},
		{"slot_is_free", 1, Number, "", 0},
		{"get_be16", 1, Data16, "r", 0},
		{"get_be16", 2, Number, "", 0},
		{"read_base64", 1, Number, "", 0},
		{"widget_new", 2, Handle, "", 0},
		{"queue_lock", 2, Number, "l.", 0},
		{"queue_unlock", 1, Number, "u", 0},
		{"queue_block", 1, Number, "", 0},
		{"node_get", 1, Number, "+", 0},
		{"get_name", 1, Number, "", 0},
		{"log_fatal", 1, Number, "", NoReturn},
		{"is_empty", 1, Number, "", Pure},
		{"", 0, Number, "", 0},
	} {
		f := Guess(c.name, c.arguments)
		if f.Result != c.result || f.Roles != c.roles || f.Traits != c.traits || !f.Guessed {
			t.Errorf("%s with %d arguments: got %+v", c.name, c.arguments, f)
		}
	}
}
