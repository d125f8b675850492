package sds

import (
	"context"

	"sds/idl"
)

// SQL is one SELECT, or its EXPLAIN.
type SQL struct {
	Statement string
	// Parameters is a record with the value of each :name in the statement.
	Parameters any
	// NoPushDown reads whole tables, and uses no key or index. It is for checking an answer.
	NoPushDown bool
}

// Rows is the answer to a query.
type Rows[T any] struct {
	// Columns are in the statement's order. A name that repeats is numbered, as in "id:2".
	Columns []string
	// Rows leave out the columns that are NULL.
	Rows []T
	// RecordsRead is how many the server has read, and charged to the tables' quotas.
	RecordsRead int64
}

// SQL runs a query on the server. One that passes a limit of time, memory or size fails with [ErrTooLarge].
func (c *Client) SQL(ctx context.Context, q SQL) (Rows[Record], error) {
	return SQLAs[Record](ctx, c, q)
}

// SQLAs is [Client.SQL] for any type that [Table.Get] can read into.
func SQLAs[T any](ctx context.Context, c *Client, q SQL) (Rows[T], error) {
	parameters, err := encodeRecord(q.Parameters)
	if err != nil {
		return Rows[T]{}, err
	}
	r, err := call[idl.TableServiceSqlResult](ctx, c, tableMethod("sql", reads),
		&idl.TableServiceSqlArgs{Request: &idl.SqlRequest{Statement: &q.Statement, Parameters: parameters, NoPushDown: &q.NoPushDown}})
	if err != nil {
		return Rows[T]{}, err
	}
	rows := Rows[T]{r.Success.Columns, make([]T, len(r.Success.Rows)), r.Success.GetRecordsRead()}
	for i, d := range r.Success.Rows {
		if err := decodeDatums(d, &rows.Rows[i]); err != nil {
			return Rows[T]{}, err
		}
	}
	return rows, nil
}
