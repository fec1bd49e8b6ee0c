// Command bench measures the patternd binary beside its peers, on loopback.
// Run it from this folder, on Linux: it reads CPU time and memory from /proc.
package main

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// bench holds the settings of one run.
type bench struct {
	library, queries string
	rounds, conns    int
	duration         time.Duration
	gogc             string
	modern           bool

	binary  string // patternd
	self    string // this program, which is also every peer
	scratch string
}

func main() {
	defer exitOnFailure()
	if len(os.Args) > 2 && os.Args[1] == "peer" {
		runPeer(os.Args[2], os.Args[3:])
		return
	}
	var b bench
	flag.StringVar(&b.binary, "binary", "", "the patternd to measure, by its absolute path (default: build this checkout)")
	flag.StringVar(&b.library, "library", "", "the library to serve (default: a generated one)")
	flag.StringVar(&b.queries, "queries", "", "its queries, in the format of `patternd library eval`")
	flag.IntVar(&b.rounds, "rounds", 5, "interleaved rounds")
	flag.IntVar(&b.conns, "connections", 32, "concurrent connections")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "length of each measurement")
	flag.StringVar(&b.gogc, "gogc", "100", "GOGC of every server")
	flag.BoolVar(&b.modern, "modern", false, "speak protocol 2026-07-28, not 2025-11-25")
	tour := flag.Bool("tour", false, "time every tool, command and page at two sizes, instead")
	soak := flag.Duration("soak", 0, "run mixed load with reloads and backups for this long, instead")
	flag.Parse()

	runtime.GOMAXPROCS(1) // one thread of load, like wrk -t1, leaves the most for the servers
	b.self, b.scratch = must(os.Executable()), must(os.MkdirTemp("", "patternd-bench-"))
	defer os.RemoveAll(b.scratch)
	if b.binary == "" {
		b.binary = filepath.Join(b.scratch, "patternd")
		build := exec.Command("go", "-C", "../..", "build", "-o", b.binary, ".")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		output(build)
	}
	switch {
	case *tour:
		b.tour()
	case *soak > 0:
		b.soak(*soak)
	default:
		b.compare()
	}
}

// write puts a file in the scratch folder and returns its path.
func (b *bench) write(name string, content []byte) string {
	path := filepath.Join(b.scratch, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, content, 0o600))
	return path
}
