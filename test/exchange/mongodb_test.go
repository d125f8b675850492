//go:build exchange

package exchange

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"sds/internal/daemon"
	sds "sds/sdk/go"
)

const documentSpec = `key: [id]
attributes: {id: int64, price: string, stock: int64, size: string, height: int32, parts: string, made: int64, raw: binary, owner: string, padding: string}
`

const documentMapping = `tables:
  - source: shop.lamp
    table: %s
    new_columns: add
    key: {id: _id}
    columns: {height: size.h}
`

func (s *site) startMongoDB() *mongo.Client {
	port := must(daemon.FreePort())
	address := daemon.Loopback(port)
	// Small entries make transactions span several.
	server := s.launch("MongoDB", exec.Command("mongod", "--dbpath", s.TempDir(), "--bind_ip", "127.0.0.1", "--port", fmt.Sprint(port), "--nounixsocket",
		"--replSet", "one", "--wiredTigerCacheSizeGB", "0.25", "--setParameter", "maxNumberOfTransactionOperationsInSingleOplogEntry=2"))
	client := must(mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true)))
	s.Cleanup(func() { s.Must(client.Disconnect(context.Background())) })
	s.Must(server.Await(s.Context(), func(ctx context.Context) error {
		return client.Database("admin").RunCommand(ctx, bson.M{"replSetInitiate": bson.M{"_id": "one", "members": bson.A{bson.M{"_id": 0, "host": address}}}}).Err()
	}))
	s.eventually(func() error { return client.Database("shop").CreateCollection(s.Context(), "lamp") })
	return client
}

// changeDocument makes one random change. The padding makes MongoDB log updates as diffs, and not whole.
func changeDocument(ctx context.Context, lamps *mongo.Collection, random *rand.Rand, colours bool) (err error) {
	n, id := random.IntN(1000), bson.M{"_id": int64(random.IntN(150))}
	document := bson.M{
		"price": must(bson.ParseDecimal128(fmt.Sprintf("%d.10", n))), "stock": int64(1)<<53 + int64(n), "made": bson.DateTime(n - 500), "raw": []byte{0, byte(n), 255},
		"size": bson.D{{Key: "h", Value: n}, {Key: "w", Value: 1.5}}, "parts": bson.A{"base", bson.M{"bulb": n}, "shade", "cord"}, "owner": bson.NewObjectID(), "padding": strings.Repeat("é", 300),
	}
	updates := []any{
		bson.M{"$inc": bson.M{"stock": 1}}, bson.M{"$set": bson.M{"size.h": n}}, bson.M{"$unset": bson.M{"size.h": 1, "price": 1}}, bson.M{"$unset": bson.M{"size": 1}},
		bson.M{"$set": bson.M{"size.inner.0": "deep"}}, bson.M{"$push": bson.M{"parts": n}}, bson.M{"$pop": bson.M{"parts": 1}}, bson.M{"$set": bson.M{"parts.6": "far"}},
		bson.A{bson.M{"$set": bson.M{"parts": bson.M{"$slice": bson.A{"$parts", 3}}}}},
	}
	if colours {
		updates = append(updates, bson.M{"$set": bson.M{"colour": fmt.Sprint("c", n)}})
	}
	switch random.IntN(10) {
	case 0, 1:
		_, err = lamps.ReplaceOne(ctx, id, document, options.Replace().SetUpsert(true))
	case 2:
		_, err = lamps.DeleteOne(ctx, id)
	default:
		_, err = lamps.UpdateOne(ctx, id, updates[random.IntN(len(updates))])
	}
	return err
}

// feed copies what a cursor gives to a topic, until the test ends.
func (s *site) feed(topic string, canonical bool, next func(context.Context) bool, current func() bson.Raw, keyOf func(bson.Raw) []byte) {
	var copier sync.WaitGroup
	s.Cleanup(copier.Wait)
	copier.Go(func() {
		for next(s.Context()) {
			s.kafka.Produce(s.Context(), &kgo.Record{Topic: topic, Key: keyOf(current()), Value: must(bson.MarshalExtJSON(current(), canonical, false))}, nil)
		}
	})
}

// normal makes either form of Extended JSON, in any order of fields, one text.
func normal(text string) string {
	var wrapped bson.Raw
	var tree any
	must(0, bson.UnmarshalExtJSON([]byte(`{"v":`+text+`}`), false, &wrapped))
	must(0, json.Unmarshal(must(bson.MarshalExtJSON(wrapped, false, false)), &tree))
	return string(must(json.Marshal(tree)))
}

