// Offline reads a table straight from HBase, as a batch job on the standby would. It needs no SDS server and uses no quota.
//
//	go run ./examples/offline -hbase standby-zk:2181 orders
package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/tsuna/gohbase"
	"github.com/tsuna/gohbase/hrpc"

	"sds/codec"
)

func main() {
	hosts := flag.String("hbase", "127.0.0.1:2181", "HBase's ZooKeeper hosts")
	namespace := flag.String("namespace", "sds", "the installation's HBase namespace")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("give one table, as NAME or ORG/NAME")
	}
	if err := printTable(context.Background(), os.Stdout, *hosts, *namespace, flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func printTable(ctx context.Context, out io.Writer, hosts, namespace, name string) error {
	hbase := gohbase.NewClient(hosts)
	defer hbase.Close()
	id, schema, err := lookUp(ctx, hbase, namespace, name)
	if err != nil {
		return err
	}
	scan, err := hrpc.NewScanStr(ctx, fmt.Sprintf("%s:sds_%016x", namespace, id), hrpc.Families(map[string][]string{"d": nil}))
	if err != nil {
		return err
	}
	for rows := hbase.Scan(scan); ; {
		row, err := rows.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		record, err := decode(schema, row)
		if err != nil {
			return err
		} else if record != nil {
			fmt.Fprintln(out, record)
		}
	}
}

// lookUp reads a table's entry in the catalog.
func lookUp(ctx context.Context, hbase gohbase.Client, namespace, name string) (id uint64, _ *codec.Schema, err error) {
	key := codec.Record{
		{Name: "owner", Value: codec.StringValue("root")}, {Name: "kind", Value: codec.StringValue("table")},
		{Name: "name", Value: codec.StringValue(name)}, {Name: "number", Value: codec.Int32Value(0)},
	}
	d := codec.Definition{Group: []codec.KeyPart{{Attribute: "owner"}}, Primary: []codec.KeyPart{{Attribute: "kind"}, {Attribute: "name"}, {Attribute: "number"}}}
	for _, f := range key {
		d.Attributes = append(d.Attributes, codec.Attribute{Name: f.Name, Type: f.Value.Type()})
	}
	catalog, err := codec.NewSchema(d)
	if err != nil {
		return 0, nil, err
	}
	rowKey, err := catalog.RowKey(key)
	if err != nil {
		return 0, nil, err
	}
	get, err := hrpc.NewGet(ctx, []byte(namespace+":sds_meta"), rowKey)
	if err != nil {
		return 0, nil, err
	}
	row, err := hbase.Get(get)
	if err != nil {
		return 0, nil, err
	}
	document := cellsOf(row)[codec.ColumnPayload]
	if document == nil {
		return 0, nil, fmt.Errorf("there is no table %q", name)
	}
	var entry struct {
		ID     uint64 `json:"id,string"`
		Schema codec.Definition
	}
	if err := json.Unmarshal(document[1:], &entry); err != nil { // behind the cell's type
		return 0, nil, err
	}
	schema, err := codec.NewSchema(entry.Schema)
	return entry.ID, schema, err
}

// cellsOf returns none for a row that has been removed or has expired.
func cellsOf(row *hrpc.Result) map[codec.Column][]byte {
	cells := map[codec.Column][]byte{}
	for _, cell := range row.Cells {
		cells[codec.Column(binary.BigEndian.Uint16(cell.Qualifier))] = cell.Value
	}
	const liveAt, expiryAt = 8, 9
	head := cells[0]
	if len(head) <= liveAt || head[liveAt] == 0 || len(head) > expiryAt && int64(binary.BigEndian.Uint64(head[expiryAt:])) <= time.Now().UnixMilli() {
		return nil
	}
	return cells
}

// decode returns nil for a row that is no record.
func decode(schema *codec.Schema, row *hrpc.Result) (codec.Record, error) {
	cells := cellsOf(row)
	if cells[codec.ColumnWritten] == nil {
		return nil, nil
	}
	record, err := schema.AppendKey(nil, row.Cells[0].Row)
	for _, a := range schema.Attributes {
		if cell := cells[a.Column]; cell != nil && err == nil {
			var value codec.Value
			value, err = codec.DecodeCell(cell)
			record = append(record, codec.Field{Name: a.Name, Value: value})
		}
	}
	return record, err
}
