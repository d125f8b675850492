package cli

import (
	"testing"

	"sds/internal/servertest"
)

func withParallelOrders(t *testing.T) shell {
	sh := inParallel(t, servertest.Config(t))
	sh.ok("table create orders --spec ../../examples/orders.yaml")
	sh.ok("import orders ../../examples/orders.csv")
	return sh
}

func TestSQLCommand(t *testing.T) {
	sh := withParallelOrders(t)
	const statement = "SELECT id, '=' || item AS item, paid, tags FROM orders WHERE customer = :who AND id = :id"
	given := []string{statement, "--param", "who=acme", "--param", "id=1002"}
	sh.prints("id    item         paid  tags\n1002  =Rope, 30 m  true\n", "sql", given...)
	sh.prints(`{"id":1002,"item":"=Rope, 30 m","paid":true,"tags":null}`+"\n", "sql -o json", given...)
	sh.prints("id,item,paid,tags\n1002,\"'=Rope, 30 m\",true,\n", "sql --csv", given...)
	sh.shows("^1 row, from 1 record read\n", "sql --stats", given...)
	sh.shows("^1 row, from 12 records read\n", "sql --stats --no-push-down", given...)
	sh.prints(`{"a":"text","b":"text","c":"real"}`+"\n", "sql -o json", "SELECT typeof(:a) a, typeof(:b) b, typeof(:c) c", "--param", "a=007", "--param", `b="7"`, "--param", "c=7.0")
	sh.fails("each name once", "sql", "SELECT :a", "--param", "a")
}

func TestSQLShell(t *testing.T) {
	sh := withParallelOrders(t)
	script := "\ufeff-- it's a comment;\r\nSELECT ';\n' AS a; SELECT\n2 /* ; */ AS b;;\n\nSELECT 3 AS c"
	sh.piping(script).prints(`{"a":";\n"}`+"\n"+`{"b":2}`+"\n"+`{"c":3}`+"\n", "sql -o json")
	sh.piping("\n\nSELECT\nabsent;\nSELECT 1;").fails("the statement from line 3: no such column: absent", "sql")
	sh.typing(".tables\n.describe orders\nSELECT absent;\n.what\nSELECT count(*) AS n FROM orders;\n.quit\nSELECT 99;").
		shows(`(?s)error: no such column.*unknown command ".what".*orders.*by_price.*n\n12\n$`, "sql")
}
