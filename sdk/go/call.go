package sds

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
)

// MaxRequestBytes limits an encoded request. A larger one fails with
// [ErrTooLarge] before it is sent.
const MaxRequestBytes = idl.MAX_CONTENT_SIZE

// access says whether a call can change anything.
type access bool

const (
	reads  access = false
	writes access = true
)

// method is a remote method.
type method struct {
	// verb and target make the HTTP request line.
	verb, target string
	// name is empty for a route of the accounts API, which is not Thrift.
	name   string
	access access
	// noTable marks a method that names no table.
	noTable bool
	// impatient marks a call whose caller has its own answer to throttling.
	impatient bool
	// maxReply, if set, takes the place of maxReplyBytes.
	maxReply int64
	tokens   *tokens
}

func thriftMethod(path, name string, a access) method {
	return method{verb: http.MethodPost, target: path + "?type=" + name, name: name, access: a}
}

func tableMethod(name string, a access) method { return thriftMethod(idl.TABLE_SERVICE_PATH, name, a) }
func adminMethod(name string, a access) method { return thriftMethod(idl.ADMIN_SERVICE_PATH, name, a) }

func (m method) withoutTable() method {
	m.noTable = true
	return m
}

func (m method) with(t *tokens) method {
	m.tokens = t
	return m
}

// reply is a generated result struct.
type reply interface {
	thrift.TStruct
	GetFailure() *idl.ServiceException
}

// call runs m, with retries, and returns its result. If m returns a value, Success is set.
func call[R any, P interface {
	*R
	reply
}](ctx context.Context, c *Client, m method, args thrift.TStruct) (result *R, err error) {
	body, err := encodeCall(ctx, m, args)
	if err != nil {
		return nil, err
	}
	err = c.retry(ctx, m, func(ctx context.Context) error {
		answer, err := c.post(ctx, m, body)
		if err != nil {
			return err
		}
		result = new(R)
		return decodeReply(ctx, m, answer, P(result))
	})
	switch {
	case m.tokens.withdraw(err):
		return call[R, P](ctx, c, m, args)
	case m.impatient && errors.Is(err, ErrThrottled):
		return result, err
	}
	return result, m.tokens.verdict(err)
}

func encodeCall(ctx context.Context, m method, args thrift.TStruct) ([]byte, error) {
	buffer := thrift.NewTMemoryBufferLen(512)
	if err := new(thrift.TStandardClient).Send(ctx, thrift.NewTBinaryProtocolConf(buffer, nil), 1, m.name, args); err != nil {
		return nil, invalidf("encoding the request: %w", err)
	}
	if buffer.Len() > MaxRequestBytes {
		return nil, newError(ErrTooLarge, "the request has %d bytes; the limit is %d", buffer.Len(), MaxRequestBytes)
	}
	return buffer.Bytes(), nil
}

func decodeReply(ctx context.Context, m method, answer *thrift.TMemoryBuffer, result reply) error {
	protocol := thrift.NewTBinaryProtocolConf(answer, &thrift.TConfiguration{MaxMessageSize: maxReplyBytes})
	if err := new(thrift.TStandardClient).Recv(ctx, protocol, 1, m.name, result); err != nil {
		if e, ok := errors.AsType[thrift.TApplicationException](err); ok && e.TypeId() == thrift.UNKNOWN_METHOD {
			return newError(ErrUnsupported, "the server does not offer %s", m.name)
		}
		return unanswered(m.access, fmt.Errorf("decoding the reply: %w", err))
	}
	if failure := result.GetFailure(); failure != nil {
		e := serverError(failure)
		e.noTable = m.noTable
		return reported(m.access, e)
	}
	if valued, ok := result.(interface{ IsSetSuccess() bool }); ok && !valued.IsSetSuccess() {
		return unanswered(m.access, errors.New("the reply holds no result"))
	}
	return nil
}
