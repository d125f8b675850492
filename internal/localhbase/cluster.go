// Package localhbase runs a stock HBase on loopback, for trials and tests: one
// JVM holding a master, a region server and ZooKeeper, on the local file system.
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
	"syscall"
	"time"

	"sds/internal/engine"
	"sds/internal/engine/hbase"
)

// Options configure a Cluster. Only Dir is required.
type Options struct {
	// Dir holds the settings, the data and hbase.log. Data survives a clean stop.
	Dir     string
	Version string
	// ZooKeeperPort is where clients connect. Zero picks a free port.
	ZooKeeperPort int
	// Settings override those of hbase-site.xml.
	Settings map[string]string
	JVMFlags []string
}

// Cluster is a local HBase. It can be started and stopped repeatedly, on the same ports.
type Cluster struct {
	Options
	classPath string
	process   *os.Process
	exited    chan struct{}
}

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = time.Minute
)

// New fetches HBase if need be and writes its settings.
func New(ctx context.Context, o Options) (*Cluster, error) {
	jars, err := Resolve(ctx, "org.apache.hbase", "hbase-server", cmp.Or(o.Version, DefaultVersion))
	if err != nil {
		return nil, err
	}
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err != nil {
		return nil, err
	}
	o.ZooKeeperPort = cmp.Or(o.ZooKeeperPort, ports[0])
	c := &Cluster{Options: o}
	c.classPath = c.confDir() + string(os.PathListSeparator) + jars
	return c, c.writeConfig(ports[1], ports[2])
}

// ZooKeeper returns the address to give to sds serve --hbase.
func (c *Cluster) ZooKeeper() string { return fmt.Sprintf("127.0.0.1:%d", c.ZooKeeperPort) }

// Log returns the path of HBase's log.
func (c *Cluster) Log() string { return filepath.Join(c.Dir, "hbase.log") }

// PID returns the process id of the JVM that was last launched.
func (c *Cluster) PID() int { return c.process.Pid }

// Exited is closed when the JVM that was last launched ends.
func (c *Cluster) Exited() <-chan struct{} { return c.exited }

// Java returns a command that runs a class with HBase's jars and this cluster's settings.
func (c *Cluster) Java(ctx context.Context, class string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", slices.Concat(jvmFlags(), c.JVMFlags, []string{"-cp", c.classPath, class}, args)...)
}

const masterClass = "org.apache.hadoop.hbase.master.HMaster"

// Launch starts the JVM and does not wait for it.
func (c *Cluster) Launch() error {
	log, err := os.OpenFile(c.Log(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	// Two JVMs on one folder would ruin its data. The JVM inherits the log, and the lock with it.
	if err := syscall.Flock(int(log.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return fmt.Errorf("another HBase is running in %s: %w", c.Dir, err)
	}
	jvm := c.Java(context.Background(), masterClass, "start")
	jvm.Stdout, jvm.Stderr = log, log
	jvm.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us, who then stop it in order
	if err := jvm.Start(); err != nil {
		return fmt.Errorf("starting HBase, which needs Java 17: %w", err)
	}
	exited := make(chan struct{})
	c.process, c.exited = jvm.Process, exited
	go func() {
		_ = jvm.Wait()
		close(exited)
	}()
	return nil
}

// Start launches HBase and returns once a table can be created and written.
func (c *Cluster) Start(ctx context.Context) error {
	if err := c.Launch(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	go func(exited <-chan struct{}) {
		select {
		case <-exited:
			cancel()
		case <-ctx.Done():
		}
	}(c.exited)
	for {
		err := c.probe(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			c.Kill()
			return fmt.Errorf("HBase did not become writable; see %s: %w", c.Log(), err)
		}
	}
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
	return e.Commit(ctx, table, engine.FirstEpoch, []engine.Change{{Family: engine.Data, Key: []byte("probe\x00"), Op: engine.Delete, Guard: engine.Blind}})
}

// Stop has the master shut the cluster down, which flushes every table, and waits for the JVM to end.
func (c *Cluster) Stop() error {
	select {
	case <-c.exited:
		return nil
	default:
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	output, err := c.Java(ctx, masterClass, "stop", "--shutDownCluster").CombinedOutput()
	select {
	case <-c.exited:
		return nil
	case <-ctx.Done():
		c.Kill()
		return errors.Join(fmt.Errorf("HBase did not stop in order and was killed; see %s\n%s", c.Log(), output), err)
	}
}

// Kill ends the JVM at once.
func (c *Cluster) Kill() {
	_ = c.process.Kill()
	<-c.exited
}
