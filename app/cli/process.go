package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"text/tabwriter"

	"github.com/adrg/xdg"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/app/server"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/tools/upstream"
)

// dataDir is the folder that holds patternd.db.
func (p *process) dataDir() string {
	return cmp.Or(p.Data, filepath.Join(xdg.DataHome, "patternd"))
}

// toolboxConfig describes the tools that the flags name.
func (p *process) toolboxConfig(flags upstreamFlags) server.ToolboxConfig {
	return server.ToolboxConfig{
		Version:     version,
		LoadLibrary: p.loadLibrary,
		Index:       p.index,
		MCPConfig:   flags.MCPConfig,
		Limits:      upstream.Limits(flags.Limits),
		LoginDir:    p.loginDir(),
	}
}

// unlessStopped drops the error of a start-up that a signal cut short: being
// told to stop is no failure of a server.
func (p *process) unlessStopped(err error) error {
	if p.ctx.Err() != nil {
		return nil
	}
	return err
}

// maxInputBytes bounds a file of arguments, queries or a secret.
const maxInputBytes = 64 << 20

// readInput reads the text of a file or, for "-", of standard input. A signal
// cuts it short, and leaves the read for the process's exit to end.
func (p *process) readInput(name string) (string, error) {
	var content string
	done := make(chan error, 1)
	go func() {
		var err error
		if name == "-" {
			content, err = text.Read(p.stdin, maxInputBytes)
		} else {
			content, err = readFile(name)
		}
		done <- err
	}()
	select {
	case <-p.ctx.Done():
		return "", p.ctx.Err()
	case err := <-done:
		if errors.Is(err, text.ErrTooLarge) {
			return "", fmt.Errorf("%s is larger than %d MiB", name, maxInputBytes>>20)
		}
		return content, err
	}
}

func readFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return text.Read(file, maxInputBytes)
}

// collectGarbageRarely suits a command that is over in a moment: with a heap
// this small, the collector would take a quarter of its time.
func collectGarbageRarely() {
	debug.SetGCPercent(800)
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), 768<<20)) // or a large library would take nine times its size
}

// newTable lines up the columns that tabs separate.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func (p *process) printJSON(value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(p.stdout, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true)), value)
}
