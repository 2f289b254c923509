package sandbox

import (
	"encoding/binary"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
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

// MemoryFile returns a file that has no name, to be read from its start.
func MemoryFile(content []byte) (*os.File, error) {
	descriptor, err := unix.MemfdCreate("flawgraft", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptor), "memory")
	_, err = file.WriteAt(content, 0)
	return file, err
}

// SharedMemory returns a file for a command to map, and our own mapping of it. The command cannot shrink it.
func SharedMemory(size int) (*os.File, []byte, error) {
	file, err := MemoryFile(make([]byte, size))
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW)
	}
	if err != nil {
		return file, nil, err
	}
	memory, err := unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return file, memory, err
}

// callFilter is a seccomp program that refuses what no namespace holds in: the kernel's keys, and sockets such as a
// virtual machine's to its host. Without a network of its own, a sandbox gets no socket but a connected pair.
func callFilter(hasNetwork bool) []byte {
	// Offsets in struct seccomp_data, and the bit that marks the calls of x32.
	const number, architecture, firstArgument, x32 = 0, 4, 16, 1 << 30
	const allow, refuse = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	var program []unix.SockFilter
	load := func(offset uint32) {
		program = append(program, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	// answer ends the program if a comparison comes out as wanted.
	answer := func(comparison uint16, value uint32, wanted bool, result uint32) {
		jump := unix.SockFilter{Code: unix.BPF_JMP | comparison, K: value, Jf: 1}
		if !wanted {
			jump.Jt, jump.Jf = 1, 0
		}
		program = append(program, jump, unix.SockFilter{Code: unix.BPF_RET, K: result})
	}
	native := map[string]uint32{
		"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "ppc64le": unix.AUDIT_ARCH_PPC64LE,
		"riscv64": unix.AUDIT_ARCH_RISCV64,
	}
	load(architecture)
	answer(unix.BPF_JEQ, native[runtime.GOARCH], false, refuse)
	load(number)
	answer(unix.BPF_JGE, x32, true, refuse)
	for _, call := range []uint32{unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_IO_URING_SETUP} {
		answer(unix.BPF_JEQ, call, true, refuse)
	}
	answer(unix.BPF_JEQ, unix.SYS_SOCKET, false, allow)
	if load(firstArgument); hasNetwork {
		for _, family := range []uint32{unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK} {
			answer(unix.BPF_JEQ, family, true, allow)
		}
	}
	text, _ := binary.Append(nil, binary.NativeEndian, append(program, unix.SockFilter{Code: unix.BPF_RET, K: refuse}))
	return text
}

// lastInherited is the highest descriptor that this process was given and would pass on, or 0.
func lastInherited() (last int) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		descriptor, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			last = max(last, descriptor)
		}
	}
	return last
}
