package client

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/wire"
)

// The pauses before a stream of changes is opened again.
const (
	firstListenPause   = time.Second
	longestListenPause = 30 * time.Second
)

// A List is one of the things that a server lists.
type List struct {
	Method     string
	Member     string // of the result, holding the entries
	Key        string // the member that identifies an entry
	capability string
}

// The lists.
var (
	Tools     = List{"tools/list", "tools", "name", "tools"}
	Prompts   = List{"prompts/list", "prompts", "name", "prompts"}
	Resources = List{"resources/list", "resources", "uri", "resources"}
	Templates = List{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"}

	changing = []List{Tools, Prompts, Resources}
)

// Declares reports whether the server says that it has the list.
func (s *Session) Declares(list List) bool {
	return wire.Member(s.capabilities, list.capability).Kind() == '{'
}

// List returns one page, as a result of at most limit bytes. The first has a nil cursor.
func (s *Session) List(ctx context.Context, list List, cursor jsontext.Value, limit int) (jsontext.Value, error) {
	var params [][]byte
	if cursor != nil {
		params = [][]byte{[]byte(`"cursor":`), cursor}
	}
	result, err := s.send(ctx, s.request(s.version, list.Method, limit, params...))
	if refusal, ok := errors.AsType[*RPCError](err); ok && refusal.Code() == wire.CodeMethodNotFound && (list != Tools || !s.Declares(list)) {
		return jsontext.Value(`{"` + list.Member + `":[]}`), nil
	}
	return result, err
}

// Changed receives when one of the server's lists may have changed.
func (s *Session) Changed() <-chan struct{} { return s.peer.changed }

// Subscribed reports whether a modern server has promised to announce a change
// to any of its lists.
func (s *Session) Subscribed() bool {
	agreed := s.peer.subscription.Load()
	return agreed != nil && !slices.ContainsFunc(changing, func(list List) bool {
		return s.Declares(list) && wire.Member(*agreed, list.capability+"ListChanged").Kind() != 't'
	})
}

// listen keeps open the stream on which the server announces changes, where it
// takes one, until the session ends.
func (s *Session) listen() {
	var wanted []string
	for _, list := range changing {
		if wire.Member(wire.Member(s.capabilities, list.capability), "listChanged").Kind() == 't' {
			wanted = append(wanted, `"`+list.capability+`ListChanged":true`)
		}
	}
	// Whatever changed while no stream was open went unannounced.
	catchUp := func() {
		if len(wanted) > 0 {
			s.peer.noteChange()
		}
	}
	var stream func() error
	switch t, overHTTP := s.transport.(*streamable); {
	case s.version == wire.ModernVersion && len(wanted) > 0:
		stream = func() error {
			defer s.peer.subscription.Store(nil)
			_, err := s.send(s.peer.alive, s.request(s.version, "subscriptions/listen", minFrameBytes, []byte(`"notifications":{`+strings.Join(wanted, ",")+"}")))
			return err
		}
	case s.version != wire.ModernVersion && overHTTP && (len(wanted) > 0 || t.session.Load() != nil):
		stream = func() error { return t.readSharedStream(catchUp) }
	default:
		return
	}
	for pause := firstListenPause; ; pause = min(2*pause, longestListenPause) {
		began := time.Now()
		if err := stream(); isRefusal(err) {
			return
		} else if time.Since(began) > longestListenPause {
			pause = firstListenPause
		}
		select {
		case <-s.peer.alive.Done():
			return
		case <-time.After(pause):
			catchUp()
		}
	}
}

// isRefusal reports whether asking again would be in vain.
func isRefusal(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		return status < http.StatusInternalServerError && status != http.StatusTooManyRequests &&
			status != http.StatusUnauthorized && status != http.StatusConflict || status == http.StatusNotImplemented
	}
	_, refused := errors.AsType[*RPCError](err)
	return refused
}
