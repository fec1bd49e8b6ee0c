// Package cli is the patternd command line: its commands, flags and environment.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/patternd/patternd/tools/library/source"
)

type commandLine struct {
	globalFlags

	Serve   serveCmd   `cmd:"" default:"withargs" help:"Serve MCP over HTTP, and the admin pages. The default command."`
	Stdio   stdioCmd   `cmd:"" help:"Serve the tools over standard input and output. Opens no database."`
	Call    callCmd    `cmd:"" help:"Call one tool and print its answer. Exits with 1 on a tool error."`
	Connect connectCmd `cmd:"" help:"Print the set-up for an MCP client."`
	Hook    hookCmd    `cmd:"" help:"Answer a coding agent's after-edit hook with findings and guidance. Always exits with 0."`
	Servers serversCmd `cmd:"" help:"List or check the MCP servers that --mcp-config declares."`
	Library libraryCmd `cmd:"" help:"Check, list, start, pack and test a library."`
	Gaps    gapsCmd    `cmd:"" help:"List what agents asked for and did not find, as the Usage page shows it."`
	Token   tokenCmd   `cmd:"" help:"Manage the named tokens of /api/mcp/team."`
	Admin   adminCmd   `cmd:"" help:"Manage the admin sign-in."`
	Backup  backupCmd  `cmd:"" help:"Copy the database to a new file, also while serving."`
	Version versionCmd `cmd:"" help:"Print the version."`
}

// globalFlags may stand before or after any command.
type globalFlags struct {
	Libraries      []string      `name:"library" sep:"none" placeholder:"[NAME=]SOURCE" help:"A folder, a registry JSON file, a .zip, or a git URL with an optional #REF. Repeat it for several. Default: the built-in library."`
	LibraryRefresh time.Duration `default:"5m" placeholder:"DURATION" help:"How often git sources are fetched; 0 for only at the start. Default: ${default}."`
	Data           string        `placeholder:"DIR" help:"Folder for patternd.db and fetched sources. Default: patternd in the user's data folder."`
	LogLevel       string        `enum:"debug,info,warn,error" default:"info" help:"One of ${enum}."`
	LogFormat      string        `enum:"text,json" default:"text" help:"One of ${enum}."`

	sources []source.Spec // of Libraries; none for the built-in library
}

// process is what a command may use of the world around it.
type process struct {
	globalFlags

	ctx     context.Context // ends at the first interrupt or termination signal
	stdin   io.Reader
	stdout  io.Writer
	stderr  io.Writer
	builtin fs.FS
	began   time.Time

	followed *source.Set // nil until a server has loaded them
}

// errReported makes the process exit with status 1 after a command has printed
// its own account of the failure.
var errReported = errors.New("failure already reported")

// Main runs the command that os.Args names and returns the exit status.
// builtin holds the built-in library.
func Main(builtin fs.FS) int {
	runtime.MemProfileRate = 0 // nothing reads the profile, whose table takes a megabyte
	// An empty line in an environment file means the default, not "".
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value == "" && strings.HasPrefix(name, "PATTERND_") {
			_ = os.Unsetenv(name)
		}
	}
	var line commandLine
	parser := kong.Must(&line,
		kong.Name("patternd"),
		kong.Description("Teach coding agents your team's way of building software, over MCP."),
		kong.DefaultEnvars("PATTERND"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	command, err := parser.Parse(os.Args[1:])
	if err != nil && refuseHook(os.Args[1:], err) {
		return 0
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "patternd: %v\nRun 'patternd --help' for the commands and flags.\n", err)
		return 2
	}
	slog.SetDefault(line.logger(os.Stderr))

	ctx, stop := catchSignals()
	defer stop()

	p := &process{globalFlags: line.globalFlags, ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, builtin: builtin, began: time.Now()}
	defer p.closeSources()

	switch err := command.Run(p); {
	case err == nil:
		return 0
	case errors.Is(err, errReported), readerLeft(err):
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "patternd: interrupted")
	default:
		fmt.Fprintf(os.Stderr, "patternd: %v\n", err)
	}
	return 1
}

// readerLeft reports whether err only says that, as with `| head`, nobody reads
// standard output any more.
func readerLeft(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE)
}

// catchSignals returns a context that ends when the process is asked to stop.
func catchSignals() (context.Context, context.CancelFunc) {
	// Otherwise a write to a closed standard output or error would kill the
	// process before it had stopped the installed servers. signal.Ignore would be
	// inherited by them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stopping := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		stopping = append(stopping, syscall.SIGHUP)
	}
	return signal.NotifyContext(context.Background(), stopping...)
}

func (f globalFlags) logger(w io.Writer) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(f.LogLevel)) // the flag's enum admits only valid names
	options := &slog.HandlerOptions{Level: level}
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
