// Package parallel spreads work over the cores and keeps its order.
//
// It is a worker pool with a bounded queue of pending results. So memory stays flat, and the workers idle once that
// queue has filled up behind one slow item.
package parallel

import (
	"iter"
	"runtime"
	"sync"
)

// aheadPerWorker is how many results may wait behind a slow one.
const aheadPerWorker = 16

// Map yields work(input) for each input, in order, using jobs goroutines (0 for one a core).
// It reads inputs on the caller's goroutine, a bounded distance ahead, and no work outlives the loop.
func Map[In, Out any](inputs iter.Seq[In], jobs int, work func(In) Out) iter.Seq[Out] {
	if jobs <= 0 {
		jobs = runtime.GOMAXPROCS(0)
	}
	type task struct {
		input  In
		result chan Out
	}
	return func(yield func(Out) bool) {
		tasks, pending := make(chan task, jobs*aheadPerWorker), make(chan chan Out, jobs*aheadPerWorker)
		var workers sync.WaitGroup
		defer func() {
			close(tasks)
			for range tasks { // drops work that has not started
				continue
			}
			workers.Wait()
		}()
		for range jobs {
			workers.Go(func() {
				for t := range tasks {
					t.result <- work(t.input)
				}
			})
		}
		for input := range inputs {
			if len(pending) == cap(pending) && !yield(<-<-pending) {
				return
			}
			result := make(chan Out, 1)
			pending <- result
			tasks <- task{input, result}
		}
		for len(pending) > 0 && yield(<-<-pending) {
			continue
		}
	}
}
