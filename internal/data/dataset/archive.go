package dataset

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path/filepath"
)

func zipFiles(path string) treeFiles {
	return func(yield func(treeFile, error) bool) {
		in, err := diskFile(path).openText()
		if err != nil {
			yield(treeFile{}, err)
			return
		}
		defer in.Close()
		var archive *zip.ReadCloser
		plain, err := in.seekable()
		if err == nil {
			archive, err = zip.OpenReader(plain)
		}
		if err != nil {
			yield(treeFile{}, err)
			return
		}
		defer archive.Close()
		walk(archive, path)(yield)
	}
}

func tarFiles(path string) treeFiles {
	return func(yield func(treeFile, error) bool) {
		in, err := diskFile(path).openText()
		if err != nil {
			yield(treeFile{}, err)
			return
		}
		defer in.Close()
		archive := tar.NewReader(in)
		open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
		for {
			switch header, err := archive.Next(); {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(treeFile{}, err)
				return
			case header.Typeflag == tar.TypeReg && !yield(treeFile{
				path: filepath.Join(path, header.Name), open: open,
			}, nil):
				return
			}
		}
	}
}

func isArchive(path string) bool { return archiveExtension(path) != "" }

// archiveExtension returns ".zip", ".tar" or "". Of a stream, which has no name, the content tells.
func archiveExtension(path string) string {
	if named := extension(path); named == ".zip" || named == ".tar" {
		return named
	}
	if !IsStream(path) {
		return ""
	}
	in, err := diskFile(path).openText()
	if err != nil {
		return ""
	}
	defer in.Close()
	const tarMagicAt = 257
	switch head, _ := in.head(); {
	case bytes.HasPrefix(head, []byte(zipMagic)):
		return ".zip"
	case len(head) > tarMagicAt && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar")):
		return ".tar"
	}
	return ""
}

const zipMagic = "PK\x03\x04"

func archiveFiles(path string) treeFiles {
	if archiveExtension(path) == ".zip" {
		return zipFiles(path)
	}
	return tarFiles(path)
}

// ArchiveOf returns the archive that holds the file of a record's Place, or "".
func ArchiveOf(path string) string {
	for at := filepath.Dir(path); at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := Stat(at); err == nil && !info.IsDir() && isArchive(at) {
			return at
		}
	}
	return ""
}

// Archived returns the text of each file of one name in an archive, by its folder as a Place has it.
func Archived(archive, name string) (map[string]string, error) {
	texts := map[string]string{}
	for file, err := range archiveFiles(archive) {
		if err == nil && filepath.Base(file.path) == name {
			texts[filepath.Dir(file.path)], err = file.text()
		}
		if err != nil {
			return nil, inFile(archive, err)
		}
	}
	return texts, nil
}
