package cli

import (
	"strings"
	"testing"
)

func TestOneRecord(t *testing.T) {
	sh := withOrders(t)
	const key = " orders customer=007 id=1"
	sh.fails("record not found", "get"+key)
	sh.fails("condition failed", "put"+key+" --if-exists")
	sh.ok("put" + key + " item=a=b price=1e2 tags=rush,gift --if-not-exists")
	sh.fails("condition failed", "put"+key+" item=c --if-not-exists")
	sh.fails("condition failed", "put"+key+" item=c --if price<100")
	sh.ok("put" + key + " paid=true --if price==100")
	sh.prints("quantity\n-3\n", "increment"+key+" quantity=-3")
	sh.prints(`{"customer":"007","id":1,"item":"a=b","paid":true,"price":100,"quantity":-3,"tags":["gift","rush"]}`+"\n", "get"+key+" -o json")
	sh.ok("remove" + key + " --attributes price,tags")
	sh.prints("price  item\n       a=b\n", "get"+key+" -a price,item")
	sh.fails("condition failed", "remove"+key+" --if quantity>0")
	sh.ok("remove" + key)
	sh.fails("record not found", "get"+key)

	sh.fails(`quantity: "1.5" is not a whole number`, "put"+key+" quantity=1.5")
	sh.fails(`did you mean "item"?`, "put"+key+" itm=x")
	sh.fails("id is given twice", "put"+key+" id=2")
	sh.fails("not of the form name=value", "get orders acme")
	sh.fails("id=… is missing", "get orders customer=acme")
	sh.fails("item is not part of the key", "remove"+key+" item=x")
	sh.fails("only integers", "increment"+key+" price=1")
}

func TestScan(t *testing.T) {
	sh := withOrders(t)
	for args, want := range map[string]string{
		"--limit 5":     "1001 1002 1005 1009 1003",
		"customer=acme": "1001 1002 1005 1009",
		"customer=acme --start id=1002 --stop id=1009": "1002 1005",
		"customer=acme --reverse --start id=1005":      "1005 1002 1001",
		"--start customer=h --stop customer=initech":   "1006 1007 1010",
		"--start customer=initech --start id=1010":     "1010 1011",
		"--filter price>200 --reverse":                 "1010 1008 1004",
		"customer=nobody":                              "",
	} {
		if got := strings.Fields(sh.ok("scan orders -a id " + args))[1:]; strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
	sh.prints(`{"count":7}`+"\n", "scan orders --filter paid --count -o json")
	sh.fails("id needs customer=…", "scan orders id=1001")
	sh.fails("use --filter", "scan orders paid=true")
	sh.fails("whole key", "scan orders customer=acme id=1001")
	sh.fails("at least 1", "scan orders --limit 0")
}

func TestTablesAreAlignedAndInert(t *testing.T) {
	sh := withOrders(t)
	sh.ok("put orders customer=z id=1 item=日本語")
	sh.ok("put orders customer=z id=2 item=")
	sh.ok("put orders customer=z id=3", "item=\x1b[2J\n")
	sh.prints(`item         id
日本語       1
""           2
"\x1b[2J\n"  3
`, "scan orders customer=z -a item,id")
	sh.fails(`\u001b`, "import orders", "\x1b[2J.csv")
}

func TestBulkChangesAskFirst(t *testing.T) {
	sh := withOrders(t)
	sh.prints("Would remove 7 records of orders.\n", "remove orders --filter paid --dry-run")
	sh.piping("y\n").fails("this would remove 7 records of orders, and there is no terminal", "remove orders --filter paid")
	sh.typing("n\n").fails("This will update 7 records of orders. Go ahead?", "update orders --filter paid --set item=x")
	sh.fails(`did you mean "paid"?`, "remove orders --yes --filter", "piad isnull")
	sh.fails("--filter is empty", "remove orders --yes --filter", "")
	sh.fails("--attributes is empty", "remove orders --yes --all --attributes", "")
	sh.fails("pass --filter or --all", "remove orders customer=acme --yes")
	sh.fails("pass --filter or --all", "update orders --set item=x --yes")
	sh.fails("--dry-run needs --filter or --all", "remove orders customer=acme id=1001 --dry-run")
	sh.fails("guard one record", "remove orders --all --if paid --yes")
	sh.fails("part of the key", "update orders --all --set id=1 --yes")
	sh.prints("12\n", "scan orders --count --filter item!='x'")

	sh.typing("yes\n").prints("Updated 4 records of orders.\n", "update orders customer=acme --all --set item=x")
	sh.prints("Removed tags from 3 records of orders.\n", "remove orders customer=initech --all -a tags --yes")
	sh.prints(`{"changed":4,"dry_run":false,"matched":4,"table":"orders"}`+"\n", "remove orders --filter item=='x' --yes -o json")
	sh.prints("5\n", "scan orders --count --filter", "tags isnull")
	sh.prints("8\n", "scan orders --count")
}
