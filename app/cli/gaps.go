package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/patternd/patternd/app/telemetry"
	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/ui/gaps"
)

type gapsCmd struct {
	JSON   bool   `name:"json" help:"Print JSON."`
	Period string `enum:"24h,7d,30d" default:"30d" help:"One of ${enum}. Default: ${default}."`
}

type listedGap struct {
	Topic      string    `json:"topic"`
	Asks       int       `json:"asks"`
	Callers    int       `json:"callers"`
	Status     string    `json:"status"`
	Lane       string    `json:"lane"`
	LastAsked  time.Time `json:"last_asked"`
	Wordings   []string  `json:"wordings,omitempty"`
	AnsweredBy string    `json:"answered_by,omitzero"`
}

func (c gapsCmd) Run(p *process) error {
	list, err := c.read(p)
	if errors.Is(err, store.ErrNoDatabase) {
		fmt.Fprintf(p.stderr, "No server has used %s yet. Name another folder with --data.\n", p.dataDir())
	} else if err != nil {
		return err
	}
	var listed []listedGap
	for _, g := range list.Gaps {
		listed = append(listed, listedGap{g.Topic, g.Asks, g.Callers, g.Status(), g.Lane(), g.LastAt.Truncate(time.Second), g.Wordings, g.AnsweredBy})
	}
	if c.JSON {
		return p.printJSON(struct {
			Gaps     []listedGap `json:"gaps"`
			HeldBack int         `json:"held_back"`
		}{listed, list.HeldBack})
	}
	return printGaps(p, listed, list.HeldBack)
}

func (c gapsCmd) read(p *process) (gaps.List, error) {
	latestAsksWritten := time.After(telemetry.WriteDelay)
	st, err := store.OpenExisting(p.ctx, p.dataDir())
	if err != nil {
		return gaps.List{}, err
	}
	defer st.Close()
	var library *patterns.Service
	if len(p.sources) > 0 {
		lib, err := p.loadLibrary()
		if err != nil {
			return gaps.List{}, err
		}
		library = p.index(lib)
	}
	if served, err := st.HasServer(p.ctx); err != nil {
		return gaps.List{}, err
	} else if served {
		<-latestAsksWritten
	}
	return gaps.Read(p.ctx, st, library, c.Period)
}

func printGaps(p *process, listed []listedGap, heldBack int) error {
	table := newTable(p.stdout)
	if len(listed) == 0 {
		fmt.Fprintln(table, "No gaps to show.")
	} else {
		fmt.Fprintln(table, "ASKS\tCALLERS\tSTATUS\tLANE\tLAST ASKED\tTOPIC")
	}
	for _, g := range listed {
		fmt.Fprintf(table, "%d\t%d\t%s\t%s\t%s\t%s\n", g.Asks, g.Callers, g.Status, g.Lane, g.LastAsked.Format(time.DateOnly), g.Topic)
	}
	if heldBack > 0 {
		fmt.Fprintf(table, "Questions held back until more callers ask: %d\n", heldBack)
	}
	return table.Flush()
}
