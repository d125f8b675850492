package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sds/internal/servertest"
)

// mirror is a shell with the table t, and a file for what its ingests set aside.
type mirror struct {
	shell
	format, rejects string
}

func newMirror(t *testing.T, format, spec string) mirror {
	sh := inParallel(t, servertest.Config(t))
	sh.ok("table create t --spec", sh.file("t.yaml", spec))
	return mirror{sh, format, filepath.Join(t.TempDir(), "rejects.jsonl")}
}

// ingest returns all that it has printed. Flags that hold a line break are the text of a mapping.
func (m mirror) ingest(flags string, lines ...string) (output string, status int) {
	args := []string{"--format", m.format, "--rejects", m.rejects, "--file", m.file("feed.jsonl", strings.Join(lines, "\n"))}
	if strings.Contains(flags, "\n") {
		args = append(args, "--mapping", m.file("mapping.yaml", "tables:\n- table: t\n"+flags))
	} else {
		args = append(append(args, "--table", "t"), strings.Fields(flags)...)
	}
	stdout, stderr, status := m.run("ingest", args...)
	return stderr + stdout, status
}

func (m mirror) ingests(want, flags string, lines ...string) {
	m.Helper()
	if output, status := m.ingest(flags, lines...); status != 0 || !strings.Contains(output, want) {
		m.Errorf("status %d, printed\n%swant %s", status, output, want)
	}
}

func (m mirror) stops(want, flags string, lines ...string) {
	m.Helper()
	if output, status := m.ingest(flags, lines...); status == 0 || !strings.Contains(output, want) {
		m.Errorf("status %d, printed\n%swant a failure with %s", status, output, want)
	}
}

func (m mirror) holds(records ...string) {
	m.Helper()
	m.prints(strings.Join(append(records, ""), "\n"), "scan t -o json")
}

const lampSpec = "key: [sku]\nattributes: {sku: int32, price: string, note: string}\n"

func canal(second int, kind, types, data, old string) string {
	return fmt.Sprintf(`{"id":%d,"database":"shop","table":"lamp","pkNames":["sku"],"isDdl":false,"type":%q,"es":%d000,"ts":%[3]d400,"mysqlType":{"sku":"int"%s},"data":[%s],"old":%s}`,
		second, kind, 1740817800+second, types, data, old)
}

func TestCanalIngest(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec+"streams: {s: record_image}\n")
	feed := []string{
		canal(1, "INSERT", "", `{"sku":"1","price":"1.50","note":"a"},{"SKU":"2","price":"2.00","note":"b"},{"sku":"3"}`, "null"),
		`{"isDdl":true,"type":"ALTER","database":"shop","table":"lamp","data":null}`, "", `{"isDdl":false,"type":"QUERY","data":null}`,
		canal(2, "UPDATE", "", `{"sku":"1","price":"1.75","note":null},{"sku":"20","price":"2.00","note":"b"}`, `[{"price":"1.50","note":"a"},{"sku":"2"}]`),
		canal(3, "UPDATE", "", `{"sku":"20","note":"only this"}`, `[{"note":"b"}]`),
		canal(4, "DELETE", "", `{"sku":"3"}`, "null"),
	}
	want := []string{`{"sku":1,"price":"1.75"}`, `{"sku":20,"note":"only this","price":"2.00"}`}
	m.ingests("Ingested 6 messages: 8 changes applied; watermark 2025-03-01T08:30:04Z.", "", feed...)
	m.holds(want...)
	m.ingests("0 changes applied, 8 superseded", "", feed...)
	m.ingests("0 changes applied, 3 superseded", "", feed[0])
	m.shows("Newer changes were kept in the place of 3 rows", "import t --baseline", m.file("old.csv", "sku,note\n1,x\n2,x\n3,x\n4,x\n"))
	m.holds(want[0], `{"sku":4,"note":"x"}`, want[1])

	// The change of a key overtakes the former key's creation, as it can from another partition.
	m.ingests("2 changes applied", "", canal(6, "UPDATE", "", `{"sku":"4"}`, `[{"sku":"9"}]`))
	m.ingests("1 superseded", "", canal(5, "INSERT", "", `{"sku":"9"}`, "null"))
	m.stops("shop.lamp was truncated", "", strings.Replace(feed[1], "ALTER", "TRUNCATE", 1), feed[0])
	m.ingests("1 not mapped", "--skip-truncates", strings.Replace(feed[1], "ALTER", "TRUNCATE", 1), feed[0])
	other := strings.Replace(canal(7, "INSERT", "", `{"sku":"7"}`, "null"), "lamp", "shade", 1)
	m.stops("line 2: there are messages of both shop.lamp and shop.shade", "", feed[0], other)
	m.ingests("1 not mapped", "--source *.lamp", feed[0], other)
	m.ingests("1 change applied, 3 not mapped", "", feed[0], strings.Replace(other, "shade", "T", 1))
	m.stops(`column "colour" is in the source's primary key`, "", strings.Replace(feed[0], `["sku"]`, `["sku","colour"]`, 1))
}

