package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// The heap grows by so many bytes and so many percent between two collections. By default the collector would run all
// the time with a small project, and let the heap grow to twice the facts of a large one. It may always grow back to
// its largest size so far, which costs nothing at the peak, and by half while it stays below roomyHeap.
const (
	heapGrowthBytes   = 56 << 20
	heapGrowthPercent = 12
	roomyHeap         = 1300 << 20
)

// The heap is moved to huge pages each time that its goal has grown by this much.
const hugePagesStep = 200 << 20

// paceCollector keeps to that until stop is called, unless the user has set the pace.
func paceCollector() (stop func()) {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var goal uint64
	wanted := func() int {
		const leastHeap = 8 << 20
		metrics.Read(live)
		size := max(live[0].Value.Uint64(), leastHeap)
		goal = max(goal, size+size*heapGrowthPercent/100+heapGrowthBytes, min(size+size/2, roomyHeap))
		return int(100 * (goal - size) / size)
	}
	percent := wanted()
	usual, done := debug.SetGCPercent(percent), make(chan struct{})
	var pacer sync.WaitGroup
	pacer.Go(func() {
		var hugeGoal uint64
		for tick := time.Tick(20 * time.Millisecond); ; {
			select {
			case <-done:
				return
			case <-tick:
				if now := wanted(); now != percent {
					percent = now
					debug.SetGCPercent(percent)
				}
				if goal > hugeGoal+hugePagesStep {
					hugeGoal = goal
					useHugePages()
				}
			}
		}
	})
	return func() {
		close(done)
		pacer.Wait()
		debug.SetGCPercent(usual)
	}
}
