package sds_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"sds/acl"
	"sds/codec"
	sds "sds/sdk/go"
	"sds/server"
)

// exampleOrders returns the empty table "orders" on a server inside this process.
func exampleOrders() (orders *sds.Table, stop func()) {
	ctx, key := context.Background(), acl.NewKey()
	dir, err := os.MkdirTemp("", "sds-example")
	check(err)
	s, err := server.Start(ctx, server.Config{Listen: "127.0.0.1:0", Data: dir, RootKey: key})
	check(err)
	client, err := sds.New(sds.Config{Endpoint: s.URL(), KeyID: key.ID, Secret: key.Secret})
	check(err)
	check(client.CreateTable(ctx, "orders", ordersSpec()))
	return client.Table("orders"), func() {
		client.Close()
		check(errors.Join(s.Close(), os.RemoveAll(dir)))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleClient_CreateTable() {
	client, err := sds.NewFromEnv()
	check(err)
	defer client.Close()

	err = client.CreateTable(context.Background(), "mail", sds.TableSpec{
		Attributes: map[string]codec.Type{"user": codec.TypeString, "sent": codec.TypeInt64, "subject": codec.TypeString},
		Group:      []codec.KeyPart{{Attribute: "user"}},
		Hashed:     true,
		Primary:    []codec.KeyPart{{Attribute: "sent", Descending: true}},
	})
	if !errors.Is(err, sds.ErrExists) {
		check(err)
	}
}

func ExampleTable_Get() {
	orders, stop := exampleOrders()
	defer stop()
	ctx := context.Background()

	type Order struct {
		Customer string   `sds:"customer"`
		ID       int64    `sds:"id"`
		Price    *float64 `sds:"price"`
		Tags     []string `sds:"tags,omitempty"`
	}
	check(orders.Put(ctx, Order{Customer: "acme", ID: 1, Tags: []string{"rush", "gift"}}))

	var got Order
	check(orders.Get(ctx, sds.Key{"customer": "acme", "id": 1}, &got))
	fmt.Printf("%+v\n", got)
	// Output: {Customer:acme ID:1 Price:<nil> Tags:[gift rush]}
}

func ExampleIf() {
	orders, stop := exampleOrders()
	defer stop()
	ctx := context.Background()

	// Only ever raise the quantity.
	check(orders.Put(ctx, sds.Record{"customer": "acme", "id": 1, "quantity": 5}))
	for _, quantity := range []int{8, 6} {
		record := sds.Record{"customer": "acme", "id": 1, "quantity": quantity}
		fmt.Println(quantity, orders.Put(ctx, record, sds.If("quantity", sds.Less, quantity)))
	}
	// Output:
	// 8 <nil>
	// 6 condition failed
}

func ExampleWhere() {
	fmt.Println(sds.Where("item == ? and ? > ?", "chef's knife", sds.Name("unit price"), 9.5))
	// Output: item == ('chef''s knife') and ([unit price]) > (9.5)
}

func ExampleTable_Scan() {
	orders, stop := exampleOrders()
	defer stop()
	ctx := context.Background()
	for id, item := range []string{"anvil", "rope", "nail", "rake"} {
		check(orders.Put(ctx, sds.Record{"customer": "acme", "id": id, "item": item}))
	}

	query := sds.Query{Prefix: sds.Key{"customer": "acme"}, Reverse: true, Filter: sds.Where("item regexp ?", "r.*")}
	for record, err := range orders.Scan(ctx, query) {
		check(err)
		fmt.Println(record["id"], record["item"])
	}
	// Output:
	// 3 rake
	// 1 rope
}

func ExampleTable_GroupBatch() {
	orders, stop := exampleOrders()
	defer stop()
	ctx := context.Background()
	total := sds.Key{"customer": "acme", "id": 0}

	// The order and the customer's total change together, and only once.
	for range 2 {
		_, err := orders.GroupBatch(ctx,
			sds.PutOp(sds.Record{"customer": "acme", "id": 1, "quantity": 3}, sds.IfNotExists()),
			sds.IncrementOp(total, map[string]int64{"quantity": 3}))
		fmt.Println(err)
	}
	var record sds.Record
	check(orders.Get(ctx, total, &record, "quantity"))
	fmt.Println(record)
	// Output:
	// <nil>
	// condition failed
	// map[quantity:3]
}
