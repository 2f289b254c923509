package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// usage is what the processes of a session take.
type usage struct {
	processes []int
	memory    int64
	cpu       time.Duration
}

// usageOf adds up resident memory, since a limit on address space would stop AddressSanitizer from starting.
func usageOf(session int) (u usage) {
	// Places in /proc/PID/stat, counted after the name.
	const firstTime, lastTime, residentPages, tick = 11, 14, 21, 10 * time.Millisecond
	proc, err := os.Open("/proc")
	if err != nil {
		return u
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if id, _, _ := syscall.RawSyscall(syscall.SYS_GETSID, uintptr(pid), 0, 0); int(id) != session {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + name + "/stat")
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) <= residentPages {
			continue
		}
		pages, _ := strconv.ParseInt(fields[residentPages], 10, 64)
		u.processes, u.memory = append(u.processes, pid), u.memory+pages*int64(os.Getpagesize())
		for _, field := range fields[firstTime : lastTime+1] {
			ticks, _ := strconv.Atoi(field)
			u.cpu += time.Duration(ticks) * tick
		}
	}
	return u
}
