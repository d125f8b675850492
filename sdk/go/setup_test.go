package sds_test

import (
	"errors"
	"reflect"
	"testing"

	"sds/codec"
	"sds/internal/servertest"
	sds "sds/sdk/go"
)

// startServer returns the Config of a new, empty server.
func startServer(t *testing.T) sds.Config {
	t.Helper()
	s := servertest.Start(t)
	return sds.Config{Endpoint: s.URL, KeyID: s.Key.ID, Secret: s.Key.Secret}
}

func connect(t *testing.T, config sds.Config) *sds.Client {
	t.Helper()
	client, err := sds.New(config)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func ordersSpec() sds.TableSpec {
	return sds.TableSpec{
		Attributes: map[string]codec.Type{
			"customer": codec.TypeString, "id": codec.TypeInt64, "item": codec.TypeString,
			"quantity": codec.TypeInt32, "price": codec.TypeDouble, "tags": codec.TypeStringSet,
		},
		Group:   []codec.KeyPart{{Attribute: "customer"}},
		Hashed:  true,
		Primary: []codec.KeyPart{{Attribute: "id"}},
	}
}

func createTable(t *testing.T, client *sds.Client, spec sds.TableSpec) *sds.Table {
	t.Helper()
	must(t, client.CreateTable(t.Context(), "orders", spec))
	return client.Table("orders")
}

func newOrders(t *testing.T) *sds.Table {
	t.Helper()
	return createTable(t, connect(t, startServer(t)), ordersSpec())
}

func key(id int) sds.Key { return sds.Key{"customer": "acme", "id": id} }

// order returns the record of key(id) with one more attribute.
func order(id int, attribute string, value any) sds.Record {
	record := key(id)
	record[attribute] = value
	return record
}

func stored(t *testing.T, table *sds.Table, id int, attribute string) any {
	t.Helper()
	var record sds.Record
	must(t, table.Get(t.Context(), key(id), &record))
	return record[attribute]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got error %v, want %v", err, kind)
	}
}

func wantEqual(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

// errorOf drops a call's result.
func errorOf[T any](_ T, err error) error { return err }
