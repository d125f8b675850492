package server

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sds/idl"
	"sds/internal/engine"
	"sds/internal/engine/hbase"
)

type metrics struct {
	registry  *prometheus.Registry
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
	refused   *prometheus.CounterVec
	running   atomic.Int64
}

func newMetrics(e engine.Engine) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	prefixed := prometheus.WrapRegistererWithPrefix("sds_", m.registry)
	prefixed.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(prefixed)
	m.durations = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "call_duration_seconds", Help: "Time taken by calls.", Buckets: prometheus.ExponentialBuckets(0.000125, 2, 18),
	}, []string{"method"})
	m.failures = add.NewCounterVec(prometheus.CounterOpts{Name: "call_failures_total", Help: "Calls that raised an error."}, []string{"method", "code"})
	m.refused = add.NewCounterVec(prometheus.CounterOpts{Name: "requests_refused_total", Help: "Requests refused before a method ran."}, []string{"code"})
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "calls_running", Help: "Calls under way."}, func() float64 { return float64(m.running.Load()) })
	if h, onHBase := e.(*hbase.Engine); onHBase {
		add.NewCounterFunc(prometheus.CounterOpts{Name: "hbase_rpcs_total", Help: "Requests sent to HBase."}, func() float64 { return float64(h.RPCs()) })
	}
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// meter records the calls of one method. Its series appear with the first call.
type meter struct {
	method   string
	duration func() prometheus.Observer
	failures *prometheus.CounterVec
}

func (m *metrics) meter(method string) *meter {
	return &meter{method, sync.OnceValue(func() prometheus.Observer { return m.durations.WithLabelValues(method) }), m.failures}
}

// observe records a call that ended with code, which is 0 for success.
func (m *meter) observe(code idl.ErrorCode, took time.Duration) {
	m.duration().Observe(took.Seconds())
	if code != 0 {
		m.failures.WithLabelValues(m.method, code.String()).Inc()
	}
}
