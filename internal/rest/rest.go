// Package rest implements the routes that are not Thrift: the JSON API of
// docs/accounts-api.md, SQL, and the pre-signed put.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"sds/acl"
	"sds/internal/accounts"
	"sds/internal/catalog"
	"sds/internal/fault"
	"sds/internal/gate"
	"sds/internal/migrate"
	"sds/internal/query"
	"sds/internal/standby"
	"sds/internal/throttle"
)

// Prefix starts the path of every Route.
const Prefix = "/v1/accounts"

// Call is an authenticated request, with what answers it.
type Call struct {
	Request   *http.Request
	Body      []byte
	Principal *acl.Principal
	Accounts  *accounts.Accounts
	Catalog   *catalog.Catalog
	Standby   *standby.Standby
	Throttle  *throttle.Throttle
	Gate      *gate.Gate
	Queries   *query.Runner
	Source    migrate.Source
}

// Route is one call of the accounts API.
type Route struct {
	// Verb and Path, which follows the Prefix, make a pattern of http.ServeMux.
	Verb, Path string
	// Serve returns the document to answer with.
	Serve func(Call, context.Context) (any, error)
}

// Routes lists the accounts API.
var Routes = []Route{
	{http.MethodGet, "/whoami", Call.whoAmI},
	{http.MethodGet, "/orgs", Call.listOrgs},
	{http.MethodPost, "/orgs", taking(Call.createOrg)},
	{http.MethodGet, "/orgs/{org}", Call.getOrg},
	{http.MethodPatch, "/orgs/{org}", taking(Call.updateOrg)},
	{http.MethodDelete, "/orgs/{org}", Call.deleteOrg},
	{http.MethodGet, "/orgs/{org}/users", Call.listUsers},
	{http.MethodPost, "/orgs/{org}/users", taking(Call.createUser)},
	{http.MethodPatch, "/orgs/{org}/users/{name}", taking(Call.updateUser)},
	{http.MethodDelete, "/orgs/{org}/users/{name}", onNamed((*accounts.Accounts).DeleteUser)},
	{http.MethodGet, "/orgs/{org}/teams", Call.listTeams},
	{http.MethodPost, "/orgs/{org}/teams", taking(Call.createTeam)},
	{http.MethodDelete, "/orgs/{org}/teams/{name}", onNamed((*accounts.Accounts).DeleteTeam)},
	{http.MethodPut, "/orgs/{org}/teams/{name}/members/{user}", Call.setMember},
	{http.MethodDelete, "/orgs/{org}/teams/{name}/members/{user}", Call.setMember},
	{http.MethodGet, "/orgs/{org}/apps", Call.listApps},
	{http.MethodPost, "/orgs/{org}/apps", taking(Call.createApp)},
	{http.MethodGet, "/orgs/{org}/apps/{name}", Call.getApp},
	{http.MethodPatch, "/orgs/{org}/apps/{name}", taking(Call.updateApp)},
	{http.MethodPost, "/orgs/{org}/apps/{name}/sign-out", onNamed((*accounts.Accounts).SignOut)},
	{http.MethodDelete, "/orgs/{org}/apps/{name}", onNamed((*accounts.Accounts).DeleteApp)},
	{http.MethodGet, "/orgs/{org}/keys", Call.listKeys},
	{http.MethodPost, "/orgs/{org}/keys", taking(Call.createKey)},
	{http.MethodPost, "/keys/{id}/rotate", taking(Call.rotateKey)},
	{http.MethodPatch, "/keys/{id}", taking(Call.switchKey)},
	{http.MethodDelete, "/keys/{id}", Call.deleteKey},
	{http.MethodGet, "/orgs/{org}/audit", Call.audit},
	{http.MethodGet, "/audit", Call.audit},
	{http.MethodGet, "/cluster", Call.getCluster},
	{http.MethodPatch, "/cluster", taking(Call.updateCluster)},
	{http.MethodPost, "/cluster/reseal", Call.reseal},
	{http.MethodPost, "/cluster/backup", taking(Call.backUpAccounts)},
	{http.MethodPost, "/cluster/restore", taking(Call.restoreAccounts)},
}

// nothing is the answer of a route that has nothing to say.
var nothing = struct{}{}

// taking decodes the body for serve. An empty one is a document without fields.
func taking[Body any](serve func(Call, context.Context, Body) (any, error)) func(Call, context.Context) (any, error) {
	return func(c Call, ctx context.Context) (any, error) {
		var body Body
		decoder := json.NewDecoder(bytes.NewReader(c.Body))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&body)
		if wrong, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
			return nil, fault.Invalid.Errorf("the body's field %q cannot be a JSON %.64s", wrong.Field, wrong.Value)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, fault.Invalid.Errorf("the body is not the JSON that the route takes: %.300s", err.Error())
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return nil, fault.Invalid.Errorf("the body goes on after its JSON document")
		}
		return serve(c, ctx, body)
	}
}

// onNamed serves a change that needs only the name of a user, team or app.
func onNamed(change func(a *accounts.Accounts, ctx context.Context, p *acl.Principal, org, name string) error) func(Call, context.Context) (any, error) {
	return func(c Call, ctx context.Context) (any, error) {
		return nothing, change(c.Accounts, ctx, c.Principal, c.org(), c.name())
	}
}

func (c Call) org() string  { return c.Request.PathValue("org") }
func (c Call) name() string { return c.Request.PathValue("name") }

func list[T any](items []T, err error) (any, error) {
	return map[string][]T{"items": append([]T{}, items...)}, err
}
