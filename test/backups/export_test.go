//go:build backups

package backups

import (
	"strings"
	"testing"

	"sds/internal/locals3"
	"sds/test/process"
)

func TestParquetGoesToS3AndComesBack(t *testing.T) {
	t.Parallel()
	u := process.NewTester(t)
	u.Serve(storeFlags(t)["hbase"]...)
	flags, address := s3Flags(u, "http://"+s3.Address), "s3://"+locals3.Bucket+"/exports/monday"
	for _, name := range []string{"orders", "again"} {
		u.SDS("table", "create", name, "--spec", "../../examples/orders.yaml")
	}
	u.SDS("import", "orders", "../../examples/orders.csv")
	u.SDS(append([]string{"export", "orders", address}, flags...)...)
	for _, source := range []string{address, address + "/part-00000-00000.parquet"} {
		u.SDS("remove", "again", "--all", "--yes")
		u.SDS(append([]string{"import", "again", source}, flags...)...)
		if got, want := u.SDS("scan", "again"), u.SDS("scan", "orders"); got != want {
			t.Errorf("%s has\n%swant\n%s", source, got, want)
		}
	}
	if _, err := u.User.Run(append([]string{"export", "orders", address}, flags...)...); err == nil || !strings.Contains(err.Error(), "is not empty") {
		t.Errorf("a second export gives %v", err)
	}
}
