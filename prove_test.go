package flawgraft_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
	"time"

	"github.com/flawgraft/flawgraft"
)

func TestProve(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("proofs need Linux")
	}
	project := filepath.Join(t.TempDir(), "table")
	if err := os.CopyFS(project, fstest.MapFS{
		"lib.c": {Data: []byte(
			"int get(unsigned i)\n{\n\tstatic int t[4] = {1};\n\tif (i >= 4)\n\t\treturn -1;\n\treturn t[i];\n}\n")},
		"test.c": {Data: []byte("int get(unsigned);\nint main(void) { return get(4) != -1; }\n")},
	}); err != nil {
		t.Fatal(err)
	}
	generator, err := flawgraft.New(flawgraft.Options{})
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := generator.Prove(t.Context(), flawgraft.Folder{Path: filepath.Join(t.TempDir(), "out")},
		flawgraft.ProveOptions{Budget: 5 * time.Minute, Build: "$CC lib.c test.c -o t", Tests: []string{"./t"}},
		project)
	if err != nil {
		t.Fatal(err)
	}
	if manifest.Samples != 1 || manifest.Projects[0].Proven != 1 || manifest.Projects[0].Candidates.Samples < 1 {
		t.Errorf("got %+v", manifest.Summary)
	}
}
