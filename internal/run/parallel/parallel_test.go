package parallel

import (
	"runtime"
	"sync/atomic"
	"testing"
)

func TestMapKeepsOrderAndStopsEarly(t *testing.T) {
	var running atomic.Int32
	read, want := 0, 0
	endless := func(yield func(int) bool) {
		for yield(read) {
			read++
		}
	}
	for got := range Map(endless, 3, func(n int) int {
		running.Add(1)
		defer running.Add(-1)
		for range n % 7 {
			runtime.Gosched()
		}
		return n
	}) {
		if got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
		want++
		if want == 500 {
			break
		}
	}
	if read > want+3*aheadPerWorker || running.Load() != 0 {
		t.Errorf("read %d inputs, and %d calls still run", read, running.Load())
	}
}
