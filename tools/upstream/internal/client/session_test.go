package client

import (
	"errors"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream/upstreamtest"
)

func connect(t *testing.T, server *upstreamtest.Server) *Session {
	web := httptest.NewServer(server)
	t.Cleanup(web.Close)
	endpoint, err := NewEndpoint(web.URL+"/mcp", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(endpoint.Close)
	session, err := endpoint.Connect(t.Context(), Options{LargestResult: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestExpiredSessionIsFoundBeforeTheCallIsSent(t *testing.T) {
	server := &upstreamtest.Server{}
	session := connect(t, server)
	session.lastUsed.Store(new(time.Now().Add(-time.Hour)))
	server.ForgetSession()

	_, err := session.CallTool(t.Context(), &tools.Origin{Tool: "echo"}, tools.Call{Arguments: jsontext.Value(`{}`)}, 1<<20)
	if !errors.Is(err, ErrNotSent) || len(server.Received("tools/call")) != 0 {
		t.Errorf("error %v after %d calls", err, len(server.Received("tools/call")))
	}
}

func TestLegacyHTTPServerMayIgnoreOrDropTheProbe(t *testing.T) {
	for _, reaction := range []string{"ignore", "die"} {
		if session := connect(t, &upstreamtest.Server{OnProbe: reaction}); session.version != "2025-11-25" {
			t.Errorf("%s: version %q", reaction, session.version)
		}
	}
}
