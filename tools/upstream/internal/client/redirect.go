package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/patternd/patternd/tools/wire"
)

const maxRedirects = 3

// open sends a session's first request, and returns the address that answered.
// Only this one follows a 307 or 308, and only within the origin: it carries no
// call that could run twice, and no credential goes elsewhere.
func (e *Endpoint) open(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, *url.URL, error) {
	for address, hops := e.url, 0; ; hops++ {
		response, err := e.send(ctx, method, address, header, body)
		if err != nil || hops == maxRedirects || response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect {
			return response, address, err
		}
		next, err := address.Parse(response.Header.Get("Location"))
		if err != nil || wire.Origin(next) != wire.Origin(e.url) {
			return response, address, nil
		}
		_ = response.Body.Close()
		address = next
	}
}
