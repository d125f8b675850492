package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"sds/internal/kafka"
)

const (
	// surveyInterval is how often the group's offsets are compared with the topics' ends.
	surveyInterval = time.Second
	callTimeout    = 10 * time.Second
	// sessionTimeout is how long the partitions of a copy that has died wait for another.
	sessionTimeout = 10 * time.Second
)

// Consumer is a Source in a consumer group. A copy that has lost a partition may still write a chunk of it, which positions make harmless.
type Consumer struct {
	client *kgo.Client
	group  string
	topics []string
	note   func(string)
	// goal, if set, has the offsets at which Fetch ends.
	goal kadm.ListedOffsets
	stop func()

	mu    sync.Mutex
	feeds map[partition]*Feed
	// unsaved are the marks that Kafka has not taken yet.
	unsaved  map[*Feed]Mark
	standing Standing
	reached  bool
}

type partition struct {
	topic  string
	number int32
}

// Consume joins a group. If it is to catch up, it ends once the group has done all that the topics hold now.
func Consume(ctx context.Context, cluster kafka.Cluster, group string, topics []string, catchUp bool, note func(string)) (c *Consumer, err error) {
	c = &Consumer{group: group, topics: topics, note: note, feeds: map[partition]*Feed{}, unsaved: map[*Feed]Mark{}}
	c.client, err = cluster.Client(kgo.ConsumerGroup(group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit(),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()), kgo.ConsumeResetOffset(kgo.NoResetOffset()), // alone, the latter starts at the end
		kgo.MetadataMaxAge(callTimeout), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(),
		kgo.FetchMaxBytes(chunkBytes), kgo.MaxConcurrentFetches(2), kgo.FetchMaxWait(surveyInterval), kgo.MetadataMinAge(surveyInterval),
		kgo.SessionTimeout(sessionTimeout), kgo.HeartbeatInterval(time.Second), kgo.OnPartitionsRevoked(c.forget), kgo.OnPartitionsLost(c.forget))
	if err != nil {
		return nil, err
	}
	asking, cancel := context.WithTimeout(ctx, 3*callTimeout)
	defer cancel()
	ends, err := kadm.NewClient(c.client).ListCommittedOffsets(asking, topics...)
	switch err = cmp.Or(err, ends.Error()); {
	case errors.Is(err, kerr.UnknownTopicOrPartition) && !catchUp:
		note(fmt.Sprintf("waiting for those of the topics %q that do not exist yet", topics))
	case err != nil:
		c.client.Close()
		return nil, fmt.Errorf("reading the topics %q: %w", topics, err)
	case catchUp:
		c.goal = ends
	}
	surveying, end := context.WithCancel(ctx)
	var surveyor sync.WaitGroup
	surveyor.Go(func() { c.keepSurveying(surveying) })
	c.stop = func() { end(); surveyor.Wait() }
	return c, nil
}

// Close leaves the group, so that others take over at once.
func (c *Consumer) Close() {
	c.stop()
	c.client.Close()
}

func (c *Consumer) forget(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, numbers := range lost {
		for _, number := range numbers {
			delete(c.feeds, partition{topic, number})
		}
	}
}

// Fetch implements Source. While the topics are quiet it returns no message now and then.
func (c *Consumer) Fetch(ctx context.Context) (messages []Message, err error) {
	waiting, cancel := context.WithTimeout(ctx, surveyInterval/4)
	defer cancel()
	fetches := c.client.PollRecords(waiting, chunkMessages)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, fetch := range fetches {
		for _, topic := range fetch.Topics {
			for _, p := range topic.Partitions {
				err = cmp.Or(err, c.explain(topic.Topic, p))
				id := partition{topic.Topic, p.Partition}
				if c.feeds[id] == nil && len(p.Records) > 0 {
					c.feeds[id] = &Feed{ID: feedID(topic.Topic, topic.TopicID, p.Partition), Name: topic.Topic, Partition: p.Partition}
				}
				for _, r := range p.Records {
					m := Message{Feed: c.feeds[id], Offset: r.Offset}
					if !r.Attrs.IsControl() {
						m.Key, m.Value = r.Key, r.Value
					}
					messages = append(messages, m)
				}
			}
		}
	}
	if err == nil && c.reached {
		err = io.EOF
	}
	return messages, cmp.Or(ctx.Err(), err)
}

