package git_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/flawgraft/flawgraft/internal/data/git"
)

// twoCommits prints their ids, and then that of the second lib/a.c.
const twoCommits = `
commit() { git add -A; git -c user.name=a -c user.email=a@example.org commit -qm x; git rev-parse HEAD; }
mkdir -p lib/deep; echo old >lib/a.c; echo x >lib.c; echo y >'lib/deep/b c.h'; ln -s lib.c link.c; commit
echo new >lib/a.c; commit; git rev-parse HEAD:lib/a.c; echo uncommitted >lib/a.c`

func TestTreeIsTheCommit(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q --object-format="+format+twoCommits)
			cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null")
			printed, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			ids := strings.Fields(string(printed))
			repository, err := git.Open(t.Context(), cmd.Dir)
			if err != nil {
				t.Fatal(err)
			}
			defer repository.Close()
			trees := git.NewTrees(repository)
			var tree *git.Tree
			for i, want := range []string{"old\n", "new\n"} {
				if tree, err = trees.At(ids[i][:10]); err != nil {
					t.Fatal(err)
				}
				if text, err := fs.ReadFile(tree, "lib/a.c"); string(text) != want {
					t.Errorf("read %q, %v", text, err)
				}
			}
			if err := fstest.TestFS(tree, "lib.c", "lib/a.c", "lib/deep/b c.h"); err != nil {
				t.Error(err)
			}
			if info, err := fs.Stat(tree, "lib/a.c"); err != nil || info.Sys() != ids[2] {
				t.Errorf("the file's info is %v, %v", info, err)
			}
			if changed, err := tree.Changed(); !slices.Equal(changed, []string{"lib/a.c"}) {
				t.Errorf("changed %q, %v", changed, err)
			}
			for _, absent := range []string{"", "--all", "0123456789", ids[2]} {
				if _, err := trees.At(absent); !errors.Is(err, git.ErrNoCommit) {
					t.Errorf("the commit %q gave %v", absent, err)
				}
			}
		})
	}
}
