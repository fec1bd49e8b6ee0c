package gate

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/patternd/patternd/tools/wire"
)

// An Origin is a lower-case scheme, host and port. The port is empty when it is
// the scheme's default. In the allowlist an empty scheme matches any.
type Origin struct{ scheme, host, port string }

// parseOrigin reads "scheme://host[:port]" or "//host[:port]".
func parseOrigin(text string) (Origin, bool) {
	u, err := url.Parse(strings.ToLower(text))
	if err != nil || u.Hostname() == "" || *u != (url.URL{Scheme: u.Scheme, Host: u.Host}) {
		return Origin{}, false
	}
	o := Origin{u.Scheme, u.Hostname(), u.Port()}
	if o.port == wire.DefaultPorts[o.scheme] {
		o.port = ""
	}
	return o, true
}

// OriginPolicy decides which web pages may reach an MCP endpoint.
type OriginPolicy struct {
	Base    *url.URL
	Allowed []Origin
}

// ParseAllowedOrigins reads a comma-separated list of origins and bare hosts.
func ParseAllowedOrigins(list string) ([]Origin, error) {
	var allowed []Origin
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		text := strings.TrimSuffix(entry, "/")
		if !strings.Contains(text, "://") {
			text = "//" + text
		}
		o, ok := parseOrigin(text)
		if !ok || strings.Contains(entry, "*") || entry == "null" {
			return nil, fmt.Errorf("MCP_ALLOWED_ORIGINS: %q is neither an origin such as https://app.example nor a host such as app.example", entry)
		}
		allowed = append(allowed, o)
	}
	return allowed, nil
}

type originClass uint8

const (
	originRefused     originClass = iota
	originOwn                     // no page at all, or one of ours
	originAllowlisted             // another site's page, which needs CORS headers
)

func (p OriginPolicy) classify(r *http.Request) originClass {
	sent := r.Header["Origin"]
	if len(sent) == 0 {
		return originOwn
	}
	page, ok := parseOrigin(sent[0])
	if !ok || page.scheme == "" || len(sent) > 1 {
		return originRefused
	}
	if slices.ContainsFunc(p.Allowed, page.matches) {
		return originAllowlisted
	}
	if own, _ := parseOrigin(p.Base.Scheme + "://" + r.Host); page == own && p.trustsHost(own.host) {
		return originOwn
	}
	return originRefused
}

func (o Origin) matches(entry Origin) bool {
	if entry.port == wire.DefaultPorts[o.scheme] {
		entry.port = ""
	}
	return o == Origin{cmp.Or(entry.scheme, o.scheme), entry.host, entry.port}
}

// trustsHost stops DNS rebinding, in which a hostile page points its own name
// at this server and so sends that name as both Origin and Host.
func (p OriginPolicy) trustsHost(host string) bool {
	_, notAnAddress := netip.ParseAddr(host)
	return host == "localhost" || notAnAddress == nil || strings.EqualFold(host, p.Base.Hostname())
}

// Share lets an allowlisted page read the answer of an endpoint that takes no
// cookie, and reports whether r was a preflight, which it has answered.
func (p OriginPolicy) Share(w http.ResponseWriter, r *http.Request) (answered bool) {
	preflight := r.Method == http.MethodOptions
	if p.classify(r) == originAllowlisted {
		if allowCrossOrigin(w, r); preflight {
			answerPreflight(w, r)
		}
	}
	if preflight {
		w.WriteHeader(http.StatusNoContent)
	}
	return preflight
}

// allowCrossOrigin lets an allowlisted page read the answer.
func allowCrossOrigin(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	h.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, Retry-After, WWW-Authenticate, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset")
	h.Set("Vary", "Origin")
}

var mcpRequestHeaders = []string{
	"Content-Type", "Authorization", "MCP-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Session-Id",
	"Last-Event-ID", "Traceparent", "Tracestate", "Baggage", "X-V10r-Workspace", "X-V10r-Self",
}

func answerPreflight(w http.ResponseWriter, r *http.Request) {
	allowed := slices.Clone(mcpRequestHeaders)
	for name := range strings.SplitSeq(r.Header.Get("Access-Control-Request-Headers"), ",") {
		if name = strings.TrimSpace(name); strings.HasPrefix(strings.ToLower(name), "mcp-param-") {
			allowed = append(allowed, name)
		}
	}
	h := w.Header()
	h.Set("Access-Control-Allow-Methods", http.MethodPost)
	h.Set("Access-Control-Allow-Headers", strings.Join(allowed, ", "))
	h.Set("Access-Control-Max-Age", "600")
	h.Add("Vary", "Access-Control-Request-Headers")
}
