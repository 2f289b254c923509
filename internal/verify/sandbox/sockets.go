package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// socketList has the sockets and named pipes in the folders that a sandbox shows. They can be written to even on a
// read-only mount, so each is covered. One that the user allows by its own path is not.
type socketList struct {
	mutex sync.Mutex
	// listening is what the kernel listed when paths were found.
	listening []string
	paths     []string
	isKnown   bool
}

// within searches the folders again whenever another service has started to listen.
func (l *socketList) within(v *view) []string {
	listening := listeningSockets()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.isKnown || !slices.Equal(listening, l.listening) {
		l.isKnown, l.listening, l.paths = true, listening, nil
		// The system's folders are too large to search.
		for _, entry := range listening {
			_, name, _ := strings.Cut(entry, " ")
			if path, err := filepath.EvalSymlinks(name); err == nil && filepath.IsAbs(path) {
				l.paths = append(l.paths, path)
			}
		}
		for _, folder := range v.added {
			_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && isChannel(entry.Type()) {
					l.paths = append(l.paths, path)
				}
				return nil
			})
		}
		l.paths = slices.Compact(slices.Sorted(slices.Values(l.paths)))
	}
	return slices.DeleteFunc(slices.Clone(l.paths), func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || !isChannel(info.Mode()) || !v.shows(path) || slices.Contains(v.added, path)
	})
}

func isChannel(mode fs.FileMode) bool { return mode&(fs.ModeSocket|fs.ModeNamedPipe) != 0 }

// listeningSockets has the inode and the path of each Unix socket that waits for others.
func listeningSockets() (entries []string) {
	const stateField, inodeField, pathField, unconnected = 5, 6, 7, "01"
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if f := strings.Fields(line); len(f) > pathField && f[stateField] == unconnected && f[pathField][0] != '@' {
			entries = append(entries, strings.Join(f[inodeField:], " "))
		}
	}
	return entries
}
