package shard

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// Digest stands for the content of files and folders, wherever they lie.
func Digest(paths ...string) (string, error) {
	digest := xxhash.New()
	for _, path := range paths {
		root, err := filepath.EvalSymlinks(path)
		if err != nil {
			return "", err
		}
		if err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if info, _ := os.Stat(path); info == nil || !info.Mode().IsRegular() {
				return nil
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			size, err := io.Copy(digest, file)
			fmt.Fprintf(digest, "%q %d", path[len(root):], size)
			return err
		}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%016x", digest.Sum64()), nil
}
