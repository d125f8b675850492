package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"sds/acl"
	"sds/idl"
	"sds/internal/rest"
	sds "sds/sdk/go"
)

// The public methods need no credentials, but wrong ones are still refused.
const public = known + "nobody"

func (c *cast) recordRows() rows {
	key, own := noteKey(userID, 1), datums{"owner": text(userID)}
	exists := &idl.SimpleCondition{RowExist: new(true)}
	scan := func(table string, action *idl.ScanAction) *idl.ScanRequest {
		return &idl.ScanRequest{TableName: &table, StartKey: own, StopKey: own, Action: action}
	}
	update := &idl.ScanAction{Action: new(idl.ScanOp_UPDATE), Request: &idl.Request{PutRequest: &idl.PutRequest{Record: datums{"n": number(1)}}}}
	withGet := func(table string) *idl.BatchRequest {
		get := &idl.BatchRequestItem{Action: new(idl.BatchOp_GET), Request: &idl.Request{GetRequest: &idl.GetRequest{TableName: &table, Keys: key}}}
		return &idl.BatchRequest{Items: append(putItems(table, key).Items, get)}
	}
	conditional := func(table string) *idl.BatchRequest {
		batch := putItems(table, key)
		batch.Items[0].Request.PutRequest.Condition = exists
		return batch
	}
	on := func(allowed string, call func(*idl.TableServiceClient, context.Context, string) error) row {
		return row{allowed: allowed, call: func(ctx context.Context, as caller, table string) error { return call(as.table(), ctx, table) }}
	}
	begin := func() *idl.Transaction { return must(c.principals["operator"].table().NewTransaction_(c.Context())) }
	private, spec := c.org+"/private", notesSpec()
	spec.Transactional = true
	c.ok(c.owner.CreateTable(c.Context(), private, spec))
	type client = *idl.TableServiceClient
	all := rows{
		"get": on(readers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Get(ctx, &idl.GetRequest{TableName: &t, Keys: key}))
		}),
		"increment": on(readWriters, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Increment(ctx, &idl.IncrementRequest{TableName: &t, Keys: key, Amounts: datums{"count": number(1)}}))
		}),
		"putToRebuildIndex": on(readWriters, func(c client, ctx context.Context, t string) error {
			return errorOf(c.PutToRebuildIndex(ctx, &idl.PutRequest{TableName: &t, Record: key}))
		}),
		"scanAll": on(readers, func(c client, ctx context.Context, t string) error { return errorOf(c.ScanAll(ctx, scan(t, nil))) }),
		"scan: an index": on(readers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Scan(ctx, &idl.ScanRequest{TableName: &t, IndexName: new("by_n"), StartKey: own, StopKey: own}))
		}),
		"scan: a global index by owner": on(readers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Scan(ctx, &idl.ScanRequest{TableName: &t, IndexName: new("own_by_count")}))
		}),
		"scan: a global index": on(without(readers, confined), func(c client, ctx context.Context, t string) error {
			return errorOf(c.Scan(ctx, &idl.ScanRequest{TableName: &t, IndexName: new("all_by_n")}))
		}),
		"newTransaction": on(known, func(c client, ctx context.Context, _ string) error { return errorOf(c.NewTransaction_(ctx)) }),
		"transactionGet": on(readers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.TransactionGet(ctx, begin(), &idl.GetRequest{TableName: &t, Keys: key}))
		}),
		"transactionGet: of another user": on(without(readers, confined), func(c client, ctx context.Context, t string) error {
			return errorOf(c.TransactionGet(ctx, begin(), &idl.GetRequest{TableName: &t, Keys: noteKey("bob", 1)}))
		}),
		"transactionCommit": on(writers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.TransactionCommit(ctx, begin(), putItems(t, noteKey(userID, rand.Int64()))))
		}),
		"transactionCommit: for another user too": on(without(writers, confined), func(c client, ctx context.Context, t string) error {
			return errorOf(c.TransactionCommit(ctx, begin(), putItems(t, noteKey(userID, rand.Int64()), noteKey("bob", rand.Int64()))))
		}),
		"atomicBatch: with a second table": on(owners, func(c client, ctx context.Context, t string) error {
			return errorOf(c.AtomicBatch(ctx, &idl.BatchRequest{Items: append(putItems(t, key).Items, putItems(private, key).Items...)}))
		}),
		"sql": on(readers, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Sql(ctx, &idl.SqlRequest{Statement: new(`SELECT count(*) FROM "` + t + `" WHERE n = 1`)}))
		}),
		"sql: with a second table": on(owners, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Sql(ctx, &idl.SqlRequest{Statement: new(`EXPLAIN SELECT (SELECT n FROM "` + private + `") FROM "` + t + `"`)}))
		}),
		"applyChanges": on(without(readWriters, appUsers), func(c client, ctx context.Context, t string) error {
			return errorOf(c.ApplyChanges(ctx, t, []*idl.SourceChange{{Action: new(idl.SourceAction_WRITE), Record: key}}))
		}),
		// The table is transactional, which only those who pass the gate get to hear.
		"openView": on(without(readers, appUsers+"guest"), func(c client, ctx context.Context, t string) error {
			if _, err := c.OpenView(ctx, t); codeOf(err) != idl.ErrorCode_VALIDATION_FAILED {
				return err
			}
			return nil
		}),
		"closeView": on(without(readers, appUsers+"guest"), func(c client, ctx context.Context, t string) error { return c.CloseView(ctx, t, 1) }),
		"get: of another user": on(without(readers, confined), func(c client, ctx context.Context, t string) error {
			return errorOf(c.Get(ctx, &idl.GetRequest{TableName: &t, Keys: noteKey("bob", 1)}))
		}),
	}
	for way, w := range map[string]struct {
		allowed   string
		condition *idl.SimpleCondition
		filter    *string
	}{"": {writers, nil, nil}, ": with a condition": {readWriters, exists, nil}, ": with a filter": {readWriters, nil, new("n > 0")}} {
		remove := func(t string) *idl.RemoveRequest {
			return &idl.RemoveRequest{TableName: &t, Keys: key, Condition: w.condition, Filter: w.filter}
		}
		all["put"+way] = on(w.allowed, func(c client, ctx context.Context, t string) error {
			return errorOf(c.Put(ctx, &idl.PutRequest{TableName: &t, Record: key, Condition: w.condition, Filter: w.filter}))
		})
		all["remove"+way] = on(w.allowed, func(c client, ctx context.Context, t string) error { return errorOf(c.Remove(ctx, remove(t))) })
		all["realRemove"+way] = on(without(w.allowed, appUsers), func(c client, ctx context.Context, t string) error {
			return errorOf(c.RealRemove(ctx, []*idl.RemoveRequest{remove(t)}))
		})
	}
	for way, w := range map[string]struct {
		allowed string
		action  *idl.ScanAction
	}{
		"": {readers, nil}, ": count": {readers, &idl.ScanAction{Action: new(idl.ScanOp_COUNT)}},
		": update": {readWriters, update}, ": delete": {readWriters, &idl.ScanAction{Action: new(idl.ScanOp_DELETE)}},
	} {
		all["scan"+way] = on(w.allowed, func(c client, ctx context.Context, t string) error { return errorOf(c.Scan(ctx, scan(t, w.action))) })
	}
	for name, batch := range map[string]struct {
		send    func(client, context.Context, *idl.BatchRequest) (*idl.BatchResult_, error)
		reading func(string) *idl.BatchRequest
	}{
		"batch": {client.Batch, withGet}, "partialAllowedBatch": {client.PartialAllowedBatch, withGet},
		"atomicBatch": {client.AtomicBatch, conditional},
		"groupBatch":  {client.GroupBatch, conditional}, "batchCheckAndMutate": {client.BatchCheckAndMutate, conditional},
	} {
		all[name] = on(writers, func(c client, ctx context.Context, t string) error {
			return errorOf(batch.send(c, ctx, putItems(t, key)))
		})
		all[name+": that reads"] = on(readWriters, func(c client, ctx context.Context, t string) error {
			return errorOf(batch.send(c, ctx, batch.reading(t)))
		})
	}
	all["POST /v1/sql"] = row{allowed: readers, call: func(ctx context.Context, as caller, t string) error {
		return errorOf(as.send(ctx, http.MethodPost, rest.SQLRoute.Path, "application/json", []byte(`{"statement": "SELECT 1 FROM [`+t+`] LIMIT 1"}`)))
	}}
	all["the pre-signed put"] = row{allowed: writers, call: func(ctx context.Context, as caller, t string) error {
		if as.key.ID == "" { // these cannot make a link, so an ordinary put stands in
			return all["put"].call(ctx, as, t)
		}
		return c.putByLink(as.key, time.Now().Add(time.Minute), "tableName="+t+"&id=1&owner="+userID, "")
	}}
	return all
}

