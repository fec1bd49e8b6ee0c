package ui

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/demo"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/source"
	"github.com/patternd/patternd/tools/testutil"
)

func TestEveryPageIsStrictAndItsLinksWork(t *testing.T) {
	s := newSite(t, siteLibrary())
	testutil.Must(s.cfg.Store.CreateToken(t.Context(), markup, []string{"my files.read", markup + ".*"}))
	testutil.Must(s.cfg.Demo.SetMessage(t.Context(), demo.Actor{Name: "admin-mcp"}, markup))
	link := regexp.MustCompile(` (?:href|src)="([^"#]*)`)
	inline := regexp.MustCompile(`<style|<script>|<[^>]* (?:style|on\w+)=|%!|ZgotmplZ`)

	paths := []string{"/admin", "/admin/mcp", "/admin/library?q=" + url.QueryEscape("queue "+markup), "/admin/library?q=zebra"}
	for i := 0; i < len(paths); i++ {
		p := s.get(paths[i]).want(http.StatusOK)
		if !strings.HasPrefix(p.header.Get("Content-Type"), "text/html") {
			continue
		}
		if p.header.Get("Content-Security-Policy") != contentSecurityPolicy || p.header.Get("Cache-Control") != "no-store" {
			t.Errorf("%s has the headers %v", p.url, p.header)
		}
		if found := inline.FindString(p.body); found != "" {
			t.Errorf("%s holds %q", p.url, found)
		}
		for _, once := range []string{`aria-current="page"`, "<h1"} {
			if count := strings.Count(p.body, once); count != 1 {
				t.Errorf("%s has %s %d times", p.url, once, count)
			}
		}
		for _, match := range link.FindAllStringSubmatch(p.body, -1) {
			path, ours := strings.CutPrefix(html.UnescapeString(match[1]), sitePath)
			if !ours && path != "" {
				t.Errorf("%s points outside, to %s", p.url, path)
			} else if ours && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range []string{"/de/admin/library/file?anchor=Push&path=queue.go", "/de/admin/library/graph?card=retry", "/de/admin/connect?edit=1"} {
		if !slices.Contains(paths, path) {
			t.Errorf("no link leads to %s", path)
		}
	}
}

func TestFormsFromAnotherSiteChangeNothing(t *testing.T) {
	s := newSite(t, siteLibrary())
	form := url.Values{"name": {"intruder"}, "password": {sitePassword}}
	for _, path := range []string{"/login", "/setup", "/admin/logout", "/admin/account", "/de/admin/connect/tokens", "/admin/connect/tokens/1/revoke"} {
		s.post(path, form, "Origin", "https://elsewhere.example").want(http.StatusForbidden)
		s.post(path, form, "Sec-Fetch-Site", "same-site").want(http.StatusForbidden)
	}
	s.get("/admin/connect").want(http.StatusOK, "No tokens yet")
}

func TestSignInTakesNoReturnAddressAndIsThrottled(t *testing.T) {
	s := newSite(t, siteLibrary())
	s.forget()
	if p := s.post("/de/login?next=//elsewhere.example", url.Values{"password": {sitePassword}}); p.url.String() != s.baseURL()+"/de/admin" {
		t.Errorf("signing in led to %s", p.url)
	}
	s.forget()
	s.post("/login", url.Values{"password": {strings.Repeat("x", maxOpenForm)}}).want(http.StatusBadRequest)
	for range 10 {
		s.post("/login", url.Values{"password": {"guess"}}).want(http.StatusUnauthorized, "wrong")
	}
	if p := s.post("/login", url.Values{"password": {sitePassword}}).want(http.StatusTooManyRequests); p.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestTheSignInPageAnswersHEAD(t *testing.T) {
	s := newSite(t, siteLibrary())
	s.forget()
	s.send(http.MethodHead, "/login", nil).want(http.StatusOK)
	s.send(http.MethodHead, "/admin/mcp", nil).want(http.StatusNotFound)
}

func TestSignOutEndsTheSessionOnTheServer(t *testing.T) {
	s := newSite(t, siteLibrary())
	copied := s.client.Jar.Cookies(s.cfg.BaseURL)
	s.post("/admin/logout", nil).want(http.StatusOK, `name="password"`)
	s.client.Jar.SetCookies(s.cfg.BaseURL, copied)
	s.get("/admin/mcp").want(http.StatusNotFound)
}

func TestGrantsAreEditedWithoutLosingThoseOfAbsentServers(t *testing.T) {
	s := newSite(t, siteLibrary())
	created := s.post("/admin/connect/tokens", url.Values{"name": {"ci"}, "grant": {"my files.read", " gone.tool \r\n\r\nlater.*"}})
	secret := regexp.MustCompile(`ptd_\w+`).FindString(created.want(http.StatusOK, "ptd_").body)
	s.get("/admin/connect?edit=1").want(http.StatusOK, `value="my files.read" checked`, ">gone.tool\nlater.*</textarea>").lacks(secret, `write" checked`)
	s.get("/de/admin/servers").want(http.StatusOK, "12.345", "<bdi>ci</bdi>", "abc123", "my_files__read", "my files.write", "Fehlgeschlagen")

	s.post("/admin/connect/tokens", url.Values{"name": {"CI"}}).want(http.StatusConflict, `value="CI"`)
	s.post("/admin/connect/tokens", url.Values{"name": {" "}}).want(http.StatusUnprocessableEntity)
	s.post("/admin/connect/tokens/1/grants", url.Values{"grant": {"no-dot"}}).want(http.StatusUnprocessableEntity, ">no-dot</textarea>")
	s.post("/admin/connect/tokens/1/grants", url.Values{"grant": {"my files.*", ""}}).want(http.StatusOK)
	if tokens := testutil.Must(s.cfg.Store.Tokens(t.Context())); len(tokens) != 1 || !slices.Equal(tokens[0].Grants, []string{"my files.*"}) {
		t.Errorf("tokens: %+v", tokens)
	}

	// A stale page must not act on a later token of the same name.
	s.post("/admin/connect/tokens/1/revoke", nil).want(http.StatusOK)
	testutil.Must(s.cfg.Store.CreateToken(t.Context(), "ci", nil))
	s.post("/admin/connect/tokens/1/revoke", nil).want(http.StatusNotFound)
	s.get("/admin/connect").want(http.StatusOK, `id="token-2"`)
}

// openStream returns a function that reads on until a line holds the text.
func (s *site) openStream() (readTo func(text string), rest io.Reader) {
	response, err := s.client.Get(s.baseURL() + "/admin/mcp/live")
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { response.Body.Close() })
	lines := bufio.NewReader(response.Body)
	return func(text string) {
		for !strings.Contains(testutil.Must(lines.ReadString('\n')), text) {
		}
	}, lines
}

func TestStreamEndsWithTheSessionOrTheServer(t *testing.T) {
	s := newSite(t, siteLibrary())
	readTo, rest := s.openStream()
	readTo("</section>")
	s.post("/admin/logout", nil)
	testutil.Must(s.cfg.Demo.SetMessage(t.Context(), demo.Actor{Name: "admin-mcp"}, "after signing out"))
	if text := string(testutil.Must(io.ReadAll(rest))); !strings.Contains(text, "event: signed-out") || strings.Contains(text, "after signing out") {
		t.Errorf("the stream ended with:\n%s", text)
	}

	s.post("/login", url.Values{"password": {sitePassword}})
	readTo, rest = s.openStream()
	readTo("after signing out")
	s.shutDown()
	testutil.Must(io.ReadAll(rest))
}

func TestFailingStoreShowsANoticeAndRecovers(t *testing.T) {
	s := newSite(t, siteLibrary())
	db := testutil.Must(sql.Open("sqlite", filepath.Join(s.dir, "patternd.db")))
	defer db.Close()
	readTo, _ := s.openStream()
	readTo(demo.InitialMessage)

	testutil.Must(db.Exec(`ALTER TABLE demo_state RENAME TO away`))
	s.get("/admin/mcp").want(http.StatusOK, "unavailable").lacks("demo_state")
	readTo("unavailable")
	testutil.Must(db.Exec(`ALTER TABLE away RENAME TO demo_state`))
	readTo(demo.InitialMessage)

	s.cfg.Store.Close()
	s.get("/admin/library").want(http.StatusServiceUnavailable, "unavailable").lacks("Durable queue")
	s.forget()
	s.send(http.MethodGet, "/admin/mcp", nil, "Cookie", sessionCookie+"=guess").want(http.StatusNotFound)
}

func TestLibraryPages(t *testing.T) {
	s := newSite(t, siteLibrary())
	s.get("/admin/library?q=retries").want(http.StatusOK, "Retry with jitter", "`retry`").lacks("No card clearly covers this.")
	s.get("/admin/library?q=zebra+stripes").want(http.StatusOK, "No card clearly covers this.")
	s.get("/admin/library?category=storage&page=99").want(http.StatusOK, "Durable queue").lacks("Retry with jitter")
	s.get("/admin/library?builds-on=queue&page=-1").want(http.StatusOK, "Retry with jitter").lacks("Keep jobs")
	s.get("/admin/library/cards/queue").want(http.StatusOK, `<span class="keyword">func</span>`, `path=queue.go" rel="noreferrer">the code`)
	s.get("/admin/library/file?path=queue.go&line=9999").want(http.StatusOK, `data-line="4"`)
	for _, missing := range []string{"cards/nope", "graph?card=nope", "file?path=unnamed.go", "file?path=../queue.go", "file"} {
		s.get("/admin/library/" + missing).want(http.StatusNotFound)
	}

	empty := testutil.Must(source.Load(fstest.MapFS{"docs/binary.md": {Data: []byte("\x00\x01\x02")}}))
	s.cfg.Patterns.Replace(library.Combine([]library.Named{{Name: "shop", Library: empty}, {Name: "handbook"}}, nil, func() []library.Source {
		return []library.Source{
			{Name: "shop", Revision: "0123456789abcdef", Updated: time.Now().Add(-3 * time.Hour), Err: errors.New("line 3: " + markup)},
			{Name: "handbook", Location: "https://git.example/handbook", Err: errors.New("no route")},
		}
	}))
	s.get("/admin/library").want(http.StatusOK, "shop could not be read again", ">0123456789ab<", "3 hours ago", "handbook has not loaded", "no route", "git.example")
	s.get("/admin/library").want(http.StatusOK, "no cards yet", "1 file was skipped", "docs/binary.md", "line 3: &lt;script&gt;")
	s.get("/admin/library/graph").want(http.StatusOK, "No card builds on another")
}

// largeLibrary has one card that all others need, and a chain through them all.
func largeLibrary(size int) fstest.MapFS {
	cards := []string{`{"id":"c0","title":"Root","summary":"The root."}`}
	for i := 1; i < size; i++ {
		cards = append(cards, fmt.Sprintf(`{"id":"c%d","title":"Card %[1]d","summary":"Topic %[1]d.","category":"k%d","depends_on":["c0","c%d"]}`, i, i%50, i-1))
	}
	return fstest.MapFS{"patterns.registry.json": {Data: []byte(`{"patterns":[` + strings.Join(cards, ",") + `]}`)}}
}

var largePages = []string{"library", "library?q=topic", "library?builds-on=c0&page=9", "library/cards/c0", "library/graph", "library/graph?card=c500"}

func TestPagesStaySmallInALargeLibrary(t *testing.T) {
	s := newSite(t, largeLibrary(3000))
	for _, path := range largePages {
		if p := s.get("/admin/" + path).want(http.StatusOK); len(p.body) > 60<<10 {
			t.Errorf("%s has %d bytes", path, len(p.body))
		}
	}
	s.get("/admin/library?page=100").want(http.StatusOK, "2,971–3,000 of 3,000", `rel="prev"`).lacks(`rel="next"`)
	s.get("/admin/library/graph?card=c500").want(http.StatusOK, "<title>Card 498<", "<title>Card 502<").lacks("<title>Card 503<")
}

func BenchmarkPages(b *testing.B) {
	for _, size := range []int{2000, 20000} {
		s := newSite(b, largeLibrary(size))
		for _, path := range append(largePages, "mcp", "connect", "servers") {
			b.Run(fmt.Sprint(size, "/", path), func(b *testing.B) {
				for b.Loop() {
					s.get("/admin/" + path).want(http.StatusOK)
				}
			})
		}
	}
}

func TestServersNameThePeopleWhoMayCallThem(t *testing.T) {
	s := newSite(t, siteLibrary())
	id := testutil.Must(s.cfg.Store.ConfirmPerson(t.Context(), store.Identity{Issuer: "i", Subject: "s", Name: "dev@example.com"}, nil, time.Now()))
	s.get("/admin/servers").want(http.StatusOK, "Nobody yet").lacks("dev@example.com")
	s.post(fmt.Sprint(peoplePath, "/", id, "/grants"), url.Values{"grant": {"my files.read"}}).want(http.StatusOK)
	s.get("/admin/servers").want(http.StatusOK, "dev@example.com", "/people?edit=1").lacks("Nobody yet")
	s.post(fmt.Sprint(peoplePath, "/", id, "/block"), nil).want(http.StatusOK)
	s.get("/admin/servers").lacks("dev@example.com")
}
