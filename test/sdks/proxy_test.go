//go:build sdks

package sdks

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
)

// proxy stands between a driver and the site, and spoils calls.
type proxy struct {
	url      string
	upstream http.Handler

	mu sync.Mutex
	// script is what happens to the next calls. Later ones pass, unless chance is set.
	script                []any
	chance                *rand.Rand
	requests, connections int
	met                   map[any]int
	// late holds the requests that are to reach the server after their step.
	late []func()
}

func (s *site) startProxy(t *testing.T) *proxy {
	transport, target := &http.Transport{TLSClientConfig: must(s.ca.ClientConfig())}, must(url.Parse(s.URL))
	t.Cleanup(transport.CloseIdleConnections)
	p := &proxy{met: map[any]int{}, upstream: &httputil.ReverseProxy{Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}}
	p.url = serveTLS(t, s.pair, &http.Server{Handler: p, ConnState: func(_ net.Conn, state http.ConnState) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if state == http.StateNew {
			p.connections++
		}
	}})
	return p
}

// play delivers the late requests, returns the counts since it was last called, and sets the next script.
func (p *proxy) play(script []any) (requests, connections int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, deliver := range p.late {
		deliver()
	}
	requests, connections = p.requests, p.connections
	p.script, p.requests, p.connections, p.late = script, 0, 0, nil
	return requests, connections
}

var chanceMishaps = []any{"drop", "cut", "throttle", "late"}

func (p *proxy) next(deliver func()) (mishap any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests++; p.requests <= len(p.script) {
		mishap = p.script[p.requests-1]
	} else if p.chance != nil && p.chance.IntN(3) == 0 {
		mishap = chanceMishaps[p.chance.IntN(len(chanceMishaps))]
	}
	if p.met[mishap]++; mishap == "late" {
		p.late = append(p.late, deliver)
	}
	return mishap
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodOptions {
		p.upstream.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	forward := func(to http.ResponseWriter) {
		again := r.Clone(context.Background())
		again.Body = io.NopCloser(bytes.NewReader(body))
		p.upstream.ServeHTTP(to, again)
	}
	refuse := func(status int) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Expose-Headers", "X-Xiaomi-Timestamp")
		w.Header().Set("X-Xiaomi-Timestamp", "1000000000")
		w.Header().Set("Location", r.URL.Path)
		w.WriteHeader(status)
	}
	unseen := httptest.NewRecorder()
	switch mishap := p.next(func() { forward(unseen) }); mishap {
	case nil, "pass":
		forward(w)
	case "drop":
		forward(unseen)
		panic(http.ErrAbortHandler)
	case "cut":
		forward(unseen)
		refuse(http.StatusOK)
		_, _ = w.Write(unseen.Body.Bytes()[:unseen.Body.Len()/2]) // the step fails if the driver has gone
	case "hang":
		forward(unseen)
		<-r.Context().Done()
	default:
		refuse(map[any]int{
			"late": http.StatusGatewayTimeout, "throttle": http.StatusTooManyRequests, "skew": http.StatusPreconditionFailed,
			"forbid": http.StatusForbidden, "redirect": http.StatusTemporaryRedirect,
		}[mishap])
	}
}
