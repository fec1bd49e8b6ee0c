package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"
)

// A span is the length of a roll-up's bucket, in hours.
type span int64

const (
	hourly span = 1
	daily  span = 24
)

var spans = [...]span{hourly, daily}

func (s span) millis() int64 { return int64(s) * time.Hour.Milliseconds() }

// bucket is the start of the UTC hour or day that holds a moment.
func (s span) bucket(unixMilli int64) int64 { return unixMilli - unixMilli%s.millis() }

// A Dimension is one way of counting requests, by a name and a detail.
type Dimension string

// The dimensions that count external traffic only.
const (
	ByOutcome  Dimension = "outcome"  // stage, outcome
	ByTool     Dimension = "tool"     // tool, outcome
	ByCard     Dimension = "card"     // id of a card that was read
	ByClient   Dimension = "client"   // family, name and version
	ByProtocol Dimension = "protocol" // served version, requested version
	byLatency  Dimension = "latency"  // tool, latencyBin
)

// The dimensions that count all traffic, or the private surface's.
const (
	ByTraffic      Dimension = "traffic"      // traffic
	ByFailedAuth   Dimension = "failed_auth"  // surface
	ByBudget       Dimension = "budget"       // Call.Budget, in rows
	ByFolded       Dimension = "folded"       // traffic, surface, of requests without a row of their own
	ByUnclassified Dimension = "unclassified" // surface, of tool_error outcomes
	ByPrivateTool  Dimension = "private_tool" // tool, outcome
	ByWorkspace    Dimension = "workspace"    // "", workspace
)

var dimensions = [...]Dimension{ByOutcome, ByTool, ByCard, ByClient, ByProtocol, byLatency,
	ByTraffic, ByFailedAuth, ByBudget, ByFolded, ByUnclassified, ByPrivateTool, ByWorkspace}

// Callers write the details of these dimensions, so a bucket keeps maxDetails
// of them and counts the rest under OtherDetail.
var openEnded = [...]Dimension{ByClient, ByProtocol, ByWorkspace}

const (
	maxDetails = 100

	// OtherDetail stands for the details that did not fit in a bucket.
	OtherDetail = "…"
)

// Latencies are counted in bins a quarter of a doubling wide, so the middle of
// a bin is within 9% of anything in it.
func latencyBin(d time.Duration) int { return int(4 * math.Log2(max(float64(d.Microseconds()), 1))) }

func binLatency(bin int) time.Duration {
	return time.Duration(math.Exp2((float64(bin)+0.5)/4) * float64(time.Microsecond))
}

type label struct{ name, detail string }

type series struct {
	span      span
	dimension Dimension
	bucket    int64
}

// A rollup sums one batch in memory, so that the database gets one write per
// distinct label and not one per request.
type rollup map[int64]hourSums

type hourSums map[Dimension]map[label]int64

func (h hourSums) add(dimension Dimension, name, detail string, n int64) {
	h[dimension][label{name, detail}] += n
}

func (r rollup) hour(unixMilli int64) hourSums {
	bucket := hourly.bucket(unixMilli)
	sums := r[bucket]
	if sums == nil {
		sums = hourSums{}
		for _, dimension := range dimensions {
			sums[dimension] = map[label]int64{}
		}
		r[bucket] = sums
	}
	return sums
}

func (h hourSums) addKind(kind CallKind, n int64) {
	h.add(ByTraffic, kind.Traffic, "", n)
	if kind.Traffic == "external" {
		h.add(ByOutcome, kind.Stage, kind.Outcome, n)
	}
	if kind.Stage == "gate" && kind.Outcome == "unauthorized" {
		h.add(ByFailedAuth, kind.Surface, "", n)
	}
	if kind.Outcome == "tool_error" {
		h.add(ByUnclassified, kind.Surface, "", n)
	}
}

func (r rollup) addFolded(hour CallHour, n int64) {
	sums := r.hour(hour.Hour)
	sums.addKind(hour.CallKind, n)
	sums.add(ByFolded, hour.Traffic, hour.Surface, n)
}

func (r rollup) addCall(c *Call) {
	sums := r.hour(c.StartedAt.UnixMilli())
	sums.addKind(c.CallKind, 1)
	sums.add(ByBudget, c.Budget, "", int64(c.Cost()))
	switch {
	case c.Traffic == "external" && c.Stage != "gate":
		sums.addExternal(c)
	case c.Surface == "private" && c.Stage == "tool":
		sums.add(ByPrivateTool, c.Tool, c.Outcome, 1)
		sums.add(ByWorkspace, "", c.Workspace, 1)
	}
}

func (h hourSums) addExternal(c *Call) {
	client := c.Client.Name
	if c.Client.Version != "" {
		client += " " + c.Client.Version
	}
	h.add(ByClient, c.Client.Family, client, 1)
	if c.ServedVersion != "" || c.RequestedVersion != "" {
		h.add(ByProtocol, c.ServedVersion, c.RequestedVersion, 1)
	}
	if c.Stage == "tool" {
		h.add(ByTool, c.Tool, c.Outcome, 1)
		h.add(byLatency, c.Tool, strconv.Itoa(latencyBin(c.Total)), 1)
	}
	if c.Subject != "" && c.Outcome == "ok" && (c.Tool == "get_pattern" || c.Method == "resources/read") {
		h.add(ByCard, c.Subject, "", 1)
	}
}

func (r rollup) save(db statements) error {
	for hour, sums := range r {
		for dimension, counts := range sums {
			for _, span := range spans {
				if err := (series{span, dimension, span.bucket(hour)}).add(db, counts); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s series) add(db statements, counts map[label]int64) (err error) {
	if len(counts) > 0 && slices.Contains(openEnded[:], s.dimension) {
		if counts, err = s.fit(db, counts); err != nil {
			return err
		}
	}
	for l, n := range counts {
		if _, err := db.exec(`INSERT INTO usage_count (span, dimension, bucket, name, detail, count) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET count = count + excluded.count`,
			int64(s.span), string(s.dimension), s.bucket, l.name, l.detail, n); err != nil {
			return err
		}
	}
	return nil
}

// fit gives the places left in the bucket to the commonest new labels.
func (s series) fit(db statements, counts map[label]int64) (map[label]int64, error) {
	labels, err := queryAll(context.Background(), db.tx, func(l *label) []any { return []any{&l.name, &l.detail} },
		`SELECT name, detail FROM usage_count WHERE span = ? AND dimension = ? AND bucket = ?`, s.span, s.dimension, s.bucket)
	if err != nil {
		return nil, err
	}
	fitted := map[label]int64{}
	commonestFirst := func(a, b label) int { return cmp.Compare(counts[b], counts[a]) }
	for _, l := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
		n := counts[l]
		switch {
		case slices.Contains(labels, l):
		case len(labels) < maxDetails:
			labels = append(labels, l)
		default:
			l.detail = OtherDetail
		}
		fitted[l] += n
	}
	return fitted, nil
}
