//go:build cluster

package hbase

import (
	"crypto/rand"
	"os"
	"testing"

	"sds/internal/engine/enginetest"
)

// open connects to the HBase that `make test-cluster` starts. Without a namespace it makes a fresh one.
func open(t *testing.T, o Options) *Engine {
	t.Helper()
	if o.ZooKeeper = os.Getenv("SDS_TEST_HBASE"); o.ZooKeeper == "" {
		t.Fatal("SDS_TEST_HBASE is not set; run make test-cluster")
	}
	if o.Namespace == "" {
		o.Namespace = "test_" + rand.Text()
	}
	e, err := Open(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestContract(t *testing.T) { enginetest.Run(t, open(t, Options{})) }