// A field report: bytes above 127 were stored as the UTF-8 of the characters that Canal sends for them.
func TestCanalBinariesKeepTheirBytes(t *testing.T) {
	m := newMirror(t, "canal-json", "key: [sku]\nattributes: {sku: int32, raw: binary, text: string}\n")
	m.ingests("1 change", "", canal(1, "INSERT", `,"raw":"varbinary(8)","text":"varchar(8)"`, `{"sku":"1","raw":"\u0000\u00c3\u00a9\u00ff","text":"é"}`, "null"))
	m.holds(`{"sku":1,"raw":"AMOp/w==","text":"é"}`)
}

func TestNewAndConflictingColumns(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec)
	first := canal(1, "INSERT", `,"watts":"smallint"`, `{"sku":"1","watts":null}`, "null")
	second := canal(2, "INSERT", `,"watts":"smallint","serial":"bigint unsigned"`, `{"sku":"2","watts":"40","serial":"18446744073709551615"}`, "null")
	m.stops(`line 2: table "t" has no attribute for the column "watts"; add one of type int64`, "", first, second)
	m.holds(`{"sku":1}`)
	m.ingests(`added attribute "serial" of type string`, "--new-columns add", first, second)
	m.stops(`line 1: column "watts" is of type varchar(9), which attribute "watts" of type int64 cannot hold`, "--new-columns add",
		canal(3, "INSERT", `,"watts":"varchar(9)"`, `{"sku":"3","watts":"40"}`, "null"), canal(4, "DELETE", "", `{"sku":"1"}`, "null"))
	m.ingests("1 change applied", "--new-columns ignore", canal(5, "INSERT", "", `{"sku":"5","colour":"red"}`, "null"))
	m.holds(`{"sku":1}`, `{"sku":2,"serial":"18446744073709551615","watts":40}`, `{"sku":5}`)

	m.ok("table alter t --drop note --yes")
	m.shows(`(?s)1 .*create with 3 attributes\n2 .*add attribute watts \(int64\)\n3 .*add attribute serial \(string\)\n4 .*drop attribute note \(string\)\n$`, "table history t")
	m.prints("key: [sku]\nattributes:\n  sku: int32\n  note: string\n  price: string\n", "table history t --version 1")
	m.fails("no version 5", "table history t --version 5")
}

