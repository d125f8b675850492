package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"sds/acl"
)

// Config describes a server. A zero field takes its default.
type Config struct {
	// Listen is the address to serve on. The default is 127.0.0.1:8420; port 0 picks a free one.
	Listen string
	// Data is the folder of the embedded engine. The default is ./data, unless HBase is set.
	Data string
	// HBase, if its ZooKeeper is set, keeps the tables in place of the embedded engine.
	HBase HBase
	// RootKey may do anything. It is required.
	RootKey acl.Key
	// CacheBytes is the memory for the embedded engine's caches. The default is 512 MiB.
	CacheBytes int64
	// RequestTimeout is the longest that a call on records may take. The default
	// is 8 seconds, so that published clients, which wait for 10, hear the cause.
	RequestTimeout time.Duration
	// ShutdownTimeout is how long Close waits for running calls. The default is 30 seconds.
	ShutdownTimeout time.Duration
	// Logger gets the server's log. The default discards it.
	Logger *slog.Logger
}

// HBase says where a cluster is and which part of it belongs to this installation.
type HBase struct {
	// ZooKeeper lists HBase's ZooKeeper servers as host:port, separated by commas.
	ZooKeeper string
	// Znode is HBase's zookeeper.znode.parent. The default is /hbase.
	Znode string
	// Namespace holds every table of this installation. The default is sds.
	Namespace string
	// User is the name given to HBase's simple authentication. The default is sds.
	User string
}

func (c Config) withDefaults() (Config, error) {
	onHBase := c.HBase.ZooKeeper != ""
	switch {
	case onHBase && c.Data != "":
		return c, errors.New("both a data folder and HBase are given; choose one")
	case onHBase && c.CacheBytes != 0:
		return c, errors.New("the cache size applies only to the embedded engine")
	case !onHBase && c.HBase != HBase{}:
		return c, errors.New("HBase settings are given without its ZooKeeper hosts")
	case c.CacheBytes < 0 || c.RequestTimeout < 0 || c.ShutdownTimeout < 0:
		return c, errors.New("the cache size and the timeouts cannot be negative")
	}
	if err := c.RootKey.Validate(); err != nil {
		return c, fmt.Errorf("root key: %w", err)
	}
	if !onHBase {
		c.Data = cmp.Or(c.Data, "data")
	}
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8420")
	c.RequestTimeout = cmp.Or(c.RequestTimeout, 8*time.Second)
	c.ShutdownTimeout = cmp.Or(c.ShutdownTimeout, 30*time.Second)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	return c, nil
}
