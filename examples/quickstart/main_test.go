package main

import (
	"errors"
	"strings"
	"testing"

	"sds/codec"
	"sds/internal/servertest"
	sds "sds/sdk/go"
)

func TestRun(t *testing.T) {
	s := servertest.Start(t)
	t.Setenv("SDS_PROFILE", "")
	t.Setenv("SDS_ENDPOINT", s.URL)
	t.Setenv("SDS_KEY_ID", s.Key.ID)
	t.Setenv("SDS_SECRET", s.Key.Secret)
	ctx := t.Context()
	var out strings.Builder
	if err := run(ctx, &out); !errors.Is(err, sds.ErrTableNotFound) {
		t.Fatalf("without the table: %v", err)
	}

	client, err := sds.NewFromEnv()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	err = client.CreateTable(ctx, "orders", sds.TableSpec{
		Attributes: map[string]codec.Type{
			"customer": codec.TypeString, "id": codec.TypeInt64, "item": codec.TypeString, "quantity": codec.TypeInt32,
			"price": codec.TypeDouble, "paid": codec.TypeBool, "tags": codec.TypeStringSet,
		},
		Group:   []codec.KeyPart{{Attribute: "customer"}},
		Primary: []codec.KeyPart{{Attribute: "id"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Table("orders").Batch(ctx,
		sds.PutOp(order{Customer: "acme", ID: 1, Item: "anvil", Quantity: 1, Price: 90}),
		sds.PutOp(order{Customer: "acme", ID: 2, Item: "nail", Quantity: 5, Price: 0.1}),
		sds.PutOp(order{Customer: "globex", ID: 1, Item: "crane", Quantity: 1, Price: 900}))
	if err != nil {
		t.Fatal(err)
	}

	if err := run(ctx, &out); err != nil {
		t.Fatal(err)
	}
	const want = `Stored {Customer:acme ID:9001 Item:rope Quantity:12 Price:4.5 Paid:false Tags:[rush]}
Orders of acme worth 20 or more:
     1  1 x anvil at 90.00
  9001  12 x rope at 4.50
`
	if out.String() != want {
		t.Errorf("got\n%swant\n%s", out.String(), want)
	}
}