func TestBadMessagesAreSetAsideWithTheReason(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec+"indexes: {one: {kind: global, key: [note], unique: true}}\n")
	bad := map[string]string{
		`{"type":"INSERT",`: "not JSON", `[1]`: "not a JSON object", `{"op":"c"}`: "see --format", "{\"type\":\"\xff\"}": "not UTF-8",
		canal(1, "INSERT", "", `{"sku":"4294967295"},{"sku":"1","note":"a"}`, "null"):            `column "sku": "4294967295" does not fit the type int32`,
		canal(2, "INSERT", "", `{"note":"b"}`, "null"):                                           `no value in the column "sku"`,
		canal(3, "INSERT", "", `{"sku":"3","price":"`+strings.Repeat("9", 600_000)+`"}`, "null"): "the limit is 524288",
		canal(4, "INSERT", "", `{"sku":"4","note":"taken"}`, "null"):                             "unique",
	}
	m.ok("put t sku=9 note=taken")
	var lines []string
	for line := range bad {
		lines = append(lines, line)
	}
	m.stops("8 messages set aside in "+m.rejects, "", lines...)
	content, err := os.ReadFile(m.rejects)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		var r struct {
			Reason, From, Message string
			Bytes                 []byte `json:"message_base64"`
		}
		err := json.Unmarshal([]byte(line), &r)
		message := r.Message + string(r.Bytes)
		if err != nil || bad[message] == "" || !strings.Contains(r.Reason, bad[message]) || !strings.Contains(r.From, "feed.jsonl, line ") {
			t.Errorf("it has set aside %.300s", line)
		}
		delete(bad, message)
	}
	m.holds(`{"sku":1,"note":"a"}`, `{"sku":9,"note":"taken"}`)

	// Each row takes the unique value that the one before has given up, whichever lanes they are in.
	lines = nil
	for sku := 10; sku < 30; sku++ {
		lines = append(lines, canal(sku, "UPDATE", "", fmt.Sprintf(`{"sku":"%d","note":null},{"sku":"%d","note":"taken"}`, sku-1, sku), "null"))
	}
	m.ingests("20 messages", "", lines...)
	m.prints(`{"sku":29,"note":"taken"}`+"\n", "scan t -o json --index one note=taken")
	m.stops("4000 messages in a row have been set aside", "", strings.Repeat("x\n", 9000))
}

func debezium(position int, op, before, after string) string {
	return fmt.Sprintf(`{"before":%s,"after":%s,"op":%q,"source":{"db":"shop","table":"lamp","ts_ms":1740817800000,"file":"bin.000012","pos":%d,"row":0}}`, before, after, op, position)
}

func TestDebeziumIngestWithAMapping(t *testing.T) {
	m := newMirror(t, "debezium-json", "group: [maker]\nkey: [id]\nattributes: {maker: string, id: int32, cents: int64, height: int32, own: string}\n")
	const mapping = `  source: shop.l*
  filter: cents > 0
  key: {id: sku}
  columns:
    cents: {from: price, type: "decimal(8,2)", scale: 2}
    height: size.h
  ignore: [secret, own]
`
	row := func(sku int, maker, price string) string {
		return fmt.Sprintf(`{"sku":%d,"maker":%q,"price":%q,"size":"{\"h\": %d}","secret":"s","own":"theirs"}`, sku, maker, price, 10*sku)
	}
	m.ok("put t maker=a id=1 own=ours")
	m.ingests("8 changes applied", mapping,
		debezium(4, "r", "null", row(1, "a", "BXg=")), debezium(4, "r", "null", row(2, "a", "BOI=")), debezium(4, "r", "null", row(3, "a", "BOI=")),
		debezium(4, "u", row(1, "a", "BXg="), row(1, "a", "BOI=")), debezium(20, "u", row(2, "a", "BOI="), row(2, "b", "BOI=")),
		debezium(30, "u", row(3, "a", "BOI="), row(3, "a", "+x4=")), debezium(40, "d", row(4, "a", "AA=="), "null"), "null", `{"ts_ms":5}`, `{"ddl":"ALTER"}`)
	want := []string{`{"maker":"a","id":1,"cents":1250,"height":10,"own":"ours"}`, `{"maker":"b","id":2,"cents":1250,"height":20}`}
	m.holds(want...)
	m.ingests("3 superseded", mapping, debezium(4, "r", "null", row(1, "a", "BXg=")), debezium(4, "r", "null", row(2, "a", "BOI=")), debezium(39, "c", "null", row(4, "a", "BOI=")))
	m.holds(want...)

	for cause, mapping := range map[string]string{
		`no attribute "cent", which the mapping names; did you mean "cents"?`: "columns: {cent: price}", `"price" is no attribute`: "filter: price > 0",
		"mapping.yaml:4: \"money\" is no type": "columns: {cents: {type: money}}", "only to an integer": "columns: {own: {scale: 2}}", `did you mean "filter"`: "filtre: x",
	} {
		m.stops(cause, "  source: lamp\n  "+mapping+"\n")
	}
}

