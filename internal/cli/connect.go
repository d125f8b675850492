package cli

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"sds/codec"
	"sds/internal/specfile"
	"sds/internal/suggest"
	sds "sds/sdk/go"
)

func (a *app) connect() (err error) {
	if a.config, err = sds.LoadConfig(a.profile); err != nil {
		return err
	}
	a.config.Timeout = a.timeout
	if a.client, err = sds.New(a.config); err != nil {
		return err
	}
	a.accounts = a.client.Accounts()
	return nil
}

type runFunc func(cmd *cobra.Command, args []string) error

// connected wraps a command that needs a.client.
func (a *app) connected(run runFunc) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.connect(); err != nil {
			return err
		}
		err := run(cmd, args)
		if errors.As(err, new(x509.UnknownAuthorityError)) {
			return fmt.Errorf("%w; name the authority's PEM file in SDS_CA_FILE, or as ca_file in the profile", err)
		}
		if errors.Is(err, sds.ErrTableNotFound) && len(args) > 0 {
			if names, listErr := a.tableNames(cmd.Context()); listErr == nil && !slices.Contains(names, args[0]) {
				if a.isDropped(cmd.Context(), args[0]) {
					return fmt.Errorf(`%w; it was dropped, and "sds table undelete %s" brings it back`, err, args[0])
				}
				return fmt.Errorf("%w; %s", err, suggest.Hint(args[0], names))
			}
		}
		return err
	}
}

// onTable wraps a command whose first argument names a table. run gets the other arguments.
func (a *app) onTable(run func(cmd *cobra.Command, t *table, args []string) error) runFunc {
	return a.connected(func(cmd *cobra.Command, args []string) error {
		t, err := a.openTable(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return run(cmd, t, args[1:])
	})
}

func (a *app) tableNames(ctx context.Context) ([]string, error) {
	tables, err := a.client.ListTables(ctx)
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Name
	}
	return names, err
}

// table is a table and its definition when the command began.
type table struct {
	*sds.Table
	spec   specfile.Spec
	schema *codec.Schema
	key    []string
	// names has the key first, then the other attributes in alphabetical order.
	names []string
	// implied reports whether the server supplies a key attribute that is left out,
	// as it does for a signed-in user of an app.
	implied func(attribute string) bool
}

func (a *app) openTable(ctx context.Context, name string) (*table, error) {
	described, err := a.client.DescribeTable(ctx, name)
	if err != nil {
		return nil, err
	}
	return a.tableOf(ctx, name, described)
}

func (a *app) tableOf(ctx context.Context, name string, described sds.TableSpec) (_ *table, err error) {
	t := &table{Table: a.client.Table(name), spec: specfile.Spec{
		Definition:  codec.Definition{Group: described.Group, Hashed: described.Hashed, Primary: described.Primary},
		Description: described.Description, PreSplits: described.PreSplits, Transactional: described.Transactional,
		TTL: described.TTL, Indexes: described.Indexes, Grants: described.Grants, Quota: described.Quota,
		Streams: described.Streams, Recovery: described.Recovery, NoSystemSnapshots: described.NoSystemSnapshots, KeepDropped: described.KeepDropped,
		Backups: described.Backups,
	}}
	t.implied = func(attribute string) bool {
		if len(described.Group) == 0 || attribute != described.Group[0].Attribute {
			return false
		}
		caller, _ := a.whoAmI(ctx) // if that fails, the attribute is asked for
		return caller.Kind == "app_user"
	}
	for _, part := range slices.Concat(described.Group, described.Primary) {
		t.key = append(t.key, part.Attribute)
	}
	t.names = t.withKey(slices.Sorted(maps.Keys(described.Attributes)))
	for _, name := range t.names {
		t.spec.Attributes = append(t.spec.Attributes, codec.Attribute{Name: name, Type: described.Attributes[name]})
	}
	t.schema, err = codec.NewSchema(t.spec.Definition)
	return t, err
}

// withKey returns the key attributes followed by the other names.
func (t *table) withKey(names []string) []string {
	return slices.Concat(t.key, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(t.key, name) }))
}

func tableSpec(s specfile.Spec) sds.TableSpec {
	spec := sds.TableSpec{
		Attributes: map[string]codec.Type{}, Group: s.Group, Hashed: s.Hashed, Primary: s.Primary,
		PreSplits: s.PreSplits, Description: s.Description, TTL: s.TTL, Indexes: s.Indexes,
		Transactional: s.Transactional, Grants: s.Grants, Quota: s.Quota,
		Streams: s.Streams, Recovery: s.Recovery, NoSystemSnapshots: s.NoSystemSnapshots, KeepDropped: s.KeepDropped,
		Backups: s.Backups,
	}
	for _, a := range s.Attributes {
		spec.Attributes[a.Name] = a.Type
	}
	return spec
}
