//go:build cluster

package main

import (
	"errors"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/servertest"
	sds "sds/sdk/go"
)

func TestItReadsWhatTheServerWrote(t *testing.T) {
	config, ctx := servertest.Config(t), t.Context()
	s := servertest.StartWith(t, config)
	client, err := sds.New(sds.Config{Endpoint: s.URL, KeyID: s.Key.ID, Secret: s.Key.Secret})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for name, transactional := range map[string]bool{"plain": false, "transactional": true} {
		spec := sds.TableSpec{
			Attributes: map[string]codec.Type{"who": codec.TypeString, "id": codec.TypeInt32, "note": codec.TypeString, "tags": codec.TypeStringSet},
			Group:      []codec.KeyPart{{Attribute: "who"}}, Hashed: true, Primary: []codec.KeyPart{{Attribute: "id", Descending: true}},
			Indexes: map[string]sds.IndexSpec{"by_note": {Key: []codec.KeyPart{{Attribute: "note"}}}}, Transactional: transactional,
		}
		table, out := client.Table(name), new(strings.Builder)
		err := errors.Join(client.CreateTable(ctx, name, spec),
			table.Put(ctx, sds.Record{"who": "a", "id": 1, "note": "x", "tags": []string{"q", "p"}}), table.Put(ctx, sds.Record{"who": "a", "id": 2, "note": "y"}),
			table.Put(ctx, sds.Record{"who": "a", "id": 3}), table.Remove(ctx, sds.Key{"who": "a", "id": 3}), table.RemoveAttributes(ctx, sds.Key{"who": "a", "id": 2}, []string{"note"}),
			printTable(ctx, out, config.HBase.ZooKeeper, config.HBase.Namespace, name))
		if want := `[{who "a"} {id 2}]` + "\n" + `[{who "a"} {id 1} {note "x"} {tags ["p" "q"]}]` + "\n"; out.String() != want || err != nil {
			t.Errorf("of the %s table it prints\n%s%v", name, out, err)
		}
	}
}
