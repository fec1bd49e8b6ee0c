package store

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patternd/patternd/tools/testutil"
)

func TestDemoChangeFailsWithItsHistoryRow(t *testing.T) {
	s := storeIn(t, t.TempDir())
	before, err := s.DemoState(t.Context())
	testutil.NoError(t, err)
	if _, err := s.SwapDemoState(t.Context(), before, "203.0.113.9"); err == nil {
		t.Error("the history took a raw address")
	}
	if after, _ := s.DemoState(t.Context()); after != before {
		t.Errorf("the state changed without a history row: %+v", after)
	}
}

func TestDemoStateConstraints(t *testing.T) {
	s := storeIn(t, t.TempDir())
	for _, bad := range []DemoState{
		{Message: "", Color: "red"},
		{Message: strings.Repeat("m", 501), Color: "red"},
		{Message: "m\x00" + strings.Repeat("m", 501), Color: "red"},
		{Message: "m", Color: "mauve"},
	} {
		bad.Version = 1
		if _, err := s.SwapDemoState(t.Context(), bad, ""); err == nil || !strings.Contains(err.Error(), "CHECK") {
			t.Errorf("%.20q in %s gave %v", bad.Message, bad.Color, err)
		}
	}
}

func TestDemoHistoryNeedsNoSort(t *testing.T) {
	steps, err := readAll(t.Context(), storeIn(t, t.TempDir()), func(detail *string) []any {
		return []any{new(int), new(int), new(int), detail}
	}, "EXPLAIN QUERY PLAN "+demoHistoryQuery, 10)
	testutil.NoError(t, err)
	if plan := strings.Join(steps, "; "); strings.Contains(plan, "TEMP B-TREE") || !strings.Contains(plan, "SEARCH b USING INTEGER PRIMARY KEY") {
		t.Errorf("the plan is %s", plan)
	}
}

func BenchmarkDemo(b *testing.B) {
	for _, versions := range []int{100, 1_000_000} {
		s := storeIn(b, b.TempDir())
		execOn(b, s.writer, fmt.Sprintf(`
			WITH RECURSIVE n (v) AS (SELECT 2 UNION ALL SELECT v + 1 FROM n WHERE v < %[1]d)
			INSERT INTO demo_history SELECT v, 'message', 'red', v, 'benchmark', NULL FROM n;
			UPDATE demo_state SET version = %[1]d WHERE id = 1`, versions))
		b.Run(fmt.Sprint("history/", versions), func(b *testing.B) {
			for b.Loop() {
				_, err := s.DemoHistory(b.Context(), 10)
				testutil.NoError(b, err)
			}
		})
		b.Run(fmt.Sprint("write/", versions), func(b *testing.B) {
			for b.Loop() {
				state, err := s.DemoState(b.Context())
				testutil.NoError(b, err)
				_, err = s.SwapDemoState(b.Context(), state, "")
				testutil.NoError(b, err)
			}
		})
	}
}
