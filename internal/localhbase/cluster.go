// Package localhbase runs a stock HBase on loopback and the local file system, for
// trials and tests: as one JVM that holds a master, a region server and ZooKeeper, or as one JVM for each.
package localhbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"sds/internal/daemon"
	"sds/internal/engine"
	"sds/internal/engine/hbase"
	"sds/internal/maven"
)

// DefaultVersion is the HBase release that SDS is tested on.
const DefaultVersion = "2.6.4-hadoop3"

// Options configure a Cluster. Only Dir is required.
type Options struct {
	// Dir holds the settings, the data and hbase.log. Data survives a clean stop.
	Dir     string
	Version string
	// ZooKeeperPort is where clients connect. Zero picks a free port.
	ZooKeeperPort int
	// Distributed gives the region server a JVM of its own, and needs a running ZooKeeper at ZooKeeperPort.
	Distributed bool
	// Brief is for a run of minutes, in which Java's optimising compiler costs more than it saves.
	Brief bool
	// Settings override those of hbase-site.xml.
	Settings map[string]string
	JVMFlags []string
}

// Cluster is a local HBase. It can be started and stopped repeatedly, on the same ports.
type Cluster struct {
	Options
	classPath            string
	master, regionServer daemon.Daemon
}

// New fetches HBase if need be and writes its settings.
func New(ctx context.Context, o Options) (*Cluster, error) {
	jars, err := resolveHBase(ctx, cmp.Or(o.Version, DefaultVersion))
	if err != nil {
		return nil, err
	}
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	var ports [3]int
	for i := range ports {
		if ports[i], err = daemon.FreePort(); err != nil {
			return nil, err
		}
	}
	o.ZooKeeperPort = cmp.Or(o.ZooKeeperPort, ports[0])
	c := &Cluster{
		Options:      o,
		master:       daemon.Daemon{Name: "HBase", Log: filepath.Join(o.Dir, "hbase.log")},
		regionServer: daemon.Daemon{Name: "HBase region server", Log: filepath.Join(o.Dir, "regionserver.log")},
	}
	c.classPath = c.confDir() + string(os.PathListSeparator) + jars
	return c, c.writeConfig(ports[1], ports[2])
}

func resolveHBase(ctx context.Context, version string) (string, error) {
	return maven.Resolve(ctx, "org.apache.hbase", "hbase-server", version)
}

// ZooKeeper returns the address to give to sds serve --hbase.
func (c *Cluster) ZooKeeper() string { return daemon.Loopback(c.ZooKeeperPort) }

// Log returns the path of the master's log.
func (c *Cluster) Log() string { return c.master.Log }

// PID returns the process id of the master that was last launched.
func (c *Cluster) PID() int { return c.master.PID() }

// Exited is closed when the master that was last launched ends.
func (c *Cluster) Exited() <-chan struct{} { return c.master.Exited() }

// Java returns a command that runs a class with HBase's jars and this cluster's settings.
func (c *Cluster) Java(ctx context.Context, class string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", slices.Concat(jvmFlags(c.Brief), c.JVMFlags, []string{"-cp", c.classPath, class}, args)...)
}

const (
	masterClass       = "org.apache.hadoop.hbase.master.HMaster"
	regionServerClass = "org.apache.hadoop.hbase.regionserver.HRegionServer"
)

// Launch starts HBase and does not wait for it.
func (c *Cluster) Launch() error {
	err := c.master.Launch(c.Java(context.Background(), masterClass, "start"))
	if err == nil && c.Distributed {
		if err = c.regionServer.Launch(c.Java(context.Background(), regionServerClass, "start")); err != nil {
			c.Kill()
		}
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%w; it needs Java 17", err)
	}
	return err
}

// Start launches HBase and returns once a table can be created and written.
func (c *Cluster) Start(ctx context.Context) error {
	if err := c.Launch(); err != nil {
		return err
	}
	err := c.master.Await(ctx, c.probe)
	if err != nil {
		c.Kill()
	}
	return err
}

func (c *Cluster) probe(ctx context.Context) error {
	e, err := hbase.Open(ctx, hbase.Options{ZooKeeper: c.ZooKeeper(), Namespace: "sds_launcher"})
	if err != nil {
		return err
	}
	defer e.Close()
	const table = engine.TableID(1)
	if err := e.CreateTable(ctx, table, nil); err != nil {
		return err
	}
	_, err = e.Commit(ctx, table, engine.FirstEpoch, []engine.Change{{Family: engine.Data, Key: []byte("probe\x00"), Op: engine.Delete, Guard: engine.Blind}})
	return err
}

// flushTimeout is long because a stop takes a fifth of a second for each region, and a kill loses what is not flushed.
const flushTimeout = 15 * time.Minute

// Stop has the master shut the cluster down, which flushes every table, and waits for it to end.
func (c *Cluster) Stop() error {
	if !c.master.Running() {
		return c.regionServer.Stop()
	}
	// The request gets as long as the master: on a busy machine its JVM takes over a minute to send it.
	ctx, cancel := context.WithCancel(context.Background())
	asked := make(chan error)
	go func() {
		output, err := c.Java(ctx, masterClass, "stop", "--shutDownCluster").CombinedOutput()
		asked <- errors.Join(fmt.Errorf("the request to stop printed:\n%s", output), err)
	}()
	err := c.master.Wait(flushTimeout)
	cancel()
	if asking := <-asked; err != nil {
		err = errors.Join(err, asking)
	}
	return errors.Join(err, c.regionServer.Stop())
}

// Kill ends HBase at once.
func (c *Cluster) Kill() {
	c.master.Kill()
	c.regionServer.Kill()
}
