package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// timings holds a median for each feature and size, in the order first timed.
type timings struct {
	names   []string
	medians map[string][]time.Duration
}

func (t *timings) add(name string, took time.Duration) {
	if t.medians[name] == nil {
		t.names = append(t.names, name)
	}
	t.medians[name] = append(t.medians[name], took)
}

func (t *timings) time(name string, runs int, do func(run int)) {
	took := make([]time.Duration, runs)
	for run := range runs {
		began := time.Now()
		do(run)
		took[run] = time.Since(began)
	}
	t.add(name, median(took))
}

// tour times every feature, one request at a time, at the usual size and at ten
// times the cards, rules, capabilities, snippet and log.
func (b *bench) tour() {
	t := &timings{medians: map[string][]time.Duration{}}
	for _, scale := range []int{1, 10} {
		b.tourAt(t, scale)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "median ms\t%d cards\t%d cards\tgrowth\n", usualCards, 10*usualCards)
	for _, name := range t.names {
		small, large := t.medians[name][0].Seconds()*1e3, t.medians[name][1].Seconds()*1e3
		fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%.1f×\n", name, small, large, large/small)
	}
	check(table.Flush())
}

// A feature is varied requests of one kind.
type feature struct {
	name  string
	calls []rpc
}

// features covers the six tools, their main arguments and the skills extension.
func (c *corpus) features(scale int) []feature {
	var excerpts, traces, plans, reworded, atPath, rulesOfPath, inHandbook, skills []rpc
	cards := len(c.reads)
	capability := func(i int) string { return "capability " + word(uint64(100*cards+i%cards)) }
	for i := range usualCards {
		var wanted []string
		for j := range 2 * scale {
			wanted = append(wanted, capability(i*scale+7*j))
		}
		excerpts = append(excerpts, rpc{"get_file_excerpt", fmt.Sprintf(`{"path":"src/card-%d.go#Run"}`, i*scale)})
		traces = append(traces, rpc{"trace_capability", fmt.Sprintf(`{"capability":%q}`, wanted[0])})
		plans = append(plans, rpc{"recommend_emulation_plan", fmt.Sprintf(`{"capabilities":%s}`, encode(wanted))})
		query, path := strings.TrimSuffix(c.searches[i*scale].arguments, "}"), fmt.Sprintf(`"path":"src/part%d/a.go"}`, i%20)
		also := []string{wanted[0], word(uint64(i)) + " " + word(uint64(3*i)), word(uint64(5*i)) + " " + word(uint64(7*i))}
		reworded = append(reworded, rpc{"search_patterns", fmt.Sprintf(`%s,"also":%s}`, query, encode(also))})
		atPath, rulesOfPath = append(atPath, rpc{"search_patterns", query + "," + path}), append(rulesOfPath, rpc{"search_patterns", "{" + path})
		inHandbook = append(inHandbook, rpc{"search_patterns", query + `,"library":"handbook"}`})
		skills = append(skills, rpc{"skills/get", fmt.Sprintf(`{"uri":"skill://card-%d/SKILL.md"}`, i*scale/10*10)})
	}
	snippet := strings.Repeat("result, err := step(ctx, \"work\") // and more\n", 40*scale) + "old10(x)\n"
	validate := rpc{"validate_snippet", fmt.Sprintf(`{"language":"go","snippet":%s}`, encode(snippet))}
	all := []feature{{"search with also", reworded}, {"search with path", atPath}, {"path alone", rulesOfPath}, {"search in one source", inHandbook}}
	for _, calls := range [][]rpc{c.searches, c.reads, excerpts, traces, plans, {validate}, {listTools}, {{"skills/list", "{}"}}, skills} {
		all = append(all, feature{calls[0].name, calls})
	}
	return all
}

var demoCalls = []rpc{
	{"get_mcp_page_state", "{}"}, {"set_mcp_page_message", `{"message":"Hello."}`}, {"set_mcp_page_color", `{"color":"red"}`},
	{"reset_mcp_page_state", "{}"}, {"get_mcp_page_history", `{"limit":50}`},
}

