package e2e

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const (
	routesCard = `---
tier: light
title: Routes
summary: Routes validate their input.
applies_to: [api/**]
invariants: [A route never trusts its caller.]
rules:
  - {id: no-log, languages: [ts], pattern: 'console\.log', message: It logs., fix: Use the logger.}
  - {id: tx, paths: [], multiline: true, pattern: 'tx\(\s*async', requires: timeout, message: No time limit.}
---
`
	brokenRoute = "console.log(1)\ntx(\n  async\n"
	wroteRoute  = `{"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":"api/a.ts","content":"x"}}`
)

func TestHookHearsTheSameFromEverySource(t *testing.T) {
	t.Parallel()
	handbook := writeTree(t, map[string]string{"patterns/routes.md": routesCard, "patternd.yaml": "name: Handbook\n"})
	pack := filepath.Join(t.TempDir(), "team.zip")
	mustRun(t, onLibrary(handbook, "library", "pack", pack))
	s := serve(t, launch{args: []string{"--library", handbook, "--public"}})
	token := []string{"PATTERND_TOKEN=" + s.createToken(t, "dev")}
	hook := func(files map[string]string, env []string, args ...string) string {
		files["api/a.ts"] = brokenRoute
		return mustRun(t, launch{args: append([]string{"hook", "claude"}, args...), env: env, dir: writeTree(t, files), stdin: wroteRoute})
	}

	own := hook(map[string]string{"patterns/routes.md": routesCard}, nil)
	wantText(t, own, "api/a.ts:1: error `no-log`: It logs.", "Fix: Use the logger.", "Card: routes", "api/a.ts:2: error `tx`", "never trusts its caller")
	for name, got := range map[string]string{
		"a folder":           hook(map[string]string{}, nil, "--library", handbook),
		"a pack":             hook(map[string]string{}, nil, "--library", pack),
		"a server":           hook(map[string]string{}, token, "--server", s.url),
		"a server of itself": hook(map[string]string{"patterns/routes.md": routesCard}, token, "--server", s.url+"/api/mcp/team/"),
	} {
		if got != own {
			t.Errorf("%s:\n got %swant %s", name, got, own)
		}
	}
	wantText(t, hook(map[string]string{}, []string{"PATTERND_TOKEN=wrong"}, "--server", s.url), "refused PATTERND_TOKEN")
	wantText(t, hook(map[string]string{}, nil, "--server", s.url), "PATTERND_TOKEN is not set")
	const readGuide = `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"patternd://guide?path=api/a.ts"}}`
	wantText(t, s.post(t, "public", "", readGuide).body, "-32002")
	if got := hook(map[string]string{}, nil); got != "" {
		t.Errorf("without a library: %s", got)
	}
}

func TestHookFindsInstructionsDeepInTheTreeAndOutlivesABrokenRule(t *testing.T) {
	t.Parallel()
	root := writeTree(t, map[string]string{
		"a/b/c/d/api/a.ts": brokenRoute, "a/b/c/d/AGENTS.md": "# Routes\n\nKeep handlers thin.",
		"a/b/c/.cursor/rules/x/api.mdc": "---\nglobs: '*.ts'\n---\nValidate the body.",
		"snippet-rules.json":            `{"rules":[{"id":"broken","pattern":"(","message":"m"},{"id":"no-log","pattern":"log","message":"m"}]}`,
	})
	got := mustRun(t, launch{args: []string{"hook", "claude"}, dir: root, stdin: strings.Replace(wroteRoute, "api/", "a/b/c/d/api/", 1)})
	wantText(t, got, "Keep handlers thin.", "Validate the body.", "`no-log`", "rule broken: pattern")
}

func TestHookNeverFails(t *testing.T) {
	t.Parallel()
	root := writeTree(t, map[string]string{"api/a.ts": brokenRoute, "snippet-rules.json": "{"})
	for _, args := range []string{
		"hook", "hook claude", "hook emacs", "hook claude --nope", "--nope hook copilot", "hook cursor extra", "hook claude --server",
		"hook claude --library-refresh=-1s",
		"hook claude --log-level loud", "hook claude --library missing", "hook claude --server nonsense",
	} {
		got := run(t, launch{args: strings.Fields(args), dir: root, stdin: wroteRoute})
		if got.code != 0 || got.stdout != "" && !json.Valid([]byte(got.stdout)) || !strings.Contains(got.stderr, "could not fully check") {
			t.Errorf("%s: %+v", args, got)
		}
	}
	for _, flag := range []string{"--nope", "--library-refresh=-1s"} {
		if got := run(t, launch{args: []string{"token", "create", "hook", flag}}); got.code != 2 {
			t.Errorf("another command: %+v", got)
		}
	}
}

