package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools"
)

type tokenCmd struct {
	Create tokenCreateCmd `cmd:"" help:"Make a token for /api/mcp/team and print it, once."`
	List   tokenListCmd   `cmd:"" help:"List the tokens, their grants and their last use."`
	Revoke tokenRevokeCmd `cmd:"" help:"End a token. A running server refuses it at once."`
}

type tokenCreateCmd struct {
	Name  string   `arg:"" help:"Who or what will use it."`
	Grant []string `env:"-" placeholder:"SERVER.TOOL" help:"An installed tool that it may call, or 'SERVER.*' for all of a server's tools, future ones too. Repeatable. Default: none."`
}

func (c tokenCreateCmd) Run(p *process) error {
	grants, err := tools.ParseGrants(c.Grant...)
	if err != nil {
		return err
	}
	st, err := store.Open(p.ctx, p.dataDir())
	if err != nil {
		return err
	}
	defer st.Close()

	secret, err := st.CreateToken(p.ctx, c.Name, grants.Names())
	if errors.Is(err, store.ErrTokenExists) {
		return fmt.Errorf("a token named %q exists: revoke it first, or choose another name", c.Name)
	} else if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(p.stdout, secret); err != nil {
		// Nobody has the secret, so the token should not hold on to its name.
		return errors.Join(err, st.RevokeToken(p.ctx, c.Name))
	}
	fmt.Fprintf(p.stderr, "Created token %q in %s. It is not shown again.\n", c.Name, p.dataDir())
	for _, grant := range grants.Names() {
		if server, wildcard := strings.CutSuffix(grant, ".*"); wildcard {
			fmt.Fprintf(p.stderr, "%s covers every tool of %s, including future ones.\n", grant, server)
		}
	}
	return nil
}

type tokenListCmd struct{}

func (tokenListCmd) Run(p *process) error {
	var tokens []store.Token
	st, err := store.OpenExisting(p.ctx, p.dataDir())
	if err == nil {
		defer st.Close()
		tokens, err = st.Tokens(p.ctx)
	}
	if err != nil && !errors.Is(err, store.ErrNoDatabase) {
		return err
	}
	if len(tokens) == 0 {
		fmt.Fprintf(p.stderr, "No tokens in %s. Make one with: patternd token create NAME\n", p.dataDir())
		return nil
	}

	table := newTable(p.stdout)
	fmt.Fprintln(table, "NAME\tSTATE\tCREATED\tLAST USED\tGRANTS")
	for _, token := range tokens {
		state, used := "active", "never"
		if !token.RevokedAt.IsZero() {
			state = "revoked " + token.RevokedAt.Format(time.RFC3339)
		}
		if !token.LastUsedAt.IsZero() {
			used = token.LastUsedAt.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.Name, state, token.CreatedAt.Format(time.RFC3339), used,
			cmp.Or(strings.Join(token.Grants, ", "), "none"))
	}
	return table.Flush()
}

type tokenRevokeCmd struct {
	Name string `arg:"" help:"As 'patternd token list' shows it."`
}

func (c tokenRevokeCmd) Run(p *process) error {
	st, err := store.OpenExisting(p.ctx, p.dataDir())
	if err != nil {
		return err
	}
	defer st.Close()

	err = st.RevokeToken(p.ctx, c.Name)
	if errors.Is(err, store.ErrNoToken) {
		// The argument is not repeated: it may be the secret itself.
		return fmt.Errorf("%w: 'patternd token list' shows the names in %s", err, p.dataDir())
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(p.stdout, "Revoked token %q.\n", c.Name)
	return err
}
