package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patternd/patternd/app/server"
	"github.com/patternd/patternd/ui/connect"
)

type connectCmd struct {
	Client  string `arg:"" enum:"claude,codex,cursor,vscode,copilot,gemini,hermes,claude-ai,chatgpt" help:"One of ${enum}."`
	Surface string `enum:",public,private,admin,team" default:"" placeholder:"NAME" help:"public, private, admin or team. Default: public when it is on, otherwise team."`
	Bearer  *bool  `negatable:"" help:"On the team surface, send a named token instead of signing in. Default: on where PATTERND_TOKEN is set."`
	Stdio   bool   `help:"Have the client start 'patternd stdio' itself, with no server."`
	Hooks   bool   `help:"Print the client's hook file. With --surface team or --base-url, the hook also asks that server."`

	addressFlags
}

var caveats = map[connect.Caveat]string{
	connect.Unreachable:  "It calls from the internet, so the server needs a public https address: give that as --base-url.\n",
	connect.AsksForToken: "VS Code's default chat leaves out a server that asks for its token. For that chat, use: patternd connect copilot\n",
}

// Run prints the text to paste on standard output, and the advice around it on
// standard error. It never prints a token.
func (c *connectCmd) Run(p *process) error {
	target, err := c.target(p)
	if err != nil {
		return err
	}
	setup, err := c.setup(p, target)
	if err != nil {
		return err
	}
	if setup.File != "" {
		fmt.Fprintf(p.stderr, "Add this to %s:\n", setup.File)
	} else if setup.Form != "" {
		fmt.Fprintf(p.stderr, "In %s, paste this under %s:\n", connect.Title(c.Client), setup.Form)
	}
	if _, err := fmt.Fprintln(p.stdout, setup.Text); err != nil {
		return err
	}
	if setup.Variable != "" {
		fmt.Fprintf(p.stderr, "Set %s to the token, where the client runs.\n", setup.Variable)
	}
	switch {
	case setup.Login != "":
		fmt.Fprintf(p.stderr, "Then sign in with: %s\n", setup.Login)
	case setup.SignIn:
		fmt.Fprintln(p.stderr, "The client asks you to sign in when it first connects.")
	case target.Surface == "team" && (!c.Hooks || setup.Variable != ""):
		fmt.Fprintln(p.stderr, "Make one on the server with: patternd token create NAME")
	}
	if setup.SignIn && !connect.IsHosted(c.Client) {
		fmt.Fprintln(p.stderr, "To send PATTERND_TOKEN instead, as a machine does, add --bearer.")
	}
	fmt.Fprint(p.stderr, caveats[setup.Caveat])
	return nil
}

func (c *connectCmd) setup(p *process, target connect.Target) (connect.Setup, error) {
	if !c.Hooks {
		return connect.Snippet(c.Client, target)
	}
	if c.Surface == "team" || c.BaseURL != "" { // the server has the libraries
		return connect.Hooks(c.Client, strings.TrimSuffix(target.URL, server.SurfacePrefix+target.Surface))
	}
	var libraries []string
	for _, spec := range p.sources {
		if spec.Path == "" && !strings.HasPrefix(spec.Location(), "file:") && connect.FitsHook(spec.String()) {
			libraries = append(libraries, spec.String())
		} else if spec.Path != "." {
			fmt.Fprintf(p.stderr, "The library %s is left out, since the file must work on any machine. Name it in PATTERND_LIBRARY, where the client runs.\n", spec.Name)
		}
	}
	return connect.Hooks(c.Client, "", libraries...)
}

func (c *connectCmd) target(p *process) (connect.Target, error) {
	if c.Stdio {
		command, err := stdioCommand(p)
		return connect.Target{Command: command}, err
	}
	base, err := c.baseURL(c.Addr)
	if err != nil {
		return connect.Target{}, err
	}
	surface := c.Surface
	if surface == "" {
		surface = "team"
		if c.publicIsOn(p) {
			surface = "public"
		}
	}
	return connect.Target{Surface: surface, URL: base.String() + server.SurfacePrefix + surface, SignIn: surface == "team" && !c.bearerIsOn()}, nil
}

// bearerIsOn keeps the token's set-up for whoever has put a token in place.
func (c *connectCmd) bearerIsOn() bool {
	if c.Bearer != nil {
		return *c.Bearer
	}
	return os.Getenv(connect.TokenVariable("team")) != "" && !connect.IsHosted(c.Client)
}

// stdioCommand names the same sources from any folder, without credentials.
func stdioCommand(p *process) ([]string, error) {
	self, err := os.Executable()
	command := []string{self, "stdio"}
	for _, spec := range p.sources {
		if spec.Path != "" && err == nil {
			spec.Path, err = filepath.Abs(spec.Path)
		}
		command = append(command, "--library", spec.String())
	}
	return command, err
}
