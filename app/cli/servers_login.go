package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/tools/upstream"
	"github.com/patternd/patternd/tools/upstream/login"
)

type serverAccountFlags struct {
	Name string `arg:"" help:"The server's name in the configuration."`
	configFlags
}

type serversLoginCmd struct {
	serverAccountFlags
	Timeout time.Duration `env:"-" default:"10m" help:"Time to finish in the browser."`
}

type serversLogoutCmd struct{ serverAccountFlags }

// loginDir is the folder of the sign-ins to installed servers.
func (p *process) loginDir() string { return filepath.Join(p.dataDir(), "logins") }

func (f serverAccountFlags) account(p *process) (*login.Account, error) {
	config, err := upstream.Load(f.MCPConfig...)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(config.Servers, func(s upstream.Server) bool { return s.Name == f.Name })
	switch {
	case i < 0:
		return nil, fmt.Errorf("no server is named %q; name the file that declares it with --mcp-config FILE", f.Name)
	case len(config.Servers[i].Problems) > 0:
		return nil, fmt.Errorf("server %q: %s", f.Name, strings.Join(config.Servers[i].Problems, "; "))
	case !config.Servers[i].SignsIn():
		return nil, fmt.Errorf("server %q takes no sign-in: it is a program, has an Authorization header, or has OAuth switched off", f.Name)
	}
	return login.NewAccount(p.loginDir(), &config.Servers[i]), nil
}

func (c *serversLoginCmd) Run(p *process) error {
	account, err := c.account(p)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(p.ctx, c.Timeout)
	defer cancel()
	pasted := make(chan string)
	go func() {
		for lines := bufio.NewScanner(p.stdin); lines.Scan(); {
			pasted <- strings.TrimSpace(lines.Text())
		}
	}()
	err = account.SignInLocally(ctx, func(page string) {
		fmt.Fprintf(p.stdout, "Open this page to sign in:\n\n  %s\n\nIf your browser is on another machine, paste here the address that it fails to load at the end.\n", text.OneLine(page))
		openBrowser(page)
	}, pasted)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the sign-in was not finished within %v", c.Timeout)
	case err != nil:
		return fmt.Errorf("signing in to %q: %w", c.Name, err)
	}
	_, err = fmt.Fprintf(p.stdout, "Signed in to %s. Every patternd with this data folder now uses the sign-in.\n", shellWords(c.Name))
	return err
}

// openBrowser is a convenience: the page's address has been printed.
func openBrowser(page string) {
	opener := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
	command := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), opener, "xdg-open")), page)
	_ = exec.Command(command[0], command[1:]...).Start()
}

func (c *serversLogoutCmd) Run(p *process) error {
	account, err := c.account(p)
	if err != nil {
		return err
	}
	return account.SignOut(p.ctx)
}
