package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sds/internal/ingest"
)

const (
	statusInterval = 10 * time.Second
	// shownRejects is how many reasons are printed between two lines of status.
	shownRejects = 5
)

// ingestWatch tells the operator how an ingest is doing.
type ingestWatch struct {
	*app
	run          *ingest.Run
	source       watchedSource
	rejectsPlace string

	mu sync.Mutex
	// said has the notes since the last status, which are not repeated, and shown counts the rejects among them.
	said  map[string]bool
	shown int
}

type watchedSource interface {
	ingest.Source
	Standing() ingest.Standing
}

type ingestStatus struct {
	ingest.Counts
	ingest.Standing
}

func (w *ingestWatch) status() ingestStatus { return ingestStatus{w.run.Counts(), w.source.Standing()} }

func (s ingestStatus) String() string {
	parts := []string{fmt.Sprintf("%s: %s applied", count(s.Messages, "message"), count(s.Applied, "change"))}
	for i, n := range []int64{s.Superseded, s.Unmapped, s.SetAside} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, []string{" superseded", " not mapped", " set aside"}[i]))
		}
	}
	text := strings.Join(parts, ", ")
	if s.Lag != nil {
		text += "; lag " + count(*s.Lag, "message")
	}
	if !s.Watermark.IsZero() {
		text += "; watermark " + s.Watermark.Format(time.RFC3339)
	}
	return text
}

func (w *ingestWatch) note(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.said == nil {
		w.said = map[string]bool{}
	}
	if !w.said[text] {
		w.said[text] = true
		w.notef("%s", text)
	}
}

func (w *ingestWatch) announcing(setAside func(context.Context, []ingest.Reject) error) func(context.Context, []ingest.Reject) error {
	return func(ctx context.Context, rejects []ingest.Reject) error {
		w.mu.Lock()
		for i := 0; i < len(rejects) && w.shown < shownRejects; i++ {
			w.notef("%s: %v", rejects[i].Message, rejects[i].Reason)
			w.shown++
		}
		w.mu.Unlock()
		return setAside(ctx, rejects)
	}
}

func (w *ingestWatch) ingestFile(ctx context.Context, f ingestFlags) error {
	in, name, err := w.open(ctx, f.file)
	if err != nil {
		return err
	}
	defer in.Close()
	file := ingest.NewFile(name, in, meter(in).size)
	source := watchedSource(file)
	if f.retry {
		source = ingest.NewRetry(file)
	}
	if err = w.follow(ctx, source, f.metrics); err == nil && file.Unfinished() {
		err = fmt.Errorf("%s ends within a transaction, which is not applied; ingest the file again once it has the rest", name)
	}
	return w.summarize(err, true)
}

// follow runs the ingest, and reports on it meanwhile.
func (w *ingestWatch) follow(ctx context.Context, source watchedSource, metricsAddress string) error {
	w.source = source
	var helpers sync.WaitGroup
	defer helpers.Wait()
	if metricsAddress != "" {
		listener, err := net.Listen("tcp", metricsAddress)
		if err != nil {
			return fmt.Errorf("--metrics: %w", err)
		}
		routes := http.NewServeMux()
		routes.Handle("GET /metrics", promhttp.HandlerFor(w.run.Metrics(source.Standing), promhttp.HandlerOpts{}))
		server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
		helpers.Go(func() { _ = server.Serve(listener) }) // until it is closed
		defer server.Close()
		w.note("serving metrics at http://" + listener.Addr().String() + "/metrics")
	}
	reporting, stop := context.WithCancel(ctx)
	defer stop()
	helpers.Go(func() {
		for ticks := time.Tick(statusInterval); ; {
			select {
			case <-ticks:
				w.report()
			case <-reporting.Done():
				return
			}
		}
	})
	return w.run.Do(ctx, source)
}

func (w *ingestWatch) report() {
	status := w.status()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.said, w.shown = nil, 0; w.wantsJSON() {
		_ = w.printJSON(status) // the summary meets the same error
	} else {
		w.notef("%s", status)
	}
}

// summarize fails a run that was to end by itself, if it has set anything aside.
func (w *ingestWatch) summarize(stopped error, strict bool) error {
	status := w.status()
	if status.SetAside > 0 && strict {
		stopped = errors.Join(stopped, fmt.Errorf("%s set aside in %s", count(status.SetAside, "message"), w.rejectsPlace))
	}
	if stopped != nil && status.Messages == 0 && !w.wantsJSON() {
		return stopped
	}
	return errors.Join(stopped, w.done(status, "Ingested %s.", status))
}
