package srctree

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/flawgraft/flawgraft/internal/data/dataset"
	"github.com/flawgraft/flawgraft/internal/data/schema"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func take(t *testing.T, script string) (dir string, s *Snapshot) {
	dir = t.TempDir()
	shell(t, dir, "mkdir src; cd src; "+script)
	s, err := Take(filepath.Join(dir, "src"), NotSource)
	if err != nil {
		t.Fatal(err)
	}
	return dir, s
}

func TestMirrorMendsACopyAndNeverLeadsBack(t *testing.T) {
	dir, s := take(t, `mkdir sub .git; echo a >sub/a; echo b >b; echo c >c; chmod 444 b; mkfifo pipe
		ln -s "$PWD/sub" absolute; ln -s ../src/b around; echo out >../outside; ln -s ../outside out
		mkdir ../far; echo far >../far/file; ln -s ../far far; ln -s . ../far/loop; ln -s .. up; ln -s ../gone nowhere`)
	target := filepath.Join(dir, "deep", "copy")
	for range 2 {
		if err := s.Mirror(target, nil); err != nil {
			t.Fatal(err)
		}
		if got, want := shell(t, target, "echo $(LC_ALL=C ls -A); cat absolute/a around c out far/file"),
			"absolute around b c far out sub\na\nb\nc\nout\nfar\n"; got != want {
			t.Errorf("the copy has %q, not %q", got, want)
		}
		shell(t, target,
			"echo x >out; echo x >far/file; echo x >nowhere; echo x >absolute/a; echo longer >around; rm c; mkdir c "+
				"new; touch new/file; chmod 500 new")
	}
	if got := shell(t, s.Root, "cat sub/a b out far/file; ls .."); got != "a\nb\nout\nfar\ndeep\nfar\noutside\nsrc\n" {
		t.Errorf("the source now has %q", got)
	}
	if err := Remove(target); err != nil {
		t.Error(err)
	} else if _, err := os.Stat(target); err == nil {
		t.Error("the copy is still there")
	}
}

func TestLocate(t *testing.T) {
	_, s := take(t, `mkdir -p lib a b .pc/fix/lib; printf '  f(){}' | tee .pc/fix/lib/x.c >lib/x.c
		printf 'g(){} g(){}' >y.c; printf 'h(){}' | tee a/z.c b/z.c body.inc "$(printf 'caf\351.c')" >../outside.c
		ln -s ../outside.c link.c; ln -s body.inc alias.c`)
	for _, c := range []struct {
		file, fixed   string
		offset, start int
		err           error
	}{
		{"lib/x.c", "f(){}", 2, 2, nil}, {"x.c", "f(){}", 2, 2, nil}, {"top/lib/x.c", "f(){}", 99, 2, nil},
		{"y.c", "g(){}", 6, 6, nil},
		{"y.c", "g(){}", 1, 0, ErrAmbiguous}, {"z.c", "h(){}", 0, 0, ErrAmbiguous},
		{"lib/x.c", "f(){ }", 2, 0, ErrChanged},
		{"other/x.c", "f(){}", 2, 0, ErrNoFile}, {"../outside.c", "h(){}", 0, 0, ErrNoFile},
		{"link.c", "h(){}", 0, 0, nil}, {"alias.c", "h(){}", 0, 0, nil}, {"caf\ufffd.c", "h(){}", 0, 0, nil},
	} {
		sample := schema.Sample{
			Pair: schema.Pair{File: c.file, Fixed: c.fixed}, Offset: c.offset,
			Evidence: schema.Evidence{Level: schema.LevelFlow},
		}
		if site, err := NewLocator(s).Locate(&dataset.Record{Sample: sample}); !errors.Is(err, c.err) ||
			site.Start != c.start {
			t.Errorf("%+v: got %d, %v", c, site.Start, err)
		}
	}
}

func TestAPathIsReplacedWhereverTheStreamIsCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"/a/0", "/a", "/", "x"})).Draw(t, "parts"), "")
		var got strings.Builder
		buffer := make([]byte, rapid.IntRange(5, 12).Draw(t, "buffer"))
		err := overwriteAll(&got, strings.NewReader(text), []byte("/a/0"), []byte("/a/7"), buffer)
		if want := strings.ReplaceAll(text, "/a/0", "/a/7"); err != nil || got.String() != want {
			t.Fatalf("got %q, %v", got.String(), err)
		}
	})
}

func TestALargeFileIsNotHeldInMemory(t *testing.T) {
	const size = 128 << 20
	dir, s := take(t, fmt.Sprintf("truncate -s %d image", size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := s.Mirror(filepath.Join(dir, "copy"), func(_ string, content []byte) []byte { return content })
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; err != nil || taken > size/8 {
		t.Errorf("it took %d bytes, %v", taken, err)
	}
	shell(t, dir, "cmp src/image copy/image")
}
