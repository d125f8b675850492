package hbase

import (
	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// gohbase's messages are those of HBase 1. These functions read and write the fields added since.

func appendVarintField(dst []byte, number protowire.Number, value uint64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(dst, number, protowire.VarintType), value)
}

func appendMessageField(dst []byte, number protowire.Number, m proto.Message) []byte {
	return protowire.AppendBytes(protowire.AppendTag(dst, number, protowire.BytesType), pb.MustMarshal(m))
}

// firstVarintField reads field 1 from the front of a message.
func firstVarintField(message []byte) (value uint64, found bool) {
	number, kind, size := protowire.ConsumeTag(message)
	if size < 0 || number != 1 || kind != protowire.VarintType {
		return 0, false
	}
	value, size = protowire.ConsumeVarint(message[size:])
	return value, size > 0
}
