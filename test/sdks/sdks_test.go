//go:build sdks

package sdks

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"sds/codec"
	sds "sds/sdk/go"
)

func TestScenarios(t *testing.T) {
	forEach(t, func(t *testing.T, k *sdk) {
		for _, path := range must(filepath.Glob("scenarios/*.yaml")) {
			if scenario := load(path); scenario["steps"] != nil {
				t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(t *testing.T) {
					s := startSite(t)
					var through *proxy
					if scenario["proxy"] == true {
						through = s.startProxy(t)
					}
					d := k.start(t, s, through)
					d.table = scenario["table"].(string)
					d.runAll(scenario["steps"])
				})
			}
		}
	})
}

func TestEachReadsWhatTheOthersWrote(t *testing.T) {
	scenario, s := load("scenarios/exchange.yaml"), startSite(t)
	var drivers []*driver
	for i, k := range all {
		d := k.start(t, s, nil)
		if drivers, d.saved["writer"] = append(drivers, d), k.name; i == 0 {
			d.runAll(scenario["set_up"])
		}
		d.runAll(scenario["write"])
	}
	for _, reader := range drivers {
		for _, writer := range all {
			reader.saved["writer"] = writer.name
			reader.runAll(scenario["read"])
		}
	}
}

func TestNothingIsSkippedOrRepeatedThroughABadProxy(t *testing.T) {
	forEach(t, func(t *testing.T, k *sdk) {
		const rows, counters, increments = 1000, 100, 40
		s := startSite(t)
		p := s.startProxy(t)
		d := k.start(t, s, p)
		d.table = "t"
		// The quotas are small enough to divide batches and to cut pages short.
		d.run(parse(`{do: create, spec: {attributes: {id: int64, n: int64}, primary: [id], streams: {log: {}}, read_units: 500, write_units: 400}}`))
		d.run(parse(`{do: create, table: counters, spec: {attributes: {id: int64, n: int64}, primary: [id], write_units: 60}}`))
		p.chance = rand.New(rand.NewPCG(1, 2))

		d.run(object{"do": "bulk", "want": []any{}, "steps": listOf(rows, `{do: put, record: {id: %d, n: 0}}`)})
		d.run(parse(`{do: drain, page_size: 37, want: %d}`, rows))
		d.run(object{"do": "changes", "stream": "log", "want": object{"$some": object{"changes": object{"$set": listOf(rows, `!some {record: {id: %d, n: 0}}`)}}}})
		for n := 1; n <= increments; n++ {
			d.run(parse(`{do: increment, key: {id: 0}, by: {n: 1}, want: {n: %d}}`, n))
		}
		for round := 1; round <= 3; round++ {
			d.run(object{"do": "batch", "table": "counters", "steps": listOf(counters, `{do: increment, key: {id: %d}, by: {n: 1}}`)})
		}

		sum := func(table string) (total int64) {
			for record, err := range s.direct.Table(table).Scan(t.Context(), sds.Query{}) {
				total += must(record, err)["n"].(int64)
			}
			return total
		}
		changes := 0
		for change, err := range s.direct.Table("t").Stream("log").Reader(nil).CatchUp(t.Context()) {
			must(change, err)
			changes++
		}
		if sum("t") != increments || sum("counters") != 3*counters || changes != rows+increments {
			t.Errorf("the sums are %d and %d, after %d changes", sum("t"), sum("counters"), changes)
		}
		for _, mishap := range chanceMishaps {
			if p.met[mishap] == 0 {
				t.Errorf("no call met the mishap %s", mishap)
			}
		}
	})
}

func listOf(count int, format string) []any {
	list := make([]any, count)
	for i := range list {
		list[i] = parse(format, i)
	}
	return list
}

func TestAMillionRowsAreScannedInFlatMemory(t *testing.T) {
	// Keeping the last nine tenths would take over 100 MB in every language.
	const rows, mostGrowthMB = 1_000_000, 20
	s, ctx := startSite(t), t.Context()
	must(0, s.direct.CreateTable(ctx, "big", sds.TableSpec{
		Attributes: map[string]codec.Type{"block": codec.TypeInt32, "id": codec.TypeInt64, "text": codec.TypeString},
		Group:      []codec.KeyPart{{Attribute: "block"}}, Primary: []codec.KeyPart{{Attribute: "id"}},
	}))
	var loaders errgroup.Group
	loaders.SetLimit(8)
	for block := range rows / sds.MaxBatchOps {
		loaders.Go(func() error {
			ops := make([]sds.Op, sds.MaxBatchOps)
			for i := range ops {
				id := block*sds.MaxBatchOps + i
				ops[i] = sds.PutOp(sds.Record{"block": block, "id": id, "text": fmt.Sprintf("%080d", id)})
			}
			_, err := s.direct.Table("big").Batch(ctx, ops...)
			return err
		})
	}
	must(0, loaders.Wait())
	forEach(t, func(t *testing.T, k *sdk) {
		d := k.start(t, s, nil)
		d.run(parse(`{do: drain, table: big, attributes: [id, text], limit: %d, want: %[1]d}`, rows/10))
		tenth := d.peakMB()
		d.run(parse(`{do: drain, table: big, attributes: [id, text], want: %d}`, rows))
		t.Logf("%.1f MB for a tenth, %.1f MB for all", tenth, d.peakMB())
		if tenth == 0 || d.peakMB() > tenth+mostGrowthMB {
			t.Error("the memory is not flat")
		}
	})
}
