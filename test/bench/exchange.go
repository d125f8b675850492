package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"sds/codec"
	"sds/internal/localkafka"
	sds "sds/sdk/go"
	"sds/test/process"
)

// changeForms take an operation, a key, a price, a text, a position and a time.
var changeForms = map[string]struct {
	form string
	ops  [3]string
}{
	"canal-json": {`{"id":%[5]d,"database":"shop","table":"t","pkNames":["id"],"isDdl":false,"type":%[1]q,"es":%[6]d,"ts":%[6]d,` +
		`"mysqlType":{"id":"bigint","price":"decimal(8,2)","stock":"int","text":"varchar(100)"},"data":[{"id":"%[2]d","price":"%[3]d.25","stock":"%[3]d","text":"%0100[4]d"}]}`,
		[3]string{"INSERT", "UPDATE", "DELETE"}},
	"debezium-json": {`{"before":{"id":%[2]d,"price":"1.25","stock":1,"text":"%0100[2]d"},"after":{"id":%[2]d,"price":"%[3]d.25","stock":%[3]d,"text":"%0100[4]d"},` +
		`"source":{"connector":"mysql","db":"shop","table":"t","ts_ms":%[6]d,"file":"bin.000001","pos":%[5]d,"row":0},"op":%[1]q,"ts_ms":%[6]d}`, [3]string{"c", "u", "d"}},
	"mongo-json": {`{"op":%[1]q,"ns":"shop.t","ts":{"$timestamp":{"t":1772353800,"i":%[5]d}},"wall":{"$date":%[6]d},"o2":{"_id":%[2]d},` +
		`"o":{"_id":%[2]d,"price":{"$numberDecimal":"%[3]d.25"},"stock":%[3]d,"text":"%0100[4]d"}}`, [3]string{"i", "u", "d"}},
}

// changeNumber is an insert, an update of an earlier row or, for one in ten, a deletion.
func changeNumber(format string, n int) (key, message []byte) {
	f, id, op := changeForms[format], n, 0
	if n%10 == 9 {
		id, op = n/20*10, 2
	} else if n%2 == 1 {
		id, op = n/4*2, 1
	}
	return fmt.Appendf(nil, `{"id":%d}`, id), fmt.Appendf(nil, f.form, f.ops[op], id, n%1000, n, n+1, 1772353800000+n)
}

func benchIngest(ctx context.Context, u process.User) {
	const events = 500_000
	s := must(u.Serve("--data", filepath.Join(u.Home, "data")))
	defer s.Crash()
	measure := func(format, source string, args ...string) {
		table, spec := format+"-"+source, filepath.Join(u.Home, "spec.yaml")
		key := map[bool]string{true: "_id", false: "id"}[format == "mongo-json"]
		check(os.WriteFile(spec, fmt.Appendf(nil, "key: [%s]\nattributes: {%[1]s: int64, price: string, stock: int32, text: string}\n", key), 0o600))
		must(u.Run("table", "create", table, "--spec", spec))
		ingest := u.Command(append([]string{"ingest", "--format", format, "--table", table}, args...)...)
		ingest.Dir, ingest.Stdout = u.Home, os.Stdout
		start, peak := time.Now(), make(chan float64)
		check(ingest.Start())
		go func() { peak <- peakMegabytes(ingest.Process.Pid) }()
		check(ingest.Wait())
		judgeAtLeast(fmt.Sprintf("Events a second of %s from %s, in %.0f MB", format, source, <-peak), events/time.Since(start).Seconds(), 20_000)
	}
	for _, format := range []string{"canal-json", "debezium-json", "mongo-json"} {
		file := must(os.Create(filepath.Join(u.Home, "changes.jsonl")))
		out := bufio.NewWriter(file)
		for n := range events {
			_, message := changeNumber(format, n)
			must(out.Write(append(message, '\n')))
		}
		check(out.Flush())
		check(file.Close())
		measure(format, "file", "--file", file.Name())
	}

	broker := must(localkafka.New(ctx, localkafka.Options{Dir: filepath.Join(u.Home, "kafka")}))
	check(broker.Start(ctx))
	defer broker.Kill()
	producer := must(kgo.NewClient(kgo.SeedBrokers(broker.Address()), kgo.DefaultProduceTopic("changes")))
	defer producer.Close()
	must(kadm.NewClient(producer).CreateTopic(ctx, 4, 1, nil, "changes"))
	for n := range events {
		key, message := changeNumber("debezium-json", n)
		producer.Produce(ctx, &kgo.Record{Key: key, Value: message}, func(_ *kgo.Record, err error) { check(err) })
	}
	check(producer.Flush(ctx))
	measure("debezium-json", "kafka", "--kafka", broker.Address(), "--topic", "changes", "--catch-up")
}

func benchSQL(ctx context.Context, u process.User) {
	const rows = 1_000_000
	// The block cache would grow with the table, up to its size.
	flags := []string{"--data", filepath.Join(u.Home, "data"), "--cache-mb", "64"}
	s := must(u.Serve(flags...))
	defer func() { s.Crash() }()
	must(u.Run("import", "t", createForImport(u, "t", rows)))
	check(s.Stop())
	s = must(u.Serve(flags...))
	client := must(sds.New(s.Config))
	defer client.Close()
	ask := func(statement string) sds.Rows[sds.Record] {
		return must(client.SQL(ctx, sds.SQL{Statement: statement}))
	}
	judge("Records read by a key lookup", float64(ask("SELECT * FROM t WHERE user = 'user7' AND id = 351").RecordsRead), 1)

	const grouping = "SELECT price, count(*), sum(id) FROM t GROUP BY price"
	loads := []struct {
		name string
		run  func()
	}{
		{"scan of those attributes through the Go SDK", func() {
			for _, err := range sds.ScanAs[codec.Record](ctx, client.Table("t"), sds.Query{Attributes: []string{"id", "price"}}) {
				check(err)
			}
		}},
		{"SELECT sum(price), sum(id) FROM t", func() { ask("SELECT sum(price), sum(id) FROM t") }},
		{grouping, func() { ask(grouping) }},
		{"1,000 key lookups", func() {
			for n := range 1000 {
				ask(fmt.Sprintf("SELECT * FROM t WHERE user = 'user%d' AND id = %d", n, n*groupSize))
			}
		}},
	}
	seconds := make([][]float64, len(loads))
	for range *rounds {
		for i, load := range loads {
			start := time.Now()
			load.run()
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
		}
	}
	medians := make([]float64, len(loads))
	for i, load := range loads {
		medians[i] = slices.Sorted(slices.Values(seconds[i]))[*rounds/2]
		fmt.Printf("%s: %.2f s\n", load.name, medians[i])
	}
	judge("Time of GROUP BY over that of the scan", medians[2]/medians[0], 2)
	judge("Time of GROUP BY over that of the sum", medians[2]/medians[1], 2)
	judge("Peak megabytes of the server", peakSoFar(s.Pid), 300)

	start := time.Now()
	fmt.Printf("%s: %.1f s\n", strings.TrimSpace(must(u.Run("export", "t", filepath.Join(u.Home, "export")+"/"))), time.Since(start).Seconds())
}
