package server_test

import (
	"strings"
	"testing"

	"sds/acl"
	"sds/idl"
	"sds/internal/servertest"
	sds "sds/sdk/go"
)

func addOne(table, token string) *idl.IncrementRequest {
	return &idl.IncrementRequest{TableName: &table, Keys: parcelKey("ann", 1), Amounts: datums{"n": number(1)}, Token: &token}
}

func TestATokenBelongsToItsCaller(t *testing.T) {
	s, _, operator := startWithParcels(t)
	ctx, accounts := t.Context(), must(sds.New(sds.Config{Endpoint: s.URL, KeyID: s.Key.ID, Secret: s.Key.Secret})).Accounts()
	must(accounts.CreateUser(ctx, acl.RootOrg, "bob", sds.RoleAdmin))
	withNewKey := func() *idl.TableServiceClient {
		key := must(accounts.CreateUserKey(ctx, acl.RootOrg, "bob"))
		_, table := clients(servertest.Server{URL: s.URL, Key: acl.Key{ID: key.ID, Secret: key.Secret}}, idl.THRIFT_COMPACT_HEADER)
		return table
	}
	for i, c := range []struct {
		caller *idl.TableServiceClient
		sum    int64
	}{{operator, 1}, {withNewKey(), 2}, {withNewKey(), 2}, {operator, 1}} {
		if got := must(c.caller.Increment(ctx, addOne("parcels", strings.Repeat("t", 16)))).Amounts["n"].Value.GetInt64Value(); got != c.sum {
			t.Errorf("call %d gives %d, want %d", i+1, got, c.sum)
		}
	}
}

func TestATokenThatCannotBeHonouredIsRefused(t *testing.T) {
	_, _, table := startWithParcels(t)
	ctx, name, token := t.Context(), "parcels", strings.Repeat("t", 64)
	for _, bad := range []string{"", "short", token + "t", "a token with spaces"} {
		raises(t, errorOf(table.Increment(ctx, addOne(name, bad))), idl.ErrorCode_VALIDATION_FAILED, "16 to 64")
	}
	remove := &idl.RemoveRequest{TableName: &name, Keys: parcelKey("ann", 1), Token: &token}
	scan := idl.NewScanRequest()
	scan.TableName, scan.Action = &name, &idl.ScanAction{Action: new(idl.ScanOp_DELETE), Request: &idl.Request{RemoveRequest: &idl.RemoveRequest{Token: &token}}}
	for _, err := range []error{
		errorOf(table.RealRemove(ctx, []*idl.RemoveRequest{remove})), errorOf(table.Scan(ctx, scan)),
		errorOf(table.PutToRebuildIndex(ctx, &idl.PutRequest{TableName: &name, Record: parcel("ann", 1, 1), Token: &token})),
	} {
		raises(t, err, idl.ErrorCode_VALIDATION_FAILED, "takes no idempotency token")
	}
}
