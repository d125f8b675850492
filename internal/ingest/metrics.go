package ingest

import "github.com/prometheus/client_golang/prometheus"

var (
	messagesMetric  = prometheus.NewDesc("sds_ingest_messages_total", "Messages that this copy has finished.", nil, nil)
	setAsideMetric  = prometheus.NewDesc("sds_ingest_set_aside_total", "Those of them that it has set aside.", nil, nil)
	changesMetric   = prometheus.NewDesc("sds_ingest_changes_total", "Changes that it has finished, by outcome.", []string{"outcome"}, nil)
	lagMetric       = prometheus.NewDesc("sds_ingest_lag_messages", "Messages that the group has not finished.", nil, nil)
	watermarkMetric = prometheus.NewDesc("sds_ingest_watermark_seconds", "The source's Unix time up to which all that has arrived is finished.", nil, nil)
)

// Metrics leaves out the figures that are not known.
func (r *Run) Metrics(standing func() Standing) prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.CollectorFunc(func(to chan<- prometheus.Metric) {
		c, s := r.Counts(), standing()
		to <- prometheus.MustNewConstMetric(messagesMetric, prometheus.CounterValue, float64(c.Messages))
		to <- prometheus.MustNewConstMetric(setAsideMetric, prometheus.CounterValue, float64(c.SetAside))
		for outcome, n := range map[string]int64{"applied": c.Applied, "superseded": c.Superseded, "unmapped": c.Unmapped} {
			to <- prometheus.MustNewConstMetric(changesMetric, prometheus.CounterValue, float64(n), outcome)
		}
		if s.Lag != nil {
			to <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, float64(*s.Lag))
		}
		if !s.Watermark.IsZero() {
			to <- prometheus.MustNewConstMetric(watermarkMetric, prometheus.GaugeValue, float64(s.Watermark.UnixMilli())/1000)
		}
	}))
	return registry
}
