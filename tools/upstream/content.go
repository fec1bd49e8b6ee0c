package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream/internal/client"
	"github.com/patternd/patternd/tools/wire"
)

// contentTimeout bounds the listing of prompts and resources, for which tools wait.
const contentTimeout = 5 * time.Second

// content is a server's prompts and resources. It is immutable.
type content struct {
	lists    map[client.List][]jsontext.Value // as the server wrote them
	provider tools.Provider
	uris     uriSpace
}

// readContent cannot fail: a list that is unusable stays as it last was, with a note.
func (s *server) readContent(ctx context.Context, session *client.Session, c, last *catalogue) {
	timeout := contentTimeout
	if deadline, bounded := ctx.Deadline(); bounded {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	c.lists = map[client.List][]jsontext.Value{}
	for _, list := range []client.List{client.Prompts, client.Resources, client.Templates} {
		if !s.passesOn(session, list) {
			continue
		}
		read, err := s.list(ctx, session, list)
		if err != nil {
			c.note("%s failed: %v", list.Method, s.safe(err, ""))
			if last != nil {
				read.entries = last.lists[list]
			}
		}
		c.lists[list] = read.entries
		c.shorten(read.expiry)
	}

	c.provider = tools.Provider{Server: s.entry.Name}
	s.addPrompts(c)
	if s.passesOn(session, client.Resources) {
		s.addResources(c)
	}
}

func (s *server) passesOn(session *client.Session, list client.List) bool {
	if list == client.Prompts {
		return session.Declares(list) && !s.entry.NoPrompts
	}
	return session.Declares(list) && !s.entry.NoResources
}

// usable returns a list's entries that no client would refuse, one for each key.
func (c *catalogue) usable(list client.List, optional rules) (entries []jsontext.Value) {
	seen := map[string]bool{"": true}
	for _, entry := range c.lists[list] {
		key := wire.StringMember(entry, list.Key)
		if seen[key] || !utf8.Valid(entry) {
			c.note("%.80q is left out of %s: it is unnamed, repeated or not UTF-8", key, list.Method)
			continue
		}
		seen[key] = true
		entry, broken := optional.repair(entry)
		if len(broken) > 0 {
			c.note("%.80q is in %s without its invalid %q", key, list.Method, broken)
		}
		entries = append(entries, entry)
	}
	return entries
}

func (s *server) addPrompts(c *catalogue) {
	taken := map[string]bool{}
	for _, definition := range c.usable(client.Prompts, promptRules) {
		name := wire.StringMember(definition, "name")
		served := servedName(s.entry.Name, name)
		if taken[served] {
			c.note("prompt %.80q is left out: another is served as %q", name, served)
			continue
		}
		taken[served] = true
		c.provider.Prompts = append(c.provider.Prompts, tools.InstalledPrompt{
			Name:       served,
			Definition: wire.ReplaceMember(definition, "name", wire.Encode(served)),
			Handler: s.contentHandler(func(ctx context.Context, on *connection, call tools.Call) (jsontext.Value, error) {
				result, err := on.session.GetPrompt(ctx, name, call, s.limits.ResponseBytes)
				return on.catalogue.uris.relink(result, "messages"), err
			}),
		})
	}
}

func (s *server) addResources(c *catalogue) {
	c.uris = newURISpace(s.entry.Name)
	serve := func(definition jsontext.Value, key string) (string, jsontext.Value) {
		own := wire.StringMember(definition, key)
		served := c.uris.add(own)
		name := sanitise(s.entry.Name) + separator + cmp.Or(wire.StringMember(definition, "name"), own)
		return served, wire.SetMember(wire.ReplaceMember(definition, key, wire.Encode(served)), "name", wire.Encode(name))
	}
	for _, definition := range c.usable(client.Resources, resourceRules) {
		uri, definition := serve(definition, "uri")
		c.provider.Resources = append(c.provider.Resources, tools.InstalledResource{URI: uri, Definition: definition})
	}
	for _, definition := range c.usable(client.Templates, resourceRules) {
		_, definition := serve(definition, "uriTemplate")
		c.provider.Templates = append(c.provider.Templates, definition)
	}
	for _, own := range c.apps {
		c.uris.add(own)
	}

	uris := c.uris
	c.provider.Locate = func(asked string) tools.Location {
		own, fit := uris.resolve(asked)
		return tools.Location{Fit: fit, URI: uris.served(own), Handler: s.contentHandler(
			func(ctx context.Context, on *connection, call tools.Call) (jsontext.Value, error) {
				result, err := on.session.ReadResource(ctx, own, call, s.limits.ResponseBytes)
				return uris.relabel(result, own, asked), err
			})}
	}
}

// contentHandler relays a prompt or a resource. A failure's Diag tells which
// JSON-RPC error to answer with.
func (s *server) contentHandler(send sender) tools.Handler {
	return func(ctx context.Context, call tools.Call) tools.Result {
		if !s.enter() {
			return tools.Fail(tools.UpstreamError, tools.NewText(fmt.Sprintf("Server %q has just been replaced or removed; try again.", s.entry.Name)))
		}
		defer s.leave()
		result, err := s.sendOnce(ctx, call, send)
		if err == nil {
			return tools.Relay(result)
		}
		diag, text := s.describe(ctx, err)
		if refusal, ok := errors.AsType[*client.RPCError](err); ok {
			switch refusal.Code() {
			case wire.CodeMissingCapability:
				return tools.RelayRefusal(diag, refusal.Object)
			case wire.CodeResourceNotFound:
				diag = tools.NotFound
			case wire.CodeInvalidParams:
				diag = tools.InvalidArgs
			}
		}
		return tools.Fail(diag, tools.NewText(text))
	}
}
