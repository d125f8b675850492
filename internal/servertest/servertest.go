// Package servertest starts a real server for a test, on the engine that storetest chooses.
package servertest

import (
	"testing"

	"sds/acl"
	"sds/internal/storetest"
	"sds/server"
)

// Server is a running server and its root key.
type Server struct {
	URL string
	Key acl.Key
}

// Config describes a server on a free loopback port with an empty store.
func Config(t testing.TB) server.Config {
	c := server.Config{Listen: "127.0.0.1:0", RootKey: acl.NewKey()}
	if hosts := storetest.ZooKeeper(); hosts != "" {
		c.HBase = server.HBase{ZooKeeper: hosts, Namespace: storetest.Namespace()}
	} else {
		c.Data = t.TempDir()
	}
	return c
}

// Start starts a server with an empty store. It is closed when the test ends.
func Start(t testing.TB) Server {
	t.Helper()
	return StartWith(t, Config(t))
}

// StartWith starts a server that is closed when the test ends.
func StartWith(t testing.TB, c server.Config) Server {
	t.Helper()
	s, err := server.Start(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return Server{s.URL(), c.RootKey}
}
