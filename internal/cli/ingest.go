package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"sds/internal/cdc"
	"sds/internal/ingest"
	"sds/internal/kafka"
)

var changeFormats = []string{string(cdc.Canal), string(cdc.Debezium), string(cdc.Mongo)}

type ingestFlags struct {
	format, table, source, mapping, newColumns, zone string
	file, rejects, metrics                           string
	baseline, skipTruncates, retry                   bool
	concurrency, maxRejects                          int

	cluster                       kafka.Cluster
	topics                        []string
	group, authFile, rejectsTopic string
	catchUp                       bool
}

func (a *app) ingestCommand() *cobra.Command {
	var f ingestFlags
	cmd := &cobra.Command{
		Use:   "ingest --format FORMAT (--table TABLE | --mapping FILE) (--file FILE | --kafka BROKERS --topic TOPIC)",
		Short: "Mirror the changes of MySQL or MongoDB in tables",
		Long: `Apply the change messages of Canal, Debezium or MongoDB to tables, from Kafka or from
a file with one message a line.

Each record remembers the last change that it has had, so a replay does no harm: it is
safe to kill the command and run it again, and to run several copies on one topic.
A message whose values do not fit is set aside with the reason. A column that
conflicts with the table stops the command. Columns match attributes by name, unless
a mapping says otherwise:

  tables:
    - source: shop.lamp
      table: lamps
      filter: price > 0
      columns:
        height: size.h
        price: {type: "decimal(8,2)", scale: 2}
      ignore: [supplier]`,
		Example: `  sds ingest --format canal-json --table lamps --file examples/ingest/lamps.canal.jsonl
  sds ingest --format debezium-json --table lamps --kafka kafka1:9092 --topic mysql.shop.lamp --new-columns add
  sds ingest --format mongo-json --mapping shop.yaml --baseline --source shop.lamp --file lamp.json`,
		Args: argCount(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.check(cmd); err != nil {
				return err
			}
			return a.connected(func(cmd *cobra.Command, _ []string) error { return a.ingest(cmd.Context(), f) })(cmd, args)
		},
	}
	flags := cmd.Flags()
	flags.Var(choice{&f.format, changeFormats}, "format", "the kind of messages")
	flags.StringVar(&f.table, "table", "", "the `TABLE` to write")
	flags.StringVar(&f.source, "source", "", "take only the source tables that match this `pattern`, such as shop.lamp or 'shop_*.lamp'")
	flags.StringVar(&f.mapping, "mapping", "", "the YAML `FILE` that names tables, keys and columns")
	flags.Var(choice{&f.newColumns, ingest.Policies}, "new-columns", "what to do with a column that has no attribute (default stop)")
	flags.StringVar(&f.zone, "zone", "", "the time `zone` of the Canal process, such as UTC, for TIMESTAMP columns that become integers")
	flags.BoolVar(&f.baseline, "baseline", false, "the file has plain MongoDB documents from before the feed; they never overwrite a change")
	flags.BoolVar(&f.skipTruncates, "skip-truncates", false, "go on when a source table is truncated or dropped, or a collection is renamed")
	flags.StringVar(&f.file, "file", "", "read this `FILE`, or - for standard input")
	flags.StringVar(&f.rejects, "rejects", "", "append bad messages to this `FILE` (default NAME.rejected.jsonl, after the table or mapping)")
	flags.BoolVar(&f.retry, "retry", false, "the file has messages that an ingest has set aside")
	flags.IntVar(&f.maxRejects, "max-rejects", 1000, "stop once this many messages in a row are bad; 0 means never")
	flags.IntVar(&f.concurrency, "concurrency", 4, "how many requests to have in flight")
	flags.StringVar(&f.metrics, "metrics", "", "serve /metrics at this `ADDRESS`, such as 127.0.0.1:8421")
	flags.StringVar(&f.cluster.Brokers, "kafka", "", "read from these `BROKERS`: host:port, separated by commas")
	flags.StringSliceVar(&f.topics, "topic", nil, "the `TOPICS` to read, separated by commas")
	flags.StringVar(&f.group, "group", "", "the consumer `group`, whose copies share the partitions (default sds-ingest. and the table's name)")
	flags.BoolVar(&f.catchUp, "catch-up", false, "end once all that the topics hold now is done")
	flags.StringVar(&f.rejectsTopic, "rejects-topic", "", "copy bad messages to this `TOPIC`, in the place of a file")
	flags.BoolVar(&f.cluster.TLS, "kafka-tls", false, "reach Kafka over TLS")
	flags.StringVar(&f.cluster.CAFile, "kafka-ca", "", "reach Kafka over TLS, and trust only the authorities in this PEM `FILE`")
	flags.StringVar(&f.cluster.SASL, "kafka-sasl", "", "sign in to Kafka with this `mechanism`: plain, scram-sha-256 or scram-sha-512")
	flags.StringVar(&f.authFile, "kafka-auth-file", "", "sign in to Kafka with the user:password in this `FILE`")
	completeWith(cmd, "format", changeFormats)
	completeWith(cmd, "new-columns", ingest.Policies)
	cmd.MarkFlagsMutuallyExclusive("rejects", "rejects-topic")
	return cmd
}

