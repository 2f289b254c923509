package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func writeFolder(path, name string, options Options) error {
	folder, err := CreateFolder(path, options)
	if err != nil {
		return err
	}
	return errors.Join(folder.WriteFile(name, nil), folder.Commit())
}

func expectNames(t *testing.T, folder string, want ...string) {
	t.Helper()
	if got, _ := fs.Glob(os.DirFS(folder), "*"); !slices.Equal(got, want) {
		t.Errorf("%s holds %v, want %v", folder, got, want)
	}
}

func TestForceDeletesOnlyOurOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	force := Options{Force: true}
	if err := errors.Join(
		os.Mkdir("out", 0o777), writeFolder("out", "first", Options{}), writeFolder("out", "second", force),
		os.Symlink("out/second", "link"),
		writeFolder("added", "ours", force), os.WriteFile("added/notes", nil, 0o666), os.MkdirAll("theirs/work", 0o777),
	); err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"pass --force":            writeFolder("out", "x", Options{}),
		"would replace the input": writeFolder("out", "x", Options{Force: true, Inputs: []string{"link"}}),
		"holds notes":             writeFolder("added", "x", force),
		"did not write it":        writeFolder("theirs", "x", force),
		"is the current folder":   writeFolder(".", "x", force),
		"is a file":               writeFolder("added/notes", "x", force),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	expectNames(t, "out", marker, "second")
	expectNames(t, ".", "added", "link", "out", "theirs")
}

func TestAbortLeavesTheEarlierOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	writeErr := os.WriteFile("file", []byte("earlier"), 0o666)
	file, fileErr := CreateFile("file", Options{Force: true})
	folder, folderErr := CreateFolder("folder", Options{})
	if err := errors.Join(writeErr, fileErr, folderErr); err != nil {
		t.Fatal(err)
	}
	if _, err := file.WriteString("half"); errors.Join(err, file.Flush(), folder.WriteFile("half", nil)) != nil {
		t.Fatal("cannot write")
	}
	file.Abort()
	folder.Abort()
	expectNames(t, ".", "file")
	if content, _ := os.ReadFile("file"); string(content) != "earlier" {
		t.Errorf("the file holds %q", content)
	}
}

// begin starts a folder with one file in it.
func begin(t *testing.T, path string) *Folder {
	t.Helper()
	folder, err := CreateFolder(path, Options{Force: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := folder.WriteFile("half", nil); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestOnlyDeadWritersAreSwept(t *testing.T) {
	t.Chdir(t.TempDir())
	alive, dead := begin(t, "alive"), begin(t, "dead")
	dead.stage.lock.Close()
	if err := errors.Join(Replace("file", nil), alive.Commit()); err != nil {
		t.Fatal(err)
	}
	expectNames(t, ".", "alive", "file")
	expectNames(t, "alive", marker, "half")
	if dead.Commit() == nil {
		t.Error("a writer committed what had been swept away")
	}
}

func TestKillBetweenTheRenamesLosesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeFolder("out", "earlier", Options{}); err != nil {
		t.Fatal(err)
	}
	killed := begin(t, "out")
	if err := errors.Join(killed.stage.setAside(), killed.stage.lock.Close()); err != nil {
		t.Fatal(err)
	}
	if err := writeFolder("out", "later", Options{}); err == nil {
		t.Error("the earlier output was replaced without Force")
	}
	expectNames(t, ".", "out")
	expectNames(t, "out", marker, "earlier")
}

func TestWritersSideBySide(t *testing.T) {
	t.Chdir(t.TempDir())
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 20 {
				if err := Replace("file", []byte("whole")); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	expectNames(t, ".", "file")
}

func TestOnlyTheFirstOfTwoWritersTakesAName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.jsonl")
	var files [2]*File
	for i, text := range []string{"first", "second"} {
		var err error
		if files[i], err = CreateFile(path, Options{}); err != nil {
			t.Fatal(err)
		}
		_, _ = files[i].WriteString(text)
	}
	first, second := files[0].Commit(), files[1].Commit()
	if text, _ := os.ReadFile(path); first != nil || second == nil || string(text) != "first" {
		t.Errorf("the commits gave %v and %v, and the file holds %q", first, second, text)
	}
}