// explain returns the errors that waiting does not mend.
func (c *Consumer) explain(topic string, p kgo.FetchPartition) error {
	_, lost := errors.AsType[*kgo.ErrDataLoss](p.Err)
	switch err := p.Err; {
	case err == nil || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
	case lost || errors.Is(err, kerr.OffsetOutOfRange):
		return fmt.Errorf("partition %d of %s no longer has the messages that the group %q needs next; have the source send all rows again, and use a new --group: %w", p.Partition, topic, c.group, err)
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.GroupAuthorizationFailed), errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnknownTopicID):
		return fmt.Errorf("reading %s from Kafka: %w", topic, err)
	default:
		c.note("waiting for Kafka: " + err.Error())
	}
	return nil
}

// Commit implements Source. It keeps the time beside each offset, so that every copy knows the watermark of all.
// What Kafka does not take, as during a rebalance, goes with the next.
func (c *Consumer) Commit(ctx context.Context, marks map[*Feed]Mark) {
	offsets, times := map[string]map[int32]kgo.EpochOffset{}, map[partition]int64{}
	c.mu.Lock()
	for feed, mark := range marks {
		c.unsaved[feed] = mark
	}
	for feed, mark := range c.unsaved {
		id := partition{feed.Name, feed.Partition}
		if c.feeds[id] != feed {
			delete(c.unsaved, feed)
			continue
		}
		if offsets[id.topic] == nil {
			offsets[id.topic] = map[int32]kgo.EpochOffset{}
		}
		offsets[id.topic][id.number], times[id] = kgo.EpochOffset{Epoch: -1, Offset: mark.Offset + 1}, mark.Time
	}
	c.mu.Unlock()
	if len(offsets) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ctx = kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i, p := range topic.Partitions {
				topic.Partitions[i].Metadata = new(strconv.FormatInt(times[partition{topic.Topic, p.Partition}], 10))
			}
		}
		return nil
	})
	c.client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error) {
		for i := 0; err == nil && i < len(response.Topics); i++ {
			for _, p := range response.Topics[i].Partitions {
				err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil {
			clear(c.unsaved)
		} else if !errors.Is(err, kerr.RebalanceInProgress) && !errors.Is(err, context.Canceled) {
			c.note("the offsets are not committed yet: " + err.Error())
		}
	})
}

// Standing is that of the whole group, about a second ago.
func (c *Consumer) Standing() Standing {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.standing
}

func (c *Consumer) keepSurveying(ctx context.Context) {
	for ctx.Err() == nil {
		standing, reached := c.survey(ctx)
		c.mu.Lock()
		c.standing, c.reached = standing, reached
		c.mu.Unlock()
		select {
		case <-time.After(surveyInterval):
		case <-ctx.Done():
		}
	}
}

// survey knows no lag while Kafka is away. A partition that has caught up does not hold the watermark back.
func (c *Consumer) survey(ctx context.Context) (s Standing, reached bool) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	admin := kadm.NewClient(c.client)
	done, doneErr := admin.FetchOffsets(ctx, c.group)
	starts, startErr := admin.ListStartOffsets(ctx, c.topics...)
	ends, endErr := admin.ListCommittedOffsets(ctx, c.topics...)
	if errors.Is(doneErr, kerr.GroupIDNotFound) {
		doneErr = nil
	}
	if cmp.Or(doneErr, startErr, endErr, done.Error(), starts.Error(), ends.Error()) != nil {
		return s, false
	}
	lag, behind, newest := int64(0), int64(math.MaxInt64), int64(0)
	reached = c.goal != nil
	ends.Each(func(end kadm.ListedOffset) {
		start, _ := starts.Lookup(end.Topic, end.Partition)
		next, at := start.Offset, int64(0)
		if saved, found := done.Lookup(end.Topic, end.Partition); found && saved.At >= 0 {
			next = saved.At
			at, _ = strconv.ParseInt(saved.Metadata, 10, 64)
		}
		if newest = max(newest, at); next < end.Offset {
			lag, behind = lag+end.Offset-next, min(behind, at)
		}
		goal, _ := c.goal.Lookup(end.Topic, end.Partition)
		reached = reached && next >= goal.Offset && next <= end.Offset
	})
	return Standing{&lag, watermarkAt(min(behind, newest))}, reached
}

// SetAsideIn returns a Run.SetAside that copies messages to a topic, with their reasons and places as headers.
func (c *Consumer) SetAsideIn(topic string) func(context.Context, []Reject) error {
	return func(ctx context.Context, rejects []Reject) error {
		records := make([]*kgo.Record, len(rejects))
		for i, r := range rejects {
			records[i] = &kgo.Record{Topic: topic, Key: r.Key, Value: r.Value, Headers: []kgo.RecordHeader{
				{Key: "sds.reason", Value: []byte(r.Reason.Error())}, {Key: "sds.from", Value: []byte(r.String())},
			}}
		}
		return c.client.ProduceSync(ctx, records...).FirstErr()
	}
}
