// Command driver runs the steps of the shared scenarios with the Go SDK. See ../../doc.go.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"os"
	"slices"
	"strconv"
	"time"

	sds "sds/sdk/go"
)

var (
	ctx    = context.Background()
	client *sds.Client
)

func main() {
	for in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout); ; {
		var line any
		if err := in.Decode(&line); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		result, err := run(decode(line).(step))
		answer := step{"result": encode(result)}
		if err != nil {
			answer = step{"error": kindOf(err), "message": err.Error()}
		}
		if err := out.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

func kindOf(err error) (name string) {
	for kindName, kind := range map[string]error{
		"NotFound": sds.ErrNotFound, "Exists": sds.ErrExists, "ConditionFailed": sds.ErrConditionFailed, "Invalid": sds.ErrInvalid,
		"TooLarge": sds.ErrTooLarge, "Throttled": sds.ErrThrottled, "Unavailable": sds.ErrUnavailable, "TableUnavailable": sds.ErrTableUnavailable,
		"Unsupported": sds.ErrUnsupported, "Unauthenticated": sds.ErrUnauthenticated, "Denied": sds.ErrDenied, "JobFailed": sds.ErrJobFailed,
		"OutcomeUnknown": sds.ErrOutcomeUnknown,
	} {
		if errors.Is(err, kind) {
			name += kindName
		}
	}
	return name
}

func run(s step) (_ any, err error) {
	if s["do"] == "connect" {
		client, err = sds.New(sds.Config{
			Endpoint: s.text("endpoint"), KeyID: s.text("key_id"), Secret: s.text("secret"), CAFile: s.text("ca_file"),
			Timeout: time.Duration(s.number("timeout_ms")) * time.Millisecond, MaxAttempts: int(s.number("max_attempts")),
		})
		return nil, err
	}
	switch table := client.Table(s.text("table")); s["do"] {
	case "get":
		return found(func(dst any) error { return table.Get(ctx, s.record("key"), dst, s.names("attributes")...) })
	case "put":
		return nil, table.Put(ctx, s.record("record"), s.conditions()...)
	case "remove":
		if s["attributes"] != nil {
			return nil, table.RemoveAttributes(ctx, s.record("key"), s.names("attributes"), s.conditions()...)
		}
		return nil, table.Remove(ctx, s.record("key"), s.conditions()...)
	case "increment":
		return table.Increment(ctx, s.record("key"), s.amounts("by"))
	case "batch", "group_batch", "atomic_batch":
		return batch(table, s)
	case "scan":
		return collect(table.Scan(ctx, s.query()), -1)
	case "page":
		page, err := table.ScanPage(ctx, s.query())
		return step{"records": page.Records, "next": page.Next.WithoutSnapshot()}, err
	case "count":
		return table.Count(ctx, s.query())
	case "drain":
		return drain(table.Scan(ctx, s.query()))
	case "bulk":
		return bulk(table.BulkWriter(), s.steps())
	case "changes":
		return changes(table.Stream(s.text("stream")), s)
	case "transact":
		return transact(s.steps())
	}
	return administer(s.text("table"), s)
}

func found(get func(dst any) error) (record sds.Record, err error) {
	if err = get(&record); errors.Is(err, sds.ErrRecordNotFound) {
		return nil, nil
	}
	return record, err
}

func collect[T any](items iter.Seq2[T, error], most int) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if all = append(all, item); err != nil || len(all) == most {
			return all, err
		}
	}
	return all, nil
}

func drain(records iter.Seq2[sds.Record, error]) (count int64, _ error) {
	for record, err := range records {
		if err != nil || record["id"] != count {
			return -1, err
		}
		count++
	}
	return count, nil
}

func batch(table *sds.Table, s step) (any, error) {
	send := map[any]func(context.Context, ...sds.Op) ([]sds.Result, error){"batch": table.Batch, "group_batch": table.GroupBatch, "atomic_batch": client.AtomicBatch}[s["do"]]
	if s["do"] == "batch" && slices.ContainsFunc(s.steps(), func(s step) bool { return s.conditions() != nil }) {
		send = table.ConditionalBatch
	}
	results, err := send(ctx, convert(s.steps(), step.op)...)
	return convert(results, func(r sds.Result) step {
		return step{"held": !errors.Is(r.Err, sds.ErrConditionFailed), "record": r.Record}
	}), err
}

func bulk(w *sds.BulkWriter, steps []step) (_ any, err error) {
	for i := 0; i < len(steps) && err == nil; i++ {
		if s := steps[i]; s["do"] == "put" {
			err = w.Put(ctx, s.record("record"))
		} else {
			err = w.Remove(ctx, s.record("key"))
		}
	}
	skipped := []sds.Record{}
	for err == nil && w.Pending() > 0 {
		if err = w.Flush(ctx); errors.Is(err, sds.ErrInvalid) || errors.Is(err, sds.ErrExists) {
			var record sds.Record
			record, err = w.Skip()
			skipped = append(skipped, record)
		}
	}
	return skipped, err
}

