package telemetry

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/store"
)

// No label of these metrics holds anything that a caller wrote.
type metrics struct {
	registry      *prometheus.Registry
	requests      *prometheus.CounterVec
	latency       *prometheus.HistogramVec
	folded        prometheus.Counter
	writeFailures prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	return &metrics{
		registry: registry,
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "patternd_requests_total",
			Help: "Requests to an MCP surface, except those that were rate limited.",
		}, []string{"surface", "traffic", "stage", "outcome", "tool"}),
		latency: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name:    "patternd_request_duration_seconds",
			Help:    "Time from a request's arrival to its answer.",
			Buckets: []float64{.000025, .0001, .00025, .001, .0025, .01, .025, .1, .25, 1, 2.5, 10, 60},
		}, []string{"surface", "tool"}),
		folded: factory.NewCounter(prometheus.CounterOpts{
			Name: "patternd_telemetry_folded_total",
			Help: "Requests that were only counted, because the daily budget or the queue was full.",
		}),
		writeFailures: factory.NewCounter(prometheus.CounterOpts{
			Name: "patternd_telemetry_write_failures_total",
			Help: "Failed attempts to write a batch of telemetry.",
		}),
	}
}

func (m *metrics) observe(o *mcp.Observation, kind store.CallKind) {
	tool := o.Tool
	if o.Installed {
		tool = "installed" // other servers choose their tools' names, and may have thousands
	}
	m.requests.WithLabelValues(kind.Surface, kind.Traffic, kind.Stage, kind.Outcome, tool).Inc()
	m.latency.WithLabelValues(kind.Surface, tool).Observe(o.Total.Seconds())
}
