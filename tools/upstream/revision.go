package upstream

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/upstream/config"
	"github.com/patternd/patternd/tools/upstream/internal/child"
)

// revision identifies what a grant on this server amounts to: these tool
// definitions, under this name and policy, behind this launcher or URL.
// Inherited variables and header values are left out, so that neither a new
// shell nor a rotated token changes it.
func revision(s *Server, command child.Command, definitions []jsontext.Value) string {
	digest := sha256.New()
	field := func(values ...string) { fmt.Fprintf(digest, "%q\n", values) }
	set := func(values []string) { field(slices.Compact(slices.Sorted(slices.Values(values)))...) }

	field(s.Name, string(s.Transport), fmt.Sprint(s.EnabledTools == nil))
	set(s.EnabledTools)
	set(s.DisabledTools)
	for _, filter := range s.Filters {
		field(fmt.Sprint(filter))
	}
	if s.Transport == Stdio {
		field(string(s.Dialect), command.Path, command.Dir)
		field(command.Args...)
		field(config.EnvironList(s.Env)...)
		set(s.PassEnv)
		set(s.UnsetEnv)
	} else {
		field(s.URL)
		var names []string
		for name := range s.Headers {
			names = append(names, strings.ToLower(name))
		}
		set(names)
	}

	// Servers that build their lists from hash maps order them anew at each start.
	canonical := make([]string, len(definitions))
	for i, definition := range definitions {
		definition = definition.Clone()
		_ = definition.Format(jsontext.ReorderRawObjects(true)) // fails only for invalid JSON
		canonical[i] = string(definition)
	}
	set(canonical)
	return hex.EncodeToString(digest.Sum(nil)[:16])
}
