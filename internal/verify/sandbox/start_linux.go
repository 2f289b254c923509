package sandbox

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startAtFixedAddresses turns off address randomisation where that is allowed. Wild accesses then repeat,
// and older sanitizers do not crash on newer kernels.
func startAtFixedAddresses(cmd *exec.Cmd) error {
	const query, noRandomise = 0xffffffff, 0x0040000
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if earlier, _, errno := syscall.RawSyscall(syscall.SYS_PERSONALITY, query, 0, 0); errno == 0 {
		set := func(persona uintptr) { _, _, _ = syscall.RawSyscall(syscall.SYS_PERSONALITY, persona, 0, 0) }
		set(earlier | noRandomise)
		defer set(earlier)
	}
	return cmd.Start()
}
