//go:build cluster

package hbase

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"sds/internal/engine"
	"sds/internal/engine/enginetest"
	"sds/internal/fault"
)

// splitAt asks for a split at row, as an operator could.
func splitAt(table enginetest.Table, row []byte) {
	e := table.Engine.(*Engine)
	table.Must(retry(table.Context(), func() error {
		regions, err := e.readRegions(table.Context(), table.ID)
		if err != nil {
			return err
		}
		r := regions.holding(row)
		if r == nil {
			return errInTransition
		}
		// A region's name is table,start,id.hash.
		id, _, _ := bytes.Cut(r.name.Value[bytes.LastIndexByte(r.name.Value, ',')+1:], []byte("."))
		regionID, _ := strconv.ParseUint(string(id), 10, 64)
		fields := appendMessageField(nil, 1, &pb.RegionInfo{RegionId: &regionID, TableName: e.tableName(table.ID), StartKey: r.start, EndKey: r.end})
		var request emptypb.Empty
		request.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(fields, 2, protowire.BytesType), row))
		return e.runProcedure(table.Context(), "SplitRegion", &request)
	}))
}

func TestASplitUnderLoadLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	table := enginetest.NewTable(t, open(t, Options{}), []byte("g20"))
	const groups = 40
	key := func(group int, row string) []byte { return enginetest.Key(fmt.Sprintf("g%02d", group), row) }
	// count raises both rows of a group in one commit, which fails if a boundary parts them.
	count := func(group int) error {
		rows, err := table.Engine.Get(t.Context(), table.ID, engine.Data, key(group, "a"), key(group, "z"))
		if err != nil {
			return err
		}
		n := 1
		if len(rows[0].Cells) > 0 {
			n, _ = strconv.Atoi(string(rows[0].Cells[0].Value))
			n++
		}
		return table.Commit(enginetest.After(rows[0], engine.Merge, strconv.Itoa(n)), enginetest.After(rows[1], engine.Merge, strconv.Itoa(n)))
	}
	var keys []string
	var counts [groups]int
	for group := range groups {
		table.Must(count(group))
		keys, counts[group] = append(keys, string(key(group, "a")), string(key(group, "z"))), 1
	}

	var stop atomic.Bool
	var wg sync.WaitGroup
	for worker := range 2 {
		wg.Go(func() {
			for group := worker; !stop.Load(); group = (group + 2) % groups {
				if err := count(group); err != nil {
					t.Error(err)
					return
				}
				counts[group]++
			}
		})
		wg.Go(func() {
			for reverse := worker == 1; !stop.Load(); {
				got, err := table.Walk(engine.Span{Family: engine.Data, Reverse: reverse, MaxRows: 7, MaxBytes: 1 << 20})
				if reverse {
					slices.Reverse(got)
				}
				if err != nil || !slices.Equal(got, keys) {
					t.Errorf("a scan gave %q, %v", got, err)
					return
				}
			}
		})
	}
	func() {
		defer wg.Wait()
		defer stop.Store(true)
		splitAt(table, key(10, "m"))
		splitAt(table, key(30, "m"))
	}()

	splits, err := table.Engine.Splits(t.Context(), table.ID)
	if got := fmt.Sprintf("%q", splits); got != `["g10" "g20" "g30"]` || err != nil {
		t.Errorf("the boundaries are %s, %v", got, err)
	}
	for group, n := range counts {
		table.Expect(engine.Data, key(group, "a"), fmt.Sprint("1=", n))
		table.Expect(engine.Data, key(group, "z"), fmt.Sprint("1=", n))
	}
}

func TestATableThatSDSDidNotMakeIsLeftAlone(t *testing.T) {
	t.Parallel()
	e := open(t, Options{})
	table := enginetest.Table{T: t, Engine: e, ID: engine.MetaTable}
	table.Must(e.runProcedure(t.Context(), "CreateTable", &pb.CreateTableRequest{TableSchema: &pb.TableSchema{
		TableName: e.tableName(table.ID), ColumnFamilies: []*pb.ColumnFamilySchema{familySchema([]byte("d"))},
	}}))
	table.Refused(e.CreateTable(t.Context(), table.ID, nil), fault.Exists)
	table.Refused(e.Fence(t.Context(), table.ID, 5), fault.Exists)
	table.Refused(e.DropTable(t.Context(), table.ID), fault.Exists)
	table.Expect(engine.Data, rowKey, "")
}
