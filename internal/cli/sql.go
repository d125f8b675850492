package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"sds/codec"
	"sds/internal/recordfile"
	"sds/internal/valuetext"
	sds "sds/sdk/go"
)

type sqlFlags struct {
	parameters             []string
	noPushDown, csv, stats bool
}

func (a *app) sqlCommand() *cobra.Command {
	var f sqlFlags
	cmd := &cobra.Command{
		Use:   "sql [STATEMENT]",
		Short: "Ask a question in SQL, or open a shell for several",
		Long: `Run one SELECT in SQLite's dialect. EXPLAIN in front of it shows which keys, indexes
and attributes it would use.

Without a statement, the command reads statements that end with a semicolon from
standard input. On a terminal that is a shell, in which .help lists what else to type.`,
		Example: `  sds sql 'SELECT customer, sum(price * quantity) AS total FROM orders GROUP BY customer'
  sds sql 'SELECT * FROM orders WHERE customer = :who AND id > :after' --param who=acme --param after=1002
  sds sql "EXPLAIN SELECT id FROM orders WHERE customer = 'acme' AND price > 20"
  sds sql < report.sql`,
		Args: argCount(0, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.connected(func(cmd *cobra.Command, _ []string) error {
				if len(args) == 0 && f.parameters != nil {
					return fmt.Errorf("--param needs the statement as an argument")
				} else if len(args) == 0 {
					return a.sqlShell(cmd.Context(), f)
				}
				return a.runSQL(cmd.Context(), args[0], f)
			})(cmd, nil)
		},
	}
	cmd.Flags().StringArrayVar(&f.parameters, "param", nil, "give :name a value, as `name=value`; one that is no JSON number, bool or string is text (repeatable)")
	cmd.Flags().BoolVar(&f.csv, "csv", false, "print CSV")
	cmd.Flags().BoolVar(&f.stats, "stats", false, "also print how many records were read")
	cmd.Flags().BoolVar(&f.noPushDown, "no-push-down", false, "read whole tables, to check an answer")
	return cmd
}

func (f sqlFlags) values() (values codec.Record, err error) {
	for _, parameter := range f.parameters {
		name, text, found := strings.Cut(parameter, "=")
		if !found || !values.Get(name).IsNull() {
			return nil, fmt.Errorf("--param takes each name once, as name=value, not %q", parameter)
		}
		value := codec.StringValue(text)
		if json.Valid([]byte(text)) && text == strings.TrimSpace(text) && text != "null" {
			if value, err = valuetext.InferJSON([]byte(text)); err != nil {
				return nil, fmt.Errorf("--param %s: %w", name, err)
			}
		}
		values = append(values, codec.Field{Name: name, Value: value})
	}
	return values, nil
}

func (a *app) runSQL(ctx context.Context, statement string, f sqlFlags) error {
	parameters, err := f.values()
	if err != nil {
		return err
	}
	answer, err := sds.SQLAs[codec.Record](ctx, a.client, sds.SQL{Statement: statement, Parameters: parameters, NoPushDown: f.noPushDown})
	if err != nil {
		return err
	}
	if err = a.printRows(answer, f.csv); f.stats {
		a.notef("%s, from %s read", count(len(answer.Rows), "row"), count(answer.RecordsRead, "record"))
	}
	return err
}

func (a *app) printRows(answer sds.Rows[codec.Record], csv bool) error {
	switch {
	case csv:
		w := recordfile.NewWriter(a.dataOutput(), recordfile.CSV, answer.Columns)
		for _, row := range answer.Rows {
			_ = w.Write(row) // Flush has the error too
		}
		return w.Flush()
	case a.wantsJSON():
		w := bufio.NewWriter(a.out)
		for _, row := range answer.Rows {
			_, _ = w.Write(append(valuetext.AppendObject(nil, valuetext.WithNulls(row, answer.Columns)), '\n')) // likewise
		}
		return w.Flush()
	}
	return a.printRecords(answer.Columns, answer.Rows...)
}
