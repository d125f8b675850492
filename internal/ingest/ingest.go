// Package ingest copies another database's changes to tables. It takes messages a chunk at a time: it
// writes their changes, keeps those that it must set aside, and only then tells the source how far it is.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"sds/internal/cdc"
	sds "sds/sdk/go"
)

// What one chunk holds at most, but for a single message. Three can be in memory at once.
const (
	chunkMessages = 4000
	chunkBytes    = 8 << 20
)

// Feed is a partition or a file, from where a source began to read it.
type Feed struct {
	// ID is the same whenever the same offsets name the same messages.
	ID int64
	// Name is the topic or the file, for which Partition is -1.
	Name      string
	Partition int32

	decoder *cdc.Decoder
	last    int64
	latest  int64
	// held are the messages of the transactions that have not ended.
	held []*Message
}

// Message is a record of Kafka, or a line of a file. One without a value changes nothing.
type Message struct {
	Feed       *Feed
	Offset     int64
	Key, Value []byte
	// earlier are the messages without which it could not be tried again.
	earlier []*Message
	// from, in a retry, is where it first came from.
	from string
}

func (m *Message) String() string {
	if m.from != "" {
		return m.from
	} else if m.Feed.Partition < 0 {
		return fmt.Sprintf("%s, line %d", m.Feed.Name, m.Offset)
	}
	return fmt.Sprintf("%s, partition %d, offset %d", m.Feed.Name, m.Feed.Partition, m.Offset)
}

// Mark says that a feed's messages are dealt with up to an offset, and the latest time among them in Unix milliseconds.
type Mark struct{ Offset, Time int64 }

// Source gives messages in the order of each feed.
type Source interface {
	// Fetch waits for some, and ends with io.EOF.
	Fetch(ctx context.Context) ([]Message, error)
	// Commit is called beside Fetch.
	Commit(ctx context.Context, marks map[*Feed]Mark)
}

// Run is one ingest. Set its fields, then call Do once.
type Run struct {
	Client *sds.Client
	Format cdc.Format
	Rules  []*Rule
	// Baseline takes each message for a plain document from before all changes.
	Baseline bool
	// Zone is that of Canal's TIMESTAMP values, or nil.
	Zone *time.Location
	// SkipWipes goes on after a source table has lost all its rows at once.
	SkipWipes bool
	// Lanes is how many requests may be in flight.
	Lanes int
	// SetAside returns once bad messages are durable elsewhere.
	SetAside func(context.Context, []Reject) error
	// MaxRejects, unless it is zero, ends the run once that many in a row have been set aside.
	MaxRejects int
	// Note is told of what an operator should know. Several goroutines may call it.
	Note func(string)

	targets []*target
	// routes caches the targets of each source.
	routes map[string][]*target
	// only is the source of a rule that names none, and named says that it has the table's name.
	only  string
	named bool
	// rejectsInARow counts since a message was last applied.
	rejectsInARow int

	mu     sync.Mutex
	counts Counts
}

// Counts are what a run has finished. A message may have any number of changes.
type Counts struct {
	Messages int64 `json:"messages"`
	Applied  int64 `json:"applied"`
	// Superseded changes were replays, or had been overtaken.
	Superseded int64 `json:"superseded"`
	// Unmapped events were of other tables, filtered out, or changed no attribute.
	Unmapped int64 `json:"unmapped"`
	SetAside int64 `json:"set_aside"`
}

// Counts can be called during Do.
func (r *Run) Counts() Counts {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.counts
}

// Check reads the tables, and compares the rules with them. Do needs it first.
func (r *Run) Check(ctx context.Context) error {
	r.routes = map[string][]*target{}
	for _, rule := range r.Rules {
		t := &target{Rule: rule, run: r, table: r.Client.Table(rule.Table), keyChecked: map[string]bool{}}
		if err := t.load(ctx); err != nil {
			return err
		}
		r.targets = append(r.targets, t)
	}
	return nil
}

// Do returns nil at the end of the source. After an error, all that is before the message which caused it is done.
func (r *Run) Do(ctx context.Context, source Source) error {
	ctx, cancel := context.WithCancel(ctx)
	chunks := make(chan *chunk)
	var reading sync.WaitGroup
	defer reading.Wait()
	defer cancel()
	reading.Go(func() {
		for ended := false; !ended; {
			messages, err := source.Fetch(ctx)
			c := r.translate(ctx, messages)
			if c.end == nil {
				c.end = err
			}
			select {
			case chunks <- c:
				ended = c.end != nil
			case <-ctx.Done():
				ended = true
			}
		}
	})
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case c := <-chunks:
			if err := r.finish(ctx, c, source); err != nil {
				return err
			} else if errors.Is(c.end, io.EOF) {
				return nil
			} else if c.end != nil {
				return c.end
			}
		}
	}
}

func (r *Run) finish(ctx context.Context, c *chunk, source Source) error {
	if err := r.write(ctx, c); err != nil {
		return err
	}
	rejects := c.sortedRejects()
	if len(rejects) > 0 {
		if err := r.SetAside(ctx, rejects); err != nil {
			return fmt.Errorf("%s could not be set aside: %w", rejects[0].Message, err)
		}
	}
	source.Commit(ctx, c.marks)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.counts = Counts{
		r.counts.Messages + c.Messages, r.counts.Applied + c.Applied, r.counts.Superseded + c.Superseded,
		r.counts.Unmapped + c.Unmapped, r.counts.SetAside + int64(len(rejects)),
	}
	if r.rejectsInARow += len(rejects); c.Applied+c.Superseded > 0 {
		r.rejectsInARow = 0
	}
	if r.MaxRejects > 0 && r.rejectsInARow >= r.MaxRejects && len(rejects) > 0 && !errors.Is(c.end, io.EOF) {
		last := rejects[len(rejects)-1]
		return fmt.Errorf("%d messages in a row have been set aside (see --max-rejects); the last was %s: %w", r.rejectsInARow, last.Message, last.Reason)
	}
	return nil
}

// patiently repeats a call that is safe to repeat, for as long as its failure may pass.
func (r *Run) patiently(ctx context.Context, call func() error) error {
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 10*time.Second) {
		switch err := call(); {
		case err == nil || ctx.Err() != nil:
			return err
		case errors.Is(err, sds.ErrThrottled):
			pause = 100 * time.Millisecond
		case errors.Is(err, sds.ErrUnavailable), errors.Is(err, sds.ErrOutcomeUnknown), errors.Is(err, sds.ErrTableUnavailable), errors.Is(err, context.DeadlineExceeded):
			r.Note("waiting for the server: " + err.Error())
		default:
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
