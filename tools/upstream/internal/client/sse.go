package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/patternd/patternd/tools/wire"
)

// sse is the HTTP+SSE transport of 2024-11-05: answers arrive on one long GET,
// which first names the URL to POST to.
type sse struct {
	*peer
	endpoint *Endpoint
	target   *url.URL
	hangUp   context.CancelFunc
	stopped  chan struct{}
}

func openSSE(ctx context.Context, endpoint *Endpoint, options Options) (*sse, error) {
	stream, hangUp := context.WithCancel(endpoint.life)
	s := &sse{peer: newPeer(options), endpoint: endpoint, hangUp: hangUp, stopped: make(chan struct{})}
	s.reply = func(r *request) { go sendReply(s.alive, s.notify, r) }
	opened := make(chan struct{})
	go func() {
		defer close(s.stopped)
		s.fail(s.listen(stream, opened))
	}()
	select {
	case <-opened:
		return s, nil
	case <-s.alive.Done():
	case <-ctx.Done():
		s.fail(ctx.Err())
	}
	s.close(false)
	return nil, s.err()
}

func (s *sse) listen(ctx context.Context, opened chan<- struct{}) error {
	response, address, err := s.endpoint.open(ctx, http.MethodGet, http.Header{"Accept": {"text/event-stream"}}, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statusError(response.StatusCode)
	}
	if !isEventStream(response) {
		return errors.New("the server did not open an event stream")
	}

	events := &eventReader{limit: s.limit, oversized: s.oversized}
	events.reset(response.Body)
	for {
		name, data, err := events.next()
		if err != nil {
			return fmt.Errorf("the server's event stream ended: %w", err)
		}
		if s.target == nil && name == "endpoint" {
			target, err := address.Parse(string(data))
			if err != nil || wire.Origin(target) != wire.Origin(s.endpoint.url) {
				return errors.New("the server asked for messages at another origin, which is refused")
			}
			s.target = target
			close(opened)
		} else if m, ok := parse(data); ok && s.target != nil {
			s.receive(m, 0)
		}
	}
}

func (s *sse) roundTrip(ctx context.Context, r *request) answer {
	s.mu.Lock()
	r.sent = true
	err := s.expect(r)
	s.mu.Unlock()
	if err != nil {
		return answer{err: err}
	}
	if err := s.notify(ctx, r); err != nil && ctx.Err() == nil {
		if s.take(r.id) == nil { // the stream has answered, or has ended, in the meantime
			return <-r.answered
		}
		if status := statusError(0); !errors.As(err, &status) || status == http.StatusNotFound {
			s.fail(err)
		}
		return answer{err: err}
	}
	return s.await(ctx, r, func() {
		if notification := r.cancellation(); notification != nil {
			s.endpoint.inBackground(func(ctx context.Context) { _ = s.deliver(ctx, notification) })
		}
	})
}

func (s *sse) notify(ctx context.Context, r *request) error {
	bound, release, err := s.endpoint.bind(ctx)
	if err != nil {
		return err
	}
	defer release()
	return s.deliver(bound, r)
}

func (s *sse) deliver(ctx context.Context, r *request) error {
	if r.id == 0 {
		s.mu.Lock()
		s.noteNotification(r)
		s.mu.Unlock()
	}
	return accepted(s.endpoint.send(ctx, http.MethodPost, s.target, nil, r.body))
}

func (s *sse) close(bool) {
	s.fail(errClosed)
	s.hangUp()
	<-s.stopped
}
