package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/acl"
	"sds/idl"
	"sds/internal/servertest"
)

// client calls a server through Thrift's own protocols and generated code, which share nothing with the server's encoder.
type client struct {
	servertest.Server
	path, contentType string
}

var contentTypes = []string{idl.THRIFT_BINARY_HEADER, idl.THRIFT_COMPACT_HEADER, idl.THRIFT_JSON_HEADER}

func protocolOn(contentType string, buffer *bytes.Buffer) thrift.TProtocol {
	transport := &thrift.TMemoryBuffer{Buffer: buffer}
	switch contentType {
	case idl.THRIFT_BINARY_HEADER:
		return thrift.NewTBinaryProtocolConf(transport, nil)
	case idl.THRIFT_COMPACT_HEADER:
		return thrift.NewTCompactProtocolConf(transport, nil)
	}
	return thrift.NewTJSONProtocol(transport)
}

func encodeCall(contentType, method string, args thrift.TStruct) []byte {
	var body bytes.Buffer
	if err := thrift.NewTStandardClient(nil, nil).Send(context.Background(), protocolOn(contentType, &body), 7, method, args); err != nil {
		panic(err)
	}
	return body.Bytes()
}

// reply is an HTTP response that has been read.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func send(r *http.Request) (reply, error) {
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, body}, err
}

func (c client) unsigned(body []byte) *http.Request {
	r, _ := http.NewRequest(http.MethodPost, c.URL+c.path+"?id=0123abcd", bytes.NewReader(body))
	r.Header.Set("Content-Type", c.contentType)
	return r
}

func (c client) signed(body []byte) *http.Request {
	r := c.unsigned(body)
	acl.Sign(r, body, c.Key, time.Now())
	return r
}

func (c client) Call(ctx context.Context, method string, args, result thrift.TStruct) (thrift.ResponseMeta, error) {
	answer, err := send(c.signed(encodeCall(c.contentType, method, args)))
	if err == nil && (answer.status != http.StatusOK || answer.header.Get("Content-Type") != c.contentType) {
		err = fmt.Errorf("HTTP %d, %s: %s", answer.status, answer.header.Get("Content-Type"), answer.body)
	}
	if err == nil {
		err = thrift.NewTStandardClient(nil, nil).Recv(ctx, protocolOn(c.contentType, bytes.NewBuffer(answer.body)), 7, method, result)
	}
	return thrift.ResponseMeta{}, err
}

func clients(s servertest.Server, contentType string) (*idl.AdminServiceClient, *idl.TableServiceClient) {
	return idl.NewAdminServiceClient(client{s, idl.ADMIN_SERVICE_PATH, contentType}), idl.NewTableServiceClient(client{s, idl.TABLE_SERVICE_PATH, contentType})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// raises fails the test unless err is a complete ServiceException with this code and part of a message.
func raises(t *testing.T, err error, code idl.ErrorCode, part string) {
	t.Helper()
	e, raised := errors.AsType[*idl.ServiceException](err)
	if !raised {
		t.Errorf("got %v, want %s about %q", err, code, part)
	} else if e.GetErrorCode() != code || !strings.Contains(e.GetErrorMessage(), part) || e.GetDetails() == "" || e.GetCallId() == "" || e.GetRequestId() != "0123abcd" {
		t.Errorf("got %s %q (%q, call %q, request %q), want %s about %q", e.GetErrorCode(), e.GetErrorMessage(), e.GetDetails(), e.GetCallId(), e.GetRequestId(), code, part)
	}
}

type datums = map[string]*idl.Datum

func datum(t idl.DataType, v idl.Value) *idl.Datum { return &idl.Datum{Type: &t, Value: &v} }
func text(s string) *idl.Datum                     { return datum(idl.DataType_STRING, idl.Value{StringValue: &s}) }
func number(n int64) *idl.Datum                    { return datum(idl.DataType_INT64, idl.Value{Int64Value: &n}) }

func keySpec(name string) []*idl.KeySpec { return []*idl.KeySpec{{Attribute: &name, Asc: true}} }

// parcelSpec has the hashed group owner, the key seq, and the attributes n and label.
func parcelSpec() *idl.TableSpec {
	return &idl.TableSpec{Schema: &idl.TableSchema{
		EntityGroup:  &idl.EntityGroupSpec{Attributes: keySpec("owner"), EnableHash: true},
		PrimaryIndex: keySpec("seq"),
		Attributes:   map[string]idl.DataType{"owner": idl.DataType_STRING, "seq": idl.DataType_INT64, "n": idl.DataType_INT64, "label": idl.DataType_STRING},
	}}
}

var parcels = new("parcels")

func parcelKey(owner string, seq int64) datums {
	return datums{"owner": text(owner), "seq": number(seq)}
}

func parcel(owner string, seq, n int64) datums {
	record := parcelKey(owner, seq)
	record["n"] = number(n)
	return record
}

func startWithParcels(t *testing.T) (servertest.Server, *idl.AdminServiceClient, *idl.TableServiceClient) {
	t.Parallel()
	s := servertest.Start(t)
	admin, table := clients(s, idl.THRIFT_BINARY_HEADER)
	must(admin.CreateTable(t.Context(), *parcels, parcelSpec()))
	return s, admin, table
}
