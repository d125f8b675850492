package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sds/codec"
	"sds/idl"
	sds "sds/sdk/go"
)

func ownGroups(app string) *sds.Grants {
	return &sds.Grants{Apps: map[string][]sds.Permission{app: {sds.PermOwnRead, sds.PermOwnWrite}}, Confine: true}
}

func (s *site) scan(table *sds.Table, q sds.Query) (found []string) {
	for r, err := range table.Scan(s.Context(), q) {
		s.ok(err)
		found = append(found, fmt.Sprint(r["owner"], r["id"]))
	}
	return found
}

func (s *site) same(what string, got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Errorf("%s: got %q, want %q", what, got, want)
	}
}

// The neighbours' ids are next to the user's in every order.
var neighbours = []string{"an", "anna", "anm", "ano"}

func TestAUserIsConfinedOnEveryPath(t *testing.T) {
	s := begin(t)
	org := s.newOrg(sds.Quota{})
	app := s.newApp(org, "notes")
	user := s.signIn(app, "ann")
	var shapes []func()
	for shape, edit := range map[string]func(*sds.TableSpec){
		"plain":         func(*sds.TableSpec) {},
		"hashed":        func(spec *sds.TableSpec) { spec.Hashed, spec.PreSplits = true, 4 },
		"transactional": func(spec *sds.TableSpec) { spec.Transactional = true },
		"descending":    func(spec *sds.TableSpec) { spec.Group[0].Descending = true },
	} {
		spec := notesSpec()
		spec.Grants = ownGroups(app)
		edit(&spec)
		shapes = append(shapes, func() {
			s.ok(s.operator.CreateTable(s.Context(), org+"/"+shape, spec))
			s.checkSQL(shape, s.connect(user), s.operator.Table(org+"/"+shape))
			s.checkConfinement(shape, s.connect(user).Table(shape), s.operator.Table(org+"/"+shape))
			s.checkRawBounds(s.caller(user), shape)
		})
	}
	together(shapes...)
}

// checkSQL leaves the table empty.
func (s *site) checkSQL(table string, user *sds.Client, all *sds.Table) {
	for _, owner := range append([]string{"ann"}, neighbours...) {
		s.ok(all.Put(s.Context(), sds.Record{"owner": owner, "id": 1, "n": 1}))
	}
	for where, want := range map[string][]string{"1": {"ann"}, "owner > 'a'": {"ann"}, "owner = 'anna'": nil, "n = 1": {"ann"}, "id = 1 OR owner = 'an'": {"ann"}} {
		for _, plainly := range []bool{false, true} {
			var owners []string
			for _, row := range must(user.SQL(s.Context(), sds.SQL{Statement: "SELECT owner FROM " + table + " WHERE " + where, NoPushDown: plainly})).Rows {
				owners = append(owners, row["owner"].(string))
			}
			s.same(table+": SQL where "+where, owners, want...)
		}
	}
	must(all.Delete(s.Context(), sds.Query{}))
}

