package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sds/codec"
	sds "sds/sdk/go"
)

func (a *app) alterCommand() *cobra.Command {
	var add, drop []string
	var description string
	cmd := &cobra.Command{
		Use:   "alter TABLE",
		Short: "Add or drop attributes, or change the description",
		Long: `Add or drop attributes, or change the description. Keys and types are fixed.
Dropping an attribute deletes its values, so it asks first.`,
		Example: `  sds table alter orders --add note=string --add shipped=int64
  sds table alter orders --drop note
  sds table alter orders --description 'Orders since May'`,
		Args: argCount(1, 1), ValidArgsFunction: a.completeTable,
		RunE: a.onTable(func(cmd *cobra.Command, t *table, _ []string) error {
			describe := cmd.Flags().Changed("description")
			if len(add)+len(drop) == 0 && !describe {
				return errors.New("nothing to change; pass --add, --drop or --description")
			}
			added, err := t.newAttributes(add)
			if err != nil {
				return err
			}
			if err := a.confirmDrop(cmd, t, drop); err != nil {
				return err
			}
			err = a.client.AlterTable(cmd.Context(), t.Name(), func(spec *sds.TableSpec) error {
				for _, name := range drop {
					delete(spec.Attributes, name)
				}
				for _, attribute := range added {
					spec.Attributes[attribute.Name] = attribute.Type
				}
				if describe {
					spec.Description = description
				}
				return nil
			})
			if err != nil {
				return err
			}
			return a.done(object{"table": t.Name(), "result": "altered"}, "Altered table %s.", t.Name())
		}),
	}
	cmd.Flags().StringArrayVar(&add, "add", nil, "add the attribute `name=type` (repeatable)")
	cmd.Flags().StringArrayVar(&drop, "drop", nil, "drop the attribute `name` and its values (repeatable)")
	cmd.Flags().StringVar(&description, "description", "", "replace the description with `text`")
	addYesFlag(cmd)
	return cmd
}

func (t *table) newAttributes(args []string) ([]codec.Attribute, error) {
	d := t.spec.Definition
	d.Attributes = append([]codec.Attribute{}, d.Attributes...)
	for _, arg := range args {
		cut := strings.LastIndexAny(arg, "=:")
		if cut < 0 {
			return nil, fmt.Errorf("--add %.100q is not of the form name=type", arg)
		}
		if old, err := t.schema.Attribute(arg[:cut]); err == nil {
			return nil, fmt.Errorf("table %s already has %q, of type %s", t.Name(), old.Name, old.Type)
		}
		typ, err := codec.ParseType(strings.TrimSpace(arg[cut+1:]))
		if err != nil {
			return nil, fmt.Errorf("--add: %w", err)
		}
		d.Attributes = append(d.Attributes, codec.Attribute{Name: arg[:cut], Type: typ})
	}
	_, err := codec.NewSchema(d)
	return d.Attributes[len(t.names):], err
}

func (a *app) confirmDrop(cmd *cobra.Command, t *table, names []string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		if _, err := t.attribute(name); err != nil {
			return err
		}
	}
	if err := t.refuseKeyChange(names); err != nil {
		return err
	}
	return a.confirm(cmd, fmt.Sprintf("delete %s from every record of %s", strings.Join(names, ", "), t.Name()))
}
