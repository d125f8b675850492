// Package local coordinates the goroutines of one server.
package local

import (
	"context"
	"sync"

	"sds/internal/coord"
)

// Coordinator implements coord.Coordinator. The zero value works.
type Coordinator struct {
	// Both map a name to a channel that is closed as it leaves the map.
	leaders, topics sync.Map
}

var _ coord.Coordinator = (*Coordinator)(nil)

func join(channels *sync.Map, name string) (ended <-chan struct{}, existed bool) {
	channel, existed := channels.LoadOrStore(name, make(chan struct{}))
	return channel.(chan struct{}), existed
}

func end(channels *sync.Map, name string) {
	if channel, existed := channels.LoadAndDelete(name); existed {
		close(channel.(chan struct{}))
	}
}

// Lead implements coord.Coordinator.
func (c *Coordinator) Lead(ctx context.Context, name string) (resign func(), err error) {
	for {
		resigned, taken := join(&c.leaders, name)
		if !taken {
			return sync.OnceFunc(func() { end(&c.leaders, name) }), nil
		}
		select {
		case <-resigned:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Notify implements coord.Coordinator.
func (c *Coordinator) Notify(topic string) { end(&c.topics, topic) }

// Watch implements coord.Coordinator.
func (c *Coordinator) Watch(topic string) <-chan struct{} {
	notice, _ := join(&c.topics, topic)
	return notice
}
