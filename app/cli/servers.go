package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/tools/upstream"
	"github.com/patternd/patternd/tools/wire"
)

type serversCmd struct {
	List   serversListCmd   `cmd:"" help:"List the declared MCP servers. Starts nothing."`
	Check  serversCheckCmd  `cmd:"" help:"Connect to each, and show its tools and grants. Exits with 1 if serving would fail."`
	Login  serversLoginCmd  `cmd:"" help:"Sign in to a server that uses OAuth."`
	Logout serversLogoutCmd `cmd:"" help:"Forget the sign-in to a server."`
}

type serversListCmd struct {
	configFlags
	JSON bool `env:"-" help:"Print JSON."`
}

type serversCheckCmd struct {
	upstreamFlags
	JSON bool `env:"-" help:"Print JSON."`
}

// load reads the files, and tells of any that holds no servers.
func (f configFlags) load(p *process, asJSON bool) (*upstream.Config, error) {
	config, err := upstream.Load(f.MCPConfig...)
	if err != nil {
		return nil, err
	}
	out := p.stdout
	if asJSON {
		out = p.stderr
	} else if len(f.MCPConfig) == 0 {
		fmt.Fprintln(out, "No servers are declared. Name a configuration file with --mcp-config FILE.")
	}
	for _, note := range config.Notes {
		fmt.Fprintln(out, note+".")
	}
	return config, nil
}

func (c *serversListCmd) Run(p *process) error {
	config, err := c.load(p, c.JSON)
	if err != nil {
		return err
	}
	servers := config.Declarations()
	if c.JSON {
		return printServersJSON(p.stdout, servers)
	}
	if len(servers) == 0 {
		return nil
	}
	table := newTable(p.stdout)
	fmt.Fprintln(table, "NAME\tTRANSPORT\tENABLED\tREQUIRED\tARGS")
	for _, server := range servers {
		fmt.Fprintf(table, "%s\t%s\t%t\t%t\t%s\n", shellWords(server.Name), shellWords(string(server.Transport)), server.Enabled, server.Required, shellWords(server.Args...))
	}
	return table.Flush()
}

func (c *serversCheckCmd) Run(p *process) error {
	config, err := c.load(p, c.JSON)
	if err != nil {
		return err
	}
	servers, failure := upstream.Check(p.ctx, config, upstream.Limits(c.Limits), upstream.WithLogins(p.loginDir()))
	switch {
	case servers == nil:
	case c.JSON:
		err = printServersJSON(p.stdout, servers)
	default:
		err = printChecked(p.stdout, servers)
	}
	return errors.Join(failure, err)
}

func printServersJSON[T upstream.Declaration | upstream.ServerStatus](w io.Writer, servers []T) error {
	_, err := fmt.Fprintf(w, `{"servers":%s}`+"\n", wire.Encode(servers))
	return err
}

func printChecked(w io.Writer, servers []upstream.ServerStatus) error {
	table := newTable(w)
	for _, server := range servers {
		fmt.Fprintf(table, "%s (%s): %s", shellWords(server.Name), shellWords(string(server.Transport)), server.Status)
		if server.Revision != "" {
			fmt.Fprintf(table, ", revision %s", server.Revision)
		}
		fmt.Fprintln(table)
		if server.Diagnostic != "" || server.Revision != "" && len(server.Tools) == 0 {
			fmt.Fprintf(table, "  %s\n", cmp.Or(server.Diagnostic, "no tools"))
		}
		for i, tool := range server.Tools {
			fmt.Fprintf(table, "  %s\t--grant %s\n", tool, shellWords(server.Grants[i]))
		}
		if server.Prompts+server.Resources > 0 {
			fmt.Fprintf(table, "  %s, %s\t--grant %s\n", text.Count(server.Prompts, "prompt"), text.Count(server.Resources, "resource"), shellWords(server.Name+".*"))
		}
	}
	return table.Flush()
}

// shellWords joins texts for a terminal, quoting any that is not one plain word.
func shellWords(texts ...string) string {
	shown := make([]string, len(texts))
	for i, word := range texts {
		if shown[i] = text.ShellWord(word); strings.ContainsFunc(word, func(c rune) bool { return !unicode.IsPrint(c) }) {
			shown[i] = strconv.Quote(word)
		}
	}
	return strings.Join(shown, " ")
}