func without(set, principals string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(set), func(p string) bool { return slices.Contains(strings.Fields(principals), p) }), " ")
}

func (s *site) putByLink(key acl.Key, expires time.Time, query, body string) error {
	mac := hmac.New(sha1.New, []byte(key.Secret))
	fmt.Fprintf(mac, "PUT\n\n\n%d\n%s", expires.UnixMilli(), rest.LinkPath)
	target := fmt.Sprintf("%s?GalaxyAccessKeyId=%s&Expires=%d&Signature=%s&%s", rest.LinkPath, key.ID, expires.UnixMilli(), base64.StdEncoding.EncodeToString(mac.Sum(nil)), query)
	return errorOf(s.caller(sds.Config{}).send(s.Context(), http.MethodPut, target, "", []byte(body)))
}

type admin = *idl.AdminServiceClient

func onAdmin(allowed string, call func(admin, context.Context, string) error) row {
	return row{allowed: allowed, call: func(ctx context.Context, as caller, target string) error { return call(as.admin(), ctx, target) }}
}

// asking is onAdmin for a method that has one argument and a result.
func asking[R any](allowed string, call func(admin, context.Context, string) (R, error)) row {
	return onAdmin(allowed, func(a admin, ctx context.Context, target string) error { return errorOf(call(a, ctx, target)) })
}

