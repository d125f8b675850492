package records

import (
	"bytes"
	"fmt"
	"slices"

	"sds/codec"
	"sds/internal/engine"
	"sds/internal/fault"
)

// keyRange is the rows from low up to high, within each of a run of hash
// buckets. The keys leave the bucket out, and an empty one is the edge.
type keyRange struct {
	low, high []byte
	hashed    bool
	// The buckets are those from first up to, but not including, end.
	first, end int
	// confined says that the start bound named a bucket, as the next one then must.
	confined bool
}

func newKeyRange(schema *codec.Schema, s Scan) (r keyRange, err error) {
	start, stop := s.Start, s.Stop
	r = keyRange{hashed: schema.Hashed, end: 1}
	if schema.Hashed {
		r.confined = !start.Get(BucketField).IsNull()
		if start, r.first, err = cutBucket(start, 0); err != nil {
			return r, err
		}
		if stop, r.end, err = cutBucket(stop, codec.Buckets); err != nil {
			return r, err
		}
	}
	from, err := schema.Prefix(start)
	if err != nil {
		return r, fmt.Errorf("start of the scan: %w", err)
	}
	to, err := schema.Prefix(stop)
	if err != nil {
		return r, fmt.Errorf("stop of the scan: %w", err)
	}
	r.low, r.high = between(from.Bytes, to.Bytes, to.Full && !s.IncludeStop, s.Reverse)
	if schema.Hashed && !r.confined && from.Group != nil && bytes.Equal(from.Group, to.Group) {
		r.first, r.end = from.Bucket, min(r.end, from.Bucket+1)
	}
	return r, nil
}

// between returns the keys from all under one prefix to all under another, or up to it if that is excluded.
func between(from, to []byte, excludeTo, reverse bool) (low, high []byte) {
	switch {
	case !reverse && excludeTo:
		return from, to
	case !reverse:
		return from, engine.PrefixEnd(to)
	case excludeTo:
		return engine.PrefixEnd(to), engine.PrefixEnd(from)
	}
	return to, engine.PrefixEnd(from)
}

func cutBucket(bound codec.Record, otherwise int) (codec.Record, int, error) {
	value := bound.Get(BucketField)
	if value.IsNull() {
		return bound, otherwise, nil
	}
	if !value.Type().IsInteger() || value.Int() < 0 || value.Int() > codec.Buckets {
		return nil, 0, fault.Invalid.Errorf("%s must be an integer from 0 to %d, not %s", BucketField, codec.Buckets, value)
	}
	return slices.DeleteFunc(slices.Clone(bound), func(f codec.Field) bool { return f.Name == BucketField }), int(value.Int()), nil
}

func withBucket(bound codec.Record, bucket int) codec.Record {
	bound, _, _ = cutBucket(bound, 0)
	return append(slices.Clip(bound), codec.Field{Name: BucketField, Value: codec.Int32Value(int32(bucket))})
}

// spans returns the range as one span for each bucket.
func (r keyRange) spans(reverse bool) []engine.Span {
	var spans []engine.Span
	for bucket := r.first; bucket < r.end; bucket++ {
		span := engine.Span{Family: engine.Data, Low: r.low, High: r.high, Reverse: reverse}
		if r.hashed {
			prefix := codec.BucketPrefix(bucket)
			span.Low, span.High = slices.Concat(prefix, r.low), slices.Concat(prefix, r.high)
			if len(r.high) == 0 {
				span.High = engine.PrefixEnd(prefix)
			}
		}
		spans = append(spans, span)
	}
	return spans
}
