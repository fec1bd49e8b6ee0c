package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/parallel"
	"github.com/patternd/patternd/tools/upstream/internal/client"
	"github.com/patternd/patternd/tools/wire"
)

// What an agent may conclude from a failure, and do next.
const (
	fixArguments = "The call was not sent.\n\nNext calls to try:\n- %s again, with arguments that fit its inputSchema"
	neverSent    = "The call was not sent.\n\nNext calls to try:\n- %s again, a little later"
	mayHaveRun   = "The call may have run, and was not repeated.\n\nNext calls to try:\n- %s again, once you know that repeating it is safe"
	askForLess   = "The call ran.\n\nNext calls to try:\n- %s again, asking for less"
	wasRefused   = "\n\nNext calls to try:\n- %s again, with other arguments"
	unauthorized = "The call did not run.\n\nNext calls to try:\n- %s once more; if that is refused too, the admin has to renew the server's sign-in or token"
	listAgain    = "The call to %s was not sent.\n\nNext calls to try:\n- tools/list"
)

var (
	noArguments = jsontext.Value("{}")
	errTimedOut = errors.New("the deadline has passed")
)

func (s *server) handler(tool string) tools.Handler {
	return func(ctx context.Context, call tools.Call) tools.Result {
		if !s.enter() { // it was replaced or removed since the tool was found
			return s.registry.Call(ctx, servedName(s.entry.Name, tool), call)
		}
		defer s.leave()
		result := s.call(ctx, tool, call)
		s.calls.count(result)
		return result
	}
}

// A rejection is a call that was checked, and not sent.
type rejection struct{ tools.Result }

func (r rejection) Error() string { return r.String() }

func (s *server) call(ctx context.Context, tool string, call tools.Call) tools.Result {
	if len(call.Arguments) > s.limits.RequestBytes {
		return s.fail(tools.InvalidArgs, tool, fixArguments, "The arguments are %d bytes; the limit is %d. ", len(call.Arguments), s.limits.RequestBytes)
	}
	result, err := s.sendOnce(ctx, call, func(ctx context.Context, on *connection, call tools.Call) (jsontext.Value, error) {
		checked, offered := on.catalogue.checked[tool]
		if !offered {
			return nil, rejection{s.fail(tools.UpstreamError, tool, listAgain, "Server %q no longer offers this tool. ", s.entry.Name)}
		}
		if err := checked.schema.Validate(call.Arguments); err != nil {
			return nil, rejection{s.fail(tools.InvalidArgs, tool, fixArguments, "Invalid arguments: %v. ", err)}
		}
		result, err := on.session.CallTool(ctx, checked.origin, call, s.limits.ResponseBytes)
		if call.Principal.Grants.AllowsAllOf(s.entry.Name) {
			result = on.catalogue.uris.relink(result, "content")
		}
		return result, err
	})
	if err != nil {
		return s.explain(ctx, tool, err)
	}
	return relay(result)
}

// A sender sends a caller's request on a connection.
type sender func(context.Context, *connection, tools.Call) (jsontext.Value, error)

// sendOnce sends under the server's deadline. An error wraps client.ErrNotSent
// if no byte of the request left, and errTimedOut if the deadline passed.
func (s *server) sendOnce(caller context.Context, call tools.Call, send sender) (result jsontext.Value, err error) {
	if len(call.Arguments) == 0 {
		call.Arguments = noArguments
	}
	ctx, cancel := context.WithTimeout(caller, s.callTimeout)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = errors.Join(errTimedOut, err)
		}
	}()

	// The loop turns a second time only for a request of which no byte has left this process.
	for first := true; ; first = false {
		current, err := s.currentConnection(ctx)
		if err != nil {
			return nil, client.NotSent(err)
		}
		result, err := send(ctx, current, call)
		switch {
		case err == nil:
			current.answered.Store(true)
		case errors.Is(err, client.ErrNotSent):
			if first {
				continue
			}
		case ctx.Err() != nil && caller.Err() == nil:
			current.session.DropIfBlocked(s.callTimeout / 2)
			parallel.Signal(s.timedOut)
		}
		return result, err
	}
}

func relay(result jsontext.Value) tools.Result {
	if bytes.Contains(result, []byte(`"isError"`)) && wire.Member(result, "isError").Kind() == 't' {
		return tools.RelayFailure(tools.UpstreamError, result)
	}
	return tools.Relay(result)
}

func (s *server) explain(ctx context.Context, tool string, err error) tools.Result {
	if rejected, ok := errors.AsType[rejection](err); ok {
		return rejected.Result
	}
	diag, text := s.describe(ctx, err)
	switch refusal, refused := errors.AsType[*client.RPCError](err); {
	case refused && refusal.Code() == wire.CodeMissingCapability:
		return tools.RelayRefusal(diag, refusal.Object)
	case errors.Is(err, client.ErrUnauthorized):
		return s.fail(diag, tool, unauthorized, "%s ", text)
	case refused:
		return s.fail(diag, tool, wasRefused, "%s", text)
	case errors.Is(err, client.ErrNotSent):
		return s.fail(diag, tool, neverSent, "%s ", text)
	case errors.Is(err, client.ErrTooLarge):
		return s.fail(diag, tool, askForLess, "%s ", text)
	}
	return s.fail(diag, tool, mayHaveRun, "%s ", text)
}

// describe puts an error of sendOnce into words for the caller.
func (s *server) describe(caller context.Context, err error) (tools.Diag, string) {
	switch refusal, refused := errors.AsType[*client.RPCError](err); {
	case refused:
		return tools.UpstreamError, fmt.Sprintf("Server %q answered with %v", s.entry.Name, s.safe(refusal, ""))
	case errors.Is(err, client.ErrTooLarge):
		return tools.UpstreamError, fmt.Sprintf("The result from server %q is over the limit of %d bytes.", s.entry.Name, s.limits.ResponseBytes)
	case errors.Is(context.Cause(caller), tools.ErrShutdown) || s.lifetime.Err() != nil:
		return tools.UpstreamError, "patternd is shutting down."
	case errors.Is(err, errTimedOut):
		return tools.UpstreamTimeout, fmt.Sprintf("Server %q timed out; it has %v for a call.", s.entry.Name, s.callTimeout)
	case errors.Is(context.Cause(caller), tools.ErrRevoked):
		return tools.Cancelled, "Your token no longer allows this call."
	case caller.Err() != nil:
		return tools.Cancelled, "The caller cancelled."
	}
	return tools.UpstreamError, fmt.Sprintf("Server %q failed: %v.", s.entry.Name, s.safe(err, ""))
}

func (s *server) fail(diag tools.Diag, tool, advice, format string, args ...any) tools.Result {
	return tools.Fail(diag, tools.NewText(fmt.Sprintf(format, args...)+fmt.Sprintf(advice, servedName(s.entry.Name, tool))))
}
