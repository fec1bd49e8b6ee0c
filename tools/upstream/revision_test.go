//go:build unix

package upstream

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"github.com/patternd/patternd/tools/testutil"
	"github.com/patternd/patternd/tools/upstream/config"
	"github.com/patternd/patternd/tools/upstream/internal/child"
)

// A setting is everything that a revision might depend on.
type setting struct {
	server      Server
	environ     []string
	definitions []string
}

func (s setting) revision() string {
	var command child.Command
	if s.server.Transport == Stdio {
		command = testutil.Must(s.server.Process(s.environ))
	}
	var definitions []jsontext.Value
	for _, definition := range s.definitions {
		definitions = append(definitions, jsontext.Value(definition))
	}
	return revision(&s.server, command, definitions)
}

func TestRevisionFollowsTheBindingAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	testutil.Symlink(t, self, filepath.Join(dir, "a", "run"))
	testutil.Symlink(t, self, filepath.Join(dir, "b", "run"))
	word := rapid.StringMatching(`[a-z]{1,6}`)

	rapid.Check(t, func(t *rapid.T) {
		args, env, extra := rapid.SliceOf(rapid.String()).Draw(t, "args"), rapid.MapOf(word, rapid.String()).Draw(t, "env"), word.Draw(t, "extra")
		dialect := rapid.SampledFrom([]config.Dialect{config.ClaudeCode, config.Codex, config.VSCode}).Draw(t, "dialect")
		transport := rapid.SampledFrom([]Transport{Stdio, HTTP}).Draw(t, "transport")
		fresh := func() setting {
			return setting{
				Server{
					Name: "s", Dialect: dialect, Transport: transport, Command: "run", Args: slices.Clone(args), Dir: dir, Env: maps.Clone(env),
					URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"X-Key": "1"}, DisabledTools: []string{"x", "y"},
				},
				[]string{"PATH=" + dir + "/a"},
				[]string{`{"name":"a","inputSchema":{"maximum":9007199254740993}}`, `{"name":"b"}`},
			}
		}
		type changes = map[string]func(*setting)
		harmless := changes{
			"ambient variable": func(s *setting) { s.environ = append(s.environ, extra+"=1", "HOME=/"+extra) },
			"longer PATH":      func(s *setting) { s.environ[0] = "PATH=/" + extra + "-absent:" + dir + "/a:" + dir + "/b" },
			"spelling":         func(s *setting) { s.server.Command = "./a//run" },
			"rotated token":    func(s *setting) { s.server.Headers = map[string]string{"x-key": extra} },
			"order of policy":  func(s *setting) { slices.Reverse(s.server.DisabledTools) },
			"order of tools":   func(s *setting) { slices.Reverse(s.definitions) },
			"order of members": func(s *setting) { s.definitions[0] = `{"inputSchema": {"maximum": 9007199254740993}, "name": "a"}` },
		}
		material := changes{
			"namespace": func(s *setting) { s.server.Name += extra },
			"schema":    func(s *setting) { s.definitions[0] = strings.Replace(s.definitions[0], "993", "992", 1) },
			"denied":    func(s *setting) { s.server.DisabledTools = []string{"xy"} },
			"allowed":   func(s *setting) { s.server.EnabledTools = []string{} },
		}
		maps.Copy(material, map[Transport]changes{
			Stdio: {
				"executable": func(s *setting) { s.environ[0] = "PATH=" + dir + "/b" },
				"target":     func(s *setting) { s.server.Command = self },
				"arguments":  func(s *setting) { s.server.Args = append(s.server.Args, "") },
				"variable":   func(s *setting) { s.server.Env["X"+extra] = "" },
				"passed":     func(s *setting) { s.server.PassEnv = []string{extra} },
				"directory":  func(s *setting) { s.server.Dir += "/a" },
				"dialect":    func(s *setting) { s.server.Dialect = config.Cursor },
			},
			HTTP: {
				"transport":   func(s *setting) { s.server.Transport = SSE },
				"url":         func(s *setting) { s.server.URL += extra },
				"header name": func(s *setting) { s.server.Headers[extra] = "" },
			},
		}[transport])

		base := fresh().revision()
		for wantSame, changes := range map[bool]changes{true: harmless, false: material} {
			for name, change := range changes {
				changed := fresh()
				change(&changed)
				if same := changed.revision() == base; same != wantSame {
					t.Errorf("%s: same revision = %v", name, same)
				}
			}
		}
	})
}