func TestMongoIngest(t *testing.T) {
	m := newMirror(t, "mongo-json", "key: [_id]\nattributes: {_id: int64, price: double, size: string, height: int32, tags: string_set, live: bool}\n")
	const mapping = "  source: shop.lamp\n  filter: live\n  columns: {height: size.h}\n"
	entry := func(i int, op string, id int, o string) string {
		return fmt.Sprintf(`{"op":%q,"ns":"shop.lamp","ts":{"$timestamp":{"t":1740817800,"i":%d}},"o2":{"_id":%d},"o":%s}`, op, i, id, o)
	}
	m.shows("2 changes applied, 1 not mapped", "ingest --format mongo-json --baseline --mapping", m.file("m.yaml", "tables:\n- table: t\n"+mapping), "--file",
		m.file("dump.json", `{"_id":{"$numberLong":"1"},"price":1.5,"size":{"h":1,"w":[1]},"tags":["b","a"],"live":true}`+"\n"+`{"_id":2,"live":true}`+"\n"+`{"_id":3}`))
	feed := []string{
		entry(1, "u", 1, `{"$v":2,"diff":{"d":{"price":false},"ssize":{"u":{"h":40}}}}`), entry(2, "u", 1, `{"$v":2,"diff":{"ssize":{"sw":{"a":true,"u1":2}}}}`),
		entry(3, "u", 2, `{"$set":{"live":false}}`), entry(4, "u", 3, `{"$set":{"price":3}}`),
		entry(5, "i", 4, `{"_id":4,"price":4,"size":{"h":4},"live":true}`), entry(6, "u", 4, `{"_id":4,"tags":[],"live":true}`),
		entry(7, "i", 5, `{"_id":5,"live":true}`), entry(8, "u", 5, `{"$set":{"size.h":5}}`), entry(9, "d", 5, `{"_id":5}`), `{"op":"n"}`,
	}
	for _, counts := range []string{"8 changes applied, 1 not mapped", "0 changes applied, 8 superseded"} {
		m.ingests(counts, mapping, feed...)
		m.holds(`{"_id":1,"height":40,"live":true,"size":"{\"h\":40,\"w\":[1,2]}","tags":["a","b"]}`, `{"_id":4,"live":true,"tags":[]}`)
	}
	m.stops(`a part of the field "tags", which attribute "tags" of type string_set cannot follow`, mapping, entry(10, "u", 1, `{"$set":{"tags.0":"c"}}`))
	m.stops(`a part of attribute "size", which has no value`, mapping, entry(11, "u", 4, `{"$v":2,"diff":{"ssize":{"a":true,"u1":"red"}}}`))
	m.stops("may make the filter take a document", mapping, entry(11, "u", 3, `{"$set":{"live":true}}`))
	m.stops("a record that the table lacks", "", entry(12, "u", 8, `{"$set":{"price":1}}`))
	m.stops("shop.lamp was truncated, dropped or renamed", mapping, `{"op":"c","ns":"shop.$cmd","ts":{"$timestamp":{"t":1,"i":1}},"o":{"drop":"lamp"}}`)
	m.stops("ends within a transaction", mapping, `{"op":"c","ts":{"$timestamp":{"t":1,"i":1}},"lsid":{},"o":{"applyOps":[],"partialTxn":true}}`)
}

func TestARetryTakesEachMessagesFormerPlace(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec+"indexes: {one: {kind: global, key: [note], unique: true}}\n")
	m.ok("put t sku=9 note=taken")
	m.stops("1 message set aside", "", canal(1, "INSERT", "", `{"sku":"1"},{"sku":"2","note":"taken"}`, "null"), canal(1, "DELETE", "", `{"sku":"1"}`, "null"))
	m.ok("remove t sku=9")
	m.shows("1 change applied, 1 superseded", "ingest --format canal-json --table t --retry --file", m.rejects, "--rejects", m.rejects+"2")
	m.holds(`{"sku":2,"note":"taken"}`)
}

