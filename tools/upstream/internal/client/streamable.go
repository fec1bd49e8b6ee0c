package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/patternd/patternd/tools/wire"
)

const (
	minResumePause = 100 * time.Millisecond
	replyTimeout   = 30 * time.Second
	drainGrace     = 20 * time.Millisecond
)

var errSessionGone = errors.New("the server no longer knows the session")

// streamable is Streamable HTTP: one POST per message, answered in JSON or by
// an event stream.
type streamable struct {
	*peer
	endpoint *Endpoint
	address  atomic.Pointer[url.URL] // the endpoint's, or where that redirects to
	session  atomic.Pointer[string]  // the id that a legacy server gave
	version  atomic.Value            // the string that initialize settled on
}

func newStreamable(endpoint *Endpoint, options Options) *streamable {
	s := &streamable{peer: newPeer(options), endpoint: endpoint}
	s.address.Store(endpoint.url)
	s.version.Store("")
	s.reply = func(r *request) { go sendReply(s.alive, s.notify, r) }
	return s
}

// sendReply gives up in silence: the server's own deadline then tells it.
func sendReply(alive context.Context, notify func(context.Context, *request) error, r *request) {
	ctx, cancel := context.WithTimeout(alive, replyTimeout)
	defer cancel()
	_ = notify(ctx, r)
}

func (s *streamable) header(r *request) http.Header {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	maps.Copy(header, r.header)
	if version := cmp.Or(r.version, s.version.Load().(string)); version != "" {
		header.Set(wire.HeaderVersion, version)
	}
	if r.version == wire.ModernVersion {
		header.Set(wire.HeaderMethod, r.method)
	}
	if session := s.session.Load(); session != nil {
		header.Set(wire.HeaderSession, *session)
	}
	return header
}

func (s *streamable) roundTrip(ctx context.Context, r *request) answer {
	bound, release, err := s.endpoint.bind(ctx)
	if err != nil {
		return answer{err: err}
	}
	defer release()

	a := s.exchange(bound, r)
	switch {
	case a.err == nil || bound.Err() == nil:
		return a
	case ctx.Err() == nil:
		return answer{err: errClosed}
	}
	// In the modern era, hanging up is the cancellation.
	if notification := r.cancellation(); notification != nil && r.version != wire.ModernVersion {
		s.endpoint.inBackground(func(ctx context.Context) { _ = s.notify(ctx, notification) })
	}
	return answer{err: ctx.Err()}
}

func (s *streamable) sendRequest(ctx context.Context, r *request) (*http.Response, error) {
	if r.id != 1 {
		return s.endpoint.send(ctx, http.MethodPost, s.address.Load(), s.header(r), r.body)
	}
	response, address, err := s.endpoint.open(ctx, http.MethodPost, s.header(r), r.body)
	s.address.Store(address)
	return response, err
}

func (s *streamable) exchange(ctx context.Context, r *request) answer {
	response, err := s.sendRequest(ctx, r)
	if err != nil {
		if ctx.Err() == nil {
			s.fail(err)
		}
		return answer{err: err}
	}
	defer response.Body.Close()
	if id := response.Header.Get(wire.HeaderSession); id != "" && r.method == "initialize" {
		s.session.Store(&id)
	}

	succeeded := response.StatusCode/100 == 2
	if succeeded && isEventStream(response) {
		return s.readEvents(ctx, r, response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(frameLimit(r.limit))+1))
	m, isRPC := parse(body)
	status := statusError(response.StatusCode)
	switch {
	case s.session.Load() != nil && (status == http.StatusNotFound || status == http.StatusBadRequest && m.requestID() != r.id):
		s.fail(errSessionGone) // 404 is the rule, and 400 is what many servers send
		return answer{err: errSessionGone}
	case !succeeded && (m.failure.Kind() != '{' || status == http.StatusUnauthorized || status/100 == 3):
		return answer{err: status}
	case !succeeded:
		return answer{err: fmt.Errorf("%w: %w", status, m.answer(r.limit).err)}
	case err != nil:
		return answer{err: fmt.Errorf("reading the answer: %w", err)}
	case len(body) > frameLimit(r.limit):
		return answer{err: ErrTooLarge}
	case !isRPC || m.failure == nil && m.requestID() != r.id && !m.isUnaddressed():
		return answer{err: errMalformed}
	}
	s.heard.Add(1)
	return m.answer(r.limit)
}

