// Quickstart writes and reads the table "orders" that the README creates. It
// finds the server and key in the environment or the profile, as the CLI does.
//
//	go run ./examples/quickstart
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	sds "sds/sdk/go"
)

type order struct {
	Customer string   `sds:"customer"`
	ID       int64    `sds:"id"`
	Item     string   `sds:"item"`
	Quantity int32    `sds:"quantity"`
	Price    float64  `sds:"price"`
	Paid     bool     `sds:"paid"`
	Tags     []string `sds:"tags,omitempty"`
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "quickstart:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	client, err := sds.NewFromEnv()
	if err != nil {
		return err
	}
	defer client.Close()
	orders := client.Table("orders")

	err = orders.Put(ctx, order{Customer: "acme", ID: 9001, Item: "rope", Quantity: 12, Price: 4.5, Tags: []string{"rush"}})
	if errors.Is(err, sds.ErrTableNotFound) {
		return fmt.Errorf("%w; the README shows how to create it", err)
	}
	if err != nil {
		return err
	}

	var got order
	if err := orders.Get(ctx, sds.Key{"customer": "acme", "id": 9001}, &got); err != nil {
		return err
	}
	fmt.Fprintf(out, "Stored %+v\n", got)

	fmt.Fprintln(out, "Orders of acme worth 20 or more:")
	large := sds.Query{Prefix: sds.Key{"customer": "acme"}, Filter: sds.Where("quantity * price >= ?", 20)}
	for o, err := range sds.ScanAs[order](ctx, orders, large) {
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%6d  %d x %s at %.2f\n", o.ID, o.Quantity, o.Item, o.Price)
	}
	return nil
}
