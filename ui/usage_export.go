package ui

import (
	"encoding/csv"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/patternd/patternd/tools/text"
)

// gapsExported is for each lane.
const gapsExported = 10_000

func (h *Handler) exportGaps(req *request) error {
	period, _ := periodOf(req)
	list, err := h.cfg.Gaps.List(req.ctx(), period)
	if err != nil {
		return err
	}
	rows, exported := [][]string{{"lane", "question", "asks", "last_asked", "status", "closest_cards", "callers"}}, map[string]int{}
	for _, g := range list.Gaps {
		if exported[g.Lane()]++; exported[g.Lane()] <= gapsExported {
			rows = append(rows, h.gapOn(period, g).cells())
		}
	}
	attach(req.w, "text/csv", "patternd-gaps-"+period+".csv")
	req.w.Write([]byte("\ufeff"))       //nolint:errcheck // without the mark, Excel does not read UTF-8
	csv.NewWriter(req.w).WriteAll(rows) //nolint:errcheck // the reader has left
	return nil
}

func (g gap) cells() []string {
	var ids []string
	for _, card := range g.Closest {
		ids = append(ids, card.ID)
	}
	return []string{g.Lane(), textCell(g.Topic), strconv.Itoa(g.Asks), g.LastAt.Format(time.RFC3339), g.Status(),
		textCell(strings.Join(ids, " ")), strconv.Itoa(g.Callers)}
}

// notPlainText matches what a spreadsheet may read as a formula, a number, a date, an amount or a truth value:
// whatever does not start with a letter, and the few forms that do.
var notPlainText = text.Regexp(`(?i)^\s*([^\pL\s]|(true|false|wahr|falsch)\s*$|(` +
	`(jan|feb|m[aä]r|mrz|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]|mon|tue|wed|thu|fri|sat|sun)\pL*[\s.,/-]*)+\d|\pL{1,3}[\s$]*[\d.,]+\s*$)`)

// textCell puts an apostrophe before text that is not plain, also after a semicolon, where some
// spreadsheets start a cell. Dropping one apostrophe from each of those places gives the text back.
func textCell(cell string) string {
	parts := strings.Split(cell, ";")
	for i, part := range parts {
		if notPlainText().MatchString(part) {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

// attach makes the response a download. The name must need no escaping.
func attach(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}
