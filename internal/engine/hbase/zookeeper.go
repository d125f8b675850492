package hbase

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"path"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"
)

// The znodes, under HBase's own, that say where its two fixed services are.
const (
	masterZnode = "master"
	metaZnode   = "meta-region-server"
)

// protobufMagic comes before the messages that HBase stores in znodes and in hbase:meta.
var protobufMagic = []byte("PBUF")

// address returns the server named by a znode. It is remembered until it is deleted from e.addresses.
func (e *Engine) address(ctx context.Context, znode string) (string, error) {
	if address, known := e.addresses.Load(znode); known {
		return address.(string), nil
	}
	return once(ctx, e, "ZooKeeper to name the "+znode, func(ctx context.Context) (string, error) {
		address, err := readAddress(ctx, e.options.ZooKeeper, path.Join(e.options.Znode, znode))
		if err == nil {
			e.addresses.Store(znode, address)
		}
		return address, err
	})
}

type quietLogger struct{}

func (quietLogger) Printf(string, ...any) {}

func readAddress(ctx context.Context, hosts, znode string) (string, error) {
	session, _, err := zk.Connect(strings.Split(strings.ReplaceAll(hosts, " ", ""), ","), lookupTimeout, zk.WithLogger(quietLogger{}))
	if err != nil {
		return "", fmt.Errorf("ZooKeeper: %w", err)
	}
	defer func() { go session.Close() }() // closing waits for a server that may be away
	defer context.AfterFunc(ctx, session.Close)()
	data, _, err := session.Get(znode)
	if errors.Is(err, zk.ErrNoNode) {
		return "", fmt.Errorf("ZooKeeper has no %s: HBase is not running, or its znode is another", znode)
	}
	if err != nil {
		return "", fmt.Errorf("reading %s from ZooKeeper at %s: %w", znode, hosts, err)
	}
	return parseAddress(data)
}

// parseAddress reads ff, a length, that much about the writer, the magic and a
// message. The messages of both znodes start with the server's name.
func parseAddress(data []byte) (string, error) {
	if len(data) > 5 && data[0] == 0xff {
		data = data[min(5+int(binary.BigEndian.Uint32(data[1:])), len(data)):]
	}
	var message pb.Master
	data, found := bytes.CutPrefix(data, protobufMagic)
	if !found || proto.Unmarshal(data, &message) != nil {
		return "", errors.New("a znode of HBase does not name a server")
	}
	return net.JoinHostPort(message.Master.GetHostName(), strconv.Itoa(int(message.Master.GetPort()))), nil
}
