package main

import (
	"bufio"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	_ "modernc.org/sqlite"
)

const (
	adminToken    = "bench-admin-0123456789abcdefghijklmnopqrstuv"
	privateToken  = "bench-private-0123456789abcdefghijklmnopqrst"
	metricsToken  = "bench-metrics-0123456789abcdefghijklmnopqrst"
	adminPassword = "a password for the benchmark"
)

// A process is a running server.
type process struct {
	name    string
	cmd     *exec.Cmd
	address string
	startup time.Duration // until it announced its address
	sent    int           // requests to its MCP surfaces

	data, token string // patternd's folder and a named token
}

var announcement = regexp.MustCompile(`is serving at http://(\S+)`)

func (b *bench) start(name string, cmd *exec.Cmd) *process {
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "GOGC="+b.gogc), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} // even if the benchmark is killed
	stdout := must(cmd.StdoutPipe())
	began := time.Now()
	check(cmd.Start())
	p := &process{name: name, cmd: cmd}
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	p.startup = time.Since(began)
	match := announcement.FindStringSubmatch(line)
	if match == nil {
		p.stop()
		fail("%s did not start: %q", name, line)
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	p.address = match[1]
	return p
}

func (b *bench) startPeer(name string, args ...string) *process {
	return b.start(name, exec.Command(b.self, append([]string{"peer", name}, args...)...))
}

// patternd prepares a command of the binary. The limiter is on, with a limit
// that no run reaches, and the telemetry budget is as high.
func (b *bench) patternd(data string, args ...string) *exec.Cmd {
	cmd := exec.Command(b.binary, args...)
	cmd.Env = append(os.Environ(), "PATTERND_DATA="+data, "PATTERND_ADDR=127.0.0.1:0", "PATTERND_PUBLIC=true", "PATTERND_LOG_LEVEL=warn",
		"PATTERND_RATE_LIMIT_PUBLIC=1000000000", "PATTERND_RATE_LIMIT_TOKEN=1000000000", "PATTERND_TELEMETRY_DAILY_ROWS=1000000000",
		"MCP_TELEMETRY_SALT=bench-salt", "MCP_ADMIN_TOKEN="+adminToken, "MCP_PRIVATE_TOKEN="+privateToken, "PATTERND_METRICS_TOKEN="+metricsToken)
	return cmd
}

// startPatternd serves a library from a new data folder.
func (b *bench) startPatternd(library string, env ...string) *process {
	data := must(os.MkdirTemp(b.scratch, "data"))
	return b.startPatterndIn(data, library, env...)
}

func (b *bench) startPatterndIn(data, library string, env ...string) *process {
	cmd := b.patternd(data, "serve", "--library", library)
	cmd.Env = append(cmd.Env, env...)
	p := b.start("patternd", cmd)
	token := output(b.patternd(data, "token", "create", "bench", "--grant", "s0.*"))
	p.data, p.token = data, strings.TrimSpace(string(token))
	return p
}

// echoServers declares trivial stdio servers s0, s1, … and any others, that each take
// delay to start. It returns the setting that installs them, which depends only on count and delay.
func (b *bench) echoServers(count int, delay time.Duration, others ...string) string {
	type entry struct {
		Command  string   `json:"command"`
		Args     []string `json:"args"`
		Required bool     `json:"required"`
	}
	servers := map[string]entry{}
	for i := range count {
		others = append(others, "s"+strconv.Itoa(i))
	}
	for _, name := range others {
		servers[name] = entry{b.self, []string{"peer", "echo", delay.String()}, true}
	}
	path := b.write(fmt.Sprintf("servers-%d-%s.json", count, delay), encode(map[string]map[string]entry{"mcpServers": servers}))
	return "PATTERND_MCP_CONFIG=" + path
}

func encode[T any](value T) []byte { return must(json.Marshal(value)) }

func (p *process) stop() {
	if p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		_ = p.cmd.Wait() // a peer dies of the signal
	}
}

func (p *process) proc(file string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	return string(content)
}

// cpu is the user and system time so far, without children.
func (p *process) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	_, rest, _ := strings.Cut(p.proc("stat"), ") ")
	var user, system int64
	if fields := strings.Fields(rest); len(fields) > 12 {
		_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	}
	return time.Duration(user+system) * tick
}

// megabytes reads VmRSS (resident now) or VmHWM (at most so far).
func (p *process) megabytes(field string) float64 {
	_, rest, _ := strings.Cut(p.proc("status"), field+":")
	var kilobytes float64
	_, _ = fmt.Sscan(rest, &kilobytes)
	return kilobytes / 1024
}

func openDatabase(data string) *sql.DB {
	return must(sql.Open("sqlite", filepath.Join(data, "patternd.db")+"?_pragma=busy_timeout(10000)"))
}

// verifyLog stops patternd and checks that every request has a row of its own.
func (p *process) verifyLog() {
	p.stop()
	db := openDatabase(p.data)
	defer db.Close()
	var rows, arrivals int
	check(db.QueryRow("SELECT count(*), coalesce(sum(observed_count), 0) FROM call_log").Scan(&rows, &arrivals))
	if rows != p.sent || arrivals != p.sent {
		fail("sent %d requests, but call_log has %d rows that count %d", p.sent, rows, arrivals)
	}
	fmt.Printf("call_log has one row for each of %d requests.\n", p.sent)
}