func (s *site) checkConfinement(shape string, own, all *sds.Table) {
	ctx := s.Context()
	for _, other := range neighbours {
		s.ok(all.Put(ctx, sds.Record{"owner": other, "id": 1, "n": 1}))
	}
	s.ok(own.Put(ctx, sds.Record{"id": 1, "n": 3}))
	must(own.Batch(ctx, sds.PutOp(sds.Record{"id": 2, "n": 2}), sds.PutOp(sds.Record{"owner": "ann", "id": 3, "n": 1})))
	must(own.Increment(ctx, sds.Key{"id": 1}, map[string]int64{"count": 1}))
	s.same(shape+": a scan", s.scan(own, sds.Query{PageSize: 1}), "ann1", "ann2", "ann3")
	s.same(shape+": in reverse", s.scan(own, sds.Query{Reverse: true, PageSize: 2}), "ann3", "ann2", "ann1")
	s.same(shape+": from a key", s.scan(own, sds.Query{Start: sds.Key{"id": 2}}), "ann2", "ann3")
	s.same(shape+": back from a key", s.scan(own, sds.Query{Start: sds.Key{"id": 2}, Reverse: true}), "ann2", "ann1")
	s.same(shape+": up to a key", s.scan(own, sds.Query{Stop: sds.Key{"id": 2}}), "ann1")
	s.same(shape+": an index", s.scan(own, sds.Query{Index: "by_n", PageSize: 1}), "ann3", "ann2", "ann1")
	s.same(shape+": a filter", s.scan(own, sds.Query{Filter: sds.Where("owner != 'ann' or id == 2")}), "ann2")
	var inSplits []string
	for _, split := range must(own.Splits(ctx, sds.Query{})) {
		inSplits = append(inSplits, s.scan(own, sds.Query{Start: split.Start, Stop: split.Stop})...)
	}
	s.same(shape+": its splits", inSplits, "ann1", "ann2", "ann3")

	for _, other := range neighbours {
		key, group := note(other, 1), sds.Key{"owner": other}
		for _, err := range []error{
			own.Get(ctx, key, &sds.Record{}), own.Put(ctx, key), own.Remove(ctx, key), own.RebuildIndexes(ctx, key),
			errorOf(own.Increment(ctx, key, map[string]int64{"count": 1})),
			errorOf(own.Batch(ctx, sds.PutOp(sds.Record{"id": 9}), sds.GetOp(key))),
			errorOf(own.ConditionalBatch(ctx, sds.PutOp(sds.Record{"id": 9}), sds.RemoveOp(key, sds.IfExists()))),
			errorOf(own.GroupBatch(ctx, sds.RemoveOp(key))),
			errorOf(own.ScanPage(ctx, sds.Query{Start: group})), errorOf(own.ScanPage(ctx, sds.Query{Stop: group})),
			errorOf(own.ScanPage(ctx, sds.Query{Index: "by_n", Prefix: group})), errorOf(own.Splits(ctx, sds.Query{Start: group})),
			errorOf(own.Count(ctx, sds.Query{Prefix: group})), errorOf(own.Delete(ctx, sds.Query{Prefix: group})),
			errorOf(own.Update(ctx, sds.Query{Prefix: group}, sds.Record{"n": 9})),
		} {
			s.refused(err, sds.ErrDenied, "only their own entity group")
		}
	}
	s.refused(errorOf(own.Update(ctx, sds.Query{}, sds.Record{"owner": "anna"})), sds.ErrInvalid, "owner")
	counts := []int64{must(own.Count(ctx, sds.Query{})), must(own.Update(ctx, sds.Query{}, sds.Record{"n": 9})), must(own.Delete(ctx, sds.Query{}))}
	untouched := must(all.Count(ctx, sds.Query{Filter: sds.Where("n == 1 and count isnull")}))
	if left := must(all.Count(ctx, sds.Query{})); !slices.Equal(counts, []int64{3, 3, 3}) || left != untouched || int(left) != len(neighbours) {
		s.Errorf("%s: the user counted, updated and deleted %v, which left %d records, %d untouched", shape, counts, left, untouched)
	}
}

// checkRawBounds tries bounds that the SDK never sends, on a table that has only the neighbours' records.
func (s *site) checkRawBounds(user caller, table string) {
	bucket := func(n int32) datums {
		return datums{"$bucket": {Type: new(idl.DataType_INT32), Value: &idl.Value{Int32Value: &n}}}
	}
	bounds := []datums{nil, bucket(0), bucket(256), {"owner": {Type: new(idl.DataType_STRING), Value: &idl.Value{NullValue: new(true)}}}, {"id": number(1)}}
	for _, start := range bounds {
		for _, stop := range bounds {
			for _, reverse := range []bool{false, true} {
				page, err := user.table().Scan(s.Context(), &idl.ScanRequest{TableName: &table, StartKey: start, StopKey: stop, Reverse: reverse})
				if code := codeOf(err); code == 0 && (len(page.Records) > 0 || page.NextStartKey != nil) || code != 0 && code != idl.ErrorCode_VALIDATION_FAILED && code != idl.ErrorCode_ACCESS_DENIED {
					s.Errorf("%s: from %v to %v gives %v, %v", table, slices.Collect(maps.Keys(start)), slices.Collect(maps.Keys(stop)), page, err)
				}
			}
		}
	}
}

