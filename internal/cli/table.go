package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"sds/internal/specfile"
	sds "sds/sdk/go"
)

func (a *app) tableCommand() *cobra.Command {
	return commandGroup("table", "Create, inspect, change, drop and recover tables", `  sds table create orders --spec examples/orders.yaml
  sds table list
  sds table describe orders`,
		a.createCommand(), a.describeCommand(), a.listCommand(), a.alterCommand(), a.renameCommand(), a.moveCommand(), a.dropCommand(),
		a.switchCommand("enable", "Allow reads and writes of a disabled table again", (*sds.Client).EnableTable),
		a.switchCommand("disable", "Refuse reads and writes of a table, keeping its records", (*sds.Client).DisableTable),
		a.historyCommand(), a.statusCommand(), a.sizeCommand(), a.splitsCommand(),
		a.cloneCommand(), a.undeleteCommand(), a.recoverCommand(), a.changesCommand(), a.revertCommand())
}

func (a *app) createCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "create NAME --spec FILE",
		Short: "Create a table from a spec",
		Long: `Create a table from a YAML spec such as this one. Only key and attributes are required.

  description: Orders, kept together by customer
  group: [customer]        # the entity group: records stored together
  hash: true               # spread the groups evenly
  key: [placed desc, id]   # the primary key within a group
  transactional: true      # can take part in transactions; see "sds batch --help"
  ttl: 90d                 # records expire this long after their last write
  recovery: 7d             # can go back to any time this recent; see "sds table recover --help"
  attributes:
    customer: string
    placed: int64
    id: int64
    tags: string_set
  indexes:                 # other orders; see "sds index add --help"
    by_id: [id]
    by_tag: {key: [tags], kind: lazy}
    newest: {key: [placed desc], kind: global}
  streams:                 # see "sds stream add --help"
    changes: record_image
  grants:                  # see "sds grant add --help"
    teams: {analysts: [read]}
  quota: {space: 10GB, read: 1000, write: 200}

The types are bool, int8, int16, int32, int64, float, double, string and binary,
sets of those such as int32_set, and rawbinary.`,
		Example: `  sds table create orders --spec examples/orders.yaml
  sds import --propose places.csv | sds table create places --spec -`,
		Args: argCount(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			if path == "" {
				return errors.New(`--spec FILE is required; "sds import --propose FILE" writes a spec for a data file`)
			}
			file, name, err := a.open(cmd.Context(), path)
			if err != nil {
				return err
			}
			defer file.Close()
			spec, err := specfile.Read(name, file)
			if err != nil {
				return err
			}
			if err := a.checkGrantees(cmd.Context(), args[0], spec.Grants); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if err := a.client.CreateTable(cmd.Context(), args[0], tableSpec(spec)); err != nil {
				return err
			}
			if spec.Quota != nil || slices.ContainsFunc(slices.Collect(maps.Values(spec.Indexes)), func(x sds.IndexSpec) bool { return x.Quota != nil }) {
				a.warnOfCapacity(cmd.Context())
			}
			return a.done(object{"table": args[0], "result": "created"}, "Created table %s.", args[0])
		}),
	}
	cmd.Flags().StringVar(&path, "spec", "", "the YAML `FILE` that defines the table, or - for standard input")
	return cmd
}

func (a *app) renameCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rename TABLE NEW_NAME",
		Short:   "Give a table another name",
		Example: "  sds table rename orders old_orders",
		Args:    argCount(2, 2), ValidArgsFunction: a.completeTable,
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			if err := a.client.RenameTable(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			return a.done(object{"table": args[1], "result": "renamed"}, "Renamed table %s to %s.", args[0], args[1])
		}),
	}
}

func (a *app) moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "move TABLE ORG",
		Short:   "Hand a table to another organisation, after asking",
		Example: "  sds table move orders acme",
		Args:    argCount(2, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return a.completeOrg(cmd, nil, typed)
			}
			return a.completeTable(cmd, args, typed)
		},
		RunE: a.onTable(func(cmd *cobra.Command, t *table, args []string) error {
			if err := a.confirm(cmd, "hand table "+t.Name()+" and all its records to organisation "+args[0]); err != nil {
				return err
			}
			if err := a.client.MoveTable(cmd.Context(), t.Name(), args[0]); err != nil {
				return err
			}
			moved := args[0] + "/" + path.Base(t.Name())
			return a.done(object{"table": moved, "result": "moved"}, "Table %s is now %s.", t.Name(), moved)
		}),
	}
	addYesFlag(cmd)
	return cmd
}

func (a *app) switchCommand(verb, short string, change func(*sds.Client, context.Context, string) error) *cobra.Command {
	return &cobra.Command{
		Use:     verb + " TABLE",
		Short:   short,
		Example: "  sds table " + verb + " orders",
		Args:    argCount(1, 1), ValidArgsFunction: a.completeTable,
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			if err := change(a.client, cmd.Context(), args[0]); err != nil {
				return err
			}
			return a.done(object{"table": args[0], "result": verb + "d"}, "Table %s is %sd.", args[0], verb)
		}),
	}
}