// listing is onAdmin for a method that has no argument.
func listing[R any](allowed string, call func(admin, context.Context) (R, error)) row {
	return onAdmin(allowed, func(a admin, ctx context.Context, _ string) error { return errorOf(call(a, ctx)) })
}

func (r row) on(fresh func(string) string) row {
	r.fresh = fresh
	return r
}

func always(target string) func(string) string { return func(string) string { return target } }

func (c *cast) tableRows() rows {
	alter := func(allowed string, change func(*idl.TableMetadata)) row {
		return onAdmin(allowed, func(a admin, ctx context.Context, t string) error {
			spec := &idl.TableSpec{Metadata: new(idl.TableMetadata)}
			change(spec.Metadata)
			return a.AlterTable(ctx, t, spec)
		})
	}
	grants := must(c.principals["owner"].admin().DescribeTable(c.Context(), c.shared)).Metadata.Acl
	schemaAdmins := owners + "admin_team"
	return rows{
		"describeTable":     asking(grantees, admin.DescribeTable),
		"getTableState":     asking(grantees, admin.GetTableState),
		"getTableStatus":    asking(grantees, admin.GetTableStatus),
		"getTableSize":      asking(overseers, admin.GetTableSize),
		"listJobs":          asking(overseers, admin.ListJobs),
		"listTableVersions": onAdmin(overseers, func(a admin, ctx context.Context, t string) error { return errorOf(a.ListTableVersions(ctx, t, 0)) }),
		"findAllTables":     listing(users+appKeys, admin.FindAllTables),
		"getTableSplits":    onAdmin(readers, func(a admin, ctx context.Context, t string) error { return errorOf(a.GetTableSplits(ctx, t, nil, nil)) }),
		"getIndexTableSplits": onAdmin(without(readers, confined), func(a admin, ctx context.Context, t string) error {
			return errorOf(a.GetIndexTableSplits(ctx, t, "all_by_n", nil, nil))
		}),
		"verifyIndexes": onAdmin(schemaAdmins, func(a admin, ctx context.Context, t string) error {
			return errorOf(a.VerifyIndexes(ctx, t, nil, false))
		}).on(c.freshTable),
		"createTable": onAdmin(developers, func(a admin, ctx context.Context, _ string) error {
			schema := &idl.TableSchema{PrimaryIndex: []*idl.KeySpec{{Attribute: new("k")}}, Attributes: map[string]idl.DataType{"k": idl.DataType_STRING}}
			return errorOf(a.CreateTable(ctx, c.org+"/"+newName(), &idl.TableSpec{Schema: schema}))
		}),
		"alterTable": alter(schemaAdmins, func(m *idl.TableMetadata) { m.Description = new(newName()) }),
		"alterTable: the quota": alter(owners+"quota_admin", func(m *idl.TableMetadata) {
			m.Quota = &idl.TableQuota{Size: new(1<<30 + rand.Int64N(1<<30))}
		}),
		"alterTable: the grants": alter(owners, func(m *idl.TableMetadata) {
			m.Acl = maps.Clone(grants)
			m.Acl[newName()] = []idl.Permission{idl.Permission_READ}
		}),
		"enableTable":   onAdmin(schemaAdmins, admin.EnableTable),
		"disableTable":  onAdmin(schemaAdmins, admin.DisableTable).on(always(c.freshTable(""))),
		"dropTable":     onAdmin(schemaAdmins, admin.DropTable).on(c.freshTable),
		"lazyDropTable": onAdmin(schemaAdmins, admin.LazyDropTable).on(c.freshTable),
		"renameTable":   onAdmin(owners, func(a admin, ctx context.Context, t string) error { return a.RenameTable(ctx, t, t+"x") }).on(c.freshTable),
		"setSpaceId":    onAdmin(operator, func(a admin, ctx context.Context, t string) error { return a.SetSpaceId(ctx, t, c.rival) }).on(c.freshTable),
	}
}

