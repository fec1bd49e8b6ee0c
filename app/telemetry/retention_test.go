package telemetry

import (
	"crypto/md5"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patternd/patternd/store"
)

const day = 24 * time.Hour

func TestRetentionRunsAtStartAndDaily(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, roomy)
		r.flush()
		for _, age := range []time.Duration{29*day + time.Hour, 91 * day, 31 * day, 89*day + time.Hour} {
			for surface, traffic := range map[string]string{"public": "external", "private": "self"} {
				r.exec(`INSERT INTO call_log (started_at, surface, traffic, stage, outcome, query_text, trace_id, asker_key, also_text, word_keys)
					VALUES (?, ?, ?, 'tool', 'empty', 'q', ?, 'abcd', 'a', '-')`, time.Now().Add(-age).UnixMilli(), surface, traffic, traceID)
			}
		}
		r.exec(`INSERT INTO call_gap SELECT id, id, started_at, surface, traffic, query_text, asker_key, word_keys FROM call_log`)
		expect := func(want ...string) {
			t.Helper()
			r.want(`SELECT surface, count(*), count(coalesce(query_text, trace_id, asker_key, also_text, word_keys)) FROM call_log GROUP BY 1`, want...)
			r.want(`SELECT surface, count(*), count(coalesce(query_text, asker_key, word_keys)) FROM call_gap GROUP BY 1`, want...)
		}

		r.start(roomy)
		elapse(time.Second)
		expect("private|3|3", "public|3|1")
		elapse(day + retentionPoll)
		expect("private|2|2", "public|2|0")
	})
}

// Rows move between pages as others come and go, so the test needs enough of
// them to split and merge pages, and must look at the files rather than query.
func TestErasedTextIsGoneFromTheFiles(t *testing.T) {
	const rows = 12_000
	r, now := newRig(t, roomy), time.Now()
	marks := map[string]time.Time{}
	for i := range rows {
		text, trace := "marker"+word(i)+"z", fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, i)))
		o := searched("public", "empty", text)
		o.Arrived = now.Add(time.Duration(i-rows) * (20 * day / rows))
		o.Traceparent = "00-" + trace + "-00f067aa0ba902b7-01"
		if i%3 == 0 {
			o.Result.Usage.Gaps = []string{text}
		}
		o.Result.Usage.Also = []string{text}
		r.Observe(o)
		marks[text], marks[trace] = o.Arrived, o.Arrived
	}
	r.flush()

	mark := regexp.MustCompile(`marker[a-y]+z|[0-9a-f]{32,}`)
	for _, later := range []time.Duration{15 * day, 22 * day, 31 * day} {
		r.check((&retention{store: r.store}).expire(t.Context(), now.Add(later)))
		found := map[string]bool{}
		for _, text := range mark.FindAllString(r.files(), -1) {
			for found[text] = true; len(text) >= 32; text = text[1:] { // a neighbouring byte may be a hex digit
				found[text[:32]] = true
			}
		}
		var stale, missing int
		for text, at := range marks {
			switch old := now.Add(later).Sub(at) > 30*day+time.Millisecond; {
			case old && found[text]:
				stale++
				t.Log(text)
			case !old && !found[text]:
				missing++
			}
		}
		if stale > 0 || missing > 2 {
			t.Errorf("after %v, %d erased values are still in the files and %d young ones are not", later, stale, missing)
		}
	}
	r.check((&retention{store: r.store, doubtedSince: now.Add(-day)}).expire(t.Context(), now.Add(91*day)))
	r.want(`SELECT (SELECT count(*) FROM call_log) + (SELECT count(*) FROM call_gap) + (SELECT count(*) FROM usage_count)`, "0")
}

func (r *rig) logQuestion(at time.Time) {
	r.t.Helper()
	_, err := r.store.WriteCalls(r.t.Context(), []store.Call{{
		CallKind:  store.CallKind{Surface: "public", Traffic: "external", Stage: "tool", Outcome: "empty"},
		StartedAt: at, Query: store.Question{Text: "doomed question"}, PlanGaps: []store.Question{{Text: "doomed capability"}},
	}}, nil)
	r.check(err)
}

// kept is the number of rows, of texts, and of calls in the daily roll-ups.
const kept = `SELECT count(*), count(query_text) + (SELECT count(query_text) FROM call_gap),
	(SELECT coalesce(sum(count), 0) FROM usage_count WHERE span = 24 AND dimension = 'traffic') FROM call_log`

func TestAClockFarAheadErasesNothingUntilItHasHeldForADay(t *testing.T) {
	for _, restarts := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, roomy)
			r.flush()
			r.logQuestion(time.Now().Add(-390 * day))
			r.logQuestion(time.Now().Add(-365 * day))
			for range 2 { // a call at the new time does not vouch for it yet
				r.flush()
				r.logQuestion(time.Now())
				r.start(roomy)
				elapse(time.Hour)
			}
			r.want(kept, "4|8|4")

			if restarts {
				r.flush()
				elapse(day)
				r.start(roomy)
			} else {
				r.exec(`DELETE FROM call_log WHERE started_at > ?`, time.Now().Add(-day).UnixMilli()) // only running is left to vouch
				elapse(day)
			}
			elapse(time.Second)
			r.want(fmt.Sprint(`SELECT count(*) FROM call_log WHERE started_at < `, time.Now().Add(-90*day).UnixMilli()), "0")
		})
	}
}

func TestAServerThatRunsBrieflyAndRarelyStillErases(t *testing.T) {
	r, now := newRig(t, roomy), time.Now()
	r.flush()
	for _, age := range []time.Duration{150 * day, 100 * day, 50 * day} {
		r.logQuestion(now.Add(-age))
	}
	r.check((&retention{store: r.store}).expire(t.Context(), now))
	r.want(kept, "2|2|2") // all that was due at the last call has gone
}

func TestTextFromAClockThatWasAheadStillGoes(t *testing.T) {
	r, now := newRig(t, roomy), time.Now()
	r.flush()
	r.logQuestion(now.Add(365 * day))
	r.logQuestion(now)
	for _, c := range []struct {
		later time.Duration
		want  string
	}{{-365 * day, "2|4|2"}, {29 * day, "2|4|2"}, {31 * day, "2|0|2"}} {
		r.check((&retention{store: r.store}).expire(t.Context(), now.Add(c.later)))
		r.want(kept, c.want)
	}
}

func TestAFailingSweepDoesNotKeepText(t *testing.T) {
	for _, statement := range []string{"INSERT", "DELETE"} { // its start, and its last step
		r := newRig(t, roomy)
		r.flush()
		r.exec(`CREATE TRIGGER broken BEFORE ` + statement + ` ON page_sweep BEGIN SELECT raise(ABORT, 'broken'); END`)
		r.logQuestion(time.Now().Add(-31 * day))
		if err := (&retention{store: r.store}).expire(t.Context(), time.Now()); err == nil && statement == "DELETE" {
			t.Error("the failure was not reported")
		}
		r.want(kept, "1|0|1")
		if strings.Contains(r.files(), "doomed") {
			t.Errorf("the text is still in the files after a failed %s", statement)
		}
	}
}
