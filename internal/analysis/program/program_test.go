package program_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flawgraft/flawgraft/internal/analysis/program"
	"github.com/flawgraft/flawgraft/internal/c/syntax"
)

func link(archive string) *program.Program {
	var units []*program.Unit
	for _, file := range txtar.Parse([]byte(archive)).Files {
		units = append(units, program.Read(file.Name, string(file.Data)))
	}
	return program.Link(units)
}

var tree = `
-- app/main.c --
` + padding + `
static void helper(char *p) { free(p); }
int main(int argc, char **argv)
{
	struct node *n = NULL;
	if (argc < 2)
		goto out;
	n = node_new(argc);
	pick(n, 3, argc);
	helper(argv[1]);
out:
	node_free(n);
}
-- include/node.h --
#define SLOTS (8)
#define new_block allocate
#define REQUIRE(p) do { if ((p) == NULL) return -1; } while (0)
#define ADVANCE(p, n) ((p) += (n))
typedef struct node { struct node *next, **all; unsigned long id; char name[SLOTS + 1]; union { int a; } u; } node_t;
typedef node_t *handle;
void stop(const char *why) __attribute__((noreturn));
int node_id(const struct node *n);
-- lib/node.c --
static void helper(char *p) { puts(p); }
void *allocate(size_t n) { void *p = malloc(n); if (!p) fail_hard(); return p; }
void fail_hard(void) { fputs("no memory", stderr); exit(1); }
struct node *node_new(int id) { struct node *n = new_block(sizeof *n); n->id = id; return n; }
struct node *node_find(struct node *n, int id) { for (; n; n = n->next) if (n->id == id) return n; return NULL; }
struct node *node_next(struct node *n) { if (!n) return NULL; return n->next; }
void node_free(struct node *n) { if (!n) return; free(n->all); free(n); }
void node_put(struct node *n) { if (--n->refs == 0) node_free(n); }
void node_get(struct node *n) { n->refs++; }
int node_id(const struct node *n) { return n->id; }
int pick(struct node *n, int fixed, int any) { return node_id(n) + fixed + any; }
int get_id(int *id) { if (closed()) return -1; *id = 1; return 0; }
int set_id(int *id) { *id = 1; return 0; }
void enter(struct node *n) { pthread_mutex_lock(&n->lock); }
void guarded(struct node *n) { pthread_mutex_lock(&n->lock); pthread_mutex_unlock(&n->lock); }
`

func TestDeeds(t *testing.T) {
	view := link(tree).From("app/main.c")
	for name, want := range map[string]struct{ has, lacks syntax.Effects }{
		"allocate":  {syntax.ReturnsFresh, syntax.ReturnsNull | syntax.NeverReturns},
		"fail_hard": {syntax.NeverReturns, 0},
		"node_new":  {syntax.ReturnsFresh, syntax.ReturnsNull | syntax.IsPublic},
		"node_find": {syntax.ReturnsNull, syntax.ReturnsFresh},
		"node_next": {syntax.ReturnsField, syntax.ReturnsNull},
		"node_get":  {syntax.CountsUp, 0},
		"node_id":   {syntax.IsPublic | syntax.IsCalled, syntax.ReturnsSame},
		"set_id":    {syntax.ReturnsSame, 0},
		"get_id":    {0, syntax.ReturnsSame},
		"enter":     {syntax.TakesLock, 0},
		"guarded":   {0, syntax.TakesLock | syntax.DropsLock},
		"REQUIRE":   {syntax.IsMacro | syntax.Jumps, 0},
		"ADVANCE":   {syntax.IsMacro, syntax.Jumps | syntax.AssignsOther},
	} {
		if got := view.Summary(name).Does; got&want.has != want.has || got.Has(want.lacks) {
			t.Errorf("%s does %b; want all of %b and none of %b", name, got, want.has, want.lacks)
		}
	}
	if !view.NoReturn("stop") || view.NoReturn("node_id") {
		t.Error("stop, and only stop, is declared not to return")
	}
}

func TestParameters(t *testing.T) {
	p := link(tree)
	of := p.From("app/main.c").Summary
	for what, c := range map[string]struct{ got, want syntax.Params }{
		"node_free frees":            {of("node_free").Frees, 1},
		"node_free touches":          {of("node_free").Touches, 1},
		"node_free follows":          {of("node_free").Follows, 0},
		"node_free gets null":        {of("node_free").GetsNull, 1},
		"node_put frees":             {of("node_put").Frees, 0},
		"node_put drops":             {of("node_put").Drops, 1},
		"pick follows":               {of("pick").Follows, 1},
		"pick gets null":             {of("pick").GetsNull, 0},
		"pick gets anything":         {of("pick").GetsAny, 0b101},
		"allocate is sized by":       {of("allocate").Sizes, 1},
		"get_id skips":               {of("get_id").Skips, 1},
		"get_id sets":                {of("get_id").Sets, 0},
		"set_id sets":                {of("set_id").Sets, 1},
		"REQUIRE rejects":            {of("REQUIRE").Rejects, 1},
		"ADVANCE assigns":            {of("ADVANCE").Assigns, 1},
		"the app's helper frees":     {of("helper").Frees, 1},
		"the library's helper frees": {p.From("lib/node.c").Summary("helper").Frees, 0},
	} {
		if c.got != c.want {
			t.Errorf("%s %b, want %b", what, c.got, c.want)
		}
	}
}

