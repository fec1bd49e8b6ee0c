package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/patternd/patternd/tools/testutil"
)

var testLoader = Loader{Dir: "/work", LookupEnv: func(name string) (string, bool) {
	value, ok := map[string]string{
		"HOME": "/home/me", "TEAM": "blue", "HOOK": "https://h.example/in", "EMPTY": "", "AGAIN": "${TEAM}", "API_TOKEN": "hunter2", "NPM_TOKEN": "npm", "MCP_INPUT_DB_NAME": "shop",
	}[name]
	return value, ok
}}

func parse(text string) ([]Server, error) { return parseWith(testLoader, text) }

func parseWith(l Loader, text string) ([]Server, error) {
	s := l.source("config")
	if err := s.load([]byte(text)); err != nil {
		return nil, err
	}
	config, err := combine([]*source{s})
	if err != nil {
		return nil, err
	}
	return config.Servers, nil
}

// describe shows what is set in each server, one to a line.
func describe(servers []Server) string {
	var lines []string
	for _, s := range servers {
		line := fmt.Sprint(s.Name, " ", s.Dialect, " ", s.Transport, " ", s.Command+s.URL)
		for _, part := range []struct {
			set  bool
			text string
		}{
			{len(s.Args) > 0, fmt.Sprintf("%q", s.Args)},
			{s.Dir != "" && s.Dir != "/work", "in " + s.Dir},
			{len(s.Env) > 0, fmt.Sprint(s.Env)},
			{len(s.Headers) > 0, fmt.Sprint(s.Headers)},
			{s.Disabled, "disabled"},
			{s.WhyDisabled != "", s.WhyDisabled},
			{s.Required, "required"},
			{s.StartupTimeout > 0, fmt.Sprint("start ", s.StartupTimeout)},
			{s.CallTimeout > 0, fmt.Sprint("call ", s.CallTimeout)},
			{s.EnabledTools != nil, fmt.Sprint("only ", s.EnabledTools)},
			{s.DisabledTools != nil, fmt.Sprint("not ", s.DisabledTools)},
			{s.Problems != nil, "PROBLEM " + strings.Join(s.Problems, "; ")},
			{s.Notes != nil, "NOTE " + strings.Join(s.Notes, "; ")},
		} {
			if part.set {
				line += " " + part.text
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

var dialectCases = []struct{ name, text, want string }{
	{"empty file", "", ""},
	{"no servers", `{"theme":"dark","mcpServers":null,"servers":[]}`, ""},
	{"comments and trailing commas", "// mine\n{\"mcpServers\":{/* x */\"_note\":\"hi\",\"a b/ü\":{\"command\":\"run\",\"args\":[\"//x\",8080,true,],},},} // end",
		`a b/ü claude-code stdio run ["//x" "8080" "true"]`},
	{"Claude variables", `{"mcpServers":{"a":{"command":"${BIN:-run}","args":["${TEAM:-x}","<${EMPTY:-x}>","$TEAM","${AGAIN}","${1}","${CLAUDE_PROJECT_DIR}"],"timeout":2500}}}`,
		`a claude-code stdio run ["blue" "<>" "$TEAM" "${TEAM}" "${1}" "/work"] call 2.5s`},
	{"unset variable", `{"mcpServers":{"a":{"command":"run","args":["${NONE}"],"timeout":60},"b":{"command":"run"}}}`,
		"a claude-code stdio run [\"${NONE}\"] PROBLEM variable NONE is not set\nb claude-code stdio run"},
	{"credential kept from a remote server", `{"mcpServers":{"a":{"type":"streamable-http","url":"http://h/${NPM_TOKEN}"}}}`,
		"a claude-code http http://h/ NOTE NPM_TOKEN is never sent to a remote server; copy it to a variable of another name"},
	{"Claude projects", `{"mcpServers":{"a":{"command":"user"},"b":{"command":"user"}},"projects":{"/other":{"mcpServers":{"x":{}}},"/work/":{"disabledMcpServers":["b"],"mcpServers":{"c":{"command":"local"}}}}}`,
		"a claude-code stdio user\nb claude-code stdio user disabled switched off by disabledMcpServers in FILE\nc claude-code stdio local"},
	{"plugin", `{"$schema":"x","lint":{"command":"run","cwd":"sub"},"meta":{"author":"me"}}`, "lint claude-code stdio run in /work/sub"},
	{"a manifest is no bare list", `{"name":"p","author":{"url":"http://h"}}`, ""},
	{"comment as an object", `{"mcpServers":{"_notes":{"todo":"x"},"_a":{"command":"run"}}}`, "_a claude-code stdio run"},
	{"variable left to the program", `{"mcpServers":{"a":{"command":"run","args":["Authorization:${OWN}","${TEAM}"],"env":{"OWN":"x","TEAM":"y"}}}}`,
		`a claude-code stdio run ["Authorization:${OWN}" "blue"] map[OWN:x TEAM:y]`},
	{"Desktop", `{"preferences":{},"mcpServers":{"a":{"command":"~/bin/run","env":{"N":1.0}}}}`, "a claude-desktop stdio /home/me/bin/run map[N:1.0]"},
	{"Cursor", `{"mcpServers":{"a":{"command":"${workspaceFolder}${/}run","args":["${userHome}","${workspaceFolderBasename}"]},"b":{"url":"http://h","headers":{"K":"${env:TEAM}"}}}}`,
		"a cursor stdio /work/run [\"/home/me\" \"work\"]\nb cursor http http://h map[K:blue]"},
	{"VS Code", `{"servers":{"a":{"command":"run","args":["~/x","${env:NONE}","${input:db-name}"]},"b":{"type":"sse","url":"http://h/${input:key}"}}}`,
		`a vscode stdio run ["/home/me/x" "" "shop"] NOTE variable NONE is not set, and reads as empty` + "\n" +
			"b vscode sse http://h/${input:key} PROBLEM ${input:key} asks a person for a value; set MCP_INPUT_KEY instead"},
	{"VS Code settings", `{"editor.tabSize":2,"mcp":{"servers":{"a":{"command":"run","sandboxEnabled":true}}}}`,
		"a vscode stdio run PROBLEM a sandbox is not supported, and the server is not run without one"},
	{"switches in JSON", `{"mcpServers":{"a":{"disabled":true},"b":{"command":"run","enabled":"false","required":true,"enabled_tools":[],"disabledTools":["x"]}}}`,
		"a claude-code stdio  disabled\nb claude-code stdio run disabled required only [] not [x]"},
	{"unsupported", `{"mcpServers":{"a":{"type":"ws","url":"ws://h"},"b":{"url":"http://h","oauth":{}},"c":{"url":"http://h","headersHelper":"x"},"d":{"type":"http","url":""}}}`,
		"a claude-code ws ws://h\nb claude-code http http://h\n" +
			"c claude-code http http://h PROBLEM headersHelper is not supported; set the headers from variables\nd claude-code http "},
	{"Codex", `
[mcp_servers."z.z"]
command = "run"
args = ["${TEAM}"]
startup_timeout_ms = 9000
startup_timeout_sec = 1.5
[other]
[mcp_servers.a]
url = "http://h"
bearer_token_env_var = "API_TOKEN"
env_http_headers = { T = "TEAM", U = "NONE" }
tool_timeout_sec = 7
[mcp_servers."z.z".env]
K = "v"`, "z.z codex stdio run [\"${TEAM}\"] map[K:v] start 1.5s\na codex http http://h map[Authorization:Bearer hunter2 T:blue] call 7s"},
	{"Codex inline and dotted", "[mcp_servers]\nz = { command = 'run' }\na.url = 'http://h'\na.bearer_token_env_var = 'a-pasted-token'",
		"z codex stdio run\na codex http http://h map[Authorization:Bearer ] PROBLEM bearer_token_env_var names no variable that is set"},
	{"Codex in one line", "mcp_servers = { z = { command = 'run' }, a = { command = 'run' } }", "z codex stdio run\na codex stdio run"},
}

func TestDialects(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, c := range dialectCases {
		t.Run(c.name, func(t *testing.T) {
			wide, _ := utf16.String(c.text)
			files := map[string]string{"clean.txt": c.text, "windows.toml": "\uFEFF" + strings.ReplaceAll(c.text, "\n", "\r\n"), "wide.json": wide}
			dir := testutil.WriteFiles(t, files)
			for name := range files {
				config, err := testLoader.Load(filepath.Join(dir, name))
				if err != nil {
					t.Fatal(err)
				}
				testutil.Equal(t, name, strings.ReplaceAll(describe(config.Servers), filepath.Join(dir, name), "FILE"), c.want)
			}
		})
	}
}

func TestMalformedFilesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\"mcpServers\":{\n\"a\":{}\n\"b\":{}}}":                            "line 3",
		"{\"mcpServers\":{\"a\":{\n\"env\":{\"K\":canary}}}}":                "line 2",
		"{\"mcpServers\":{\n\"a\":{\"args\":[]}}}":                           `line 2: server "a" needs a "command"`,
		"{\"mcpServers\":{\"a\":{\"command\":\"x\",\n\n\"args\":\"-y z\"}}}": `line 3: server "a" needs a list for "args"`,
		"{\"servers\":{\"a\":\n{\"type\":\"http\"}}}":                        `line 2: server "a" needs a "url"`,
		"{\"mcpServers\":\n[{\"command\":\"x\"}]}":                           "line 2: servers must be an object",
		"{\"mcpServers\":{}\n":                                               "line 2",
		"{\"mcpServers\":{\"a\":\"run\"}}":                                   `line 1: server "a" must be`,
		"\n[mcp_servers.a]\ncommand = 'x'\nurl = 'y'":                        `line 4: server "a" has both`,
		"\n[mcp_servers.a.env]\nK = 'v'":                                     `line 2: server "a" needs a "command"`,
		"[mcp_servers.a]\ncommand = 'x'\ntool_timeout_sec = -1":              "line 3",
		"[mcp_servers.a]\nenv = { K = canaryvalue }":                         "line 2",
		"[mcp_servers.a]\nurl = 'x'\nargs = []":                              `line 3: server "a" has a "url", so it cannot have "args"`,
		"[mcp_servers.a]\nurl = 'x'\nbearer_token = 'canary'":                "line 3",
		"\n[[mcp_servers]]\ncommand = 'x'":                                   "line 2: write each server as a table",
		"{\"a\":" + strings.Repeat("[", 1<<20):                               "line 1: nested",
		"mcp_servers:\n a:\n  command: x\n  args: y":                         `line 4: server "a" needs a list`,
		"mcp_servers:\n a:\n\tcommand: x":                                    "line 3",
		"mcp_servers:\n a:\n  env: {K: *canary}":                             "unknown anchor",
		"a=" + strings.Repeat("[", 1<<20):                                    "line 1: nested",
	} {
		_, err := parse(text)
		testutil.Contains(t, fmt.Sprint(err), want)
		if strings.Contains(fmt.Sprint(err), "canary") {
			t.Errorf("the error quotes a value: %v", err)
		}
	}
}

func TestLaterFilesOverrideWholeEntries(t *testing.T) {
	dir := testutil.WriteFiles(t, map[string]string{
		"user.json":            `{"disabledMcpjsonServers":["c","a"],"mcpServers":{"a":{"command":"old","args":["x"],"required":true},"b":{"command":"old"}}}`,
		"app/.mcp.json":        `{"mcpServers":{"c":{"command":"new"},"self":{"command":"patternd","args":["stdio","--mcp-config",".mcp.json"]}}}`,
		"app/.cursor/mcp.json": `{"mcpServers":{"a":{"command":"${workspaceFolder}/new"}}}`,
	})
	config, err := Loader{Dir: dir, LookupEnv: testLoader.LookupEnv}.Load("user.json", "app/.mcp.json", "app/.cursor/mcp.json")
	if err != nil {
		t.Fatal(err)
	}
	testutil.Equal(t, "servers", strings.ReplaceAll(describe(config.Servers), dir, "~"), `a cursor stdio ~/app/new in ~/app
b claude-code stdio old in ~
c claude-code stdio new in ~/app disabled switched off by disabledMcpjsonServers in user.json
self claude-code stdio patternd ["stdio" "--mcp-config" ".mcp.json"] in ~/app PROBLEM it would install the servers of this same file again, without end`)

	_, err = Loader{}.Load(filepath.Join(dir, "absent.json"))
	testutil.Contains(t, fmt.Sprint(err), "absent.json: ")
}

func TestAnEntryMayNotNameItsOwnFileInTheEnvironment(t *testing.T) {
	dir := testutil.WriteFiles(t, map[string]string{
		"a,b.json": `{"mcpServers":{"self":{"command":"patternd","args":["stdio"],"env":{"PATTERND_MCP_CONFIG":"a,b.json"}}}}`,
	})
	config := testutil.Must(Loader{Dir: dir, LookupEnv: testLoader.LookupEnv}.Load("a,b.json"))
	testutil.Contains(t, describe(config.Servers), "without end")
}

func TestLoadTellsWhatToWatchAndWhatChanged(t *testing.T) {
	dir := testutil.WriteFiles(t, map[string]string{
		"app/.vscode/mcp.json": `{"servers":{"a":{"command":"run","envFile":".env"},"b":{"command":"run"}}}`,
		"app/.vscode/new.json": "{\"servers\":{\n" + `"a":{"envFile":".env","command":"run"},"b":{"command":"run","args":["x"]}}}`,
	})
	before, _ := testLoader.Load(dir + "/app/.vscode/mcp.json")
	after, _ := testLoader.Load(dir + "/app/.vscode/new.json")
	testutil.Equal(t, "files", fmt.Sprint(before.Files), fmt.Sprint([]string{dir + "/app/.vscode/mcp.json", dir + "/app/.env"}))
	testutil.Equal(t, "workspace", before.Servers[0].Workspace, dir+"/app")
	testutil.Equal(t, "a is equal", before.Servers[0].Equal(&after.Servers[0]), true)
	testutil.Equal(t, "b is equal", before.Servers[1].Equal(&after.Servers[1]), false)
}

func TestClaudeCodeTimeoutsComeFromTheEnvironment(t *testing.T) {
	servers, _ := parseWith(Loader{Dir: "/", LookupEnv: func(name string) (string, bool) {
		return map[string]string{"MCP_TIMEOUT": "1500", "MCP_TOOL_TIMEOUT": "9000"}[name], true
	}}, `{"mcpServers":{"a":{"command":"x"}}}`)
	testutil.Equal(t, "start-up", servers[0].StartupTimeout, 1500*time.Millisecond)
	testutil.Equal(t, "call", servers[0].CallTimeout, 9*time.Second)
}

func TestDeclarationsMaskCredentials(t *testing.T) {
	for args, want := range map[string]string{
		`"--api-key","abc","--port","80"`:           "--api-key|[redacted]|--port|80",
		`"--use","x-${API_TOKEN}","--team=${TEAM}"`: "--use|x-${API_TOKEN}|--team=blue",
		`"${HOOK}","${HOME}/db","-p","${TEAM}"`:     "${HOOK}|/home/me/db|-p|${TEAM}",
		`"--db-pw","${API_TOKEN}"`:                  "--db-pw|${API_TOKEN}",
		`"postgres://app:${API_TOKEN}@db/app"`:      "postgres://app:${API_TOKEN}@db/app",
		`"--pw=${PW:-abc}"`:                         "--pw=${PW:-[redacted]}",
		`"run@latest","-p","test"`:                  "run@latest|-p|[redacted]",
		`"--token","${NONE}","--no-auth","dir"`:     "--token|${NONE}|--no-auth|dir",
	} {
		servers, err := parse(`{"mcpServers":{"a":{"command":"run","env":{"DB_PASSWORD":"test"},"args":[` + args + `]}}}`)
		if err != nil {
			t.Fatal(err)
		}
		testutil.Equal(t, args, strings.Join(servers[0].Declaration().Args, "|"), want)
	}
}

func FuzzLoad(f *testing.F) {
	for _, c := range dialectCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "envFile") || strings.Contains(text, "file:") {
			t.Skip("it would read a file of the fuzzer's choosing")
		}
		servers, err := parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "yaml: ") { // the library has no line for some
				testutil.Contains(t, err.Error(), "line ")
			}
			return
		}
		again, _ := parse(text)
		testutil.Equal(t, "second reading", describe(again), describe(servers))
		for _, server := range servers {
			if server.Name == "" || len(server.Declaration().Args) != len(server.Args) || slices.Contains(server.Problems, "") {
				t.Errorf("%+v", server)
			}
			server.Redactor(nil).Line(text)
		}
	})
}
