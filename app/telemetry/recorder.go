// Package telemetry turns each observation into one row of the call log. It
// classifies and scrubs on the request's goroutine, writes in batches on its
// own, and erases what has grown old.
package telemetry

import (
	"context"
	"crypto/aes"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/store"
)

// Config is the operator's settings for telemetry.
type Config struct {
	// Environment marks all traffic as preview unless it is "production" or empty.
	Environment string

	// DailyRows is the most requests that get a row of their own in one UTC
	// day. The rest are only counted.
	DailyRows int

	// Salt keys client_key, which stays NULL without one.
	Salt string

	// SelfToken, sent in X-V10r-Self, marks the operator's own traffic.
	SelfToken string

	// Secrets are the server's other credentials. Like Salt and SelfToken, they
	// are removed from callers' text whatever their shape. Empty ones are ignored.
	Secrets []string

	// RegistryVersion returns the version of the library being served.
	RegistryVersion func() string
}

// A Recorder is the mcp.Observer that keeps the call log.
type Recorder struct {
	rows    *rowMaker
	budget  *budget
	queue   *queue
	metrics *metrics
	close   func() error
}

// Start begins recording to st, and runs retention now and once a day.
func Start(st *store.Store, cfg Config) (*Recorder, error) {
	now := time.Now()
	spent, err := st.UsageCounts(context.Background(), store.LastDays(now, 1), store.ByBudget)
	if err != nil {
		return nil, fmt.Errorf("start telemetry: %w", err)
	}
	wordCipher, _ := aes.NewCipher(st.Secret("word_keys")) // only a key of another length fails
	r := &Recorder{
		rows:    newRowMaker(cfg, st.Secret("asker_key"), wordCipher),
		budget:  newBudget(cfg.DailyRows, now, spent),
		queue:   newQueue(),
		metrics: newMetrics(),
	}
	w := &writer{store: st, queue: r.queue, metrics: r.metrics}

	ctx, stop := context.WithCancel(context.Background())
	var jobs sync.WaitGroup
	jobs.Go(func() { w.run(ctx) })
	jobs.Go(func() { runRetention(ctx, st) })
	r.close = sync.OnceValue(func() error {
		stop()
		jobs.Wait()
		return w.finish()
	})
	return r, nil
}

// Observe records one request. It never waits for the database.
func (r *Recorder) Observe(o *mcp.Observation) {
	client := r.rows.identify(o)
	kind := r.rows.classify(o, client.family)
	r.metrics.observe(o, kind)

	class, cost := classOf(o), 1+len(planGaps(o))
	// Spending the day's rows must not be a way to call installed tools unrecorded.
	exempt := r.budget.limits[work] > 0 && callerOf(o) != store.HolderID{}
	if !r.queue.hasRoom() || !r.budget.spend(class, cost, o.Arrived) && !exempt {
		r.queue.fold(kind, o.Arrived)
		r.metrics.folded.Inc()
		return
	}
	call := r.rows.call(o, kind, &client)
	call.Budget = class.String()
	r.queue.push(&call)
}

// Flush writes what has been observed, for a reader that is about to look. It does not wait for a slow or failing database.
func (r *Recorder) Flush() {
	written, timeout := make(chan struct{}, 1), time.After(flushTime)
	select {
	case r.queue.flushes <- written:
	case <-timeout:
		return
	}
	select {
	case <-written:
	case <-timeout:
	}
}

// Close stops the background work and writes what is still queued. Call it
// after the last request has finished and before closing the store.
func (r *Recorder) Close() error { return r.close() }

// Metrics serves the Prometheus text format. It checks no credentials.
func (r *Recorder) Metrics() http.Handler {
	return promhttp.HandlerFor(r.metrics.registry, promhttp.HandlerOpts{})
}
