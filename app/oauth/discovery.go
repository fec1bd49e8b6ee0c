package oauth

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/julienschmidt/httprouter"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/patternd/patternd/tools/wire"
	"github.com/patternd/patternd/ui/signin"
)

// bareMetadataVersion is the one version of MCP whose clients look nowhere but at
// the bare serverMetadata, and only after a 401. No other gets an answer there:
// they fall back to it for any endpoint of the host, and would start signing in
// to the other surfaces. That is also why the issuer has a path of its own.
const bareMetadataVersion = "2025-03-26"

const (
	issuerPath   = "/oauth"
	registerPath = issuerPath + "/register"
	tokenPath    = issuerPath + "/token"
	revokePath   = issuerPath + "/revoke"
	keysPath     = issuerPath + "/keys"

	resourceMetadata = "/.well-known/oauth-protected-resource"
	serverMetadata   = "/.well-known/oauth-authorization-server"
	openIDMetadata   = "/.well-known/openid-configuration"
)

const needsBaseURL = "This server does not know its public address. Start it with --base-url, or use a named token as the bearer token."

// Register adds the endpoints that programs call. The router sees paths without
// the base URL's; the root's /.well-known paths have it after their name.
func (s *Server) Register(router *httprouter.Router) {
	route := func(method, path string, serve endpoint) {
		router.Handler(method, path, s.handler(serve))
		router.Handler(http.MethodOptions, path, s.handler(serve))
	}
	subPaths := []string{""}
	if s.cfg.BaseURL != nil && s.cfg.BaseURL.Path != "" {
		subPaths = append(subPaths, s.cfg.BaseURL.Path)
	}
	for _, subPath := range subPaths {
		route(http.MethodGet, resourceMetadata+subPath+s.cfg.ResourcePath, s.describeResource)
		route(http.MethodGet, serverMetadata+subPath+issuerPath, s.describeServer)
	}
	route(http.MethodGet, issuerPath+openIDMetadata, s.describeAsOpenID)
	route(http.MethodGet, keysPath, listNoKeys)
	route(http.MethodPost, registerPath, s.register)
	route(http.MethodPost, tokenPath, s.token)
	route(http.MethodPost, revokePath, s.revoke)
	router.HandlerFunc(http.MethodGet, serverMetadata, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store") // the answer depends on a header
		if r.Header.Get("MCP-Protocol-Version") == bareMetadataVersion {
			s.handler(s.describeServer)(w, r)
		} else {
			router.NotFound.ServeHTTP(w, r)
		}
	})
}

// An endpoint answers a client that knows the server as base.
type endpoint func(w http.ResponseWriter, r *http.Request, base string) error

func (s *Server) handler(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.cfg.Origins.Share(w, r) {
			return
		}
		base, ok := s.base(r)
		if !ok {
			writeJSON(w, http.StatusNotFound, refuse("not_found", needsBaseURL))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		if err := serve(w, r, base); err != nil {
			writeError(w, r, err)
		}
	}
}

// base is the URL, with no trailing slash, under which r's client knows the
// server. A host name that the operator has not given is never believed.
func (s *Server) base(r *http.Request) (string, bool) {
	if s.cfg.BaseURL != nil {
		return normalURL(s.cfg.BaseURL.String()), true
	}
	u, err := url.Parse("http://" + r.Host)
	if err != nil || u.Host != r.Host {
		return "", false
	}
	_, notAnAddress := netip.ParseAddr(u.Hostname())
	return normalURL(u.String()), notAnAddress == nil || strings.EqualFold(u.Hostname(), "localhost")
}

// audience is stored with what is issued. Without a base URL, every address of
// the server means the same one.
func (s *Server) audience() string {
	if s.cfg.BaseURL == nil {
		return s.cfg.ResourcePath
	}
	return normalURL(s.cfg.BaseURL.String()) + s.cfg.ResourcePath
}

// normalURL drops the differences that do not make another resource: the case of
// the scheme and host, a default port and a trailing slash.
func normalURL(text string) string {
	u, err := url.Parse(text)
	if err != nil {
		return text
	}
	u.Host = wire.Host(u)
	return strings.TrimSuffix(u.String(), "/")
}

// checkResource accepts a request that names the team surface, or nothing.
func (s *Server) checkResource(params url.Values, base string) *signin.Refusal {
	for _, resource := range params["resource"] {
		if resource != "" && normalURL(resource) != base+s.cfg.ResourcePath {
			return refuse("invalid_target", "Signing in opens "+base+s.cfg.ResourcePath+" and nothing else.")
		}
	}
	return nil
}

// ChallengeParams follow "Bearer" in the team surface's 401. The address is the
// one below the base URL, which every proxy passes on.
func (s *Server) ChallengeParams(r *http.Request) string {
	base, ok := s.base(r)
	if !ok {
		return ""
	}
	params := `resource_metadata="` + base + resourceMetadata + s.cfg.ResourcePath + `", scope="` + scope + `"`
	if r.Header.Get("Authorization") != "" {
		params += `, error="invalid_token"`
	}
	return params
}

func (s *Server) describeResource(w http.ResponseWriter, _ *http.Request, base string) error {
	writeJSON(w, http.StatusOK, oauthex.ProtectedResourceMetadata{
		Resource:               base + s.cfg.ResourcePath,
		ResourceName:           "patternd",
		AuthorizationServers:   []string{base + issuerPath},
		ScopesSupported:        []string{scope},
		BearerMethodsSupported: []string{"header"},
	})
	return nil
}

func (s *Server) metadata(base string) oauthex.AuthServerMeta {
	return oauthex.AuthServerMeta{
		Issuer:                base + issuerPath,
		AuthorizationEndpoint: base + signin.AuthorizePath,
		TokenEndpoint:         base + tokenPath,
		RegistrationEndpoint:  base + registerPath,
		RevocationEndpoint:    base + revokePath,
		JWKSURI:               base + keysPath,

		ScopesSupported:                            []string{scope, "offline_access"},
		ResponseTypesSupported:                     []string{"code"},
		ResponseModesSupported:                     []string{"query"},
		GrantTypesSupported:                        grantTypes,
		CodeChallengeMethodsSupported:              []string{"S256"},
		TokenEndpointAuthMethodsSupported:          []string{"none"},
		RevocationEndpointAuthMethodsSupported:     []string{"none"},
		AuthorizationResponseIssParameterSupported: true,
		ClientIDMetadataDocumentSupported:          s.cfg.Documents != nil,
	}
}

func (s *Server) describeServer(w http.ResponseWriter, _ *http.Request, base string) error {
	writeJSON(w, http.StatusOK, s.metadata(base))
	return nil
}

// describeAsOpenID serves the one address that clients try below the base URL,
// for a proxy that does not pass on the root's. There they insist on OpenID's
// fields, although no ID token is ever issued.
func (s *Server) describeAsOpenID(w http.ResponseWriter, _ *http.Request, base string) error {
	writeJSON(w, http.StatusOK, struct {
		oauthex.AuthServerMeta
		SubjectTypes []string `json:"subject_types_supported"`
		Algorithms   []string `json:"id_token_signing_alg_values_supported"`
	}{s.metadata(base), []string{"public"}, []string{"RS256"}})
	return nil
}

// listNoKeys is true: tokens are opaque, and nothing is signed.
func listNoKeys(w http.ResponseWriter, _ *http.Request, _ string) error {
	writeJSON(w, http.StatusOK, struct {
		Keys []string `json:"keys"`
	}{})
	return nil
}