func TestTypesAndConstants(t *testing.T) {
	view := link(tree).From("lib/node.c")
	if value, ok := view.Constant("SLOTS"); !ok || value != 8 {
		t.Errorf("SLOTS is %d, %v", value, ok)
	}
	for _, want := range []syntax.Member{
		{Name: "all", Type: "struct node", Pointers: 2}, {Name: "id", Type: "unsigned long"}, {
			Name: "name", Type: "char", Array: true, Length: "SLOTS + 1 ",
		},
	} {
		if got, _ := view.Type("node_t").Find(want.Name); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if _, ok := view.Type("struct node").Find("a"); ok {
		t.Error("a union's member was taken for the structure's own")
	}
	if alias, _ := view.Type("handle").Alias(); alias.Type != "node_t" || alias.Pointers != 1 {
		t.Errorf("handle is %+v", alias)
	}
}

func TestTheNearestDefinitionCounts(t *testing.T) {
	p := link(`
-- a/x/use.c --
-- a/y/drop.c --
void drop(char *p) { free(p); }
-- b/drop.c --
void drop(char *p) { puts(p); }
-- c/use.c --
`)
	if s := p.From("a/x/use.c").Summary("drop"); s == nil || s.Frees != 1 {
		t.Errorf("from a/x: %+v", s)
	}
	if s := p.From("c/use.c").Summary("drop"); s != nil {
		t.Errorf("two that differ are equally near, but got %+v", s)
	}
}

var padding = "/*" + strings.Repeat(" ", syntax.TellingBytes) + "*/\n"

func TestUnusedFunctions(t *testing.T) {
	code := `
-- NAME/Makefile --
-- NAME/all.h --
int called(void); int pointed_to(void); int uncalled(void); int called_by_the_uncalled(void); int in_a_grammar(void); int in_an_else(void);
-- NAME/parse.y --
start: { in_a_grammar(); }
-- NAME/main.c --
` + padding + `
static inline int spare(void) { return 1; }
static int named_by_a_macro(void) { return 1; }
int called(void) { return 1; }
int pointed_to(void) { return 1; }
int in_a_grammar(void) { return 1; }
int in_an_else(void) { return 1; }
int called_by_the_uncalled(void) { return 1; }
int uncalled(void) { return called_by_the_uncalled(); }
int plugin_entry(void) { return 1; }
int main(void)
{
#ifdef A
	start(called() ? pointed_to : 0);
#else
	in_an_else();
#endif
}
`
	p := link(strings.ReplaceAll(code, "NAME", "tool") + strings.ReplaceAll(code, "NAME",
		"library") + "-- library/library.pc.in --\n")
	for file, want := range map[string][]string{
		"tool/main.c": {"spare", "called_by_the_uncalled", "uncalled"}, "library/main.c": {"spare"},
	} {
		var unused []string
		for _, f := range syntax.Split(strings.SplitN(code, padding, 2)[1]).Functions {
			if p.From(file).Summary(f.Name).Does.Has(syntax.IsUnused) {
				unused = append(unused, f.Name)
			}
		}
		if !slices.Equal(unused, want) {
			t.Errorf("%s: %v are unused, want %v", file, unused, want)
		}
	}
}

func TestUnbuiltCode(t *testing.T) {
	const code = `
#if NEVER || defined(NEVER_EITHER) && HAVE_THING
dead1
#elif HAVE_THING
live1
#else
live2
#endif
#ifndef NEVER
live3
#  ifdef BY_MAKE
live4
#  endif
#else
dead2
#endif
#if defined O_CLOEXEC || NEVER
live5 O_CLOEXEC
#endif
#ifdef BY_TEMPLATE
live6
#endif
`
	const files = "-- Makefile.am --\nCFLAGS = -DBY_MAKE\n-- scripts/options.h.prebuilt --\n#define BY_TEMPLATE\n-- " +
		"a.c --\n" + code
	for settings, knows := range map[string]bool{"-- config.h.in --\n#undef HAVE_THING\n": true, "": false} {
		scope := syntax.Split(code).Scope
		scope.Program = link(settings + files).From("a.c")
		scope.FindUnbuilt(code)
		for _, word := range strings.Fields("dead1 dead2 live1 live2 live3 live4 live5 live6") {
			if got := scope.IsUnbuilt(strings.Index(code, word)); got != (knows && word[0] == 'd') {
				t.Errorf("with settings %v, %s is unbuilt: %v", knows, word, got)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range txtar.Parse([]byte(tree)).Files {
		f.Add(string(file.Data))
	}
	f.Add("#define A(x) x->\n#define B(x) (x)(\nint f(a) { if (a) else *a->; for return ( ) ; x: goto")
	f.Add("int f(void) {" + strings.Repeat("if (a) ", 1000) + "; }")
	f.Fuzz(func(t *testing.T, text string) {
		if program.OfFile(text).Bytes() != int64(len(text)) {
			t.Error("the size is wrong")
		}
	})
}

func TestDefinitionsThatDifferMayAllEndTheProgram(t *testing.T) {
	view := link(`
-- one.h --
#define OUT_OF_MEMORY(p) do { free(p); exit(1); } while (0)
#define COMPLAIN() exit(1)
-- two.h --
#define OUT_OF_MEMORY(p) abort()
#define COMPLAIN() puts("no")
-- use.c --
`).From("use.c")
	if !view.NoReturn("OUT_OF_MEMORY") || view.NoReturn("COMPLAIN") {
		t.Errorf("OUT_OF_MEMORY: %v, COMPLAIN: %v", view.NoReturn("OUT_OF_MEMORY"), view.NoReturn("COMPLAIN"))
	}
}
