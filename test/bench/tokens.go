package main

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
)

// benchTokens sends each token once, because a repeat would write nothing.
func benchTokens(ctx context.Context, at site) {
	const turns, mostPerTurn = 15, 8000
	s := at.serve(neverCollect)
	defer s.Crash()
	fillTable(ctx, s.Config, "plain", benchSpec())
	fillTable(ctx, s.Config, mainTable, benchSpec())
	withTokens := s.load("put with a token", prepare(s.Config, "put", (turns+1)*mostPerTurn, 0, func(n int) thrift.TStruct {
		return &idl.TableServicePutArgs{Request: &idl.PutRequest{TableName: new(mainTable), Record: recordOf(n), Token: new(rand.Text())}}
	}).once())
	f := compareBriefly(turns, *clients, s.load("put", preparePuts(s.Config, "plain")), withTokens)
	fmt.Printf("Percent of put throughput that a token costs: %.0f\n", 100*(1-f[withTokens.name].rate/f["put"].rate))
}
