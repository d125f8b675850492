package cli

import (
	"regexp"
	"strings"
	"testing"
)

func TestDescribePrintsWhatCreateTakes(t *testing.T) {
	const spec = `description: Events
group: [net]
hash: true
key: [time desc, id]
presplits: 4
attributes:
  net: string
  time: int64
  id: string
  mag: double
`
	sh := withServer(t)
	sh.piping(spec).prints("Created table events.\n", "table create events --spec -")
	sh.prints(spec, "table describe events")
	sh.piping(sh.ok("table describe events -o json")).ok("table create copy --spec -")
	sh.prints(spec, "table describe copy")
	sh.piping(spec).fails("already exists", "table create events --spec -")
	sh.piping(spec+"hahs: true").fails(`standard input:11: unknown key "hahs"; did you mean "hash"?`, "table create other --spec -")
	if splits := sh.ok("table splits events -o json"); !strings.HasPrefix(splits, `{"split":1,"start":{`) {
		t.Errorf("splits: %s", splits)
	}
}

func TestTableLife(t *testing.T) {
	sh := withOrders(t)
	sh.ok("table rename orders sales")
	sh.fails(`did you mean "sales"?`, "table status sale")
	sh.ok("table disable sales")
	sh.fails("disabled", "scan sales")
	sh.prints("name   state     group     key  description\nsales  disabled  customer  id   Orders, kept together by customer\n", "table list")
	sh.ok("table enable sales")
	both := sh.ok("table status sales -o json") + sh.ok("table size sales -o json")
	if !regexp.MustCompile(`"state":"enabled","created":"20.*\n{"name":"sales","bytes":\d+}`).MatchString(both) {
		t.Errorf("status and size: %s", both)
	}
	sh.piping("y\n").fails("pass --yes", "table drop sales")
	sh.typing("\n").fails("not confirmed", "table drop sales")
	sh.prints("12\n", "scan sales --count")
	sh.typing("y\n").ok("table drop sales")
	sh.prints("", "table list -o json")
}

func TestAlter(t *testing.T) {
	sh := withOrders(t)
	sh.ok("table alter orders --add note=string --description Sales")
	sh.ok("put orders customer=acme id=1001 note=fragile")
	sh.fails(`already has "note"`, "table alter orders --add note=int8")
	sh.fails("part of the key", "table alter orders --drop id --yes")
	sh.fails(`did you mean "tags"?`, "table alter orders --drop tag --yes")
	sh.fails("this would delete tags from every record", "table alter orders --drop tags")
	sh.ok("table alter orders --drop tags --drop paid --yes")
	sh.prints(`{"customer":"acme","id":1001,"item":"Anvil","note":"fragile","price":149.5,"quantity":2}`+"\n", "get orders customer=acme id=1001 -o json")
	if spec := sh.ok("table describe orders"); !strings.HasPrefix(spec, "description: Sales\n") {
		t.Errorf("spec: %s", spec)
	}
}
