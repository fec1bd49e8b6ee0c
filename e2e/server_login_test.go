package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

// protectedServer is another patternd, whose team surface wants OAuth, with a
// token to sign in with and the file that installs it.
func protectedServer(t *testing.T) (remote *server, token, config string) {
	remote = serve(t, launch{})
	dir := writeTree(t, map[string]string{"mcp.json": `{"mcpServers":{"hub":{"url":"` + remote.url + `/api/mcp/team"}}}`})
	return remote, remote.createToken(t, "gateway"), filepath.Join(dir, "mcp.json")
}

func storedTokens(t *testing.T, data string) (tokens []string) {
	files, _ := filepath.Glob(filepath.Join(data, "logins", "*.json"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for _, match := range regexp.MustCompile(`_token":"([^"]+)"`).FindAllSubmatch(content, -1) {
			tokens = append(tokens, string(match[1]))
		}
	}
	if len(tokens) != 2 {
		t.Fatalf("%d tokens are stored", len(tokens))
	}
	return tokens
}

func TestTheAdminSignsInToAnInstalledServer(t *testing.T) {
	t.Parallel()
	remote, token, config := protectedServer(t)
	gateway := launch{args: []string{"--mcp-config", config}, env: browserEnv}
	s := serve(t, gateway)
	caller := s.createToken(t, "laptop", "hub.*")
	search := func() toolAnswer {
		return s.call(t, "team", caller, "hub__search_patterns", `{"query":"background jobs"}`)
	}

	b := signedInTab(t, s)
	b.visit(s.url + "/admin/servers")
	wantText(t, b.text("main"), "Needs sign-in", "HTTP 401")
	b.press("Sign in")
	b.press("Deny")
	wantText(t, b.text("main"), "The sign-in to the server failed.", "access_denied")
	b.press("Sign in")
	b.fill("token", token)
	b.press("Allow")
	b.wantPath("/admin/servers")
	wantText(t, b.text("main"), "Ready", "signed in")
	wantText(t, search().text, "`background-jobs`")

	s.stop(t)
	wantNoText(t, b.MustHTML()+s.stderr.String(), storedTokens(t, s.data)...)
	gateway.data = s.data
	s = serve(t, gateway)
	wantText(t, search().text, "`background-jobs`")

	mustRun(t, launch{args: []string{"token", "revoke", "gateway"}, data: remote.data})
	wantText(t, search().text, "HTTP 401", "servers login")
}

func TestServersLoginReachesARunningServer(t *testing.T) {
	t.Parallel()
	_, token, config := protectedServer(t)
	s := serve(t, launch{args: []string{"--mcp-config", config}})
	caller := s.createToken(t, "laptop", "hub.*")
	servers := func(args ...string) launch {
		return launch{args: slices.Concat([]string{"servers"}, args, []string{"--mcp-config", config}), data: s.data, env: []string{"BROWSER=true"}}
	}
	wantText(t, run(t, servers("login", "hob")).stderr, `no server is named "hob"`)

	output, address := &transcript{}, regexp.MustCompile(`(http://\S+)\n`)
	login := servers("login", "hub").command(t)
	login.Stdout, login.Stderr = output, output
	if err := login.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the page's address", func() bool { return address.MatchString(output.String()) })
	b := openTab(t)
	b.visit(address.FindStringSubmatch(output.String())[1])
	b.fill("token", token)
	b.press("Allow")
	if err := login.Wait(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	wantNoText(t, output.String(), storedTokens(t, s.data)...)
	eventually(t, "the server's next try", func() bool {
		return !s.call(t, "team", caller, "hub__search_patterns", `{"query":"background jobs"}`).isError
	})

	wantText(t, mustRun(t, servers("check")), "ready")
	mustRun(t, servers("logout", "hub"))
	wantText(t, mustRun(t, servers("check")), "failed", "servers login")
}