func TestHookFilesAreFitToCommit(t *testing.T) {
	t.Parallel()
	commandField := regexp.MustCompile(`"(?:command|bash)": ("[^"]*")`)
	for _, client := range []string{"claude", "codex", "cursor", "gemini", "copilot"} {
		for server, flags := range map[string][]string{
			"": nil, " --server https://tools.example/p": {"--base-url", "https://tools.example/p"},
			" --library hb=https://git.example/hb.git#main": {"--library", filepath.Dir(binary(t)), "--library", "hb=https://ci:the-token@git.example/hb.git#main"},
		} {
			file := mustRun(t, launch{args: append([]string{"connect", client, "--hooks"}, flags...), env: []string{"PATTERND_TOKEN=the-token"}})
			wantNoText(t, file, "the-token", filepath.Dir(binary(t)))
			var command string
			if err := json.Unmarshal([]byte(commandField.FindStringSubmatch(file)[1]), &command); err != nil || !json.Valid([]byte(file)) {
				t.Fatalf("%v: %s", err, file)
			}
			wantText(t, command, "patternd hook "+client+server+" ")
			withoutPatternd := exec.CommandContext(t.Context(), "sh", "-c", command)
			withoutPatternd.Env = []string{"PATH=" + t.TempDir()}
			if out, err := withoutPatternd.Output(); err != nil || len(out) > 0 {
				t.Errorf("%s: %v: %s", command, err, out)
			}
		}
	}
}

func TestLintUsesTheRepositorysOwnRules(t *testing.T) {
	t.Parallel()
	root := writeTree(t, map[string]string{
		".git/HEAD": "", "patterns/routes.md": routesCard, "api/a.ts": brokenRoute, "web/a.ts": "console.log(1)",
		"db/1.sql": "CREATE TABLE t (id integer PRIMARY KEY AUTOINCREMENT); SELECT * FROM t;",
	})
	const want = "api/a.ts:1: It logs. Use the logger. [error no-log]\napi/a.ts:2: No time limit. [error tx]\n"
	if got := run(t, launch{args: []string{"library", "lint", "."}, dir: root}); got.code != 1 || got.stdout != want {
		t.Errorf("got %+v", got)
	}
	wantText(t, run(t, launch{args: []string{"library", "lint", "--format=github"}, dir: filepath.Join(root, "api")}).stdout, "::error file=api/a.ts,line=1,")
	wantText(t, run(t, launch{args: []string{"library", "lint", filepath.Join(root, "api")}}).stdout, "[error no-log]")
}

func TestLintNeedsRulesButNoFileThatTheyApplyTo(t *testing.T) {
	t.Parallel()
	lint := lintTree(t, map[string]string{"README.md": "nap()"})
	if got := lint("README.md", "--format=sarif"); got.code != 0 || !strings.Contains(got.stderr, "Nothing to check") || !strings.Contains(got.stdout, `"results": []`) {
		t.Errorf("got %+v", got)
	}
	for name, content := range map[string]string{"snippet-rules.json": `{"rules":[]}`, "patterns/a.md": "---\ntier: light\ntitle: A\nsummary: B.\n---\n"} {
		empty := writeTree(t, map[string]string{name: content, "a.go": ""})
		if got := run(t, launch{args: []string{"library", "lint"}, dir: empty}); got.code != 1 || !strings.Contains(got.stderr, "library has no rules") {
			t.Errorf("%s: %+v", name, got)
		}
	}
	wantText(t, run(t, launch{args: []string{"library", "lint"}, dir: writeTree(t, map[string]string{"a.go": ""})}).stderr, "built-in", "Checked 1 file")
}

func TestUnknownRuleKeyIsReportedAndTheRuleStillRuns(t *testing.T) {
	t.Parallel()
	root := writeTree(t, map[string]string{
		"snippet-rules.json": `{"rules":[{"id":"a","$comment":"","multilines":true,"pattern":"nap","message":"No."}]}`, "a.go": "nap",
	})
	const report = `snippet-rules.json:1: rule a: unknown key "multilines"; did you mean multiline?`
	for command, want := range map[string]string{"check": report, "lint": "a.go:1: No."} {
		got := run(t, launch{args: []string{"library", command, "--library", "."}, dir: root})
		wantText(t, got.stdout+got.stderr, report, want)
		wantNoText(t, got.stdout+got.stderr, "$comment")
	}
}
