package sds

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"sds/idl"
)

// repeatWindow is half of the time for which a server knows a token.
const repeatWindow = 5 * time.Minute

// tokens make writes safe to send again. The nil value is for writes that have none.
type tokens struct {
	fields []**string
	// doubt is the first failure after which the writes may have been applied, and since when that attempt began.
	doubt error
	since time.Time
}

// newTokens gives each write a token, unless it has one.
func newTokens(requests ...*idl.Request) *tokens {
	t := new(tokens)
	for _, r := range requests {
		switch {
		case r.PutRequest != nil:
			t.fields = append(t.fields, &r.PutRequest.Token)
		case r.IncrementRequest != nil:
			t.fields = append(t.fields, &r.IncrementRequest.Token)
		case r.RemoveRequest != nil:
			t.fields = append(t.fields, &r.RemoveRequest.Token)
		}
	}
	for _, field := range t.fields {
		if *field == nil {
			*field = new(rand.Text())
		}
	}
	return t
}

// tokensIfNeeded leaves plain puts and removes as cheap as they are.
func tokensIfNeeded(requests ...*idl.Request) *tokens {
	if slices.ContainsFunc(requests, func(r *idl.Request) bool {
		put, remove := orEmpty(r.PutRequest), orEmpty(r.RemoveRequest)
		return r.IncrementRequest != nil || put.Condition != nil || put.Filter != nil || remove.Condition != nil || remove.Filter != nil
	}) {
		return newTokens(requests...)
	}
	return nil
}

func requestsOf(items []*idl.BatchRequestItem) []*idl.Request {
	return mapSlice(items, (*idl.BatchRequestItem).GetRequest)
}

// cover reports whether the writes can be sent again.
func (t *tokens) cover() bool {
	return t != nil && len(t.fields) > 0 && (t.doubt == nil || time.Since(t.since) < repeatWindow)
}

func (t *tokens) doubted() bool { return t != nil && t.doubt != nil }

// note takes the failure of an attempt that began at the given time.
func (t *tokens) note(err error, began time.Time) {
	if t != nil && t.doubt == nil && errors.Is(err, ErrOutcomeUnknown) {
		t.doubt, t.since = err, began
	}
}

// verdict keeps a repeat's failure from promising that nothing was written. Only a conflict shows that of every copy.
func (t *tokens) verdict(err error) error {
	if err == nil || !t.doubted() || errors.Is(err, ErrOutcomeUnknown) || errors.Is(err, ErrConflict) {
		return err
	}
	return newError(ErrOutcomeUnknown, "%w; repeating it failed: %s", t.doubt, err.Error())
}

// withdraw removes the tokens if err says that the server is from before they existed, and reports whether it did.
func (t *tokens) withdraw(err error) bool {
	if !t.cover() || t.doubted() || !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "(id 101)") {
		return false
	}
	for _, field := range t.fields {
		*field = nil
	}
	t.fields = nil
	return true
}
