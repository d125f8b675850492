// Package server is the HTTP front of SDS. A Go program or test can embed a
// whole database with Start.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"sds/internal/api"
	"sds/internal/catalog"
	"sds/internal/coord/local"
	"sds/internal/engine"
	"sds/internal/engine/hbase"
	"sds/internal/engine/pebble"
	"sds/internal/jobs"
	"sds/internal/records"
)

// Limits on a client that is slow to send a request or to read the reply.
const (
	readHeaderTimeout = 10 * time.Second
	readTimeout       = time.Minute
	replyTimeout      = time.Minute
	// idleTimeout outlasts that of clients and proxies, so that they close first:
	// a write sent on a connection as it closes has an unknown outcome.
	idleTimeout    = 5 * time.Minute
	maxHeaderBytes = 32 << 10
)

// Server is a running SDS.
type Server struct {
	config  Config
	engine  engine.Engine
	catalog *catalog.Catalog
	jobs    *jobs.Runner
	http    *http.Server
	calls   *calls
	url     string
	done    chan error
	close   func() error
}

// Start opens the storage and serves until Close. The server is ready when it
// returns. The context bounds only the start.
func Start(ctx context.Context, c Config) (*Server, error) {
	c, err := c.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Server{config: c, done: make(chan error, 1)}
	if s.engine, err = openEngine(ctx, c); err != nil {
		return nil, err
	}
	coordinator := new(local.Coordinator)
	if s.catalog, err = catalog.Open(ctx, s.engine, coordinator, c.Logger); err != nil {
		return nil, errors.Join(err, s.engine.Close())
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		s.catalog.Close()
		return nil, errors.Join(err, s.engine.Close())
	}
	store := records.New(s.engine, s.catalog)
	s.jobs = jobs.Start(s.engine, s.catalog, store, coordinator, c.Logger)
	s.url, s.close = "http://"+listener.Addr().String(), sync.OnceValue(s.shutDown)
	s.http = &http.Server{
		Handler: s.routes(store), ErrorLog: slog.NewLogLogger(c.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: readHeaderTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
		WriteTimeout: max(c.RequestTimeout, slowCallTimeout) + replyTimeout, MaxHeaderBytes: maxHeaderBytes,
	}
	go func() {
		if err := s.http.Serve(oneHostListener{listener}); !errors.Is(err, http.ErrServerClosed) {
			s.done <- err
		}
		close(s.done)
	}()
	return s, nil
}

func openEngine(ctx context.Context, c Config) (engine.Engine, error) {
	if h := c.HBase; h.ZooKeeper != "" {
		return hbase.Open(ctx, hbase.Options{ZooKeeper: h.ZooKeeper, Znode: h.Znode, Namespace: h.Namespace, User: h.User, Logger: c.Logger})
	}
	return pebble.Open(c.Data, pebble.Options{CacheBytes: c.CacheBytes, Logger: c.Logger})
}

func (s *Server) routes(store *records.Store) http.Handler {
	metrics := newMetrics(s.engine)
	s.calls = &calls{config: s.config, metrics: metrics, now: time.Now}
	mux := http.NewServeMux()
	for path, service := range api.Services(s.catalog, store) {
		mux.Handle("POST "+path, s.calls.handler(service))
	}
	mux.Handle("GET /metrics", metrics.handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.serveReadiness)
	return mux
}

const readinessTimeout = 2 * time.Second

// serveReadiness keeps the cause to the log, because the route needs no credentials.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readinessTimeout)
	defer cancel()
	if err := s.catalog.Ping(ctx); err != nil {
		s.config.Logger.Warn("not ready", "error", err)
		http.Error(w, "storage is unavailable", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

// URL returns the endpoint for clients, such as http://127.0.0.1:8420.
func (s *Server) URL() string { return s.url }

// Done gives the error that made the server stop listening, or nil after Close.
func (s *Server) Done() <-chan error { return s.done }

// Close stops taking calls, lets the running ones finish, and closes the storage. It can be repeated.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	ctx, cancel := context.WithTimeout(context.Background(), s.config.ShutdownTimeout)
	defer cancel()
	err := s.http.Shutdown(ctx)
	if err != nil {
		err = errors.Join(fmt.Errorf("calls were still running after %s, and were cut off", s.config.ShutdownTimeout), s.http.Close())
	}
	s.jobs.Close()
	s.catalog.Close()
	return errors.Join(err, s.engine.Close())
}
