package upstream

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream/config"
	"github.com/patternd/patternd/tools/upstream/internal/client"
	"github.com/patternd/patternd/tools/upstream/internal/schema"
	"github.com/patternd/patternd/tools/wire"
)

// A catalogue is what a server offers, ready to publish. It is immutable.
type catalogue struct {
	toolset
	content
	expiry
	notes []string
}

// A toolset is a server's selected tools.
type toolset struct {
	revision  string
	tools     []tools.Tool
	checked   map[string]checkedTool // by the server's own name for the tool
	apps      []string               // the tools' ui:// resources, as the server names them
	toolNotes []string
}

type checkedTool struct {
	origin *tools.Origin
	schema *schema.Schema
}

func (c *catalogue) note(format string, args ...any) {
	c.notes = config.AppendRemark(c.notes, fmt.Sprintf(format, args...))
}

// sameAs reports whether callers could tell no difference.
func (c *catalogue) sameAs(other *catalogue) bool {
	return c.revision == other.revision && reflect.DeepEqual(c.lists, other.lists)
}

// readCatalogue returns all of a server's selected tools or none.
func (s *server) readCatalogue(ctx context.Context, session *client.Session) (*catalogue, error) {
	listed, err := s.list(ctx, session, client.Tools)
	if err == nil {
		listed.entries, err = s.selectTools(listed.entries)
	}
	if err != nil {
		return nil, fmt.Errorf("listing its tools: %w", err)
	}
	c := &catalogue{expiry: listed.expiry}
	c.revision = revision(&s.entry, s.command, listed.entries)
	var last *catalogue
	if current := s.connection.Load(); current != nil {
		last = current.catalogue
	}
	if last != nil && last.revision == c.revision {
		c.toolset, c.notes = last.toolset, slices.Clone(last.toolNotes) // the order of its tools stays too
	} else if err := s.addTools(ctx, c, listed.entries); err != nil {
		return nil, err
	}
	s.readContent(ctx, session, c, last)
	return c, nil
}

func (s *server) selectTools(definitions []jsontext.Value) (selected []jsontext.Value, err error) {
	seen := map[string]bool{}
	for _, definition := range definitions {
		name := wire.StringMember(definition, "name")
		switch {
		case name == "":
			return nil, errors.New("a tool has no name")
		case !s.entry.Selects(name):
			continue
		case seen[name]:
			return nil, fmt.Errorf("two tools are named %.80q", name)
		case !utf8.Valid(definition): // it would spoil the list for every other server too
			return nil, fmt.Errorf("tool %.80q is not UTF-8", name)
		case len(selected) == s.limits.Tools:
			return nil, fmt.Errorf("there are more than the limit of %d tools (enabled_tools can select fewer)", s.limits.Tools)
		}
		seen[name] = true
		selected = append(selected, definition)
	}
	return selected, nil
}

func (s *server) addTools(ctx context.Context, c *catalogue, definitions []jsontext.Value) error {
	c.checked = map[string]checkedTool{}
	for _, definition := range definitions {
		if err := s.addTool(ctx, c, definition); err != nil {
			return err
		}
	}
	for _, name := range s.entry.EnabledTools {
		if _, offered := c.checked[name]; !offered && s.entry.Selects(name) {
			c.note("enabled_tools names %.80q, which is not on offer", name)
		}
	}
	c.toolNotes = slices.Clone(c.notes)
	return nil
}

func (s *server) addTool(ctx context.Context, c *catalogue, definition jsontext.Value) error {
	name, input := wire.StringMember(definition, "name"), wire.Member(definition, "inputSchema")
	compiled, err := s.compile(ctx, input)
	if err != nil {
		return fmt.Errorf("the schema of tool %.80q cannot be used: %w (disabled_tools can leave the tool out)", name, err)
	}
	mirrors, err := compiled.Mirrors()
	if input = asObjectSchema(input); input == nil {
		err = errors.New("its schema admits no object, which arguments are")
	}
	if strings.ContainsFunc(name, func(c rune) bool { return c == '*' || unicode.IsControl(c) }) {
		err = errors.New("no grant could name it alone")
	}
	if err != nil {
		c.note("tool %.80q is left out: %v", name, err)
		return nil
	}
	if hazard := compiled.Hazard(); hazard != "" {
		c.note("tool %.80q has %s, for which some clients reject every tool; disabled_tools can leave it out", name, hazard)
	}

	served, uris := servedName(s.entry.Name, name), uriSpace{host: servedHost(s.entry.Name)}
	definition, broken := toolRules.repair(wire.ReplaceMember(wire.ReplaceMember(definition, "name", wire.Encode(served)), "inputSchema", input))
	if len(broken) > 0 {
		c.note("tool %.80q is served without its invalid %q", name, broken)
	}
	definition, apps := uris.serveApps(definition)
	origin := &tools.Origin{Server: s.entry.Name, Tool: name, Mirrors: mirrors, Definition: definition}
	for _, own := range apps {
		c.apps, origin.Apps = append(c.apps, own), append(origin.Apps, uris.served(own))
	}
	if err := s.vetOutputSchema(ctx, c, origin); err != nil {
		return err
	}
	c.checked[name] = checkedTool{origin, compiled}
	c.tools = append(c.tools, tools.Tool{
		Name:        served,
		Description: wire.StringMember(definition, "description"),
		InputSchema: input,
		Origin:      origin,
		Handler:     s.handler(name),
	})
	return nil
}

// vetOutputSchema withholds a tool's output schema from the clients that would
// refuse the whole list for it. It fails only when ctx ends.
func (s *server) vetOutputSchema(ctx context.Context, c *catalogue, origin *tools.Origin) error {
	output := wire.Member(origin.Definition, "outputSchema")
	if output == nil {
		return nil
	}
	compiled, err := s.compile(ctx, output)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err == nil {
		err = compiled.Portable()
	}
	switch without := wire.DeleteMember(origin.Definition, "outputSchema"); {
	case err != nil:
		c.note("tool %.80q is served without its outputSchema: %v", origin.Tool, err)
		origin.Definition = without
	case describesObject(output):
		origin.LegacyDefinition = wire.ReplaceMember(origin.Definition, "outputSchema", asObjectSchema(output))
	default:
		origin.LegacyDefinition = without
	}
	return nil
}

// compile runs on the installation's bounded pool. Work on one schema cannot be
// interrupted, so cancellation is checked on either side of it.
func (n *Installation) compile(ctx context.Context, raw jsontext.Value) (*schema.Schema, error) {
	if raw == nil {
		return nil, errors.New("it is missing")
	}
	if err := n.compilers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer n.compilers.Release(1)
	if err := n.checkpoint(ctx); err != nil {
		return nil, err
	}
	compiled, err := schema.Compile(raw)
	if err != nil {
		return nil, err
	}
	return compiled, n.checkpoint(ctx)
}
