package hbase

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"
)

// silenceLimit is how long a server may answer nothing at all before its
// connection is given up. gohbase's own limit never fires under steady traffic.
const silenceLimit = 15 * time.Second

var errClosed = errors.New("the engine is closed")

type endpoint struct {
	address string
	service region.ClientType
}

type conn struct {
	hrpc.RegionClient
	// waitingSince is when the first call after the last answer was sent, or nil.
	waitingSince atomic.Pointer[time.Time]
}

func (e *Engine) connect(ctx context.Context, to endpoint) (*conn, error) {
	e.mu.RLock()
	c, closed := e.conns[to], e.closed
	e.mu.RUnlock()
	if closed {
		return nil, errClosed
	}
	if c != nil {
		// Dial does nothing the second time but report whether the connection has failed.
		since := c.waitingSince.Load()
		if c.Dial(ctx) == nil && (since == nil || time.Since(*since) < silenceLimit) {
			return c, nil
		}
		e.disconnect(to, c)
	}
	return once(ctx, e, fmt.Sprintf("a connection to %s at %s", to.service, to.address), func(ctx context.Context) (*conn, error) {
		return e.dial(ctx, to)
	})
}

func (e *Engine) dial(ctx context.Context, to endpoint) (*conn, error) {
	const unbatched, readTimeout = 1, 24 * time.Hour
	c := &conn{RegionClient: region.NewClient(e.route(to.address), to.service, unbatched, 0, e.options.User, readTimeout, nil)}
	if c.Dial(ctx) != nil {
		return nil, fmt.Errorf("cannot connect to %s", to.address)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		c.Close()
		return nil, errClosed
	}
	if earlier := e.conns[to]; earlier != nil {
		c.Close()
		return earlier, nil
	}
	e.conns[to] = c
	return c, nil
}

func (e *Engine) route(address string) string {
	if e.options.Reroute != nil {
		return e.options.Reroute(address)
	}
	return address
}

func (e *Engine) disconnect(to endpoint, c *conn) {
	e.mu.Lock()
	current := e.conns[to] == c
	if current {
		delete(e.conns, to)
	}
	e.mu.Unlock()
	c.Close()
	if current {
		e.options.Logger.Warn("lost a connection to HBase", "address", to.address)
	}
}

// send sends request at most once, fills in response and returns the cells that
// came with it. If the request may have reached the server, an error is a *remoteError.
func (e *Engine) send(ctx context.Context, to endpoint, method string, request, response proto.Message) (cells []byte, err error) {
	c, err := e.connect(ctx, to)
	if err != nil {
		return nil, err
	}
	rpc := &call{ctx: ctx, method: method, request: request, response: response, result: make(chan hrpc.RPCResult, 1)}
	e.rpcs.Add(1)
	if ctx.Err() == nil && c.waitingSince.Load() == nil {
		now := time.Now()
		c.waitingSince.CompareAndSwap(nil, &now)
	}
	go c.QueueRPC(rpc) // it writes to the socket without regard to ctx
	select {
	case result := <-rpc.result:
		c.waitingSince.Store(nil)
		if err = result.Error; err == nil {
			return rpc.cells, nil
		}
	case <-ctx.Done():
		err = fmt.Errorf("no answer in time: %w", ctx.Err())
	}
	if rpc.claimed.CompareAndSwap(false, true) {
		return nil, fmt.Errorf("%s was not sent to %s: %w", method, to.address, err)
	}
	return nil, newRemoteError(method, to.address, err)
}

// call is what gohbase's connection needs of a request. It uses none of the
// routing methods of the embedded interface.
type call struct {
	hrpc.Call
	ctx               context.Context
	method            string
	request, response proto.Message
	result            chan hrpc.RPCResult
	cells             []byte
	// claimed is set by whichever comes first: sending the request or giving it up.
	claimed atomic.Bool
}

func (c *call) Name() string                    { return c.method }
func (c *call) Context() context.Context        { return c.ctx }
func (c *call) NewResponse() proto.Message      { return c.response }
func (c *call) ResultChan() chan hrpc.RPCResult { return c.result }

func (c *call) ToProto() proto.Message {
	if c.claimed.CompareAndSwap(false, true) {
		return c.request
	}
	return nil // gohbase then sends nothing
}

func (c *call) DeserializeCellBlocks(_ proto.Message, cells []byte) (uint32, error) {
	c.cells = cells
	return uint32(len(cells)), nil
}