func TestARetryHasAllOfATransaction(t *testing.T) {
	m := newMirror(t, "mongo-json", "key: [id]\nattributes: {id: int8, n: int8, wide: int64}\n")
	const mapping = "  source: c\n  key: {id: _id}\n  ignore: [n]\n  columns: {%s: n}\n"
	m.stops("2 messages set aside", fmt.Sprintf(mapping, "n"),
		`{"op":"c","ts":{"$timestamp":{"t":1,"i":1}},"lsid":{},"o":{"prepare":true,"applyOps":[{"op":"i","ns":"d.c","o":{"_id":1,"n":300}}]}}`,
		`{"op":"c","ts":{"$timestamp":{"t":1,"i":2}},"prevOpTime":{"ts":{"$timestamp":{"t":1,"i":1}}},"lsid":{},"o":{"commitTransaction":1}}`)
	m.ok("ingest --format mongo-json --retry --file", m.rejects, "--rejects", m.rejects+"2", "--mapping", m.file("m.yaml", "tables:\n- table: t\n"+fmt.Sprintf(mapping, "wide")))
	m.holds(`{"id":1,"wide":300}`)
	m.stops(`may have changed the key attribute "id"`, "  source: c\n  key: {id: n}\n  ignore: [_id]\n", `{"op":"u","ns":"d.c","ts":{"$timestamp":{"t":2,"i":1}},"o2":{"_id":1},"o":{"_id":1,"n":2}}`)
	m.stops(`to table "t" twice`, "  source: c\n- {table: t, source: d.*}\n", `{"op":"d","ns":"d.c","ts":{"$timestamp":{"t":2,"i":1}},"o":{"_id":1}}`)
}

func TestASchemaOutranksTheMappingsType(t *testing.T) {
	m := newMirror(t, "debezium-json", "key: [id]\nattributes: {id: int8, cents: int64}\n")
	with := func(id int, field, price string) string {
		return fmt.Sprintf(`{"schema":{"fields":[{"field":"after","fields":[{"field":"price",%s}]}]},"payload":%s}`, field, debezium(id, "c", "null", fmt.Sprintf(`{"id":%d,"price":%q}`, id, price)))
	}
	m.ingests("2 changes", "  source: lamp\n  columns: {cents: {from: price, type: 'decimal(8,2)', scale: 2}}\n",
		with(1, `"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"3"}`, "MNQ="), with(2, `"type":"string"`, "1250"))
	m.holds(`{"id":1,"cents":1250}`, `{"id":2,"cents":125000}`)
}

func TestIngestSlowsToTheQuota(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec+"quota: {write: 200}\n")
	var lines []string
	for sku := range 600 {
		lines = append(lines, canal(sku, "INSERT", "", fmt.Sprintf(`{"sku":"%d"}`, sku), "null"))
	}
	m.ingests("600 messages: 600 changes applied;", "", lines...)
	m.prints("600\n", "scan t --count")
}

func TestAStreamHasEachIngestedChangeOnce(t *testing.T) {
	m := newMirror(t, "canal-json", lampSpec+"streams: {s: record_image}\n")
	feed := []string{
		canal(1, "INSERT", "", `{"sku":"1","note":"a"}`, "null"), canal(2, "UPDATE", "", `{"sku":"1","note":"a"}`, "null"),
		canal(3, "UPDATE", "", `{"sku":"1","note":null}`, "null"), canal(4, "DELETE", "", `{"sku":"2"}`, "null"), canal(5, "DELETE", "", `{"sku":"1"}`, "null"),
	}
	m.ingests("5 changes applied", "", feed...)
	m.ingests("5 superseded", "", feed...)
	m.shows(`^.*"note":"a".*\n.*\n.*\n$`, "stream tail t s --no-follow -o json")
}
