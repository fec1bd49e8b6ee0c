package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/patternd/patternd/tools/patterns"
)

type libraryEvalCmd struct {
	File string `arg:"" name:"QUERIES.jsonl" help:"One {\"query\", \"also\", \"expect\": [card ids or files]} a line, or - for standard input. An empty list expects a refusal."`
}

func (c libraryEvalCmd) Run(p *process) error {
	queries, err := p.readInput(c.File)
	if err != nil {
		return err
	}
	lib, err := p.loadLibrary()
	if err != nil {
		return err
	}
	cases, err := patterns.ParseEvalCases(c.File, []byte(queries), lib)
	if err != nil {
		return err
	}
	report := p.index(lib).Evaluate(cases)
	for _, miss := range report.Misses {
		writeMiss(p.stdout, miss)
	}
	return writeEvalFigures(p.stdout, report)
}

func writeMiss(out io.Writer, miss patterns.EvalMiss) {
	verdict := "answered, but should be refused"
	if len(miss.Expect) > 0 {
		verdict = strings.Join(miss.Expect, " or ") + " is not listed"
		if miss.Rank > 0 {
			verdict = fmt.Sprintf("%s is at rank %d", strings.Join(miss.Expect, " or "), miss.Rank)
		}
		if miss.Refused {
			verdict = "refused; " + verdict
		}
	}
	if len(miss.Listed) > 0 {
		verdict += "; got " + strings.Join(miss.Listed, ", ")
	}
	fmt.Fprintf(out, "miss, line %d: %q\n    %s\n", miss.Line, miss.Query, verdict)
}

// writeEvalFigures comes last, so that a long list of misses does not scroll it away.
func writeEvalFigures(out io.Writer, r patterns.EvalReport) error {
	if len(r.Misses) > 0 {
		fmt.Fprintln(out)
	}
	table := newTable(out)
	share := func(label string, part, whole int) {
		if whole > 0 {
			fmt.Fprintf(table, "%s\t%.1f%% (%d of %d)\n", label, 100*float64(part)/float64(whole), part, whole)
		}
	}
	fmt.Fprintf(table, "queries\t%d (%d answerable, %d unanswerable)\n", r.Answerable+r.Unanswerable, r.Answerable, r.Unanswerable)
	share("hit@1", r.First, r.Answerable)
	share("hit@3", r.InFirstThree, r.Answerable)
	share("shown", r.Shown, r.Quoted)
	if r.Answerable > 0 {
		fmt.Fprintf(table, "MRR@10\t%.3f\n", r.ReciprocalRanks/float64(r.Answerable))
	}
	share("refused, answerable", r.RefusedAnswerable, r.Answerable)
	share("refused, unanswerable", r.RefusedUnanswerable, r.Unanswerable)
	fmt.Fprintf(table, "misses\t%d\n", len(r.Misses))
	return table.Flush()
}
