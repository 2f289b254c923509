//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"os/exec"
)

var errNotLinux = errors.New("verify needs Linux, for LeakSanitizer and /proc")

func startAtFixedAddresses(*exec.Cmd) error { return errNotLinux }
func callFilter(bool) []byte                { return nil }
func lastInherited() int                    { return 0 }

// MemoryFile needs Linux.
func MemoryFile([]byte) (*os.File, error) { return nil, errNotLinux }

// SharedMemory needs Linux.
func SharedMemory(int) (*os.File, []byte, error) { return nil, nil, errNotLinux }
