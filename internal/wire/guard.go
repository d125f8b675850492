package wire

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/internal/fault"
)

const (
	// maxEntries limits maps and lists of structs, whose entries take far more
	// memory than bytes on the wire. No call can use that many.
	maxEntries = 4096
	// maxSkipDepth limits the nesting of an unknown field. Known types do not recurse.
	maxSkipDepth = 16
	// firstAddedField is the lowest id of the fields that SDS adds to the published protocol.
	firstAddedField = 100
)

// guard puts limits on what generated code reads.
type guard struct {
	thrift.TProtocol
	field int16
	// refusal keeps the kind of an error, which generated code would drop.
	refusal error
}

func (g *guard) refuse(err error) error {
	g.refusal = err
	return err
}

func (g *guard) ReadFieldBegin(ctx context.Context) (name string, kind thrift.TType, id int16, err error) {
	name, kind, g.field, err = g.TProtocol.ReadFieldBegin(ctx)
	return name, kind, g.field, err
}

// Skip passes over an unknown field of the published protocol. One that a newer
// SDS added may be a condition or a setting, so ignoring it would be wrong.
func (g *guard) Skip(ctx context.Context, kind thrift.TType) error {
	if g.field >= firstAddedField {
		return g.refuse(fault.Unsupported.Errorf("the request has a field (id %d) that this release of the server does not know", g.field))
	}
	return thrift.Skip(ctx, g.TProtocol, kind, maxSkipDepth)
}

func (g *guard) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	if key, value, size, err = g.TProtocol.ReadMapBegin(ctx); err == nil {
		err = g.checkEntries(size)
	}
	return key, value, size, err
}

func (g *guard) ReadListBegin(ctx context.Context) (element thrift.TType, size int, err error) {
	if element, size, err = g.TProtocol.ReadListBegin(ctx); err == nil && element == thrift.STRUCT {
		err = g.checkEntries(size)
	}
	return element, size, err
}

func (g *guard) checkEntries(size int) error {
	if size > maxEntries {
		return g.refuse(fault.TooLarge.Errorf("a map or list in the request has %d entries; the limit is %d", size, maxEntries))
	}
	return nil
}

// ReadBinary never returns nil, which generated code would take for an absent field.
func (g *guard) ReadBinary(ctx context.Context) ([]byte, error) {
	value, err := g.TProtocol.ReadBinary(ctx)
	if value == nil {
		value = []byte{}
	}
	return value, err
}