func TestAUserOwnsEveryGroupThatStartsWithTheirID(t *testing.T) {
	s := begin(t)
	org, ctx := s.newOrg(sds.Quota{}), s.Context()
	app, spec := s.newApp(org, "notes"), notesSpec()
	spec.Attributes["owner"], spec.Attributes["folder"] = codec.TypeInt32, codec.TypeString
	spec.Group, spec.Hashed, spec.Grants = append(spec.Group, codec.KeyPart{Attribute: "folder"}), true, ownGroups(app)
	s.ok(s.operator.CreateTable(ctx, org+"/notes", spec))
	as := func(id string) *sds.Table { return s.connect(s.signIn(app, id)).Table("notes") }
	for _, id := range []string{"6", "7", "8"} {
		must(as(id).Batch(ctx, sds.PutOp(sds.Record{"folder": "a", "id": 1}), sds.PutOp(sds.Record{"folder": "b", "id": 2})))
	}
	s.same("a scan", s.scan(as("7"), sds.Query{PageSize: 1}), "7 1", "7 2")
	for _, lookalike := range []string{"07", "+7", "7.0", " 7", "4294967303", "seven"} {
		s.refused(errorOf(as(lookalike).Count(ctx, sds.Query{})), sds.ErrDenied, "has no entity group")
	}
}

func TestAUserIsConfinedInGlobalIndexes(t *testing.T) {
	s := begin(t)
	org, ctx, spec := s.newOrg(sds.Quota{}), s.Context(), withGlobalIndexes(notesSpec())
	app := s.newApp(org, "notes")
	spec.Grants, spec.Indexes["all_by_n"] = ownGroups(app), sds.IndexSpec{Kind: sds.Global, Key: spec.Indexes["all_by_n"].Key, Unique: true}
	s.ok(s.operator.CreateTable(ctx, org+"/notes", spec))
	for i, owner := range append(neighbours, "ann") {
		s.ok(s.operator.Table(org+"/notes").Put(ctx, sds.Record{"owner": owner, "id": 4711, "n": i, "count": 1}))
	}
	ann := s.connect(s.signIn(app, "ann"))
	own := ann.Table("notes")
	s.same("an index by owner", s.scan(own, sds.Query{Index: "own_by_count"}), "ann4711")
	s.refused(errorOf(own.Count(ctx, sds.Query{Index: "all_by_n"})), sds.ErrDenied, "does not start with")
	clash := sds.Record{"id": 1, "n": 1}
	for _, err := range []error{
		own.Put(ctx, clash), errorOf(own.Batch(ctx, sds.PutOp(clash))), errorOf(own.GroupBatch(ctx, sds.PutOp(clash))),
		errorOf(own.Update(ctx, sds.Query{}, sds.Record{"n": 1})), errorOf(ann.AtomicBatch(ctx, sds.PutOp(clash).In(own))),
	} {
		if s.refused(err, sds.ErrExists, "all_by_n"); strings.Contains(err.Error(), "anna") {
			t.Errorf("the error names another user: %v", err)
		}
	}
}

func TestReadingAllDoesNotAllowWritingAll(t *testing.T) {
	s := begin(t)
	org, ctx := s.newOrg(sds.Quota{}), s.Context()
	app := s.newApp(org, "board")
	name := s.newTable(org, &sds.Grants{Apps: map[string][]sds.Permission{app: {sds.PermUserRead, sds.PermOwnWrite}}, Confine: true}, nil)
	ann, bob := s.connect(s.signIn(app, "ann")).Table(name), s.connect(s.signIn(app, "bob")).Table(name)
	s.ok(ann.Put(ctx, sds.Record{"id": 1}))
	s.ok(bob.Put(ctx, sds.Record{"id": 1}))
	s.refused(ann.Remove(ctx, note("bob", 1)), sds.ErrDenied, "own entity group")
	must(ann.Delete(ctx, sds.Query{}))
	s.same("what is left", s.scan(ann, sds.Query{}), "bob1")

	s.ok(s.operator.AlterGrants(ctx, name, func(g *sds.Grants) error { g.Confine = false; return nil }))
	s.refused(ann.Put(ctx, note("ann", 1)), sds.ErrDenied, "lacks WRITE")
}
