package telemetry

import (
	"crypto/cipher"
	"crypto/subtle"
	"net/http"
	"strings"

	"github.com/patternd/patternd/app/gate"
	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/secrets"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/tools/wire"
)

// maxUserAgent is how much of a User-Agent goes into client_key.
const maxUserAgent = 1024

// A rowMaker decides what is kept of an observation.
type rowMaker struct {
	scrubber
	preview         bool
	selfDigest      []byte  // nil without a token
	salted          *signer // nil without a salt
	secret          *signer
	wordCipher      cipher.Block
	handshakes      *handshakes
	registryVersion func() string
}

func newRowMaker(cfg Config, secret []byte, wordCipher cipher.Block) *rowMaker {
	m := &rowMaker{
		scrubber:        scrubber{secrets.Spellings(append([]string{cfg.Salt, cfg.SelfToken}, cfg.Secrets...), minKnownSecret)},
		preview:         cfg.Environment != "" && cfg.Environment != "production",
		secret:          newSigner(secret),
		wordCipher:      wordCipher,
		handshakes:      newHandshakes(),
		registryVersion: cfg.RegistryVersion,
	}
	if cfg.SelfToken != "" {
		m.selfDigest = store.Digest(cfg.SelfToken)
	}
	if cfg.Salt != "" {
		m.salted = newSigner([]byte(cfg.Salt))
	}
	return m
}

// header is Header.Get for a name that is already canonical.
func header(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

func (m *rowMaker) classify(o *mcp.Observation, client *family) store.CallKind {
	traffic := "external"
	switch {
	case m.preview:
		traffic = "preview"
	case m.isSelf(header(o.Header, "X-V10r-Self")):
		traffic = "self"
	case client.test:
		traffic = "test"
	case o.Surface == "admin" || o.Surface == "private":
		traffic = "self"
	}
	outcome := string(o.Outcome)
	if o.Outcome == mcp.OK && o.Result.Usage.Unanswered {
		outcome = "empty"
	}
	return store.CallKind{Surface: o.Surface, Traffic: traffic, Stage: string(o.Stage), Outcome: outcome}
}

func (m *rowMaker) isSelf(token string) bool {
	return token != "" && subtle.ConstantTimeCompare(store.Digest(token), m.selfDigest) == 1
}

// call copies out of o: the row shares no memory with the request.
func (m *rowMaker) call(o *mcp.Observation, kind store.CallKind, client *clientInfo) store.Call {
	call := store.Call{CallKind: kind, StartedAt: o.Arrived, Gate: o.Gate, Dispatch: o.Dispatch, Total: o.Total}
	if m.registryVersion != nil {
		call.RegistryVersion = text.Prefix(m.registryVersion(), store.MaxName)
	}
	if o.Stage == mcp.StageGate {
		return call
	}
	call.Method, call.Tool, call.ServedVersion = o.Method, o.Tool, o.ServedVersion
	call.RequestedVersion = o.ServedVersion
	if o.RequestedVersion != o.ServedVersion {
		call.RequestedVersion = m.label(o.RequestedVersion, store.MaxVersion)
	}
	call.Client = m.client(o, client)
	if call.Caller = callerOf(o); call.Caller != (store.HolderID{}) {
		call.Client.Key = "" // like a trace id, it would put this name to the same agent's searches
		return call
	}
	call.TraceID = m.traceID(o)
	if o.Surface == "private" {
		call.Workspace = m.workspace(header(o.Header, "X-V10r-Workspace"))
	}
	if !o.Installed && o.Surface != "admin" {
		m.addTexts(&call, o)
	}
	return call
}

// callerOf is zero for everything but a call to an installed tool.
func callerOf(o *mcp.Observation) store.HolderID {
	if !o.Installed || o.Stage != mcp.StageTool {
		return store.HolderID{}
	}
	return gate.HolderOf(o.Principal.Identity)
}

func (m *rowMaker) client(o *mcp.Observation, info *clientInfo) store.Client {
	userAgent := header(o.Header, "User-Agent")
	client := store.Client{Family: info.family.name, Name: info.name, Version: info.version}
	if client.Name == "" {
		// Scrubbed before it is split, which could break up a secret's shape.
		product, _, _ := strings.Cut(userAgent, " ")
		name, version, _ := strings.Cut(m.line(product, store.MaxName+store.MaxVersion), "/")
		client.Name, client.Version = text.Prefix(name, store.MaxName), text.Prefix(version, store.MaxVersion)
	}
	if m.salted != nil {
		client.Key = clientKey(m.salted, o, userAgent[:min(len(userAgent), maxUserAgent)])
	}
	return client
}

func (m *rowMaker) traceID(o *mcp.Observation) string {
	for _, parent := range [...]string{o.Traceparent, header(o.Header, "Traceparent")} {
		if id := wire.TraceID(parent); id != "" && !m.partOfSecret(id) {
			return strings.Clone(id)
		}
	}
	return ""
}

// workspace drops a label that is malformed or holds a secret. It repairs nothing.
func (m *rowMaker) workspace(label string) string {
	if label == "" || len(label) > 32 || label[0] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return ""
	}
	if clean := m.line(label, 32); clean == label {
		return clean
	}
	return ""
}
