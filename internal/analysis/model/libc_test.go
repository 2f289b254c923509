package model

import (
	_ "embed" // the harness
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flawgraft/flawgraft/internal/c/ctype"
)

//go:embed testdata/harness.c
var harness string

// runC puts statements into the harness, and returns the lines that it prints.
func runC(t *testing.T, statements string) []string {
	t.Helper()
	compiler, err := exec.LookPath("cc")
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("the models are of Linux's C library, and need a compiler")
	}
	folder := t.TempDir()
	text := strings.Replace(harness, "STATEMENTS", statements, 1)
	if err := os.WriteFile(filepath.Join(folder, "main.c"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var output []byte
	for _, command := range [][]string{{compiler, "-w", "-fno-builtin", "-pthread", "main.c"}, {"./a.out"}} {
		run := exec.CommandContext(t.Context(), command[0], command[1:]...)
		run.Dir = folder
		if output, err = run.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v, after\n%s", command[0], err, output[max(len(output)-2000, 0):])
		}
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// runnable lists the calls that are tried. An argument that is left out, or is _, is made from its role.
const runnable = `malloc calloc aligned_alloc(16,_) realloc reallocarray strdup strndup wcsdup posix_memalign(_,16,8)
	memcpy memmove mempcpy memccpy(_,text(30),_,_) bcopy memset bzero explicit_bzero memcmp bcmp memchr memrchr
	strcpy stpcpy strcat strncpy stpncpy strncat strlen strnlen strspn strcspn strcmp strcasecmp strcoll strncmp(_,_,2)
	strchr strrchr strchrnul strstr strcasestr strpbrk strerror gai_strerror basename dirname fnmatch(_,_,0)
	wmemcpy wmemmove wmemset wmemcmp wmemchr wcscpy wcscat wcsncpy wcsncat wcslen wcsnlen wcsspn wcscspn wcschr wcsstr
	mbstowcs(buffer,_,_) atoi atol strtol(_,_,16) strtoul(_,_,16) sscanf(_,"%d",&slot) ffs ffsl abs rand random
	ntohs ntohl htons htonl sprintf snprintf asprintf fprintf(sink,_) strftime(_,_,"%F",&moment) ctime_r(&slot,_)
	fread(_,_,_,stream) fwrite(_,_,_,sink) fgets(_,_,stream) fgetc(stream) getc(stream) fputc(_,sink) fputs(_,sink)
	fseek(stream,_,0) ftell(stream) fileno(stream) fflush(sink) getenv fopen(_,"r") opendir open(_,O_RDONLY)
	read(fd,_,_) pread(fd,_,_,_) write(fileno(sink),_,_) read(-1,_,_) dup(-1) close(-1) lseek(fd,_,0) isatty(fd)
	recv(datagram(),_,_,0) stat(_,&record) fstat(fd,&record) access(_,0)
	readlink("/proc/self/cwd",_,_) getcwd(buffer,_) realpath(_,buffer) gethostname getpid getpagesize umask(022)
	inet_ntop(AF_INET6,text(16),_,_) inet_pton(AF_INET,_,&slot) inet_aton inet_addr
	pthread_mutex_trylock(&lock) pthread_mutex_init(&lock,0) sigemptyset(&record) time`

// trial is a call, and what its arguments were. Lengths are in characters.
type trial struct {
	*Function
	code                   string
	size, count, allocated int64
	// source is the length of the first string or of what the format prints, and before that of the buffer's.
	source, before int64
}

func newTrial(random *rand.Rand, pattern string) *trial {
	name, given, _ := strings.Cut(strings.TrimSuffix(pattern, ")"), "(")
	c := &trial{Function: Of(name), size: random.Int64N(24), count: 1, allocated: 1 + random.Int64N(99), source: -1}
	arguments := strings.Split(given, ",")
	if given == "" {
		arguments = slices.Repeat([]string{"_"}, len(c.Roles))
	}
	for place, argument := range arguments {
		if argument == "_" {
			arguments[place] = c.argument(random, place)
		}
	}
	c.code = name + "(" + strings.Join(arguments, ", ") + ")"
	return c
}

func (c *trial) argument(random *rand.Rand, place int) string {
	length, role := random.Int64N(20), c.Role(place)
	if c.optional>>place&1 != 0 && random.IntN(3) == 0 {
		return "NULL"
	}
	switch role {
	case Written, Copied:
		return "buffer"
	case Appended:
		c.before = length
		return fmt.Sprintf("started(%d, %d)", length, c.Unit)
	case Read, Sent: // the harness faults at a read past these
		return fmt.Sprintf("characters(%d * count, %d, 0)", c.size, c.Unit)
	case String, Prefix:
		unit, isCut := c.Unit, role == Prefix && c.Place(Size) >= 0 && length >= c.size
		if c.Name == "mbstowcs" {
			unit = 1
		} else if strings.HasPrefix(c.Name, "wcs") {
			unit = 4
		}
		if c.source < 0 {
			c.source = length
		}
		if isCut {
			return fmt.Sprintf("characters(%d, %d, 0)", c.size, unit)
		}
		return fmt.Sprintf("characters(%d, %d, 1)", length, unit)
	case Format:
		c.source = length + int64(len("[]"))
		return fmt.Sprintf(`"[%%s]", characters(%d, 1, 1)`, length)
	case Path:
		return []string{`"main.c"`, `"."`, `"missing"`}[random.IntN(3)]
	case Size:
		return strconv.FormatInt(c.size, 10)
	case Count:
		c.count = 1 + random.Int64N(3)
		return "count"
	case Allocated:
		return strconv.FormatInt(c.allocated, 10)
	case Resized:
		return "malloc(8)"
	case Set, Opened:
		return "(void *)&slot"
	default:
		return []string{"0", "1", "'a'", "'c'", "-1", "0x12345", "INT_MIN"}[random.IntN(7)]
	}
}

// outcome is what the harness saw. written is the end of the last byte of the buffer that changed, and length that of
// its string in bytes. For a new block, room is its size and the other two are of its contents.
type outcome struct{ result, isBuffer, written, length, room int64 }

func (c *trial) statement() string {
	call, block := "(long)"+c.code, 0
	switch c.Result {
	case Zero:
		call = "(" + c.code + ", 0)"
	case Block, Zeroed, Filled:
		block = 1
	default:
	}
	return fmt.Sprintf("begin(%q, %d); end(%s, %d, %d);\n", c.code, c.count, call, c.Unit, block)
}

// taken returns the characters that the call takes from its source.
func (c *trial) taken() int64 {
	if c.Place(Prefix) >= 0 {
		return min(c.source, c.size)
	}
	return c.source
}

func (c *trial) givesAsModelled(o outcome) bool {
	if lo, hi := c.Type.Range(); c.Type.Kind == ctype.Int && c.Type.Bits < 64 && (o.result < lo || o.result > hi) ||
		o.result < c.Lo || o.result > c.Hi {
		return false
	}
	switch c.Result {
	case First:
		return o.isBuffer == 1
	case Valid:
		return o.result != 0
	case Length:
		return o.result == c.taken() || len(c.Roles) == 2 && c.Place(Size) < 0 && o.result < c.source
	case Printed:
		return o.result == c.before+c.source
	case Fitted:
		return o.result < max(c.size, 1)
	case Amount:
		if c.Place(Count) >= 0 {
			return o.result <= c.count
		}
		return -1 <= o.result && o.result <= c.size
	case Descriptor:
		return o.result >= -1
	case Truth:
		return o.result == 0 || o.result == 1
	case Block, Zeroed, Filled:
		if c.Traits.Has(Copies) {
			return o.length == c.taken()*c.Unit && o.room > o.length
		}
		return o.room >= c.allocated*c.count && (c.Result != Zeroed || o.written == 0)
	default:
		return true
	}
}

func (c *trial) writesAsModelled(o outcome) bool {
	size, text := c.size*c.count*c.Unit, (c.before+c.taken()+1)*c.Unit
	switch {
	case o.room > 0:
		return true
	case !strings.ContainsAny(c.Roles, "wWA"):
		return o.written == 0
	case c.Place(Copied) >= 0 || c.Place(Appended) >= 0:
		return o.written == text && o.length == text-c.Unit
	case c.Width > 0 && c.Place(Size) < 0:
		size = c.Width
	case c.Width > 0:
		size = min(size, c.Width)
	}
	hasFailed := o.result == 0 && c.Result != Printed || o.written == 0
	return (o.written == size || o.written < size && c.Traits.Has(Partial)) &&
		(!c.Traits.Has(Terminates) || hasFailed || o.length < o.written) &&
		(!c.Traits.Has(Clears) || size == 0 || o.length == 0)
}

func TestModelsAgainstTheLibrary(t *testing.T) {
	const rounds = 12
	random := rand.New(rand.NewPCG(1, 2))
	var trials []*trial
	var statements strings.Builder
	for pattern := range strings.FieldsSeq(runnable) {
		for range rounds {
			trials = append(trials, newTrial(random, pattern))
			statements.WriteString(trials[len(trials)-1].statement())
		}
	}
	lines := runC(t, statements.String())
	if len(lines) != len(trials) {
		t.Fatalf("%d lines for %d calls", len(lines), len(trials))
	}
	gaveNull := map[string]bool{}
	for i, c := range trials {
		var o outcome
		_, numbers, _ := strings.Cut(lines[i], " -> ")
		if _, err := fmt.Sscan(numbers, &o.result, &o.isBuffer, &o.written, &o.length, &o.room); err != nil {
			t.Fatal(lines[i], err)
		}
		if !c.givesAsModelled(o) || !c.writesAsModelled(o) {
			t.Errorf("%s: got %+v, against %+v", c.code, o, *c.Function)
		}
		if c.Result == Found && c.Traits.Has(Pure) || c.Result == Handle {
			gaveNull[c.Name] = gaveNull[c.Name] || o.result == 0
		}
	}
	for name, isSeen := range gaveNull {
		if !isSeen {
			t.Errorf("%s never gave null", name)
		}
	}
}

func TestPrintedLengthsAgainstTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	type printing struct {
		format string
		lo, hi int64
	}
	var all []printing
	var statements strings.Builder
	for range 1500 {
		format := "%" + pick("", "", "-", "+", " ", "#", "0") + pick("", "", "3", "12") + pick("", "", ".", ".5") +
			pick("", "", "h", "hh", "l", "ll", "z") + pick("d", "i", "u", "o", "x", "X")
		n := int64(random.Uint64()) >> random.IntN(64)
		p := printing{format, n, n}
		if random.IntN(2) == 0 && n > math.MinInt64/2 && n < math.MaxInt64/2 {
			p.lo, p.hi = n-random.Int64N(1<<random.IntN(40)), n+random.Int64N(1<<random.IntN(40))
		}
		all = append(all, p)
		fmt.Fprintf(&statements, "printf(\"%%d\\n\", snprintf(NULL, 0, %q, %dL));\n", format, n)
	}
	exact := 0
	for i, line := range runC(t, statements.String()) {
		got, _ := strconv.ParseInt(line, 10, 64)
		c := slices.Collect(Conversions(all[i].format, Format))[0]
		fewest, most := c.Characters(all[i].lo, all[i].hi)
		if got < fewest || got > most || c.Length != len(all[i].format) {
			t.Errorf("%+v: got %d, not %d to %d", all[i], got, fewest, most)
		} else if fewest == most {
			exact++
		}
	}
	if exact < len(all)/4 {
		t.Errorf("only %d lengths are exact", exact)
	}
}
