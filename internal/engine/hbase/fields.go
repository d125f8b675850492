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

// varintField finds a field in an encoded message.
func varintField(message []byte, wanted protowire.Number) (value uint64, found bool) {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return 0, false
		}
		if number == wanted && kind == protowire.VarintType {
			value, _ = protowire.ConsumeVarint(message[protowire.SizeTag(number):])
			return value, true
		}
		message = message[size:]
	}
}
