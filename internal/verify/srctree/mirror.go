package srctree

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
)

// largestRewritten is the size of the largest C file that has samples. A larger file is never held in memory.
const largestRewritten = 32 << 20

// Rewrite changes a file's content on its way into a copy. It is not given one above 32 MiB.
type Rewrite func(name string, content []byte) []byte

// Mirror makes the folder at target a writable copy of the snapshot, times included. Of an earlier copy,
// it mends only what has changed. Links within the tree lead into the copy. rewrite may be nil.
func (s *Snapshot) Mirror(target string, rewrite Rewrite) error {
	return s.mirror(target, func(entry Entry, to, from *os.File) error {
		if rewrite == nil || entry.Size > largestRewritten {
			_, err := io.Copy(to, from)
			return err
		}
		content, err := io.ReadAll(from)
		if err == nil {
			_, err = to.Write(rewrite(entry.Name, content))
		}
		return err
	})
}

// Relocate is Mirror for a tree that holds its own path, which is replaced in every file by that of the copy. The two
// must be of one length.
func (s *Snapshot) Relocate(target string) error { return s.mirror(target, s.relocator(target)) }

// RelocateFile does so for one entry alone, and makes no folder.
func (s *Snapshot) RelocateFile(entry Entry, target string) error {
	return s.copy(entry, filepath.Join(target, entry.Name), s.relocator(target))
}

// transfer copies a file's content.
type transfer func(entry Entry, to, from *os.File) error

func (s *Snapshot) relocator(target string) transfer {
	const bufferSize = 256 << 10
	buffer := sync.OnceValue(func() []byte { return make([]byte, bufferSize) })
	return func(_ Entry, to, from *os.File) error {
		return overwriteAll(to, from, []byte(s.Root), []byte(target), buffer())
	}
}

// overwriteAll copies a stream with each old replaced by a text of the same length. The buffer must be longer.
func overwriteAll(to io.Writer, from io.Reader, old, text, buffer []byte) error {
	for held := 0; ; {
		n, err := io.ReadFull(from, buffer[held:])
		data := buffer[:held+n]
		for rest, at := data, bytes.Index(data, old); at >= 0; at = bytes.Index(rest, old) {
			rest = rest[at+copy(rest[at:], text):]
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			_, err = to.Write(data)
			return err
		} else if err != nil {
			return err
		}
		held = len(old) - 1 // it may go on in the next part
		if _, err := to.Write(data[:len(data)-held]); err != nil {
			return err
		}
		copy(buffer, data[len(data)-held:])
	}
}

func (s *Snapshot) mirror(target string, content transfer) error {
	if err := os.MkdirAll(target, 0o777); err != nil {
		return err
	}
	missing := s.ByName()
	err := filepath.WalkDir(target, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == target {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		name := path[len(target)+1:]
		if wanted, ok := missing[name]; ok && wanted.isCopiedAs(info) {
			delete(missing, name)
			return nil
		}
		if err := Remove(path); err != nil {
			return err
		}
		return skip(entry)
	})
	for _, entry := range s.Entries {
		if _, ok := missing[entry.Name]; ok && err == nil {
			err = s.copy(entry, filepath.Join(target, entry.Name), content)
		}
	}
	return err
}

func (e Entry) isCopiedAs(info fs.FileInfo) bool {
	if e.Mode.IsDir() {
		return info.IsDir() && info.Mode().Perm()&0o700 == 0o700
	}
	return e.Mode.IsRegular() && info.Mode() == e.copyMode() && info.Size() == e.Size &&
		info.ModTime().Equal(e.Modified)
}

func (e Entry) copyMode() fs.FileMode { return e.Mode.Perm() | 0o600 }

func (s *Snapshot) copy(entry Entry, target string, content transfer) error {
	source := filepath.Join(s.Root, entry.Name)
	switch {
	case entry.Mode.IsDir():
		return os.Mkdir(target, 0o777)
	case entry.Mode&fs.ModeSymlink != 0:
		return s.copyLink(source, target)
	}
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	// A child forked now would hold the file open for writing, and nobody could run it.
	syscall.ForkLock.RLock()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = errors.Join(content(entry, to, from), to.Close())
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	return errors.Join(os.Chmod(target, entry.copyMode()), os.Chtimes(target, entry.Modified, entry.Modified))
}

func (s *Snapshot) copyLink(source, target string) error {
	to, err := os.Readlink(source)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(to) {
		to = filepath.Join(filepath.Dir(source), to)
	}
	if _, inside := Within(s.Root, to); !inside || !sameFile(to, source) {
		to, _ = linkTarget(source)
	}
	if _, inside := Within(s.Root, to); inside {
		if to, err = filepath.Rel(filepath.Dir(source), to); err != nil {
			return err
		}
	}
	return os.Symlink(to, target)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