// readEvents waits for the answer on a request's stream. A legacy server may
// cut the stream and have it resumed by GET, which repeats no request.
func (s *streamable) readEvents(ctx context.Context, r *request, body io.ReadCloser) answer {
	events := &eventReader{limit: frameLimit(r.limit), oversized: func([]byte, *lineReader) error { return ErrTooLarge }}
	for {
		a, found := s.readStream(events, r, body)
		if found {
			return a
		}
		cut := answer{err: errors.New("the server's stream ended before its answer")}
		if events.lastID == "" || r.version == wire.ModernVersion {
			return cut
		}
		select {
		case <-time.After(max(events.retry, minResumePause)):
		case <-ctx.Done():
			return cut
		}
		header := s.header(r)
		header.Set("Last-Event-Id", events.lastID)
		response, err := s.endpoint.send(ctx, http.MethodGet, s.address.Load(), header, nil)
		if err != nil {
			return cut
		}
		if body = response.Body; response.StatusCode != http.StatusOK || !isEventStream(response) {
			_ = body.Close()
			return cut
		}
	}
}

func (s *streamable) readStream(events *eventReader, r *request, body io.ReadCloser) (a answer, found bool) {
	defer body.Close()
	events.reset(body)
	for {
		_, data, err := events.next()
		if err != nil {
			return answer{err: err}, errors.Is(err, ErrTooLarge)
		}
		m, ok := parse(data)
		if !ok {
			continue
		}
		if s.receive(m, r.id); m.requestID() == r.id || m.isUnaddressed() {
			// Only a stream that is read to its end leaves the connection fit for the next call.
			giveUp := time.AfterFunc(drainGrace, func() { _ = body.Close() })
			defer giveUp.Stop()
			_, _ = io.CopyN(io.Discard, body, envelopeBytes)
			return m.answer(r.limit), true
		}
	}
}

// readSharedStream reads a legacy server's GET stream until that or the session ends.
func (s *streamable) readSharedStream(opened func()) error {
	header := s.header(&request{})
	header.Set("Accept", "text/event-stream")
	response, err := s.endpoint.send(s.alive, http.MethodGet, s.address.Load(), header, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !isEventStream(response) {
		return statusError(response.StatusCode)
	}
	opened()
	events := &eventReader{limit: s.limit, oversized: s.oversized}
	for events.reset(response.Body); ; {
		_, data, err := events.next()
		if err != nil {
			return err
		}
		if m, ok := parse(data); ok {
			s.receive(m, 0)
		}
	}
}

func (s *streamable) notify(ctx context.Context, r *request) error {
	s.version.CompareAndSwap("", r.version)
	return accepted(s.endpoint.send(ctx, http.MethodPost, s.address.Load(), s.header(r), r.body))
}

// accepted disposes of an answer whose status is all that matters.
func accepted(response *http.Response, err error) error {
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.ContentLength > 0 {
		_, _ = io.CopyN(io.Discard, response.Body, envelopeBytes)
	}
	if response.StatusCode/100 != 2 {
		return statusError(response.StatusCode)
	}
	return nil
}

func (s *streamable) close(bool) {
	s.fail(errClosed)
	// Deleting a session that has failed could cut off its other calls.
	if s.session.Load() != nil && errors.Is(s.err(), errClosed) {
		s.endpoint.inBackground(func(ctx context.Context) {
			_ = accepted(s.endpoint.send(ctx, http.MethodDelete, s.address.Load(), s.header(&request{}), nil))
		})
	}
}
