package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

// A race is one kind of work and the servers that do it, patternd first.
type race struct {
	work     string
	requests [][]byte
	servers  []*process
	samples  map[*process][]sample
}

// compare runs patternd and its peers in turn, round after round, so that a
// noisy moment hits them alike.
func (b *bench) compare() {
	c := b.corpus()
	echo := b.echoServers(1, 0)
	ours := b.startPatternd(c.library, echo)
	defer ours.stop()
	definitions := ours.definitions()
	servers := []*process{ours}
	for _, name := range []string{"mcp-go", "official", "net/http", "mcp-go-proxy"} {
		peer := b.startPeer(name, definitions)
		defer peer.stop()
		servers = append(servers, peer)
	}
	time.Sleep(time.Second) // until start-up is over
	idle := map[*process]float64{}
	for _, p := range servers {
		idle[p] = p.megabytes("VmRSS")
	}

	races := []*race{
		{work: "search_patterns", requests: overHTTP("public", "", b.modern, c.searches...), servers: servers[:4]},
		{work: "get_pattern", requests: overHTTP("public", "", b.modern, c.reads...), servers: servers[:3]},
		{work: "tools/list", requests: overHTTP("public", "", b.modern, listTools), servers: servers[:3]},
		{work: "installed tool", requests: overHTTP("team", ours.token, b.modern, echoCall), servers: []*process{ours, servers[4]}},
	}
	for _, r := range races {
		r.samples = map[*process][]sample{}
	}
	for range b.rounds {
		for _, r := range races {
			for _, p := range r.servers {
				r.samples[p] = append(r.samples[p], must(p.load(r.requests, b.conns, b.duration)))
			}
		}
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Medians of %d rounds of %s, %d connections, GOGC=%s\n\n", b.rounds, b.duration, b.conns, b.gogc)
	fmt.Fprintln(table, "work\tserver\trequests/s\tCPU µs\tp99 ms\tpatternd's lead: requests/s\tCPU\tp99")
	for _, r := range races {
		r.print(table)
	}
	fmt.Fprintln(table, "\nserver\tidle MB\tpeak MB")
	for _, p := range servers {
		fmt.Fprintf(table, "%s\t%.0f\t%.0f\n", p.name, idle[p], p.megabytes("VmHWM"))
	}
	fmt.Fprintln(table)
	check(table.Flush())
	ours.verifyLog()
	b.timeStarts()
}

var echoCall = rpc{"s0__echo", `{"text":"hello"}`}

// definitions is the JSON array of the six tools.
func (p *process) definitions() string {
	c := must(dial(p.address))
	defer c.Close()
	p.sent++
	check(c.do(overHTTP("public", "", false, listTools)[0]))
	var answer struct {
		Result struct{ Tools json.RawMessage }
	}
	check(json.Unmarshal(c.body, &answer))
	return string(answer.Result.Tools)
}

func (r *race) print(table *tabwriter.Writer) {
	var ours sample
	for i, p := range r.servers {
		s := sample{
			perSecond: medianOf(r.samples[p], func(s sample) float64 { return s.perSecond }),
			cpu:       medianOf(r.samples[p], func(s sample) time.Duration { return s.cpu }),
			p99:       medianOf(r.samples[p], func(s sample) time.Duration { return s.p99 }),
		}
		fmt.Fprintf(table, "%s\t%s\t%.0f\t%.1f\t%.1f\t", r.work, p.name, s.perSecond, s.cpu.Seconds()*1e6, s.p99.Seconds()*1e3)
		if i == 0 {
			ours = s
			fmt.Fprintln(table, "\t\t")
		} else {
			fmt.Fprintf(table, "%.2f×\t%.2f×\t%.2f×\n", ours.perSecond/s.perSecond, float64(s.cpu)/float64(ours.cpu), float64(s.p99)/float64(ours.p99))
		}
	}
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func medianOf[T cmp.Ordered](samples []sample, pick func(sample) T) T {
	values := make([]T, len(samples))
	for i, s := range samples {
		values[i] = pick(s)
	}
	return median(values)
}

// timeStarts times first starts, each with a new database and the built-in
// library.
func (b *bench) timeStarts() {
	slow := b.echoServers(16, 500*time.Millisecond)
	for _, start := range []struct{ what, setting string }{
		{"alone", "PATTERND_MCP_CONFIG="},
		{"with 16 servers that each take 500 ms", slow},
	} {
		var took []time.Duration
		for range b.rounds {
			p := b.startPatternd("", start.setting)
			p.stop()
			took = append(took, p.startup)
		}
		fmt.Printf("First start %s: %s\n", start.what, median(took).Round(time.Millisecond))
	}
}