func (b *bench) tourAt(t *timings, scale int) {
	c := b.generate(scale * usualCards)
	echo := b.echoServers(scale, 0)
	p := b.startPatternd(c.sources(), echo, "PATTERND_ADMIN_PASSWORD="+adminPassword)
	defer p.stop()
	t.add("serve: start", p.startup)
	must(p.load(overHTTP("public", "", false, c.searches...), b.conns, time.Duration(scale)*time.Second))
	b.tourTools(t, p, c, scale, echo)
	admin := p.signIn()
	for _, page := range append(slices.Clone(adminPages), "/metrics", "/healthz") {
		t.time("GET "+page, 21, func(int) { admin.get(page) })
	}
	t.time("an edit, until it is served", 5, func(run int) { admin.addCard(c, c.library, fmt.Sprint("added-", run)) })
	client := p.connect()
	t.time("an OAuth refresh", 21, func(int) { client.refresh() })
	b.tourCommands(t, p, c, echo)
}

func (b *bench) tourTools(t *timings, p *process, c *corpus, scale int, echo string) {
	const runs = 400
	conn := must(dial(p.address))
	defer conn.Close()
	stdio := b.patternd(p.data, "stdio", "--library", c.sources())
	stdio.Env = append(stdio.Env, echo)
	in, out := must(stdio.StdinPipe()), must(stdio.StdoutPipe())
	check(stdio.Start())
	answers := bufio.NewReaderSize(out, 1<<20)

	for _, modern := range []bool{false, true} {
		label := func(name, transport string) string {
			return fmt.Sprintf("%s: %s, %s", name, transport, map[bool]string{false: "legacy", true: "modern"}[modern])
		}
		for _, f := range append(c.features(scale), feature{"an installed tool", []rpc{echoCall}}) {
			requests := overHTTP("team", p.token, modern, f.calls...)
			t.time(label(f.name, "HTTP"), runs, func(run int) { check(conn.do(requests[run%len(requests)])) })
			t.time(label(f.name, "stdio"), runs, func(run int) {
				must(io.WriteString(in, f.calls[run%len(f.calls)].body(modern)+"\n"))
				if answer := must(answers.ReadSlice('\n')); !bytes.Contains(answer, []byte(`"result"`)) {
					fail("%s: unexpected answer %.200q", f.name, answer)
				}
			})
		}
		for _, call := range demoCalls {
			request := overHTTP("admin", adminToken, modern, call)[0]
			t.time(label(call.name, "HTTP"), 40*scale, func(int) { check(conn.do(request)) })
		}
	}
	check(errors.Join(in.Close(), stdio.Wait()))
}

func (b *bench) tourCommands(t *timings, p *process, c *corpus, echo string) {
	const edited = "src/card-1.go"
	check(os.WriteFile(filepath.Join(c.library, edited), []byte("package src\n\nfunc Run() {\n\told10(x)\n}\n"), 0o600))
	for _, command := range []string{
		"version", "connect claude", `call get_pattern {"id":"card-1"}`, "library check", "library list --json", "library pack NEW.zip",
		"library eval QUERIES", "library lint src", "library lint --changed HEAD", "hook claude", "gaps", "library list --library HANDBOOK",
		"servers list", "servers check",
		"token create NAME", "token list", "token revoke NAME", "backup NEW.db",
	} {
		t.time("patternd "+command, 5, func(run int) {
			fill := strings.NewReplacer("NEW", fmt.Sprint(p.data, "-", run), "QUERIES", c.queriesFile,
				"HANDBOOK", "file://"+c.handbook, "NAME", fmt.Sprint("name-", run))
			args := strings.Fields(command)
			for i := range args {
				args[i] = fill.Replace(args[i])
			}
			cmd := b.patternd(p.data, append(args, "--library", c.library)...)
			cmd.Dir, cmd.Stdin = c.library, strings.NewReader(fmt.Sprintf(
				`{"session_id":"s%d","cwd":%q,"hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":%q}}`, run, c.library, edited))
			if args[0] == "servers" {
				cmd.Env = append(cmd.Env, echo)
			}
			out, err := cmd.CombinedOutput()
			if judges := args[0] == "hook" || slices.Contains(args, "lint"); err != nil || judges && !bytes.Contains(out, []byte("rule-10")) {
				fail("patternd %s: unexpected output (%v): %.500s", command, err, out)
			}
		})
	}
}
