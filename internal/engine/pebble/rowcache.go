package pebble

import (
	"encoding/binary"

	"github.com/VictoriaMetrics/fastcache"

	"sds/internal/engine"
)

// minRowCacheBytes is the least that fastcache takes.
const minRowCacheBytes = 32 << 20

// rowCache keeps a table's records as they are stored, which spares a get the
// search through Pebble's levels. Use it only under the row's stripe, so that it
// never lags behind a commit. Without memory it keeps nothing.
type rowCache struct {
	memory *fastcache.Cache // shared by all tables
	table  engine.TableID
}

func (c rowCache) key(dst, stored []byte) []byte {
	if c.memory == nil || engine.Family(stored[0]) != engine.Data {
		return nil
	}
	return append(binary.BigEndian.AppendUint64(dst, uint64(c.table)), stored...)
}

// get returns a copy of the value, or nil.
func (c rowCache) get(stored []byte) []byte {
	if key := c.key(make([]byte, 0, 128), stored); key != nil {
		return c.memory.Get(nil, key)
	}
	return nil
}

// set forgets the row if value is nil.
func (c rowCache) set(stored, value []byte) {
	if key := c.key(make([]byte, 0, 128), stored); key != nil {
		if c.memory.Del(key); value != nil { // Set passes over a large value, and would leave the old one
			c.memory.Set(key, value)
		}
	}
}
