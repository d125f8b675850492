package cli

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sds/codec"
	sds "sds/sdk/go"
)

type versionLine struct {
	Version int       `json:"version"`
	Since   time.Time `json:"since"`
	Changes []string  `json:"changes"`
}

func (a *app) historyCommand() *cobra.Command {
	var shown int
	cmd := &cobra.Command{
		Use:   "history TABLE",
		Short: "List every version of a table's definition",
		Long: `List every version of a table's definition, with what changed. The numbers skip the
versions that changed only grants or quotas, which "sds audit" has.`,
		Example: "  sds table history orders\n  sds table history orders --version 1",
		Args:    argCount(1, 1), ValidArgsFunction: a.completeTable,
		RunE: a.connected(func(cmd *cobra.Command, args []string) error {
			versions, err := a.client.TableVersions(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("version") {
				if i := slices.IndexFunc(versions, func(v sds.TableInfo) bool { return v.Version == shown }); i >= 0 {
					t, err := a.tableOf(cmd.Context(), args[0], versions[i].Spec)
					if err != nil {
						return err
					}
					return a.printSpec(t.spec)
				}
				return fmt.Errorf("the history of table %q has no version %d", args[0], shown)
			}
			lines := make([]versionLine, len(versions))
			for i, v := range versions {
				if lines[i] = (versionLine{v.Version, v.Status.Altered.UTC(), []string{"create with " + count(len(v.Spec.Attributes), "attribute")}}); i > 0 {
					lines[i].Changes = changesBetween(versions[i-1].Spec, v.Spec)
				}
			}
			return printList(a, lines, []string{"version", "since", "changes"}, func(l versionLine) []string {
				return []string{strconv.Itoa(l.Version), timeText(l.Since), strings.Join(l.Changes, "; ")}
			})
		}),
	}
	cmd.Flags().IntVar(&shown, "version", 0, "print the spec of the version with this `number`")
	return cmd
}

func changesBetween(before, after sds.TableSpec) []string {
	changes := slices.Concat(
		partsChanged(before.Attributes, after.Attributes, func(name string, t codec.Type) string { return fmt.Sprintf("attribute %s (%s)", name, t) }),
		partsChanged(before.Indexes, after.Indexes, func(name string, _ sds.IndexSpec) string { return "index " + name }),
		partsChanged(before.Streams, after.Streams, func(name string, _ sds.StreamSpec) string { return "stream " + name }))
	for _, setting := range []struct {
		change        string
		before, after any
	}{
		{"turn transactions on", before.Transactional, after.Transactional},
		{fmt.Sprint("set the TTL to ", after.TTL), before.TTL, after.TTL},
		{"change the description", before.Description, after.Description},
		{"change the settings for recovery", []any{before.Recovery, before.NoSystemSnapshots, before.KeepDropped, before.Backups}, []any{after.Recovery, after.NoSystemSnapshots, after.KeepDropped, after.Backups}},
	} {
		if !reflect.DeepEqual(setting.before, setting.after) {
			changes = append(changes, setting.change)
		}
	}
	return append([]string{}, changes...)
}

func partsChanged[T any](before, after map[string]T, word func(string, T) string) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := after[name]; !kept {
			changes = append(changes, "drop "+word(name, before[name]))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if was, had := before[name]; !had {
			changes = append(changes, "add "+word(name, after[name]))
		} else if !reflect.DeepEqual(was, after[name]) {
			changes = append(changes, "change "+word(name, after[name]))
		}
	}
	return changes
}
