package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

var adminPages = []string{
	"/admin", "/admin/mcp", "/admin/mcp/usage", "/admin/library", "/admin/library?q=badaba", "/admin/library/cards/card-1",
	"/admin/library/graph", "/admin/connect", "/admin/servers",
}

// A browser reads pages, and keeps their cookies.
type browser struct {
	http.Client
	base string
}

func (p *process) newBrowser() *browser {
	jar, _ := cookiejar.New(nil) // fails only on bad options
	return &browser{http.Client{Jar: jar}, "http://" + p.address}
}

type answer struct {
	status         int
	location, body string
}

func read(response *http.Response, err error) answer {
	check(err)
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header.Get("Location"), string(must(io.ReadAll(response.Body)))}
}

func (p *process) signIn() *browser {
	b := p.newBrowser()
	read(b.PostForm(b.base+"/login", url.Values{"password": {adminPassword}}))
	return b
}

// fetch also holds the token for /metrics.
func (b *browser) fetch(path string) (status int, page string) {
	request := must(http.NewRequest(http.MethodGet, b.base+path, nil))
	request.Header.Set("Authorization", "Bearer "+metricsToken)
	answer := read(b.Do(request))
	return answer.status, answer.body
}

func (b *browser) get(path string) string {
	status, page := b.fetch(path)
	if status != http.StatusOK {
		fail("%s: status %d", path, status)
	}
	return page
}

// await reads a page until it has some text.
func (b *browser) await(path, text string) {
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		status, page := b.fetch(path)
		if status == http.StatusOK && strings.Contains(page, text) {
			return
		} else if time.Now().After(deadline) || status != http.StatusOK && status != http.StatusNotFound {
			fail("%s does not show %q: status %d", path, text, status)
		}
	}
}

// addCard writes a card into a source's folder, commits it if that is the handbook, and waits until the card is served.
func (b *browser) addCard(c *corpus, folder, id string) {
	check(os.WriteFile(filepath.Join(folder, "patterns", id+".md"), []byte("---\ntitle: "+id+"\nsummary: Just added.\n---\n"), 0o600))
	if folder == c.handbook {
		id = "handbook." + id
		commit(folder)
	}
	b.await("/admin/library/cards/"+id, "Just added.")
}
