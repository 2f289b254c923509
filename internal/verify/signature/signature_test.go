package signature

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

const source = `#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
typedef unsigned char byte;
struct pair { long a, b; };
void buffer(void *user, const byte *data, size_t len) {}
void length_first(int size, const char *text) {}
void range(const char *first, const char *after_last) {}
void string(double scale, const char *text, int flags) {}
void encode(const byte *in, size_t n, char *result) {}
void copy(char *to, const char *from, size_t size) {}
void block(int code_size, const byte *code_block) {}
void fixed_size(const byte *key) {}
void indexed(const char *text, int offset) {}
void short_length(const char *text, unsigned short len) {}
void elements(const void *data, size_t size, size_t count) {}
void named(const char *path, const char *out_path) {}
void opened(FILE *in, FILE *out) {}
void part(FILE *in, long size) {}
void run(const char *command) {}
void variadic(const char *text, ...) {}
void listed(const char *text, va_list rest) {}
void by_value(struct pair p, const char *text) {}
struct pair returns(const char *text) { return (struct pair){0}; }
static void hidden(const char *text) {}
int main(void) { hidden(""); }
`

func TestOnlyBytesWithTheirTrueLengthAreVaried(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("drivers need Linux on x86-64")
	}
	t.Chdir(t.TempDir())
	if err := os.WriteFile("lib.c", []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.CommandContext(t.Context(), "cc", "-g", "lib.c").CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	program, err := os.Open("a.out")
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	var got []string
	for _, p := range Read(program, func(string) bool { return false }) {
		got = append(got, fmt.Sprint(p.Function, " ", p.Shape, " ", p.Data, p.Extent, p.MayGrow, " ",
			filepath.Base(p.File)))
	}
	want := []string{
		"buffer buffer 1 2 true lib.c", "copy buffer 1 2 false lib.c", "encode buffer 0 1 false lib.c",
		"length_first int-buffer 1 0 true lib.c", "named path 0 0 true lib.c", "opened file 0 0 true lib.c",
		"range range 0 1 true lib.c", "string string 0 0 true lib.c",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
