package store

import (
	"fmt"
	"strconv"
	"strings"
)

const rowsPerInsert = 128

type textColumn struct {
	name string
	of   func(*Call) string
}

var textColumns = [...]textColumn{
	{"surface", func(c *Call) string { return c.Surface }},
	{"traffic", func(c *Call) string { return c.Traffic }},
	{"stage", func(c *Call) string { return c.Stage }},
	{"outcome", func(c *Call) string { return c.Outcome }},
	{"method", func(c *Call) string { return c.Method }},
	{"tool_name", func(c *Call) string { return c.Tool }},
	{"subject", func(c *Call) string { return c.Subject }},
	{"query_text", func(c *Call) string { return c.Query.Text }},
	{"response_text", func(c *Call) string { return c.Response }},
	{"workspace", func(c *Call) string { return c.Workspace }},
	{"requested_protocol_version", func(c *Call) string { return c.RequestedVersion }},
	{"served_protocol_version", func(c *Call) string { return c.ServedVersion }},
	{"client_family", func(c *Call) string { return c.Client.Family }},
	{"client_name", func(c *Call) string { return c.Client.Name }},
	{"client_version", func(c *Call) string { return c.Client.Version }},
	{"trace_id", func(c *Call) string { return c.TraceID }},
	{"client_key", func(c *Call) string { return c.Client.Key }},
	{"asker_key", func(c *Call) string { return c.Query.Asker }},
	{"also_text", func(c *Call) string { return c.Query.Also }},
	{"word_keys", func(c *Call) string { return c.Query.WordKeys }},
	{"registry_version", func(c *Call) string { return c.RegistryVersion }},
	{"token_id", func(c *Call) string { return idText(c.Caller.Token) }},
	{"person_id", func(c *Call) string { return idText(c.Caller.Person) }},
}

// idText is stored as an integer, or as NULL for no id.
func idText(id int64) string {
	if id == 0 {
		return ""
	}
	return strconv.FormatInt(id, 10)
}

// A callLayout inserts one batch. Binding a value costs about as much as
// storing it, so a column that is equal throughout the batch is bound once for
// each statement and not once for each row.
type callLayout struct {
	shared, varying []textColumn
	queries         map[int]string // by number of rows
	args            []any
}

func layoutOf(calls []Call) *callLayout {
	l := &callLayout{queries: map[int]string{}}
	for _, column := range textColumns {
		equal := 1
		for equal < len(calls) && column.of(&calls[equal]) == column.of(&calls[0]) {
			equal++
		}
		if equal == len(calls) {
			l.shared = append(l.shared, column)
		} else {
			l.varying = append(l.varying, column)
		}
	}
	return l
}

func (l *callLayout) query(rows int) string {
	if l.queries[rows] == "" {
		var names strings.Builder
		for _, columns := range [][]textColumn{l.shared, l.varying} {
			for _, column := range columns {
				names.WriteString(column.name + ", ")
			}
		}
		row := "(" + strings.Repeat("?,", len(l.varying)) + "?,?,?,?)"
		l.queries[rows] = fmt.Sprintf(
			"INSERT INTO call_log (%sstarted_at, gate_us, dispatch_us, total_us) SELECT %s* FROM (VALUES %s)",
			names.String(), strings.Repeat("?, ", len(l.shared)), row+strings.Repeat(","+row, rows-1))
	}
	return l.queries[rows]
}

// values is valid until the next call.
func (l *callLayout) values(calls []Call) []any {
	l.args = l.args[:0]
	for _, column := range l.shared {
		l.args = append(l.args, orNull(column.of(&calls[0])))
	}
	for i := range calls {
		c := &calls[i]
		for _, column := range l.varying {
			l.args = append(l.args, orNull(column.of(c)))
		}
		l.args = append(l.args, c.StartedAt.UnixMilli(), c.Gate.Microseconds(), c.Dispatch.Microseconds(), c.Total.Microseconds())
	}
	return l.args
}
