package hbase

import (
	"context"
	"time"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	"sds/internal/engine"
)

// Purge implements engine.Engine. HBase's own logs and archive keep copies until it cleans them.
func (e *Engine) Purge(ctx context.Context, table engine.TableID) error { return e.Reclaim(ctx, table) }

// Reclaim implements engine.Engine. It flushes the table and asks for a major
// compaction of one region after another. A busy server may queue that for later.
func (e *Engine) Reclaim(ctx context.Context, table engine.TableID) error {
	if _, err := e.describe(ctx, table); err != nil {
		return err
	}
	flush := &pb.ProcedureDescription{Signature: new("flush-table-proc"), Instance: new(e.fullName(table))}
	if _, err := askMaster[pb.ExecProcedureResponse](ctx, e, "ExecProcedure", &pb.ExecProcedureRequest{Procedure: flush}); err != nil {
		return err
	}
	for start := []byte{}; ; {
		end, _, err := e.askRegion(ctx, table, start, "CompactRegion")
		for compacting := true; compacting && err == nil; {
			const poll, compactionState = 250 * time.Millisecond, 2
			time.Sleep(poll)
			var info []byte
			_, info, err = e.askRegion(ctx, table, start, "GetRegionInfo")
			state, _ := varintField(info, compactionState)
			compacting = state != 0
		}
		if start = end; err != nil || len(end) == 0 {
			return err
		}
	}
}

// askRegion sends a request of Admin.proto, which gohbase lacks, about the region
// of key. Field 2 means "major" to CompactRegion and "with the state of compaction" to GetRegionInfo.
func (e *Engine) askRegion(ctx context.Context, table engine.TableID, key []byte, method string) (end, response []byte, err error) {
	err = e.onRegion(ctx, table, func(l *regionList) *location { return l.holding(key) }, func(r *location) error {
		var request, answer emptypb.Empty
		request.ProtoReflect().SetUnknown(appendVarintField(appendMessageField(nil, 1, r.name), 2, protowire.EncodeBool(true)))
		if _, err := e.send(ctx, endpoint{r.server.address, "AdminService"}, method, &request, &answer); err != nil {
			return err
		}
		end, response = r.end, answer.ProtoReflect().GetUnknown()
		return nil
	})
	return end, response, err
}
