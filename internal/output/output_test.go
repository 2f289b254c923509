package output

import (
	"errors"
	"os"
	"slices"
	"strings"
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
	if got, _ := namesIn(folder); !slices.Equal(got, want) {
		t.Errorf("%s holds %v, want %v", folder, got, want)
	}
}

func TestForceDeletesOnlyOurOwn(t *testing.T) {
	t.Chdir(t.TempDir())
	force := Options{Force: true}
	if err := errors.Join(
		os.Mkdir("out", 0o777), writeFolder("out", "first", Options{}), writeFolder("out", "second", force), os.Symlink("out/second", "link"),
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
