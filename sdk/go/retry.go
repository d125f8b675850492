package sds

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"sds/idl"
)

const (
	firstPause = 25 * time.Millisecond
	maxPause   = 2 * time.Second
	// maxQuotaPause is short of the second that a quota saves up, so that waiting wastes none of it.
	maxQuotaPause = 400 * time.Millisecond
	// minRetryTime keeps a retry from starting so late that the deadline would
	// turn a known failure into an unknown outcome.
	minRetryTime = 250 * time.Millisecond
)

// retry repeats attempt for as long as that is safe and there is time.
func (c *Client) retry(ctx context.Context, m method, attempt func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if _, set := ctx.Deadline(); !set {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	var previous error
	for pace, failures := newPacer(ctx), 0; ; {
		if m.tokens.doubted() && !m.tokens.cover() {
			return m.tokens.doubt
		}
		err := c.attempt(ctx, m, attempt)
		again := false
		switch {
		case err == nil || !canRetry(m, err):
			return err
		case previous != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()):
			return gaveUp(ctx, previous) // it says more than an attempt that was cut short
		case ctx.Err() != nil:
		case errors.Is(err, ErrThrottled):
			if m.impatient || c.maxAttempts == 1 {
				return err
			}
			again = pace.awaitQuota(ctx, retryAfter(err))
		default:
			if failures++; failures == c.maxAttempts {
				return err
			}
			again = pace.wait(ctx, 0, maxPause)
		}
		if !again {
			return gaveUp(ctx, err)
		}
		previous = err
	}
}

// attempt leaves time to repeat a write that has tokens, in case its reply never comes.
func (c *Client) attempt(ctx context.Context, m method, run func(context.Context) error) error {
	began := time.Now()
	if deadline, _ := ctx.Deadline(); m.tokens.cover() && c.maxAttempts > 1 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, max(deadline.Sub(began)/2, c.timeout/3))
		defer cancel()
	}
	err := run(ctx)
	m.tokens.note(err, began)
	return err
}

// pacer makes jittered pauses that double.
type pacer struct {
	ceiling time.Duration
	// lastStart is the latest moment for another attempt, or zero without a deadline.
	lastStart time.Time
}

func newPacer(ctx context.Context) *pacer {
	p := &pacer{ceiling: firstPause}
	if deadline, set := ctx.Deadline(); set {
		p.lastStart = deadline.Add(-min(minRetryTime, time.Until(deadline)/4))
	}
	return p
}

// awaitQuota waits at least as long as the server has asked.
func (p *pacer) awaitQuota(ctx context.Context, hint time.Duration) bool {
	return p.wait(ctx, hint, maxQuotaPause)
}

// wait reports whether there is time for another attempt. If not, ctx has ended.
func (p *pacer) wait(ctx context.Context, least, maxCeiling time.Duration) bool {
	half := min(p.ceiling, maxCeiling) / 2
	p.ceiling = 4 * half
	least = max(least, 0)
	var wake <-chan time.Time
	if pause := max(least+rand.N(least/10+1), half+rand.N(half)); p.lastStart.IsZero() || pause < time.Until(p.lastStart) {
		wake = time.After(pause)
	}
	select {
	case <-wake:
		return true
	case <-ctx.Done():
		return false
	}
}

func retryAfter(err error) time.Duration {
	e, _ := errors.AsType[*ServerError](err)
	return orEmpty(e).RetryAfter
}

func canRetry(m method, err error) bool {
	if e, ok := errors.AsType[*ServerError](err); ok && idl.ErrorCode(e.Code) == idl.ErrorCode_CLOCK_TOO_SKEWED {
		return true
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return false // safe, but waiting does not mend a certificate
	}
	if errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, ErrInternal) {
		return m.access == reads || m.tokens.cover()
	}
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrThrottled)
}

func gaveUp(ctx context.Context, last error) error {
	if errors.Is(last, ctx.Err()) {
		return last
	}
	return fmt.Errorf("%w; gave up: %w", last, ctx.Err())
}
