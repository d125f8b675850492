package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/acl"
	"sds/idl"
	"sds/internal/api"
	"sds/internal/fault"
	"sds/internal/wire"
)

const (
	// slowCallTimeout is the longest that a change to a table may take.
	slowCallTimeout = 2 * time.Minute
	// maxRunningCalls keeps calls from piling up while the storage is slow or away.
	maxRunningCalls = 4096
)

// calls serves the Thrift services.
type calls struct {
	config  Config
	metrics *metrics
	now     func() time.Time
}

// refusal ends a request before its method runs.
type refusal struct {
	status int
	code   idl.ErrorCode
	error
}

func malformed(err error) *refusal {
	return &refusal{http.StatusBadRequest, idl.ErrorCode_BAD_REQUEST, err}
}

func unauthenticated(err error) *refusal {
	return &refusal{http.StatusUnauthorized, idl.ErrorCode_INVALID_AUTH, err}
}

var errTooLarge = &refusal{http.StatusRequestEntityTooLarge, idl.ErrorCode_REQUEST_TOO_LARGE,
	fmt.Errorf("the body is over the limit of %d bytes", idl.MAX_CONTENT_SIZE)}

// endpoint is a method with its metrics.
type endpoint struct {
	api.Method
	meter *meter
}

func (c *calls) handler(service api.Service) http.HandlerFunc {
	endpoints := map[string]endpoint{}
	for name, method := range service {
		endpoints[name] = endpoint{method, c.metrics.meter(name)}
	}
	return func(w http.ResponseWriter, r *http.Request) {
		now := c.now()
		w.Header()[idl.HK_TIMESTAMP] = []string{strconv.FormatInt(now.Unix(), 10)}
		if refused := c.serve(w, r, endpoints, now); refused != nil {
			c.metrics.refused.WithLabelValues(refused.code.String()).Inc()
			c.config.Logger.Info("request refused", "status", refused.status, "error", refused.Error(), "client", r.RemoteAddr)
			w.Header().Set(idl.HK_ERROR_CODE_HEADER, strconv.Itoa(int(refused.code)))
			http.Error(w, refused.Error(), refused.status)
		}
	}
}

var noErrorCode = []string{"0"}

func (c *calls) serve(w http.ResponseWriter, r *http.Request, endpoints map[string]endpoint, now time.Time) *refusal {
	protocol, known := wire.Choose(r.Header.Get("Content-Type"), r.UserAgent())
	if !known {
		return &refusal{http.StatusBadRequest, idl.ErrorCode_UNSUPPORTED_TPROTOCOL, fmt.Errorf("the Content-Type must be %s, %s or %s",
			idl.THRIFT_BINARY_HEADER, idl.THRIFT_COMPACT_HEADER, idl.THRIFT_JSON_HEADER)}
	}
	x := wire.Begin(protocol)
	defer x.End()
	caller, refused := c.admit(w, r, x, now)
	if refused != nil {
		return refused
	}

	var result wire.Result
	switch e, known := endpoints[x.Method]; {
	case !known:
		result = thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, fmt.Sprintf("unknown method %.64q", x.Method))
	case caller == acl.Caller{} && !e.Has(api.Public):
		return unauthenticated(errors.New("the request is not signed"))
	default:
		var err error
		if result, err = c.run(r, e, caller, x); errors.Is(err, wire.ErrMalformed) {
			return malformed(err)
		}
		code := idl.ErrorCode(0)
		if err != nil {
			failure := c.report(r, e, x.Method, err)
			code, result = *failure.ErrorCode, api.Failure(failure)
		}
		e.meter.observe(code, c.now().Sub(now))
	}

	body, err := x.Reply(r.Context(), result)
	if err != nil {
		panic(err) // net/http logs it and drops the connection; any status would invite a repeat
	}
	header := w.Header()
	header["Content-Type"], header[idl.HK_ERROR_CODE_HEADER] = r.Header["Content-Type"][:1], noErrorCode
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	_, _ = w.Write(body) // it fails only if the client has gone
	return nil
}

