package main

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// A connection is a client that has signed in to the team surface.
type connection struct {
	web      *browser
	ClientID string `json:"client_id"`
	Access   string `json:"access_token"`
	Refresh  string `json:"refresh_token"`
}

var consentForm = regexp.MustCompile(`action="([^"]+)">\s*<input type="hidden" name="proof" value="(\w+)"`)

// connect registers a client, and allows it with the named token.
func (p *process) connect() *connection {
	const redirect, verifier = "http://127.0.0.1/callback", "the-verifier-of-the-benchmark-0123456789abcdefghij"
	c := &connection{web: p.newBrowser()}
	c.web.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	registration := `{"redirect_uris":["` + redirect + `"],"token_endpoint_auth_method":"none","grant_types":["authorization_code","refresh_token"]}`
	c.update(read(c.web.Post(c.web.base+"/oauth/register", "application/json", strings.NewReader(registration))))
	challenge := sha256.Sum256([]byte(verifier))
	consent := "/oauth/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {c.ClientID}, "redirect_uri": {redirect},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}.Encode()
	form := consentForm.FindStringSubmatch(c.web.get(consent))
	if form == nil {
		fail("there is no consent form")
	}
	answer := read(c.web.PostForm(c.web.base+html.UnescapeString(form[1]), url.Values{"proof": {form[2]}, "token": {p.token}, "decision": {"allow"}}))
	if answer.location == "" {
		fail("consent: status %d", answer.status)
	}
	back := must(url.Parse(answer.location))
	c.askForTokens(url.Values{
		"grant_type": {"authorization_code"}, "code": {back.Query().Get("code")}, "redirect_uri": {redirect}, "code_verifier": {verifier},
	})
	return c
}

func (c *connection) refresh() {
	c.askForTokens(url.Values{"grant_type": {"refresh_token"}, "refresh_token": {c.Refresh}})
}

func (c *connection) askForTokens(form url.Values) {
	form.Set("client_id", c.ClientID)
	c.update(read(c.web.PostForm(c.web.base+"/oauth/token", form)))
}

// update takes into c the fields that an answer has.
func (c *connection) update(a answer) {
	if a.status > http.StatusCreated {
		fail("OAuth: status %d: %s", a.status, a.body)
	}
	check(json.Unmarshal([]byte(a.body), c))
}
