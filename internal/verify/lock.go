package verify

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/flawgraft/flawgraft/internal/run/shard"
	"github.com/flawgraft/flawgraft/internal/verify/srctree"
)

const shared, exclusive = syscall.LOCK_SH, syscall.LOCK_EX

// tryLock lasts until the file is closed or the process ends. On a file system without locks it succeeds.
func tryLock(file *os.File, how int) bool {
	return !errors.Is(syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// lock keeps a whole run alone in the folder. Shards share it.
func lock(folder string, part shard.Shard) (resolved string, unlock func(), err error) {
	if resolved, err = srctree.Resolve(folder); err != nil {
		return "", nil, err
	}
	file, err := os.Open(resolved)
	if err != nil {
		return "", nil, err
	}
	how := exclusive
	if part.IsPart() {
		how = shared
	}
	if !tryLock(file, how) {
		file.Close()
		return "", nil, fmt.Errorf("another verify is at work on %s", folder)
	}
	return resolved, func() { file.Close() }, nil
}
