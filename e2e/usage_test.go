package e2e

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"mime"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/topics"
)

const usagePath = "/admin/mcp/usage"

// usageReader signs in without a browser, and returns a GET in that session.
func usageReader(t testing.TB, s *server) func(path string) reply {
	t.Helper()
	form := url.Values{"password": {browserPassword}}.Encode()
	signedIn := s.request(t, http.MethodPost, "/login", form, "Content-Type", "application/x-www-form-urlencoded")
	cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
	return func(path string) reply { return s.request(t, http.MethodGet, path, "", "Cookie", cookie) }
}

func (s *server) ask(t testing.TB, caller int, query string, headers ...string) {
	t.Helper()
	headers = append(headers, "X-Forwarded-For", fmt.Sprint("198.51.100.", caller))
	s.call(t, "public", "", "search_patterns", fmt.Sprintf(`{"query":%q}`, query), headers...)
}

// listGaps is `patternd gaps --json`, as "topic asks/callers status" lines, sorted.
func listGaps(t testing.TB, data string, args ...string) (lines []string) {
	t.Helper()
	var listed struct {
		Gaps []struct {
			Topic   string `json:"topic"`
			Asks    int    `json:"asks"`
			Callers int    `json:"callers"`
			Status  string `json:"status"`
		} `json:"gaps"`
	}
	out := mustRun(t, launch{args: append([]string{"gaps", "--json"}, args...), data: data})
	if err := json.Unmarshal([]byte(out), &listed); err != nil {
		t.Fatal(out, err)
	}
	for _, g := range listed.Gaps {
		lines = append(lines, fmt.Sprintf("%s %d/%d %s", g.Topic, g.Asks, g.Callers, g.Status))
	}
	slices.Sort(lines)
	return lines
}

func TestSeveralWordingsBecomeOneGapAndThenACard(t *testing.T) {
	s, library := serveForUsage(t, launch{env: browserEnv})
	b := signedInTab(t, s)
	wantText(t, b.text("main"), "First steps", "No open gaps")

	s.ask(t, 1, "How do we do feature flags?")
	s.ask(t, 2, "feature flags rollout")
	s.ask(t, 2, "remove a feature flag in zanzibar", "User-Agent", "another/1.0")
	b.press("Usage")
	wantText(t, b.text("#gaps"), "No gaps to show", "3 questions are held back")
	wantNoText(t, b.MustHTML(), "flag")

	// Keys are 16 bits, so each topic has a caller to spare.
	s.ask(t, 3, "naming feature flags")
	s.ask(t, 4, "put the checkout behind a feature flag")
	for caller := range 4 {
		s.ask(t, caller, "draft orders")
		s.ask(t, caller, "flag abusive comments")
	}
	b.press("Overview")
	wantText(t, b.text("#gaps"), "feature flags", "4 callers", "draft orders")
	b.press("All gaps")
	wantNoText(t, b.MustHTML(), "zanzibar", "rollout", "held back", "now answered")

	address := *b.MustElementR("a", "Draft card").MustAttribute("href")
	b.press("Dismiss")
	s.ask(t, 5, "feature flags for mobile")
	b.visit(s.url + usagePath)
	wantNoText(t, b.text("#gaps"), "feature flags")
	b.press("1 dismissed")
	b.press("Restore")

	draft := usageReader(t, s)(address)
	_, file, err := mime.ParseMediaType(draft.header.Get("Content-Disposition"))
	if err != nil || file["filename"] != "feature-flags.md" {
		t.Fatalf("the draft is named %v, %v", file, err)
	}
	card := filepath.Join(library, "patterns", file["filename"])
	writeFile(t, card, draft.body)
	want := []string{"draft orders 4/4 open", "feature flags 6/5 open", "flag abusive comments 4/4 open"}
	if got := listGaps(t, s.data, "--library", library); !slices.Equal(got, want) {
		t.Errorf("with an unwritten draft: %q", got)
	}

	writeFile(t, card, draft.body+"\nDeclare each flag in one file, off by default, and delete it a month after the rollout.\n")
	eventually(t, "the gap to close", func() bool {
		b.visit(s.url + usagePath)
		return strings.Contains(b.text("#gaps"), "now answered")
	})
	wantText(t, b.text(".gap.closed"), "feature flags")
	wantText(t, b.text("#gaps"), "2 open")
	want[1] = "feature flags 6/5 answered"
	if got := listGaps(t, s.data, "--library", library); !slices.Equal(got, want) {
		t.Errorf("with a written card: %q", got)
	}
	if answer := s.call(t, "public", "", "search_patterns", `{"query":"How do we do feature flags?"}`); answer.isError {
		t.Errorf("agents still get:\n%s", answer.text)
	}
	b.visit(s.url + *b.MustElement(".gap.closed .chip a").MustAttribute("href"))
	wantText(t, b.text("h1"), "feature flags")
}