func (c *cast) orgRows() rows {
	rules := must(c.principals["admin"].admin().GetGrantRule(c.Context(), c.org))
	application := func(string) string {
		message := newName()
		c.ok(c.accounts.ApplyForQuota(c.Context(), c.org, sds.QuotaChange{Tables: new(int64(1000))}, message))
		all := must(c.accounts.AllApplications(c.Context()))
		return all[slices.IndexFunc(all, func(x sds.QuotaApplication) bool { return x.Message == message })].ID
	}
	return rows{
		"getServerVersion": listing(public, admin.GetServerVersion),
		"getServerTime":    listing(public, admin.GetServerTime),
		"validateClientVersion": onAdmin(public, func(a admin, ctx context.Context, _ string) error {
			return a.ValidateClientVersion(ctx, idl.NewVersion())
		}),
		"putClientMetrics": onAdmin(known, func(a admin, ctx context.Context, _ string) error {
			return a.PutClientMetrics(ctx, &idl.ClientMetrics{})
		}),
		"createCredential": {allowed: public, fresh: always(c.org + "/open"), call: func(ctx context.Context, as caller, app string) error {
			info := &idl.OAuthInfo{XiaomiAppId: app, AccessToken: new(c.provider().Token(userID, app))}
			return errorOf(idl.NewAuthServiceClient(service{as, idl.AUTH_SERVICE_PATH}).CreateCredential(ctx, info))
		}},

		"saveAppInfo": onAdmin(admins, func(a admin, ctx context.Context, _ string) error {
			return a.SaveAppInfo(ctx, &idl.AppInfo{AppId: new(c.org + "/" + newName())})
		}),
		"getAppInfo":     asking(insiders, admin.GetAppInfo).on(always(c.org + "/open")),
		"findAllApps":    listing(users, admin.FindAllApps),
		"findAllAppInfo": listing(operator, admin.FindAllAppInfo),
		"getDevelopId":   listing(users, admin.GetDevelopId),
		"getQuotaInfo":   asking(insiders, admin.GetQuotaInfo).on(always(c.org)),
		"getGrantRule":   asking(developers, admin.GetGrantRule).on(always(c.org)),
		"setGrantRule":   onAdmin(admins, func(a admin, ctx context.Context, _ string) error { return a.SetGrantRule(ctx, c.org, rules) }),
		"applyQuota": onAdmin(admins, func(a admin, ctx context.Context, _ string) error {
			return a.ApplyQuota(ctx, &idl.QuotaApply{OrgId: &c.org, TableNum: new(int32(1000))})
		}),
		"getApplyList":    listing(admins+"rival_admin", admin.GetApplyList),
		"getAllApplyList": listing(operator, admin.GetAllApplyList),
		"passApply":       onAdmin(operator, admin.PassApply).on(application),
		"cancelApply":     onAdmin(admins, admin.CancelApply).on(application),
		"rejectApply":     onAdmin(operator, func(a admin, ctx context.Context, id string) error { return a.RejectApply(ctx, id, "no") }).on(application),
	}
}
