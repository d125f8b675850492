package sds

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
)

// MaxRequestBytes limits an encoded request. A larger one fails with
// [ErrTooLarge] before it is sent.
const MaxRequestBytes = idl.MAX_CONTENT_SIZE

const (
	firstPause = 25 * time.Millisecond
	maxPause   = 2 * time.Second
	// minRetryTime keeps a retry from starting so late that the deadline would
	// turn a known failure into an unknown outcome.
	minRetryTime = 250 * time.Millisecond
)

// access says whether a call can change anything.
type access bool

const (
	reads  access = false
	writes access = true
)

// method is a remote method.
type method struct {
	path, name string
	access     access
}

func tableMethod(name string, a access) method { return method{idl.TABLE_SERVICE_PATH, name, a} }
func adminMethod(name string, a access) method { return method{idl.ADMIN_SERVICE_PATH, name, a} }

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
	err = c.retry(ctx, m.access, func(ctx context.Context) error {
		answer, err := c.post(ctx, m, body)
		if err != nil {
			return err
		}
		result = new(R)
		return decodeReply(ctx, m, answer, P(result))
	})
	return result, err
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
		return reported(m.access, serverError(failure))
	}
	if valued, ok := result.(interface{ IsSetSuccess() bool }); ok && !valued.IsSetSuccess() {
		return unanswered(m.access, errors.New("the reply holds no result"))
	}
	return nil
}

// retry repeats attempt for as long as that is safe and there is time.
func (c *Client) retry(ctx context.Context, a access, attempt func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, set := ctx.Deadline(); !set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	deadline, _ := ctx.Deadline()
	lastStart := deadline.Add(-min(minRetryTime, time.Until(deadline)/4))

	var previous error
	for tries, ceiling := 1, firstPause; ; tries, ceiling = tries+1, min(2*ceiling, maxPause) {
		err := attempt(ctx)
		switch {
		case err == nil || !canRetry(a, err):
			return err
		case previous != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return gaveUp(ctx, previous) // it says more than an attempt that was cut short
		case ctx.Err() != nil:
			return gaveUp(ctx, err)
		case tries == c.maxAttempts:
			return err
		}
		var wake <-chan time.Time
		if pause := ceiling/2 + rand.N(ceiling/2); pause < time.Until(lastStart) {
			wake = time.After(pause)
		}
		select {
		case <-wake:
			previous = err
		case <-ctx.Done():
			return gaveUp(ctx, err)
		}
	}
}

func canRetry(a access, err error) bool {
	if e, ok := errors.AsType[*ServerError](err); ok && idl.ErrorCode(e.Code) == idl.ErrorCode_CLOCK_TOO_SKEWED {
		return true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false // safe, but waiting does not mend a certificate
	}
	if errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, ErrInternal) {
		return a == reads
	}
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrThrottled)
}

func gaveUp(ctx context.Context, last error) error {
	if errors.Is(last, ctx.Err()) {
		return last
	}
	return fmt.Errorf("%w; gave up: %w", last, ctx.Err())
}
