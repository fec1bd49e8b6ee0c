package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patternd/patternd/app/server"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/source"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/tools/rules/lint"
)

// AfterApply has the parser read --library. PATTERND_LIBRARY holds one source a line.
func (f *globalFlags) AfterApply() (err error) {
	if f.LibraryRefresh < 0 {
		return errors.New("--library-refresh must not be negative")
	}
	var values []string
	for _, value := range f.Libraries {
		values = append(values, strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == '\r' })...)
	}
	if f.sources, err = source.Parse(values); err != nil {
		return fmt.Errorf("--library: %w", err)
	}
	return nil
}

// openSources loads specs, or the built-in library if there are none.
func (p *process) openSources(ctx context.Context, specs []source.Spec, options source.Options) (*library.Library, error) {
	switch {
	case len(specs) == 0 && options.Check:
		return source.BuiltIn(p.builtin, library.Checking)
	case len(specs) == 0:
		return source.BuiltIn(p.builtin, library.BuiltIn)
	}
	shown := startProgress(p.stderr, p.began)
	options.DataDir, options.Refresh, options.Progress = p.dataDir(), p.LibraryRefresh, shown.update
	set, err := source.OpenAll(ctx, specs, options)
	shown.stop()
	if err != nil {
		return nil, err
	}
	if options.Follow {
		p.followed = set
	} else {
		set.Close()
	}
	return set.Library(), nil
}

// loadLibrary reads the library once, and warns of what could not be read.
func (p *process) loadLibrary() (*library.Library, error) {
	lib, err := p.openSources(p.ctx, p.sources, source.Options{})
	if err == nil {
		p.warnOfSources(lib)
		for _, problem := range lib.Problems {
			fmt.Fprintln(p.stderr, "warning:", problem)
		}
	}
	return lib, err
}

// index is the last step of a load.
func (p *process) index(lib *library.Library) *patterns.Service {
	shown := startProgress(p.stderr, p.began)
	defer shown.stop()
	shown.update("the library", "indexing")
	return patterns.NewService(lib)
}

func (p *process) warnOfSources(lib *library.Library) {
	for _, s := range lib.Sources() {
		if s.Err != nil && s.Revision == "" {
			fmt.Fprintf(p.stderr, "warning: %s is left out: %v\n", s.Name, s.Err)
		} else if s.Err != nil {
			fmt.Fprintf(p.stderr, "warning: %s is served from its last good copy: %v\n", s.Name, s.Err)
		}
	}
}

// followLibrary has a server load the library, and then follow its changes.
func (p *process) followLibrary(config server.ToolboxConfig, public bool) server.ToolboxConfig {
	if len(p.sources) == 0 {
		return config
	}
	config.LoadLibrary = func() (*library.Library, error) {
		lib, err := p.openSources(p.ctx, p.sources, source.Options{Follow: true, Public: public})
		if err == nil {
			p.followed.Log()
		}
		return lib, err
	}
	config.WatchLibrary = func(ctx context.Context, reloaded func(*library.Library)) { p.followed.Follow(ctx, reloaded) }
	return config
}

func (p *process) closeSources() {
	if p.followed != nil {
		p.followed.Close()
	}
}

func libraryLabel(p *process) string {
	var labels []string
	for _, spec := range p.sources {
		labels = append(labels, spec.String())
	}
	return cmp.Or(strings.Join(labels, ", "), "built-in")
}

// openRules loads what lint and hooks need of a library. A broken rule and a
// missing source are errors, which come with what could be loaded, if anything.
func (p *process) openRules(ctx context.Context, specs []source.Spec, discover library.Importer) (*library.Library, error) {
	lib, err := p.openSources(ctx, specs, source.Options{Quick: true, Importer: discover})
	if err != nil {
		return nil, err
	}
	for _, s := range lib.Sources() {
		if s.Revision == "" {
			err = errors.Join(err, s.Err)
		}
	}
	return lib, errors.Join(err, lib.Problems.Err())
}

// libraryFolders returns where --library is on disk.
func (p *process) libraryFolders() (folders []string) {
	for _, spec := range p.sources {
		if spec.Path != "" {
			folders = append(folders, lint.Resolve(spec.Path))
		}
	}
	return folders
}
