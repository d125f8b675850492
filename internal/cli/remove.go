package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	sds "sds/sdk/go"
)

func (a *app) removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove TABLE [name=value...]",
		Short: "Remove one record, or all that match a filter",
		Long: `Remove the record with a key. It is no failure if there is none.

With --filter or --all, the arguments are a key prefix as for "sds scan". The
command then counts the matching records and asks before it removes them.`,
		Example: `  sds remove orders customer=acme id=1001
  sds remove orders customer=acme id=1005 --attributes tags --if 'not paid'
  sds remove orders --filter 'quantity < 2' --dry-run
  sds remove orders customer=umbrella --all --yes`,
		Args: argCount(1, unlimited), ValidArgsFunction: a.completeFields(true),
		RunE: a.onTable(func(cmd *cobra.Command, t *table, args []string) error {
			names, err := t.attributesFlag(cmd)
			if err != nil {
				return err
			}
			if err := t.refuseKeyChange(names); err != nil {
				return err
			}
			if isBulk(cmd) {
				return a.removeMany(cmd, t, args, names)
			}
			return a.removeOne(cmd, t, args, names)
		}),
	}
	addAttributesFlag(cmd, "remove only these `names`, separated by commas, and keep the record")
	addConditionFlags(cmd)
	addBulkFlags(cmd)
	return cmd
}

func (a *app) removeOne(cmd *cobra.Command, t *table, args, names []string) error {
	for _, flag := range []string{"start", "stop", "dry-run"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s needs --filter or --all", flag)
		}
	}
	key, err := t.onlyKey(args)
	if err != nil {
		if len(args) < len(t.key) {
			return fmt.Errorf("%w (to remove many records, pass --filter or --all)", err)
		}
		return err
	}
	conditions, err := t.conditionFlags(cmd)
	if err != nil {
		return err
	}
	what := assignments(key)
	if names == nil {
		err = t.Remove(cmd.Context(), key, conditions...)
	} else {
		err = t.RemoveAttributes(cmd.Context(), key, names, conditions...)
		what = strings.Join(names, ", ") + " from " + what
	}
	if err != nil {
		return aboutRecord(key, err)
	}
	return a.done(object{"table": t.Name(), "result": "removed"}, "Removed %s, if it was there.", what)
}

func (a *app) removeMany(cmd *cobra.Command, t *table, args, names []string) error {
	if cmd.Flags().Changed("if") || cmd.Flags().Changed("if-exists") {
		return errors.New("--if and --if-exists guard one record; for many, put the condition in --filter")
	}
	if names == nil {
		return a.runBulk(cmd, t, args, bulkAction{"remove", "Removed", t.Delete})
	}
	what := " " + strings.Join(names, ", ") + " from"
	return a.runBulk(cmd, t, args, bulkAction{"remove" + what, "Removed" + what, func(ctx context.Context, q sds.Query) (int64, error) {
		return t.DeleteAttributes(ctx, q, names)
	}})
}
