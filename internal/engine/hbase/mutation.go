package hbase

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/tsuna/gohbase/pb"

	"sds/internal/engine"
)

// tombstoneLife is how long HBase keeps the head of a deleted or expired row.
// It must exceed the clock error between servers plus the life of any request.
const tombstoneLife = 24 * time.Hour

// Fields of MultiRowMutation.proto and Client.proto that gohbase lacks.
const (
	mutateRowsMutation  = 1
	mutateRowsCondition = 5
	conditionTimeRange  = 6
)

// encode returns c as the MutateRowsRequest of HBase's MultiRowMutationEndpoint.
func (c *commit) encode(tombstoneLife time.Duration) (request []byte) {
	if c.epoch != engine.AnyEpoch {
		// The epoch's family is empty, so this holds unless the family is gone.
		request = appendMessageField(request, mutateRowsCondition, noHead(c.changes[0].Key, epochFamily(c.epoch)))
	}
	for i := range c.changes {
		change := &c.changes[i]
		if change.Guard != engine.Dependent && !c.unguarded {
			request = appendMessageField(request, mutateRowsCondition, c.condition(change))
		}
		// Puts go first, because a standby may show one mutation before it has the next, and the row must not vanish.
		for _, put := range c.puts(change, tombstoneLife) {
			request = appendMessageField(request, mutateRowsMutation, put)
		}
		if removal := c.removal(change); removal != nil {
			request = appendMessageField(request, mutateRowsMutation, removal)
		}
	}
	return request
}

// condition holds if the row has no head newer than the change may follow. A
// row's stamps only rise, so "nothing above the stamp seen" means unchanged.
func (c *commit) condition(change *engine.Change) *pb.Condition {
	from := c.Stamp
	if change.Guard == engine.IfUnchanged {
		from = change.Seen.Stamp + 1
	}
	condition := noHead(change.Key, []byte{byte(change.Family)})
	timeRange := &pb.TimeRange{From: new(uint64(from)), To: new(uint64(math.MaxInt64))}
	condition.ProtoReflect().SetUnknown(appendMessageField(nil, conditionTimeRange, timeRange))
	return condition
}

// removal deletes what the change takes away. A delete hides puts at its own
// timestamp, so a row is wiped just below the stamp: a put may follow in this
// commit, or later for a dependent row under a Check of the owner.
func (c *commit) removal(change *engine.Change) *pb.MutationProto {
	var deletes []*pb.MutationProto_ColumnValue_QualifierValue
	wipe := func(stamp int64) {
		deletes = append(deletes, &pb.MutationProto_ColumnValue_QualifierValue{
			Timestamp: new(uint64(stamp)), DeleteType: pb.MutationProto_DELETE_FAMILY.Enum(),
		})
	}
	switch {
	case change.Op == engine.Delete && change.Guard == engine.Dependent && change.Seen.Stamp != 0:
		wipe(change.Seen.Stamp)
	case change.Op == engine.Delete, change.Op == engine.Replace:
		wipe(c.stampOf(change) - 1)
	case change.Op == engine.Merge:
		for _, cell := range change.Cells {
			if cell.Value == nil {
				deletes = append(deletes, &pb.MutationProto_ColumnValue_QualifierValue{
					Qualifier: qualifier(cell.Column), Timestamp: new(uint64(c.stampOf(change))), DeleteType: pb.MutationProto_DELETE_MULTIPLE_VERSIONS.Enum(),
				})
			}
		}
	}
	if deletes == nil {
		return nil
	}
	return c.mutation(pb.MutationProto_DELETE, change, deletes)
}

// puts writes the head and the cells. HBase discards the cells of an expiring
// row on time, and the head of a guarded record or entry later, because it holds the stamp.
func (c *commit) puts(change *engine.Change, tombstoneLife time.Duration) []*pb.MutationProto {
	if change.Op == engine.Check || change.Op == engine.Delete && change.Guard == engine.Dependent {
		return nil
	}
	values := []*pb.MutationProto_ColumnValue_QualifierValue{{Qualifier: qualifier(headColumn), Value: encodeHead(c.ID, change)}}
	for _, cell := range change.Cells {
		if cell.Value != nil {
			values = append(values, &pb.MutationProto_ColumnValue_QualifierValue{Qualifier: qualifier(cell.Column), Value: cell.Value})
		}
	}
	expiring := func(values []*pb.MutationProto_ColumnValue_QualifierValue, extra time.Duration) *pb.MutationProto {
		put := c.mutation(pb.MutationProto_PUT, change, values)
		life := max(change.Expires-c.stampOf(change), 1) + extra.Milliseconds()
		put.Attribute = []*pb.NameBytesPair{{Name: new("_ttl"), Value: binary.BigEndian.AppendUint64(nil, uint64(life))}}
		return put
	}
	switch {
	case change.Op != engine.Delete && change.Expires == 0:
		return []*pb.MutationProto{c.mutation(pb.MutationProto_PUT, change, values)}
	case change.Guard == engine.Dependent, change.Family == engine.System && change.Op != engine.Delete:
		return []*pb.MutationProto{expiring(values, 0)}
	case len(values) == 1:
		return []*pb.MutationProto{expiring(values, tombstoneLife)}
	}
	return []*pb.MutationProto{expiring(values[:1], tombstoneLife), expiring(values[1:], 0)}
}

func (c *commit) mutation(kind pb.MutationProto_MutationType, change *engine.Change, values []*pb.MutationProto_ColumnValue_QualifierValue) *pb.MutationProto {
	return &pb.MutationProto{
		Row: change.Key, MutateType: &kind, Timestamp: new(uint64(c.stampOf(change))),
		ColumnValue: []*pb.MutationProto_ColumnValue{{Family: []byte{byte(change.Family)}, QualifierValue: values}},
	}
}

// emptyValue makes a condition mean "there is no such cell".
var emptyValue = &pb.Comparator{
	Name:                 new("org.apache.hadoop.hbase.filter.BinaryComparator"),
	SerializedComparator: pb.MustMarshal(&pb.BinaryComparator{Comparable: &pb.ByteArrayComparable{Value: []byte{}}}),
}

func noHead(row, family []byte) *pb.Condition {
	return &pb.Condition{Row: row, Family: family, Qualifier: qualifier(headColumn), CompareType: pb.CompareType_EQUAL.Enum(), Comparator: emptyValue}
}
