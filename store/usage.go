package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// A Period is a run of whole UTC hours or days that ends with the current one.
type Period struct {
	span    span
	buckets int
	since   int64
}

// LastHours is the current hour and the n-1 before it. Hours are kept for two days.
func LastHours(now time.Time, n int) Period { return lastBuckets(hourly, now, n) }

// LastDays is today and the n-1 days before it.
func LastDays(now time.Time, n int) Period { return lastBuckets(daily, now, n) }

func lastBuckets(s span, now time.Time, n int) Period {
	return Period{s, n, s.bucket(now.UnixMilli()) - int64(n-1)*s.millis()}
}

// Hourly reports whether the period's buckets are hours.
func (p Period) Hourly() bool { return p.span == hourly }

// Start is when the period begins.
func (p Period) Start() time.Time { return time.UnixMilli(p.since).UTC() }

// Starts lists when each bucket begins, oldest first.
func (p Period) Starts() []time.Time {
	starts := make([]time.Time, p.buckets)
	for i := range starts {
		starts[i] = time.UnixMilli(p.since + int64(i)*p.span.millis()).UTC()
	}
	return starts
}

// A Count is the number of requests with one label in a Dimension.
type Count struct {
	Name, Detail string
	N            int64
}

// UsageCounts sums a dimension over a period, largest first.
func (s *Store) UsageCounts(ctx context.Context, p Period, dimension Dimension) ([]Count, error) {
	columns := func(c *Count) []any { return []any{&c.Name, &c.Detail, &c.N} }
	return readAll(ctx, s, columns, `SELECT name, detail, sum(count) FROM usage_count
		WHERE span = ? AND dimension = ? AND bucket >= ? GROUP BY name, detail ORDER BY 3 DESC, name, detail`,
		p.span, dimension, p.since)
}

// UsageTimeline is ByOutcome for each of the period's Starts.
func (s *Store) UsageTimeline(ctx context.Context, p Period) ([][]Count, error) {
	type bucketCount struct {
		bucket int
		Count
	}
	columns := func(c *bucketCount) []any { return []any{&c.bucket, &c.Name, &c.Detail, &c.N} }
	counts, err := readAll(ctx, s, columns, `SELECT (bucket - ?3) / ?4, name, detail, count FROM usage_count
		WHERE span = ?1 AND dimension = ?2 AND bucket >= ?3 AND bucket < ?3 + ?4 * ?5`,
		p.span, ByOutcome, p.since, p.span.millis(), p.buckets)
	timeline := make([][]Count, p.buckets)
	for _, c := range counts {
		timeline[c.bucket] = append(timeline[c.bucket], c.Count)
	}
	return timeline, err
}

// Latency describes the total time of one tool's external calls, to within 9%.
type Latency struct {
	Calls         int64
	P50, P95, P99 time.Duration
}

// UsageLatencies returns the percentiles of all tools together, and of each by name.
func (s *Store) UsageLatencies(ctx context.Context, p Period) (all Latency, byTool map[string]Latency, err error) {
	counts, err := s.UsageCounts(ctx, p, byLatency)
	together, apart := histogram{}, map[string]histogram{}
	for _, c := range counts {
		if apart[c.Name] == nil {
			apart[c.Name] = histogram{}
		}
		bin, _ := strconv.Atoi(c.Detail)
		together[bin] += c.N
		apart[c.Name][bin] += c.N
	}
	byTool = make(map[string]Latency, len(apart))
	for tool, bins := range apart {
		byTool[tool] = bins.latency()
	}
	return together.latency(), byTool, err
}

// A histogram counts calls by latencyBin.
type histogram map[int]int64

func (h histogram) latency() Latency {
	var calls int64
	for _, n := range h {
		calls += n
	}
	percentile := func(share float64) time.Duration {
		rank := int64(math.Ceil(share * float64(calls)))
		for _, bin := range slices.Sorted(maps.Keys(h)) {
			if rank -= h[bin]; rank <= 0 {
				return binLatency(bin)
			}
		}
		return 0
	}
	return Latency{calls, percentile(0.50), percentile(0.95), percentile(0.99)}
}
