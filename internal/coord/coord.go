// Package coord is the contract by which servers share out work. Correctness never
// rests on it: the engine's guards and fences hold even if two servers lead at once.
package coord

import "context"

// Coordinator is safe for concurrent use.
type Coordinator interface {
	// Lead waits until the caller alone holds name. Call resign when done.
	Lead(ctx context.Context, name string) (resign func(), err error)
	// Notify closes the channels that Watch has returned for a topic.
	Notify(topic string)
	// Watch returns a channel that is closed at the topic's next notice.
	Watch(topic string) <-chan struct{}
}