func (s *site) compareDocuments(lamps *mongo.Collection, table string) error {
	var got, want []string
	for record, err := range s.client.Table(table).Scan(s.Context(), sds.Query{}) {
		s.Must(err)
		for _, name := range []string{"size", "parts"} {
			if text, present := record[name].(string); present {
				record[name] = normal(text)
			}
		}
		got = append(got, fmt.Sprint(record))
	}
	for documents := must(lamps.Find(s.Context(), bson.M{})); documents.Next(s.Context()); {
		record := sds.Record{}
		for _, field := range must(documents.Current.Elements()) {
			switch name, v := strings.TrimPrefix(field.Key(), "_"), field.Value(); name {
			case "id", "stock":
				record[name] = v.AsInt64()
			case "price":
				record[name] = v.Decimal128().String()
			case "made":
				record[name] = v.DateTime()
			case "raw":
				_, record[name] = v.Binary()
			case "owner":
				record[name] = v.ObjectID().Hex()
			case "size", "parts":
				record[name] = normal(v.String())
			default:
				record[name] = v.StringValue()
			}
		}
		if height, err := documents.Current.LookupErr("size", "h"); err == nil {
			record["height"] = height.AsInt64()
		}
		want = append(want, fmt.Sprint(record))
	}
	if err := differ(got, want); err != nil {
		return fmt.Errorf("%s: %w", table, err)
	}
	return nil
}

func TestMongoDBsOplogAndChangeStreamEndEqual(t *testing.T) {
	s, random, ctx := start(t, true), rand.New(rand.NewPCG(2, 2)), t.Context()
	client := s.startMongoDB()
	lamps, oplog := client.Database("shop").Collection("lamp"), client.Database("local").Collection("oplog.rs")
	for range 1000 {
		s.Must(changeDocument(ctx, lamps, random, false))
	}
	must(lamps.InsertOne(ctx, bson.M{"_id": int64(9999), "padding": "only in the baseline"}))

	// The feeds begin first, and the dump is taken afterwards, so it is ahead of their first events.
	last := must(oplog.FindOne(ctx, bson.M{}, options.FindOne().SetSort(bson.M{"$natural": -1})).Raw())
	entries := must(oplog.Find(ctx, bson.M{"ts": bson.M{"$gt": last.Lookup("ts")}}, options.Find().SetCursorType(options.TailableAwait)))
	s.feed("oplog", true, entries.Next, func() bson.Raw { return entries.Current }, func(bson.Raw) []byte { return []byte("one partition") })
	events := must(lamps.Watch(ctx, mongo.Pipeline{}))
	s.feed("stream", false, events.Next, func() bson.Raw { return events.Current }, func(e bson.Raw) []byte { return e.Lookup("documentKey").Value })
	for id := range int64(150) {
		must(lamps.UpdateOne(ctx, bson.M{"_id": id}, bson.M{"$push": bson.M{"parts": "early"}}))
		must(lamps.UpdateOne(ctx, bson.M{"_id": id}, bson.M{"$set": bson.M{"size.h": 1}}))
	}
	var dump strings.Builder
	for documents := must(lamps.Find(ctx, bson.M{})); documents.Next(ctx); {
		dump.Write(append(must(bson.MarshalExtJSON(documents.Current, false, false)), '\n'))
	}
	commands, stops := map[string][]string{}, map[string]func() int{}
	for _, name := range []string{"oplog", "stream"} {
		s.SDS("table", "create", name, "--spec", s.file("spec.yaml", documentSpec))
		mapped := []string{"--format", "mongo-json", "--mapping", s.file("mapping.yaml", fmt.Sprintf(documentMapping, name))}
		s.SDS(append([]string{"ingest", "--baseline", "--file", s.file("dump.json", dump.String())}, mapped...)...)
		commands[name] = append(mapped, "--topic", name, "--group", name)
		stops[name] = s.harass(commands[name]...)
	}

	session := must(client.StartSession())
	defer session.EndSession(ctx)
	for round := range 70 {
		for range 100 {
			s.Must(changeDocument(ctx, lamps, random, round > 30))
		}
		s.Must(session.StartTransaction())
		for range 40 {
			s.Must(changeDocument(mongo.NewSessionContext(ctx, session), lamps, random, false))
		}
		s.Must([]func(context.Context) error{session.CommitTransaction, session.AbortTransaction}[round%5/4](ctx))
		must(lamps.InsertMany(ctx, bson.A{bson.M{"_id": int64(1000 + 2*round)}, bson.M{"_id": int64(1001 + 2*round)}}))
		time.Sleep(time.Second)
	}
	t.Logf("the ingests were killed %d and %d times", stops["oplog"](), stops["stream"]())
	equal := func() error {
		return errors.Join(s.compareDocuments(lamps, "oplog"), s.compareDocuments(lamps, "stream"))
	}
	s.eventually(equal)
	s.replay(commands["oplog"]...)
	s.replay(commands["stream"]...)
	s.Must(equal())
}