func changes(stream *sds.Stream, s step) (any, error) {
	from := sds.Positions{}
	for partition, offset := range s.amounts("positions") {
		number, _ := strconv.Atoi(partition)
		from[number] = offset
	}
	if s["from_end"] != nil {
		end, err := stream.LatestCheckpoint(ctx)
		if from = end.Positions; err != nil {
			return nil, err
		}
	}
	reader := stream.Reader(from)
	source := reader.CatchUp
	if s["follow"] != nil {
		source = reader.Follow
	}
	taken, err := collect(source(ctx), int(s.number("follow")))
	return step{"changes": convert(taken, func(c sds.Change) step {
		var record, amounts sds.Record
		err = errors.Join(err, c.Decode(&record), sds.Change{Record: c.Amounts}.Decode(&amounts))
		change := step{"record": record, "deleted": c.Deleted, "amounts": amounts}
		if c.Mutation != "" {
			change["mutation"] = c.Mutation
		}
		return change
	}), "positions": reader.Positions()}, err
}

func transact(steps []step) (any, error) {
	attempts, read := 0, []any{}
	err := client.Transact(ctx, func(tx *sds.Tx) (err error) {
		attempts, read = attempts+1, []any{}
		for i := 0; i < len(steps) && err == nil; i++ {
			var result any
			s, table := steps[i], client.Table(steps[i].text("table"))
			switch get, gets := map[any]func(context.Context, *sds.Table, any, any, ...string) error{"get": tx.Get, "get_for_update": tx.GetForUpdate}[s["do"]]; {
			case s["outside"] != nil:
				if attempts == 1 {
					_, err = run(s)
				}
			case gets:
				result, err = found(func(dst any) error { return get(ctx, table, s.record("key"), dst) })
				read = append(read, result)
			case s["do"] == "scan":
				result, err = collect(tx.Scan(ctx, table, s.query()), -1)
				read = append(read, result)
			case s["do"] == "put":
				err = tx.Put(table, s.record("record"), s.conditions()...)
			case s["do"] == "remove":
				err = tx.Remove(table, s.record("key"))
			default:
				err = tx.Increment(table, s.record("key"), s.amounts("by"))
			}
		}
		return err
	})
	return step{"read": read, "attempts": attempts}, err
}

func administer(table string, s step) (_ any, err error) {
	switch s["do"] {
	case "create":
		var spec sds.TableSpec
		if err = s.part("spec").edit("", &spec); err == nil {
			err = client.CreateTable(ctx, table, spec)
		}
	case "describe":
		spec, err := client.DescribeTable(ctx, table)
		return describe(spec), err
	case "sql":
		answer, err := client.SQL(ctx, sds.SQL{Statement: s.text("statement"), Parameters: s.record("record")})
		return []any{answer.Columns, answer.Rows, answer.RecordsRead}, err
	case "list":
		tables, err := client.ListTables(ctx)
		return convert(tables, func(t sds.TableInfo) string { return t.Name }), err
	case "alter":
		err = client.AlterTable(ctx, table, func(spec *sds.TableSpec) error { return s.part("change").edit("add_", spec) })
	case "rename":
		err = client.RenameTable(ctx, table, s.text("to"))
	case "disable":
		err = client.DisableTable(ctx, table)
	case "enable":
		err = client.EnableTable(ctx, table)
	case "drop":
		err = client.DropTable(ctx, table)
	case "is_disabled":
		status, err := client.TableStatus(ctx, table)
		return status.State == "disabled", err
	case "verify":
		job, err := client.StartVerify(ctx, table, sds.VerifyOptions{})
		if err == nil {
			job, err = client.WaitForJob(ctx, job, nil)
		}
		return step{"records": job.Records, "faults": job.Faults}, err
	case "snapshot":
		err = client.TakeSnapshot(ctx, table, s.text("snapshot"))
	case "restore":
		if s["dropped"] != nil {
			_, err = client.UndeleteTable(ctx, table, s.text("to"))
		} else {
			_, err = client.RestoreSnapshot(ctx, table, s.text("snapshot"), s.text("to"))
		}
	case "back_up":
		_, err = client.BackUp(ctx, table, s.text("place"))
	case "restore_backup":
		_, err = client.RestoreBackup(ctx, s.text("place"), table, sds.BackupRestoreOptions{})
	default:
		err = fmt.Errorf("unknown step %v", s["do"])
	}
	return nil, err
}