// admit reads the body, authenticates it and decodes its head.
func (c *calls) admit(w http.ResponseWriter, r *http.Request, x *wire.Exchange, now time.Time) (acl.Caller, *refusal) {
	if r.ContentLength > idl.MAX_CONTENT_SIZE {
		return acl.Caller{}, errTooLarge
	}
	if _, err := x.Body.ReadFrom(http.MaxBytesReader(w, r.Body, idl.MAX_CONTENT_SIZE)); err != nil {
		if _, over := errors.AsType[*http.MaxBytesError](err); over {
			return acl.Caller{}, errTooLarge
		}
		return acl.Caller{}, malformed(fmt.Errorf("reading the body: %w", err))
	}
	caller, err := acl.Verify(r, x.Body.Bytes(), c.findKey, now)
	if errors.Is(err, acl.ErrClockSkew) {
		return caller, &refusal{http.StatusPreconditionFailed, idl.ErrorCode_CLOCK_TOO_SKEWED, err}
	}
	if err != nil {
		return caller, unauthenticated(err)
	}
	if err := x.ReadHead(r.Context()); err != nil {
		return caller, malformed(err)
	}
	return caller, nil
}

func (c *calls) findKey(id string) (acl.Key, bool) {
	return c.config.RootKey, id == c.config.RootKey.ID
}

func (c *calls) run(r *http.Request, e endpoint, caller acl.Caller, x *wire.Exchange) (result wire.Result, err error) {
	if caller.KeyID == "" && !e.Has(api.Public) {
		return nil, fault.Denied.Errorf("anonymous callers may not call %s", x.Method)
	}
	defer c.metrics.running.Add(-1)
	if c.metrics.running.Add(1) > maxRunningCalls {
		return nil, fault.Unavailable.Errorf("the server is busy with %d other calls", maxRunningCalls)
	}
	ctx, cancel := context.WithTimeout(r.Context(), c.timeout(r, e.Traits))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			c.config.Logger.Error("call panicked", "method", x.Method, "cause", cause, "stack", string(debug.Stack()))
			err = fault.Internal.Errorf("the server failed; its log has the cause")
		}
	}()
	return e.Call(ctx, x)
}

// timeout ends a call a little before the client gives up, so that it learns why.
func (c *calls) timeout(r *http.Request, traits api.Traits) time.Duration {
	limit := c.config.RequestTimeout
	if traits.Has(api.Slow) {
		limit = max(limit, slowCallTimeout)
	}
	if header := r.Header[idl.HK_REQUEST_TIMEOUT]; header != nil {
		if ms, err := strconv.ParseInt(header[0], 10, 32); err == nil && ms > 0 {
			patience := time.Duration(ms) * time.Millisecond
			return min(limit, patience-min(patience/8, time.Second))
		}
	}
	return limit
}

// report logs the failure of a method and returns it as the protocol's exception.
func (c *calls) report(r *http.Request, e endpoint, method string, err error) *idl.ServiceException {
	kind, callID := fault.KindOf(err), rand.Text()[:16]
	level := slog.LevelDebug
	switch {
	case kind == fault.Internal:
		level = slog.LevelError
	case r.Context().Err() != nil: // the client hung up, which says nothing about the storage
	case kind == fault.Unavailable || kind == fault.Unknown:
		level = slog.LevelWarn
	}
	requestID := strings.ToValidUTF8(fmt.Sprintf("%.64s", r.URL.Query().Get("id")), "?")
	c.config.Logger.Log(r.Context(), level, "call failed", "method", method, "error", err.Error(), "call", callID, "request", requestID)
	return &idl.ServiceException{
		ErrorCode: new(e.ErrorCode(kind)), ErrorMessage: new(strings.ToValidUTF8(err.Error(), "?")), Details: new(string(kind)),
		CallId: &callID, RequestId: &requestID,
	}
}