func TestTheCommandHasTheServersThreshold(t *testing.T) {
	s, _ := serveForUsage(t, launch{args: []string{"--gap-callers", "1"}})
	token := s.createToken(t, "laptop")
	s.call(t, "team", token, "search_patterns", `{"query":"job queue","unanswered":true}`)
	s.call(t, "team", token, "search_patterns", `{"query":"job queue"}`)
	s.call(t, "team", token, "search_patterns", `{"query":"API rate limiting","path":"nowhere/at/all.xyz"}`)
	s.ask(t, 1, "confidential merger")
	s.ask(t, 2, "confidential merger")
	s.ask(t, 3, "API rate limiting zanzibar")
	want := []string{"API rate limiting 1/1 open", "job queue 1/1 open"}
	if got := listGaps(t, s.data); !slices.Equal(got, want) {
		t.Errorf("beside the server: %q", got)
	}
	s.stop(t)
	if got := listGaps(t, s.data); !slices.Equal(got, want) {
		t.Errorf("without it: %q", got)
	}
}

func TestThePrivateLaneHasEveryCall(t *testing.T) {
	s, _ := serveForUsage(t, launch{args: []string{"--telemetry-daily-rows", "35"}, env: slices.Concat(browserEnv, tokenEnv)})
	db, b := openCallLog(t, s.data), signedInTab(t, s)
	b.press("Usage")
	wantNoText(t, b.text("main"), "MCP_PRIVATE_TOKEN")
	search := func(arguments string) { s.call(t, "private", privateToken, "search_patterns", arguments) }
	search(`{"query":"Käse räuchern ` + strings.Repeat("lange ", 40) + `"}`)
	search(`{"path":"main.go"}`)
	for range 34 {
		search(`{"query":"brew kombucha"}`)
	}
	awaitRequests(t, db, 36)
	b.visit(s.url + usagePath)
	wantText(t, b.text("#private-folded"), "1 private request was only counted")
	wantText(t, b.text("#recent"), "1–30 of 35", "Unanswered")
	b.press("Next")
	wantText(t, b.text("#recent"), "Search by path", "Käse räuchern", "…")
	b.visit(s.url + usagePath + "?q=K%C3%84SE")
	wantNoText(t, b.text("#recent"), "kombucha")
	wantText(t, b.text("#recent"), "Käse räuchern")

	b.press("Dismiss")
	b.press("1 dismissed")
	wantText(t, b.text("#private-gaps"), "kombucha", "Restore")
	wantNoText(t, b.text("#gaps"), "dismissed")
}

func TestUsageShowsOnlyWhatItMay(t *testing.T) {
	s, _ := serveForUsage(t, launch{env: slices.Concat(browserEnv, tokenEnv)})
	const hostile = `=cmd|'/c calc'!A0;@SUM(1) <script>alert(1)</script>`
	for caller := range 4 {
		s.ask(t, caller, hostile, "User-Agent", "<img>/1")
		s.ask(t, caller, "only curl wonders", "User-Agent", "curl/8.5.0")
		s.ask(t, 9, "confidential merger", "User-Agent", fmt.Sprint("agent/", caller))
	}
	s.call(t, "public", "", "get_pattern", `{"id":"job-queue"}`)
	for range 2 {
		s.call(t, "private", privateToken, "search_patterns", `{"query":"brew kombucha"}`, "X-V10r-Workspace", "cellar")
	}
	s.post(t, "admin", "wrong", "{}")
	db, get := openCallLog(t, s.data), usageReader(t, s)
	awaitRequests(t, db, 16)

	for _, path := range []string{usagePath + "?period=24h", usagePath + "?period=30d", "/de" + usagePath + "?period=nonsense&gaps=dismissed"} {
		page := get(path)
		if page.status != http.StatusOK {
			t.Fatalf("%s: %d", path, page.status)
		}
		wantNoText(t, page.body, "confidential", "only curl", "<script>alert", "<img>")
	}
	page := get(usagePath).body
	section := func(id string) string {
		_, rest, _ := strings.Cut(page, `id="`+id+`"`)
		rest, _, _ = strings.Cut(rest, "</section>")
		return rest
	}
	wantText(t, page, `id="requests">9<`, "7 requests from you")
	wantText(t, section("gaps"), "&lt;script&gt;", "1 question is held back")
	wantNoText(t, section("gaps")+section("never-read"), "kombucha", "cards/job-queue")
	for id, text := range map[string]string{
		"most-read": "job-queue", "never-read": "cursor-paging", "failed-auth": "/api/mcp/admin", "budget": "of 200,000 rows",
		"private-gaps": "brew kombucha", "recent": "search_patterns", "workspaces": "cellar", "repeats": "brew kombucha",
	} {
		wantText(t, section(id), text)
	}

	rows, err := csv.NewReader(strings.NewReader(get(usagePath + "/gaps.csv").body)).ReadAll()
	if err != nil || len(rows) != 3 {
		t.Fatalf("the export is %q, %v", rows, err)
	}
	want := []string{"external", `'=cmd|'/c calc'!A0;'@SUM(1) <script>alert(1)</script>`, "4", "private", "brew kombucha", "2"}
	if got := slices.Concat(rows[1][:3], rows[2][:3]); !slices.Equal(got, want) {
		t.Errorf("the export has %q, want %q", got, want)
	}

	held := logLines(t, db, `SELECT 2 * id FROM call_log WHERE query_text = 'confidential merger'`)[0]
	for _, id := range []string{held, "0", "x"} {
		if got := get(usagePath + "/gaps/" + id + "/draft"); got.status != http.StatusNotFound || strings.Contains(got.body, "confidential") {
			t.Errorf("the draft of gap %s answered %d", id, got.status)
		}
	}
}

