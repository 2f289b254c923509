//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

func startAtFixedAddresses(*exec.Cmd) error {
	return errors.New("verify needs Linux, for LeakSanitizer and /proc")
}
