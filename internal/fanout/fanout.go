// Package fanout bounds the calls to the engine that one request has under way.
package fanout

import (
	"sync"
	"sync/atomic"
)

const maxAtOnce = 32

// Each runs do for every item, also after an error, and returns the first error.
func Each[T any](items []T, do func(T) error) error {
	if len(items) == 1 {
		return do(items[0])
	}
	// A goroutine for each item would have to grow a new stack, which costs as much as a commit.
	var workers sync.WaitGroup
	var taken atomic.Int64
	var first error
	var failed sync.Once
	for range min(len(items), maxAtOnce) {
		workers.Go(func() {
			for n := taken.Add(1); n <= int64(len(items)); n = taken.Add(1) {
				if err := do(items[n-1]); err != nil {
					failed.Do(func() { first = err })
				}
			}
		})
	}
	workers.Wait()
	return first
}