func (f *ingestFlags) check(cmd *cobra.Command) (err error) {
	_, malformed := path.Match(f.source, "")
	kafkaOnly := slices.ContainsFunc([]string{"topic", "group", "catch-up", "rejects-topic"}, cmd.Flags().Changed)
	switch {
	case f.format == "":
		return errors.New("--format is required: " + strings.Join(changeFormats, ", "))
	case (f.table == "") == (f.mapping == ""):
		return errors.New("give either --table or --mapping")
	case (f.file == "") == (f.cluster.Brokers == ""):
		return errors.New("give either --file or --kafka")
	case f.file != "" && kafkaOnly:
		return errors.New("--topic, --group, --catch-up and --rejects-topic need --kafka")
	case f.retry && (f.file == "" || f.rejects == "" || filepath.Clean(f.rejects) == filepath.Clean(f.file)):
		return errors.New("--retry needs a --file, and another for --rejects")
	case f.file == "" && len(f.topics) == 0:
		return errors.New("--kafka needs --topic")
	case f.file == "" && f.mapping != "" && f.group == "":
		return errors.New("--kafka with --mapping needs a --group that no other ingest of these topics uses")
	case slices.Contains(f.topics, f.rejectsTopic):
		return errors.New("a topic cannot be empty, or be both read and the --rejects-topic")
	case f.baseline && (f.format != string(cdc.Mongo) || f.file == ""):
		return errors.New(`--baseline takes a --file of mongo-json; for CSV, JSON lines and Parquet, see "sds import --baseline"`)
	case f.source != "" && f.mapping != "" && !f.baseline:
		return errors.New("a mapping names its own sources; --source only chooses among them for --baseline")
	case malformed != nil:
		return fmt.Errorf("--source %q is no name or pattern", f.source)
	case f.zone != "" && f.format != string(cdc.Canal):
		return errors.New("--zone applies only to canal-json")
	case f.concurrency < 1 || f.concurrency > maxConcurrency || f.maxRejects < 0:
		return fmt.Errorf("--concurrency must be from 1 to %d, and --max-rejects cannot be negative", maxConcurrency)
	}
	if f.cluster.Auth, err = readSecret(f.authFile); err == nil {
		err = f.cluster.Validate()
	}
	if err != nil {
		return fmt.Errorf("kafka: %w", err)
	}
	return nil
}

func (f ingestFlags) rules() (rules []*ingest.Rule, err error) {
	if rules = []*ingest.Rule{{Source: f.source, Table: f.table}}; f.mapping != "" {
		file, err := os.Open(f.mapping)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if rules, err = ingest.ReadMapping(f.mapping, file); err != nil {
			return nil, err
		}
	}
	if f.baseline && f.mapping != "" && (len(rules) > 1 || f.source != "") {
		if rules = slices.DeleteFunc(rules, func(r *ingest.Rule) bool { return !r.Takes(f.source) }); len(rules) == 0 || f.source == "" {
			return nil, errors.New("--source must name the collection that the documents are of, as the mapping has it")
		}
	}
	for _, r := range rules {
		r.NewColumns = cmp.Or(r.NewColumns, ingest.Policy(f.newColumns))
	}
	return rules, nil
}

func (a *app) ingest(ctx context.Context, f ingestFlags) (err error) {
	run := &ingest.Run{Client: a.client, Format: cdc.Format(f.format), Baseline: f.baseline, SkipWipes: f.skipTruncates, Lanes: f.concurrency, MaxRejects: f.maxRejects}
	if run.Rules, err = f.rules(); err != nil {
		return err
	}
	if f.zone != "" {
		if run.Zone, err = time.LoadLocation(f.zone); err != nil {
			return fmt.Errorf("--zone: %w", err)
		}
	}
	if err := run.Check(ctx); err != nil {
		return err
	}
	name := cmp.Or(strings.ReplaceAll(f.table, "/", "."), strings.TrimSuffix(filepath.Base(f.mapping), filepath.Ext(f.mapping)))
	w := &ingestWatch{app: a, run: run, rejectsPlace: cmp.Or(f.rejects, name+".rejected.jsonl")}
	run.Note, run.SetAside = w.note, w.announcing(ingest.SetAsideInFile(w.rejectsPlace))
	if f.file != "" {
		return w.ingestFile(ctx, f)
	}
	if f.group == "" { // two organisations may have tables of one name
		if caller, err := a.whoAmI(ctx); err == nil && caller.Org != "" && caller.Org != "root" && !strings.Contains(f.table, "/") {
			name = caller.Org + "." + name
		} else if err != nil {
			return err
		}
	}
	consumer, err := ingest.Consume(ctx, f.cluster, cmp.Or(f.group, "sds-ingest."+name), f.topics, f.catchUp, w.note)
	if err != nil {
		return err
	}
	defer consumer.Close()
	if f.rejectsTopic != "" {
		w.rejectsPlace, run.SetAside = "the topic "+f.rejectsTopic, w.announcing(consumer.SetAsideIn(f.rejectsTopic))
	}
	if err = w.follow(ctx, consumer, f.metrics); ctx.Err() != nil && !f.catchUp {
		return w.summarize(nil, false) // a signal is how it is meant to end
	}
	return w.summarize(err, true)
}
