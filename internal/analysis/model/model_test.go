package model

import (
	"strings"
	"testing"
)

func TestEveryModelIsWellFormed(t *testing.T) {
	for name, f := range table() {
		has := func(roles string) bool { return strings.ContainsAny(f.Roles, roles) }
		for fault, isFound := range map[string]bool{
			"a buffer without a size": has("wro") && !has("n") && f.Width == 0,
			"a size without a buffer": has("n") && !has("wrotA") && f.Result != Filled,
			"two sizes":               strings.Count(f.Roles, "n") > 1,
			"no first argument":       f.Result == First && f.Roles == "",
			"no two operands":         (f.Result == Sum || f.Result == Product) && len(f.Roles) != 2,
			"no string":               (f.Result == Length || f.Traits.Has(Copies)) && !has("st"),
			"no size to stay within":  (f.Result == Amount || f.Result == Fitted) && !has("n"),
			"no text to measure":      f.Result == Printed && (!has("wWA") || !has("fs")),
			"no way to fail":          has("NXk") && f.Result == Zero,
			"effects, though pure":    f.Traits.Has(Pure) && has("?wWA&N=xXkh-+lu"),
			"no output for its input": f.Traits.Has(Input) && f.Result == Zero && !has("w&?"),
			"an empty range":          f.Lo > f.Hi,
		} {
			if isFound {
				t.Errorf("%s has %s", name, fault)
			}
		}
	}
}

func TestSourcesOfInput(t *testing.T) {
	for isSource, names := range map[bool]string{
		true: `read pread recv recvfrom recvmsg fread fgets gets getc getline getenv scanf fscanf mmap copy_from_user
			memdup_user __input nla_data nla_get_u8 nla_get_u64 readb readl ioread32 SSL_read BIO_read gzread`,
		false: `atoi strtol ntohl get_unaligned get_unaligned_be16 be32_to_cpu sscanf kstrtoint memcpy strdup
			rand write`,
	} {
		for name := range strings.FieldsSeq(names) {
			if f := Of(name); f == nil || f.Traits.Has(Input) != isSource {
				t.Errorf("%s: got %+v", name, f)
			}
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
	for _, text := range []string{"number(x): free\n  free\n", "number(x) speedy: free\n", "numeral(x): free\n",
		"number(!): free\n", "number(0): free\n", "number(x) 1..many: free\n"} {
		if err := parse(text, 0, map[string]*Function{}); err == nil {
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
		{"get_be16", 1, Data, "r", 0},
		{"get_be16", 2, Number, "", 0},
		{"read_base64", 1, Number, "", 0},
		{"widget_new", 2, Handle, "", 0},
		{"queue_lock", 2, Number, "l.", 0},
		{"queue_lock_irqsave", 2, Number, "l=", 0},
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
