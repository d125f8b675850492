package hbase

import (
	"encoding/hex"
	"testing"

	"sds/internal/engine/enginetest"
)

func FuzzAppendRows(f *testing.F) {
	// The head of row "g\x00" and its column 1, as HBase sends them.
	block, _ := hex.DecodeString("00000022" + "00000011" + "00000009" + "00026700" + "0164" + "0000" + "000000000000000504" + "000000000000000701" +
		"0000001a" + "00000011" + "00000001" + "00026700" + "0164" + "0001" + "000000000000000504" + "61")
	rows, err := appendRows(nil, answer{block: block})
	if err != nil || len(rows) != 1 || enginetest.Text(rows[0]) != "1=a" || rows[0].Version.ID != 7 || rows[0].Version.Stamp != 5 {
		f.Fatalf("got %+v, %v", rows, err)
	}
	f.Add(block)
	f.Fuzz(func(t *testing.T, block []byte) {
		if rows, err := appendRows(nil, answer{block: block}); err == nil && (len(rows) == 0) != (len(block) == 0) {
			t.Errorf("%d bytes give %d rows", len(block), len(rows))
		}
	})
}
