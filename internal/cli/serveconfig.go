package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sds/internal/strictyaml"
	"sds/server"
)

const (
	defaultListen = "127.0.0.1:8420"
	defaultData   = "data"
)

type serveConfig struct {
	server.Config
	logLevel slog.Level
	logJSON  bool
}

// A setting has a flag, a variable named after the flag, and a key in the config file.
type setting struct {
	flag, key, usage string
	set              func(text string) error
}

func (s setting) variable() string {
	return "SDS_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

func (c *serveConfig) settings() []setting {
	return []setting{
		{"listen", "listen", "the `ADDRESS` to serve on; port 0 picks a free one (default " + defaultListen + ")", c.setListen},
		{"data", "data", "the embedded engine's `DIR` (default ./" + defaultData + ")", setText(&c.Data)},
		{"cache-mb", "cache_mb", "the embedded engine's caches, in `MiB` (default 512)", c.setCache},
		{"hbase", "hbase.zookeeper", "keep tables in the HBase at these `ZK_HOSTS`: host:port, separated by commas", setText(&c.HBase.ZooKeeper)},
		{"hbase-znode", "hbase.znode", "HBase's root `znode` (default /hbase)", setText(&c.HBase.Znode)},
		{"hbase-namespace", "hbase.namespace", "the HBase `namespace` of this installation (default sds)", setText(&c.HBase.Namespace)},
		{"hbase-user", "hbase.user", "the user `name` given to HBase (default sds)", setText(&c.HBase.User)},
		{"request-timeout", "request_timeout", "the longest `duration` of a call on records (default 8s)", setDuration(&c.RequestTimeout)},
		{"shutdown-timeout", "shutdown_timeout", "the `duration` that a shutdown waits for running calls (default 30s)", setDuration(&c.ShutdownTimeout)},
		{"log-level", "log.level", "the lowest `level` to log: debug, info, warn or error (default info)", c.setLogLevel},
		{"log-format", "log.format", "the log's `format`: text or json (default text)", c.setLogFormat},
	}
}

func addServeFlags(cmd *cobra.Command) {
	cmd.Flags().String("config", "", "read settings from this YAML `FILE`")
	for _, s := range new(serveConfig).settings() {
		cmd.Flags().String(s.flag, "", s.usage)
	}
}

// loadServeConfig applies the file, the environment and the flags, each over the one before.
func loadServeConfig(cmd *cobra.Command) (*serveConfig, error) {
	c := new(serveConfig)
	path := cmp.Or(cmd.Flag("config").Value.String(), os.Getenv("SDS_CONFIG"))
	layers := []struct {
		clash string
		apply func() error
	}{
		{path + ": data and hbase.zookeeper", func() error { return c.readFile(path) }},
		{"SDS_DATA and SDS_HBASE", c.readEnvironment},
		{"--data and --hbase", func() error { return c.readFlags(cmd) }},
	}
	for _, layer := range layers {
		before := c.Config
		c.Data, c.HBase.ZooKeeper = "", ""
		if err := layer.apply(); err != nil {
			return nil, err
		}
		// A layer that chooses an engine also sets aside the other engine's earlier settings.
		switch {
		case c.Data != "" && c.HBase.ZooKeeper != "":
			return nil, fmt.Errorf("%s exclude each other; choose one", layer.clash)
		case c.Data == "" && c.HBase.ZooKeeper == "":
			c.Data, c.HBase.ZooKeeper = before.Data, before.HBase.ZooKeeper
		case c.Data != "" && before.HBase.ZooKeeper != "":
			c.HBase = server.HBase{}
		case c.Data == "" && before.Data != "":
			c.CacheBytes = 0
		}
	}
	if c.Listen = cmp.Or(c.Listen, defaultListen); c.HBase.ZooKeeper == "" {
		c.Data = cmp.Or(c.Data, defaultData)
	}
	return c, nil
}

func (c *serveConfig) readFlags(cmd *cobra.Command) error {
	for _, s := range c.settings() {
		if flag := cmd.Flag(s.flag); flag.Changed {
			if err := s.set(flag.Value.String()); err != nil {
				return fmt.Errorf("--%s: %w", s.flag, err)
			}
		}
	}
	return nil
}

func (c *serveConfig) readEnvironment() error {
	for _, s := range c.settings() {
		if text := os.Getenv(s.variable()); text != "" {
			if err := s.set(text); err != nil {
				return fmt.Errorf("%s: %w", s.variable(), err)
			}
		}
	}
	return nil
}

func (c *serveConfig) readFile(path string) error {
	if path == "" {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	root, err := strictyaml.Parse(path, file)
	if err != nil {
		return err
	}
	top, sections := strictyaml.Fields{}, map[string]strictyaml.Fields{}
	for _, s := range c.settings() {
		name, inner, nested := strings.Cut(s.key, ".")
		if !nested {
			top[name] = s.read
			continue
		}
		if sections[name] == nil {
			sections[name] = strictyaml.Fields{}
			top[name] = func(n strictyaml.Node) error { return n.Read(sections[name]) }
		}
		sections[name][inner] = s.read
	}
	return root.Read(top)
}

func (s setting) read(n strictyaml.Node) error {
	text, err := n.Text()
	if err != nil {
		return err
	}
	if err := s.set(text); err != nil {
		return n.Errorf("%s: %w", s.key, err)
	}
	return nil
}

func setText(dst *string) func(string) error {
	return func(text string) error {
		if *dst = text; text == "" {
			return errors.New("the value is empty")
		}
		return nil
	}
}

func setDuration(dst *time.Duration) func(string) error {
	return func(text string) (err error) {
		if *dst, err = time.ParseDuration(text); err != nil || *dst <= 0 {
			return fmt.Errorf("%q is not a positive duration such as 500ms or 30s", text)
		}
		return nil
	}
}

func (c *serveConfig) setListen(text string) error {
	if _, _, err := net.SplitHostPort(text); err != nil {
		return fmt.Errorf("%q is not an address such as %s", text, defaultListen)
	}
	c.Listen = text
	return nil
}

func (c *serveConfig) setCache(text string) error {
	mib, err := strconv.ParseInt(text, 10, 32)
	if err != nil || mib < 1 {
		return fmt.Errorf("%q is not a positive whole number of MiB", text)
	}
	c.CacheBytes = mib << 20
	return nil
}

func (c *serveConfig) setLogLevel(text string) error {
	if c.logLevel.UnmarshalText([]byte(text)) != nil {
		return fmt.Errorf("%q is not debug, info, warn or error", text)
	}
	return nil
}

func (c *serveConfig) setLogFormat(text string) error {
	if c.logJSON = text == "json"; !c.logJSON && text != "text" {
		return fmt.Errorf("%q is not text or json", text)
	}
	return nil
}
