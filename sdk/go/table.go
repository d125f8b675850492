package sds

import (
	"context"
	"errors"

	"sds/codec"
	"sds/idl"
)

// Table reads and writes the records of one table.
type Table struct {
	client *Client
	name   string
	// snapshot, unless it is zero, is the start of the transaction that scans through this handle.
	snapshot int64
}

// Table returns a handle on the named table. It does not contact the server.
func (c *Client) Table(name string) *Table { return &Table{client: c, name: name} }

// Name returns the table's name.
func (t *Table) Name() string { return t.name }

// Get reads a record into dst, or fails with [ErrRecordNotFound]. If attributes
// are named, it reads only those, and key attributes only if they are among them.
//
// dst points to a struct, a [Record] or other map, or a [codec.Record], which
// gets the declared types in the order of their names. A map is replaced. In a
// struct, the fields of absent attributes are zeroed, and attributes without a
// field are skipped.
func (t *Table) Get(ctx context.Context, key, dst any, attributes ...string) error {
	request, err := t.getRequest(key, attributes)
	if err != nil {
		return err
	}
	r, err := call[idl.TableServiceGetResult](ctx, t.client, tableMethod("get", reads), &idl.TableServiceGetArgs{Request: request})
	if err != nil {
		return err
	}
	return decodeFound(r.Success, dst)
}

func decodeFound(result *idl.GetResult_, dst any) error {
	if result.Item == nil {
		return ErrRecordNotFound
	}
	return decodeDatums(result.Item, dst)
}

// Put writes the attributes that record holds, which must include its key, and
// leaves any others as they are. It fails with [ErrConditionFailed] if a
// condition does not hold.
func (t *Table) Put(ctx context.Context, record any, conditions ...Condition) error {
	request, err := t.putRequest(record, conditions)
	if err != nil {
		return err
	}
	r, err := call[idl.TableServicePutResult](ctx, t.client, tableMethod("put", writes).with(tokensIfNeeded(&idl.Request{PutRequest: request})),
		&idl.TableServicePutArgs{Request: request})
	if err != nil {
		return err
	}
	return conditionError(r.Success.GetSuccess())
}

// Remove deletes a record. A missing record is no error, unless a condition makes it one.
func (t *Table) Remove(ctx context.Context, key any, conditions ...Condition) error {
	return t.remove(ctx, key, nil, conditions)
}

// RemoveAttributes deletes at least one attribute of a record. The record goes
// on existing, even with nothing but its key.
func (t *Table) RemoveAttributes(ctx context.Context, key any, attributes []string, conditions ...Condition) error {
	return t.remove(ctx, key, append([]string{}, attributes...), conditions)
}

func (t *Table) remove(ctx context.Context, key any, attributes []string, conditions []Condition) error {
	request, err := t.removeRequest(key, attributes, conditions)
	if err != nil {
		return err
	}
	r, err := call[idl.TableServiceRemoveResult](ctx, t.client, tableMethod("remove", writes).with(tokensIfNeeded(&idl.Request{RemoveRequest: request})),
		&idl.TableServiceRemoveArgs{Request: request})
	if err != nil {
		return err
	}
	return conditionError(r.Success.GetSuccess())
}

// Purge removes a record, and starts a job that rids the table's files of its
// bytes and of all that was removed before. That rewrites the table, so it is for
// data that must be erased, not for every removal. [Client.Jobs] shows the job.
func (t *Table) Purge(ctx context.Context, key any, conditions ...Condition) error {
	request, err := t.removeRequest(key, nil, conditions)
	if err != nil {
		return err
	}
	r, err := call[idl.TableServiceRealRemoveResult](ctx, t.client, tableMethod("realRemove", writes), &idl.TableServiceRealRemoveArgs{RequestList: []*idl.RemoveRequest{request}})
	if err != nil {
		return err
	}
	return conditionError(len(r.Success) == 1 && r.Success[0].GetSuccess())
}

// Increment adds amounts to integer attributes, atomically, and returns their
// new values. A missing attribute or record starts from 0.
func (t *Table) Increment(ctx context.Context, key any, amounts map[string]int64) (sums map[string]int64, err error) {
	request, err := t.incrementRequest(key, amounts)
	if err != nil {
		return nil, err
	}
	r, err := call[idl.TableServiceIncrementResult](ctx, t.client, tableMethod("increment", writes).with(newTokens(&idl.Request{IncrementRequest: request})),
		&idl.TableServiceIncrementArgs{Request: request})
	if err != nil {
		return nil, err
	}
	err = decodeDatums(r.Success.Amounts, &sums)
	return sums, err
}

func conditionError(held bool) error {
	if !held {
		return ErrConditionFailed
	}
	return nil
}

func (t *Table) getRequest(key any, attributes []string) (*idl.GetRequest, error) {
	keys, err := encodeKey(key)
	return &idl.GetRequest{TableName: &t.name, Keys: keys, Attributes: attributes}, err
}

func (t *Table) putRequest(record any, conditions []Condition) (*idl.PutRequest, error) {
	values, err := encodeRecord(record)
	if err != nil {
		return nil, err
	}
	g, err := newGuard(conditions)
	return &idl.PutRequest{TableName: &t.name, Record: values, Condition: g.simple, Filter: g.filter}, err
}

var errNoAttributes = &kindedError{ErrInvalid, errors.New("name at least one attribute to remove")}

// removeRequest removes the whole record if attributes is nil.
func (t *Table) removeRequest(key any, attributes []string, conditions []Condition) (*idl.RemoveRequest, error) {
	if attributes != nil && len(attributes) == 0 {
		return nil, errNoAttributes
	}
	keys, err := encodeKey(key)
	if err != nil {
		return nil, err
	}
	g, err := newGuard(conditions)
	return &idl.RemoveRequest{TableName: &t.name, Keys: keys, Attributes: attributes, Condition: g.simple, Filter: g.filter}, err
}

func (t *Table) incrementRequest(key any, amounts map[string]int64) (*idl.IncrementRequest, error) {
	keys, err := encodeKey(key)
	deltas := make(datums, len(amounts))
	for name, amount := range amounts {
		deltas[name] = toDatum(codec.Int64Value(amount))
	}
	return &idl.IncrementRequest{TableName: &t.name, Keys: keys, Amounts: deltas}, err
}