// BenchmarkUsagePage asks the built binary for the 30-day view. Ten million
// rows take 3 GB of disk and some minutes to write.
func BenchmarkUsagePage(b *testing.B) {
	for _, rows := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(rows, " rows"), func(b *testing.B) {
			data := filepath.Join(b.TempDir(), "data")
			fillCallLog(b, data, rows)
			s, _ := serveForUsage(b, launch{data: data, env: browserEnv})
			get := usageReader(b, s)
			start := time.Now()
			for !strings.Contains(get(usagePath).body, "Draft card") {
				time.Sleep(250 * time.Millisecond)
			}
			grouping := time.Since(start)
			for b.Loop() {
				if page := get(usagePath + "?period=30d"); !strings.Contains(page.body, "Draft card") {
					b.Fatal(page.status, page.body)
				}
			}
			b.ReportMetric(grouping.Seconds(), "s-grouping")
		})
	}
}

// benchQuestion has three words and six in rewordings, of which some are common and most are rare.
func benchQuestion(number, caller int) store.Question {
	words := rand.NewZipf(rand.New(rand.NewPCG(uint64(number), 0)), 1.1, 20, 20_000)
	phrase := func() string { return fmt.Sprintf("w%dx w%dx w%dx", words.Uint64(), words.Uint64(), words.Uint64()) }
	q := store.Question{Text: phrase(), Also: phrase() + "\n" + phrase(), Asker: fmt.Sprint(caller)}
	q.WordKeys = topics.WordingOf(q.Text, q.Also).Keys(func(string) uint16 { return uint16(caller) })
	return q
}

// fillCallLog spreads rows over 29 days. A fifth are unanswered: half of those
// are asked once, and the rest are drawn from one question for every 100 rows.
// A tenth of the rows have a client name of their own, and 500 cards are read.
func fillCallLog(b *testing.B, data string, rows int) {
	st, err := store.Open(b.Context(), data)
	if err != nil {
		b.Fatal(err)
	}
	defer st.Close()
	random, now := rand.New(rand.NewPCG(1, 2)), time.Now()
	calls := make([]store.Call, 0, 50_000)
	for i := range rows {
		c := store.Call{
			CallKind:  store.CallKind{Surface: "public", Traffic: "external", Stage: "tool", Outcome: "ok"},
			StartedAt: now.Add(time.Duration(i-rows) * (29 * 24 * time.Hour / time.Duration(rows))),
			Method:    "tools/call", Tool: "search_patterns", ServedVersion: "2025-11-25", RequestedVersion: "2025-11-25",
			Client: store.Client{Family: "other", Name: "agent", Version: fmt.Sprint(random.IntN(8))},
			Total:  time.Duration(20+random.ExpFloat64()*200) * time.Microsecond, Budget: "work",
		}
		switch kind := random.IntN(100); {
		case kind < 20:
			question := rows + i
			if kind < 10 {
				question = 1 + random.IntN(1+random.IntN(rows/100))
			}
			c.Outcome = "empty"
			c.Query = benchQuestion(question, random.IntN(1000))
		case kind < 30:
			c.Client.Name = fmt.Sprint("agent-", i)
		case kind < 60:
			c.Tool, c.Subject = "get_pattern", fmt.Sprint("card-", random.IntN(500))
		case kind < 62:
			c.Surface, c.Traffic, c.Query.Text, c.Response = "private", "self", "a private question", strings.Repeat("an answer ", 200)
		}
		if calls = append(calls, c); len(calls) == cap(calls) || i == rows-1 {
			if refused, err := st.WriteCalls(b.Context(), calls, nil); err != nil || refused > 0 {
				b.Fatal(refused, err)
			}
			calls = calls[:0]
		}
	}
	for more := true; more; {
		if _, more, err = st.ExpireUsage(b.Context(), now); err != nil {
			b.Fatal(err)
		}
	}
}
