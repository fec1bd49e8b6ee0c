package store

import (
	"crypto/md5"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/patternd/patternd/tools/testutil"
)

// Three rows in four are old, and share their pages with the fourth. The
// answers that must stay overflow their pages, and begin like a b-tree page.
func TestSweepGoesOnAfterARestartAndHarmsNothing(t *testing.T) {
	const rows = 20_000
	dir := t.TempDir()
	s, err := Open(t.Context(), dir)
	testutil.NoError(t, err)
	answer := strings.Repeat("\r\n語語", MaxResponseText/4)
	var calls []Call
	for i := range rows {
		days, mark := []int{0, 31, 91, 31}[i%4], "01d0"
		if days == 0 {
			mark = "aaaa"
		}
		trace := fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, i)))[:20] + strings.Repeat(mark, 3)
		calls = append(calls, Call{CallKind: CallKind{"public", "external", "tool", "empty"}, StartedAt: usageNoon.AddDate(0, 0, -days),
			TraceID: trace, Query: Question{Text: "question " + trace}})
		if i%20 == 0 {
			calls = append(calls, Call{CallKind: CallKind{"private", "self", "tool", "ok"}, StartedAt: usageNoon, Response: answer})
		}
	}
	writeUsage(t, s, calls...)
	// SQLite leaves a copy in a page only now and then, so this puts one in each that has room.
	_, err = s.writer.Exec(`UPDATE sqlite_dbpage SET data = CAST(substr(data, 1, 700) || '01d001d001d0' || substr(data, 713) AS BLOB)
		WHERE pgno > 1 AND substr(data, 1, 1) IN (x'02', x'05', x'0a', x'0d') AND substr(data, 4, 2) < x'0100' AND substr(data, 6, 2) > x'0300'`)
	testutil.NoError(t, err)

	for more := true; more; {
		_, more, err = s.ExpireUsage(t.Context(), usageNoon)
		testutil.NoError(t, err)
	}
	if more, err := s.SweepPages(t.Context()); err != nil || !more {
		t.Fatalf("the sweep should take several steps: more is %v, %v", more, err)
	}
	testutil.NoError(t, s.Close())
	s, err = Open(t.Context(), dir)
	testutil.NoError(t, err)
	for more := true; more; {
		more, err = s.SweepPages(t.Context())
		testutil.NoError(t, err)
	}

	var got string
	err = s.readers.QueryRow(`SELECT concat_ws(' ', (SELECT * FROM pragma_integrity_check), count(trace_id), sum(response_text = ?))
		FROM call_log`, answer).Scan(&got)
	if want := fmt.Sprint("ok ", rows/4, rows/20); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	testutil.NoError(t, s.Close())
	file, err := os.ReadFile(s.folder.database())
	if left := strings.Count(string(file), "01d001d001d0"); err != nil || left > 0 {
		t.Errorf("%d erased values are still in the file, %v", left, err)
	}
}
