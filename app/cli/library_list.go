package cli

import (
	"bufio"
	"cmp"
	"fmt"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/text"
)

type libraryListCmd struct {
	JSON bool `env:"-" help:"Print JSON."`
}

type listedCard struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Tier    string `json:"tier"`
	Source  string `json:"source"`
	Library string `json:"library"`
}

func (c libraryListCmd) Run(p *process) error {
	lib, err := p.loadLibrary()
	if err != nil {
		return err
	}
	listing := struct {
		Cards   []listedCard   `json:"cards"`
		Skipped []library.Skip `json:"skipped"`
	}{Skipped: lib.Skipped}
	for _, card := range lib.Cards {
		listing.Cards = append(listing.Cards, listedCard{card.ID, card.Title, card.Tier, card.Source, cmp.Or(card.Library, "built-in")})
	}

	printNotices(p, lib.Notices)
	if c.JSON {
		return p.printJSON(listing)
	}
	out := bufio.NewWriter(p.stdout)
	table := newTable(out)
	fmt.Fprintln(table, "ID\tTIER\tTITLE\tSOURCE")
	for _, card := range listing.Cards {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", card.ID, card.Tier, text.OneLine(card.Title), text.OneLine(card.Source))
	}
	fmt.Fprintln(table)
	for _, skip := range listing.Skipped {
		fmt.Fprintln(table, "skipped", library.Problem{File: skip.Path, Message: skip.Reason.Text})
	}
	fmt.Fprintln(table, describeLibrary(lib))
	return cmp.Or(table.Flush(), out.Flush())
}
