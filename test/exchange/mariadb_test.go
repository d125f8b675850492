//go:build exchange

package exchange

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sds/codec"
	"sds/internal/daemon"
	"sds/internal/localkafka"
	"sds/internal/valuetext"
	sds "sds/sdk/go"
)

const debezium = "org.apache.kafka:connect-runtime:" + localkafka.Version + " io.debezium:debezium-connector-mariadb:3.7.1.Final"

// lampColumns each have a type, an expression that gives the text which SDS should hold, and values.
var lampColumns = []struct{ name, typ, shown, values string }{
	{"price", "decimal(30,4)", "price", "-12345678901234567890123456.7890|0|0.0001|12.5"},
	{"serial", "bigint unsigned", "serial", "18446744073709551615|9223372036854775808|0"},
	{"stock", "bigint", "stock", "-9223372036854775808|9007199254740993|7"},
	{"weight", "double", "weight", "0.1|-1.5|123456789.125"},
	{"name", "varchar(40)", "name", `''|'é😀'|'a "b"'|'BOI='`},
	{"raw", "varbinary(8)", "to_base64(raw)", "x''|x'00C3A9FF'|x'FF'"},
	{"made", "datetime(6)", "trim(trailing '.' from trim(trailing '0' from made))", "'1000-01-02 00:00:01'|'2025-03-01 08:30:00.123456'|'9999-12-31 23:59:59.999999'"},
	{"seen", "timestamp(3) null", "cast(unix_timestamp(seen) * 1000 as signed)", "'2025-03-01 08:30:00.123'|'1970-01-01 00:00:01'"},
	{"due", "date", "due", "'2025-03-01'|'1969-12-31'"},
	{"burn", "time", "burn", "'838:59:59'|'-01:02:03'|'00:00:00'"},
	{"kind", "enum('desk','floor')", "kind", "'desk'|'floor'"},
	{"flags", "bit(12)", "flags + 0", "4095|256|0"},
	{"lit", "boolean", "elt(lit + 1, 'false', 'true')", "0|1"},
}

const lampSpec = `key: [sku]
attributes: {sku: int64, price: string, serial: string, stock: int64, weight: double, name: string, raw: binary,
  made: string, seen: int64, due: string, burn: string, kind: string, flags: int16, lit: bool}
indexes: {by_kind: {kind: global, key: [kind]}}
`

// bareMapping tells what messages without a schema do not.
const bareMapping = `tables:
  - source: shop.lamp
    table: bare
    new_columns: add
    columns:
      price: {type: "decimal(30,4)"}
      serial: {type: bigint unsigned}
      made: {type: datetime(6)}
      seen: {type: timestamp}
      due: {type: date}
      burn: {type: time}
      flags: {type: bit(12)}
`

type mariaDB struct {
	*site
	port string
}

func (s *site) startMariaDB() mariaDB {
	db, dir := mariaDB{s, fmt.Sprint(must(daemon.FreePort()))}, s.TempDir()
	own := []string{"--no-defaults", "--datadir=" + dir + "/data", "--user=" + must(user.Current()).Username}
	s.output(exec.Command("mariadb-install-db", append(own, "--auth-root-authentication-method=normal", "--skip-test-db")...))
	server := s.launch("MariaDB", exec.Command("mariadbd", append(own, "--bind-address=127.0.0.1", "--port="+db.port, "--socket="+dir+"/s",
		"--log-bin=bin", "--binlog-format=ROW", "--server-id=1", "--default-time-zone=+00:00", "--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0")...))
	s.Must(server.Await(s.Context(), func(context.Context) error { return db.command("SELECT 1").Run() }))
	return db
}

