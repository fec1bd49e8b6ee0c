package ui

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/patternd/patternd/tools/demo"
)

const (
	// streamTick is how soon a stream notices a session's end or a failing
	// store. It also keeps proxies from closing an idle connection.
	streamTick      = time.Second
	streamWriteTime = 10 * time.Second
)

type demoView struct {
	Available bool
	State     demo.State
	History   []demo.Change
	AdminOpen bool // agents can change the state
}

func (h *Handler) readDemo(ctx context.Context) (demoView, error) {
	state, err := h.cfg.Demo.State(ctx)
	if err != nil {
		return demoView{}, err
	}
	history, err := h.cfg.Demo.History(ctx, demo.DefaultHistory)
	return demoView{Available: err == nil, State: state, History: history, AdminOpen: h.surfaceOpen("admin")}, err
}

func (h *Handler) demoPage(req *request) error {
	view, err := h.readDemo(req.ctx())
	if err != nil && req.ctx().Err() == nil {
		slog.Error("cannot read the demo state", "error", err)
	}
	return h.render(req, page{Name: "demo", Data: view})
}

// demoStream sends the demo page's changing part as server-sent events: at
// once, and then whenever it differs. It ends with the session or the server.
func (h *Handler) demoStream(req *request) error {
	req.w.Header().Set("Content-Type", "text/event-stream")
	req.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the events back
	ctx, tick := req.ctx(), time.NewTicker(streamTick)
	defer tick.Stop()

	var sent []byte
	for {
		changed := h.cfg.Demo.Changed()
		var view demoView // unavailable, unless all goes well
		if signedIn, err := h.account.SignedIn(ctx, req.session); signedIn {
			view, _ = h.readDemo(ctx) // a failure shows, and is logged on a page load rather than every tick
		} else if err == nil {
			_ = sendEvent(req.w, "signed-out", nil) // the stream ends either way
			return nil
		}
		html, err := h.execute(req.locale, "demo", "live", view)
		if err != nil {
			slog.Error("cannot render the demo state", "error", err)
			return nil
		}
		if bytes.Equal(html, sent) {
			err = sendEvent(req.w, "alive", nil)
		} else {
			err, sent = sendEvent(req.w, "state", html), html
		}
		if err != nil {
			return nil
		}
		select {
		case <-changed:
		case <-tick.C:
		case <-ctx.Done():
			return nil
		case <-h.stopping:
			return nil
		}
	}
}

// sendEvent gives each write its own deadline, in place of the server's one
// for the whole response.
func sendEvent(w http.ResponseWriter, name string, data []byte) error {
	controller := http.NewResponseController(w)
	_ = controller.SetWriteDeadline(time.Now().Add(streamWriteTime)) // without it the browser reconnects sooner
	lines := bytes.FieldsFunc(data, func(r rune) bool { return r == '\n' || r == '\r' })
	if _, err := fmt.Fprintf(w, "retry: 500\nevent: %s\ndata: %s\n\n", name, bytes.Join(lines, []byte("\ndata: "))); err != nil {
		return err
	}
	return controller.Flush()
}
