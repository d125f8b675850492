// Package api implements the methods of the Thrift services on the catalog and
// the records. Generated types stop here: the core speaks codec types.
package api

import (
	"context"
	"maps"
	"time"

	"github.com/apache/thrift/lib/go/thrift"

	"sds/idl"
	"sds/internal/catalog"
	"sds/internal/fault"
	"sds/internal/records"
	"sds/internal/wire"
)

// Method is one call of a service.
type Method struct {
	Traits
	// Call reads the arguments from x and runs the method.
	Call func(ctx context.Context, x *wire.Exchange) (wire.Result, error)
}

// Traits are what the HTTP front needs to know about a method.
type Traits uint8

// The traits.
const (
	// Public methods need no credentials.
	Public Traits = 1 << iota
	// Writes marks methods that may change something.
	Writes
	// Slow methods change a table's storage, and get a longer deadline.
	Slow
)

// Has reports whether t includes trait.
func (t Traits) Has(trait Traits) bool { return t&trait != 0 }

// Service is the methods at one path, by name.
type Service map[string]Method

type api struct {
	catalog *catalog.Catalog
	store   *records.Store
}

// Services returns the services by their paths. Every method of the IDL is
// present; those that are not built answer fault.Unsupported.
func Services(c *catalog.Catalog, store *records.Store) map[string]Service {
	a := &api{c, store}
	return map[string]Service{
		idl.TABLE_SERVICE_PATH: complete(a.tableMethods(), idl.NewTableServiceProcessor(nil), 0),
		idl.ADMIN_SERVICE_PATH: complete(a.adminMethods(), idl.NewAdminServiceProcessor(nil), 0),
		idl.AUTH_SERVICE_PATH:  complete(Service{}, idl.NewAuthServiceProcessor(nil), Public),
	}
}

func complete(built Service, declared thrift.TProcessor, unbuilt Traits) Service {
	all := Service{}
	for name := range declared.ProcessorMap() {
		all[name] = Method{unbuilt, func(context.Context, *wire.Exchange) (wire.Result, error) {
			return nil, fault.Unsupported.Errorf("the method %s is not supported", name)
		}}
	}
	maps.Copy(all, baseMethods)
	maps.Copy(all, built)
	return all
}

// method decodes arguments of type A for run.
func method[A any, P interface {
	*A
	thrift.TStruct
}](traits Traits, run func(context.Context, P) (wire.Result, error)) Method {
	return Method{traits, func(ctx context.Context, x *wire.Exchange) (wire.Result, error) {
		arguments := P(new(A))
		if err := x.ReadArguments(ctx, arguments); err != nil {
			return nil, err
		}
		return run(ctx, arguments)
	}}
}

// void is the result of every method that returns nothing.
var void = &idl.BaseServiceValidateClientVersionResult{}

// Failure is the result of any method that raises e.
func Failure(e *idl.ServiceException) wire.Result {
	return &idl.BaseServiceValidateClientVersionResult{Failure: e}
}

var baseMethods = Service{
	"getServerVersion": method(Public, func(context.Context, *idl.BaseServiceGetServerVersionArgs) (wire.Result, error) {
		version := idl.NewVersion()
		version.Patch = new("0")
		return &idl.BaseServiceGetServerVersionResult{Success: version}, nil
	}),
	"validateClientVersion": method(Public, func(_ context.Context, in *idl.BaseServiceValidateClientVersionArgs) (wire.Result, error) {
		if in.ClientVersion == nil {
			return nil, missing("clientVersion")
		}
		if major := in.ClientVersion.Major; major != idl.NewVersion().Major {
			return nil, fault.Incompatible.Errorf("the client speaks version %d of the protocol, and the server version %d", major, idl.NewVersion().Major)
		}
		return void, nil
	}),
	"getServerTime": method(Public, func(context.Context, *idl.BaseServiceGetServerTimeArgs) (wire.Result, error) {
		return &idl.BaseServiceGetServerTimeResult{Success: new(time.Now().Unix())}, nil
	}),
	// Clients send their metrics to whichever path they used first.
	"putClientMetrics": method(0, func(context.Context, *idl.AdminServicePutClientMetricsArgs) (wire.Result, error) {
		return void, nil
	}),
}

func missing(what string) error { return fault.Invalid.Errorf("the request has no %s", what) }