func (db mariaDB) command(script string) *exec.Cmd {
	cmd := exec.Command("mariadb", "--no-defaults", "--host=127.0.0.1", "--port="+db.port, "--user=root", "--batch", "--skip-column-names", "--default-character-set=utf8mb4")
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

func (db mariaDB) run(script string) string { return db.output(db.command("USE shop; " + script)) }

// churn makes random changes, some in transactions of which a few are rolled back.
func (db mariaDB) churn(random *rand.Rand, statements int, more string) {
	assign := func(share float64) string {
		parts := []string{"sku = sku"}
		for _, c := range lampColumns {
			if values := append(strings.Split(c.values, "|"), "NULL"); random.Float64() < share {
				parts = append(parts, c.name+" = "+values[random.IntN(len(values))])
			}
		}
		return strings.Join(parts, ", ") + more
	}
	var script strings.Builder
	for range statements {
		switch sku := random.IntN(400); random.IntN(12) {
		case 0, 1, 2, 3:
			fmt.Fprintf(&script, "REPLACE lamp SET %s;\n", strings.Replace(assign(0.9), "sku = sku", fmt.Sprint("sku = ", sku), 1))
		case 4:
			fmt.Fprintf(&script, "DELETE FROM lamp WHERE sku BETWEEN %d AND %d;\n", sku, sku+1)
		case 5:
			fmt.Fprintf(&script, "UPDATE IGNORE lamp SET sku = sku + 1 WHERE sku BETWEEN %d AND %d ORDER BY sku DESC;\n", sku, sku+5)
		case 6:
			fmt.Fprintf(&script, "BEGIN; UPDATE lamp SET %s WHERE sku = %d; UPDATE lamp SET %s WHERE sku = %[2]d; %[4]s;\n", assign(0.5), sku, assign(0.5), []string{"COMMIT", "ROLLBACK"}[sku%4/3])
		default:
			fmt.Fprintf(&script, "UPDATE lamp SET %s WHERE sku BETWEEN %d AND %d;\n", assign(0.2), sku, sku+3)
		}
	}
	db.run(script.String())
}

// capture runs Kafka Connect with two connectors: one that sends schemas, and one that does not.
func (db mariaDB) capture() (restart func()) {
	worker := db.file("worker.properties", fmt.Sprintf(`bootstrap.servers=%s
listeners=http://%s
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
offset.storage.file.filename=%s
offset.flush.interval.ms=15000
plugin.discovery=service_load
`, db.broker, daemon.Loopback(must(daemon.FreePort())), filepath.Join(db.TempDir(), "offsets")))
	args := []string{"org.apache.kafka.connect.cli.ConnectStandalone", worker}
	for i, name := range []string{"full", "bare"} {
		args = append(args, db.file(name+".properties", fmt.Sprintf(`name=%[1]s
connector.class=io.debezium.connector.mariadb.MariaDbConnector
database.hostname=127.0.0.1
database.port=%[2]s
database.user=root
database.server.id=10%[3]d
topic.prefix=%[1]s
table.include.list=shop.lamp
schema.history.internal.kafka.bootstrap.servers=%[4]s
schema.history.internal.kafka.topic=history.%[1]s
key.converter=org.apache.kafka.connect.json.JsonConverter
value.converter=org.apache.kafka.connect.json.JsonConverter
key.converter.schemas.enable=%[5]t
value.converter.schemas.enable=%[5]t
bigint.unsigned.handling.mode=%[6]s
`, name, db.port, i, db.broker, i == 0, []string{"precise", "long"}[i])))
	}
	connect := db.launch("Kafka Connect", db.java(debezium, args...))
	return func() {
		connect.Kill()
		db.Must(connect.Launch(db.java(debezium, args...)))
	}
}

func (db mariaDB) compare(table string, more ...string) error {
	names, shown := []string{"sku"}, []string{"sku"}
	for _, c := range lampColumns {
		names, shown = append(names, c.name), append(shown, c.shown)
	}
	names, shown = append(names, more...), append(shown, more...)
	var got []string
	for record, err := range sds.ScanAs[codec.Record](db.Context(), db.client.Table(table), sds.Query{}) {
		db.Must(err)
		var cells []string
		for _, name := range names {
			if cells = append(cells, valuetext.Format(record.Get(name))); record.Get(name).IsNull() {
				cells[len(cells)-1] = "NULL"
			}
		}
		got = append(got, strings.Join(cells, "\t"))
	}
	return differ(got, lines(db.run("SELECT "+strings.Join(shown, ", ")+" FROM lamp")))
}

func TestMariaDBThroughDebeziumEndsEqual(t *testing.T) {
	s, random := start(t, true), rand.New(rand.NewPCG(1, 1))
	db, declared := s.startMariaDB(), ""
	for _, c := range lampColumns {
		declared += ", " + c.name + " " + c.typ
	}
	s.output(db.command("CREATE DATABASE shop; CREATE TABLE shop.lamp (sku int PRIMARY KEY" + declared + ")"))
	db.churn(random, 1000, "")
	db.run("INSERT lamp SET sku = 9999, name = 'only in the snapshot'")
	s.SDS("table", "create", "lamp", "--spec", s.file("lamp.yaml", lampSpec))
	s.SDS("table", "create", "bare", "--spec", s.file("bare.yaml", strings.Split(lampSpec, "indexes")[0]))

	restartConnect := db.capture()
	full := []string{"--format", "debezium-json", "--table", "lamp", "--topic", "full.shop.lamp", "--new-columns", "add"}
	bare := []string{"--format", "debezium-json", "--mapping", s.file("mapping.yaml", bareMapping), "--topic", "bare.shop.lamp", "--group", "bare"}
	stopFull, stopBare := s.harass(full...), s.harass(bare...)
	s.eventually(func() error { return errors.Join(db.compare("lamp"), db.compare("bare")) })
	more := ""
	for round := range 80 {
		switch db.churn(random, 100, more); round {
		case 30:
			db.run("ALTER TABLE lamp ADD watts int; FLUSH LOGS")
			more = ", watts = 40 + sku"
		case 50:
			restartConnect() // which then sends some events again
		}
		time.Sleep(time.Second)
	}
	db.run("INSERT lamp SET sku = 10000, name = 'last'")
	t.Logf("the ingests were killed %d and %d times", stopFull(), stopBare())
	s.eventually(func() error { return errors.Join(db.compare("lamp", "watts"), db.compare("bare", "watts")) })

	s.replay(full...)
	s.replay(bare...)
	s.Must(errors.Join(db.compare("lamp", "watts"), db.compare("bare", "watts")))
	s.SDS("index", "verify", "lamp")
	if history := s.SDS("table", "history", "lamp"); !strings.Contains(history, "add attribute watts (int64)") {
		t.Errorf("the history is\n%s", history)
	}
}
