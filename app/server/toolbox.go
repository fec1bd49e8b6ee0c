package server

import (
	"context"
	"log/slog"
	"runtime/debug"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/tools/skills"
	"github.com/patternd/patternd/tools/upstream"
)

// ToolboxConfig says where a Toolbox gets its tools.
type ToolboxConfig struct {
	Version string

	LoadLibrary func() (*library.Library, error)
	Index       func(*library.Library) *patterns.Service
	// WatchLibrary reports each reload until its context ends. It is nil for a
	// library that cannot change.
	WatchLibrary func(context.Context, func(*library.Library))

	MCPConfig []string // the files that declare the servers to install
	Limits    upstream.Limits
	LoginDir  string // the folder of the sign-ins to them

	// Early opens the toolbox without waiting for its optional servers.
	Early bool
}

// A Toolbox is the six pattern tools plus the installed ones: what the team
// surface, `stdio` and `call` serve.
type Toolbox struct {
	Patterns *patterns.Service
	Registry *tools.Registry

	config    ToolboxConfig
	installed *upstream.Installation
}

// OpenToolbox loads the library and starts the configured servers. The caller
// closes it.
func OpenToolbox(ctx context.Context, config ToolboxConfig) (*Toolbox, error) {
	box := &Toolbox{config: config}
	if err := box.loadLibrary(); err != nil {
		return nil, err
	}
	return box, box.install(ctx)
}

func (b *Toolbox) loadLibrary() error {
	defer collectGarbageLess()()
	lib, err := b.config.LoadLibrary()
	if err != nil {
		return err
	}
	b.Patterns = b.config.Index(lib)
	b.Registry, err = tools.NewRegistry(b.Patterns.Tools()...)
	return err
}

// collectGarbageLess suits a load, whose heap only grows: at the usual pace, the collector would mark it a dozen times.
// At a slower one still, what stays is scattered over more pages.
func collectGarbageLess() (restore func()) {
	const percent = 200
	usual := debug.SetGCPercent(percent)
	if usual < 0 || usual > percent {
		debug.SetGCPercent(usual)
	}
	return func() { debug.SetGCPercent(usual) }
}

// FollowEdits reloads the library and the servers' configuration until ctx ends.
func (b *Toolbox) FollowEdits(ctx context.Context) {
	go b.installed.Follow(ctx, b.config.MCPConfig...)
	b.releaseMemory()
	if b.config.WatchLibrary == nil {
		return
	}
	b.config.WatchLibrary(ctx, func(lib *library.Library) {
		b.Patterns.Replace(lib)
		slog.Info("library reloaded", "cards", len(lib.Cards), "version", lib.Version)
		b.releaseMemory()
	})
}

// releaseMemory gives back what a load used, which an idle process would keep for minutes.
func (b *Toolbox) releaseMemory() {
	b.Patterns.Library().Compact()
	debug.FreeOSMemory()
}

// Endpoint describes a server of the whole toolbox.
func (b *Toolbox) Endpoint(observer mcp.Observer) mcp.Config {
	maxBytes := mcp.DefaultMaxBytes
	if b.config.Limits.RequestBytes > maxBytes {
		const envelopeBytes = 64 << 10
		maxBytes = b.config.Limits.RequestBytes + envelopeBytes
	}
	return mcp.Config{
		Registry:        b.Registry,
		Observer:        observer,
		Identity:        mcp.Identity{Name: "patternd", Version: b.config.Version},
		Instructions:    patterns.Instructions,
		RegistryVersion: b.Patterns.Version,
		Content:         b.Patterns,
		Skills:          skills.New(b.Patterns.Library),
		Listens:         true,
		Starting:        b.installed.Settled(),
		MaxBytes:        maxBytes,
	}
}

// install starts the configured servers and adds their tools.
func (b *Toolbox) install(ctx context.Context) error {
	config, err := upstream.Load(b.config.MCPConfig...)
	if err != nil {
		return err
	}
	for _, note := range config.Notes {
		slog.Warn(note)
	}
	install := upstream.Install
	if b.config.Early {
		install = upstream.Start
	}
	b.installed, err = install(ctx, config, b.Registry, b.config.Limits, upstream.WithLogins(b.config.LoginDir))
	return err
}

// Close stops the installed servers.
func (b *Toolbox) Close() {
	logFailure("stopping the installed servers failed", b.installed.Close())
}
