package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

const (
	soakSlices  = 10
	expiredRows = 500_000
)

var goroutineCount = regexp.MustCompile(`(?m)^go_goroutines (\d+)`)

// soak runs every tool on every surface while retention deletes, and beside all that
// disturb does. It fails on any answer but 200, on growing memory or goroutines, and on an inexact log.
func (b *bench) soak(total time.Duration) {
	c := b.generate(usualCards)
	echo := b.echoServers(1, 0)
	data := filepath.Join(b.scratch, "data")
	b.fillWithExpiredRows(data)
	p := b.startPatterndIn(data, c.sources(), echo, "PATTERND_LIBRARY_REFRESH=1s", "PATTERND_ADMIN_PASSWORD="+adminPassword)
	defer p.stop()
	p.sent = 1 // the recent row
	admin := p.signIn()
	client := p.connect()
	var calls []rpc
	for _, f := range c.features(1) {
		calls = append(calls, f.calls...)
	}
	requests := slices.Concat(
		overHTTP("public", "", false, calls...),
		overHTTP("admin", adminToken, true, demoCalls...),
		overHTTP("team", p.token, true, append(slices.Repeat([]rpc{echoCall}, 200), calls...)...),
		overHTTP("private", privateToken, false, c.searches[:20]...),
	)

	var memory []float64
	var goroutines []int
	for slice := range soakSlices {
		signedIn := overHTTP("team", client.Access, false, c.searches...)
		var s sample
		loaded := make(chan error, 1)
		go func() {
			var err error
			s, err = p.load(slices.Concat(requests, signedIn), b.conns, total/soakSlices)
			loaded <- err
		}()
		b.disturb(p, c, admin, client, slice)
		check(<-loaded)
		match := goroutineCount.FindStringSubmatch(admin.get("/metrics"))
		if match == nil {
			fail("/metrics has no go_goroutines")
		}
		count, _ := strconv.Atoi(match[1]) // digits
		memory, goroutines = append(memory, p.megabytes("VmRSS")), append(goroutines, count)
		fmt.Printf("%6.0f requests/s  p99 %-8s %3.0f MB  %d goroutines\n", s.perSecond, s.p99.Round(100*time.Microsecond), memory[slice], count)
	}
	const half = soakSlices / 2
	if median(memory[half:]) > 1.25*median(memory[:half]) || median(goroutines[half:]) > median(goroutines[:half])+5 {
		fail("memory or goroutines grew")
	}
	p.verifyLog()
}

// fillWithExpiredRows gives retention work to do while the load runs. It adds one
// recent row, without which the server would doubt its clock and delete nothing.
func (b *bench) fillWithExpiredRows(data string) {
	output(b.patternd(data, "token", "create", "first"))
	db := openDatabase(data)
	defer db.Close()
	must(db.Exec(`WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
		INSERT INTO call_log (started_at, surface, traffic, stage, outcome, query_text)
		SELECT iif(i = 0, ?, ? + i), 'public', 'external', 'tool', 'empty', 'an old question' FROM n`,
		expiredRows, time.Now().AddDate(0, 0, -2).UnixMilli(), time.Now().AddDate(0, 0, -100).UnixMilli()))
}

// disturb adds a card to the folder and one to the git source, swaps an installed server, and waits until each is served.
// Then it refreshes the token in use, reads every page and takes a backup.
func (b *bench) disturb(p *process, c *corpus, admin *browser, client *connection, slice int) {
	id := fmt.Sprint("added-", slice)
	b.echoServers(1, 0, id)
	admin.await("/admin/servers", id+"__echo")
	admin.addCard(c, c.library, id)
	admin.addCard(c, c.handbook, id)
	client.refresh()
	for _, page := range adminPages {
		admin.get(page)
	}
	backup := filepath.Join(b.scratch, "backup.db")
	output(b.patternd(p.data, "backup", backup))
	check(os.Remove(backup))
}
