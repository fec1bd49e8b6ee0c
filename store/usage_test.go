package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/patternd/patternd/tools/testutil"
)

var usageNoon = time.Date(2027, 3, 10, 12, 30, 0, 0, time.UTC)

func writeUsage(t *testing.T, s *Store, calls ...Call) {
	t.Helper()
	if refused, err := s.WriteCalls(t.Context(), calls, nil); err != nil || refused != 0 {
		t.Fatalf("refused %d, %v", refused, err)
	}
}

func unanswered(at time.Time, question int, asker string) Call {
	return Call{
		CallKind: CallKind{"public", "external", "tool", "empty"}, StartedAt: at, Tool: "search_patterns",
		Query: Question{Text: fmt.Sprint("question ", question), Also: "other words", Asker: asker, WordKeys: "0123"},
	}
}

func TestRollupsAndAsksAgreeWithTheRows(t *testing.T) {
	s, random := openCallLog(t), rand.New(rand.NewPCG(1, 2))
	var calls []Call
	for at := usageNoon.Add(-40 * 24 * time.Hour); at.Before(usageNoon); at = at.Add(time.Duration(1+random.IntN(40)) * time.Minute) {
		calls = append(calls, unanswered(at, random.IntN(120), fmt.Sprint(random.IntN(5))))
	}
	for rest := calls; len(rest) > 0; {
		n := min(len(rest), 1+random.IntN(300))
		writeUsage(t, s, rest[:n]...)
		rest = rest[n:]
	}
	compare := func() {
		for _, p := range []Period{LastHours(usageNoon, 24), LastDays(usageNoon, 7), LastDays(usageNoon, 30)} {
			want := slices.DeleteFunc(slices.Clone(calls), func(c Call) bool { return c.StartedAt.Before(p.Start()) })
			asks, err := s.Asks(t.Context(), "public", p, len(calls))
			timeline, timelineErr := s.UsageTimeline(t.Context(), p)
			testutil.NoError(t, errors.Join(err, timelineErr))
			if !slices.EqualFunc(asks, want, func(a Ask, c Call) bool { return a.Question == c.Query && a.At.Equal(c.StartedAt) }) {
				t.Errorf("got %d asks, which are not the %d written", len(asks), len(want))
			}
			total := int64(len(want))
			for _, c := range slices.Concat(timeline...) {
				total -= c.N
			}
			if total != 0 {
				t.Errorf("the timeline is %d requests short", total)
			}
		}
	}
	compare()
	for more := true; more; {
		var err error
		if _, more, err = s.ExpireUsage(t.Context(), usageNoon); err != nil {
			t.Fatal(err)
		}
	}
	compare()
}

func TestPrivateCallsAreFoundByAnyTextInEitherCase(t *testing.T) {
	s, kind := openCallLog(t), CallKind{"private", "self", "tool", "ok"}
	writeUsage(t, s,
		Call{CallKind: kind, StartedAt: usageNoon, Tool: "search_patterns", Query: Question{Text: "Käse räuchern", Also: "smoke cheese"}},
		Call{CallKind: kind, StartedAt: usageNoon, Tool: "get_pattern", Response: "100% of a[i] * 2?"})
	for containing, want := range map[string]int{"": 2, "KÄSE": 1, "Cheese": 1, "_pattern": 2, "a[i] * 2?": 1, "%": 1, "?": 1, "k*n": 0, "[a-z]": 0, "^": 0} {
		calls, err := s.PrivateCalls(t.Context(), LastDays(usageNoon, 1), containing, 0, 10)
		n, countErr := s.CountPrivateCalls(t.Context(), LastDays(usageNoon, 1), containing)
		if err := errors.Join(err, countErr); err != nil || len(calls) != want || n != want {
			t.Errorf("%q: %d listed and %d counted, want %d; %v", containing, len(calls), n, want, err)
		}
	}
}

func TestMadeUpClientNamesCannotGrowARollup(t *testing.T) {
	s := openCallLog(t)
	for batch := range 3 {
		var calls []Call
		for i := range 500 {
			name := fmt.Sprint("client", batch, "-", i)
			if i%2 == 0 {
				name = "regular"
			}
			calls = append(calls, Call{CallKind: CallKind{"public", "external", "protocol", "ok"}, StartedAt: usageNoon,
				Client: Client{Family: "other", Name: name}})
		}
		writeUsage(t, s, calls...)
	}
	counts, err := s.UsageCounts(t.Context(), LastDays(usageNoon, 1), ByClient)
	if err != nil || len(counts) != maxDetails+1 {
		t.Fatalf("%d labels, %v", len(counts), err)
	}
	if want := []Count{{"other", "regular", 750}, {"other", OtherDetail, 750 - (maxDetails - 1)}}; !slices.Equal(counts[:2], want) {
		t.Errorf("got %v, want %v", counts[:2], want)
	}
}

func TestLatencyPercentilesAreWithinABin(t *testing.T) {
	s := openCallLog(t)
	var calls []Call
	for i := range 1000 {
		calls = append(calls, Call{CallKind: CallKind{"team", "external", "tool", "ok"}, StartedAt: usageNoon,
			Tool: []string{"a", "b"}[i%2], Total: time.Duration(i+1) * time.Millisecond})
	}
	writeUsage(t, s, calls...)
	all, byTool, err := s.UsageLatencies(t.Context(), LastHours(usageNoon, 24))
	if err != nil || all.Calls != 1000 || byTool["a"].Calls != 500 {
		t.Fatal(all, byTool, err)
	}
	for want, got := range map[float64]time.Duration{0.5: all.P50, 0.95: all.P95, 0.99: byTool["b"].P99} {
		if ratio := got.Seconds() / want; ratio < 0.91 || ratio > 1.091 {
			t.Errorf("got %v, want about %v s", got, want)
		}
	}
}
