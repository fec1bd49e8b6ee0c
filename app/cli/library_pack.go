package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/patternd/patternd/store/atomicfile"
	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/pack"
	"github.com/patternd/patternd/tools/library/source"
)

var errOnePack = errors.New("a pack holds one source: pack each by itself, and give each pack its own --library")

type libraryPackCmd struct {
	File string `arg:"" name:"FILE.zip" help:"The zip to write. One that exists is replaced."`
}

func (c libraryPackCmd) Run(p *process) error {
	if !isZipName(c.File) {
		return fmt.Errorf("%s: a pack's name must end in .zip", c.File)
	}
	if len(p.sources) > 1 {
		return errOnePack
	}
	lib, err := p.openSources(p.ctx, p.sources, source.Options{Packing: true})
	if err != nil {
		return err
	}
	for _, s := range lib.Sources() {
		if err := cmp.Or(s.Err, s.Problems.Err()); err != nil {
			return err
		}
	}
	if len(lib.Cards) == 0 {
		return errors.New("the library has no cards to pack")
	}
	if err := packAtomically(lib, c.File); err != nil {
		return fmt.Errorf("%s was not written: %w", c.File, err)
	}
	printNotices(p, lib.Notices)
	_, err = fmt.Fprintf(p.stdout, "packed %s: %s\n", c.File, describeLibrary(lib))
	return err
}

// packAtomically never lets a server that watches file see half a pack, nor one that it would refuse.
func packAtomically(lib *library.Library, file string) error {
	mode := os.FileMode(0o644)
	if replaced, err := os.Stat(file); err == nil {
		mode = replaced.Mode().Perm()
	}
	return atomicfile.Write(file, os.Rename, func(draft *os.File) error {
		if err := errors.Join(pack.Write(draft, lib), draft.Chmod(mode)); err != nil {
			return err
		}
		_, err := source.Open(draft.Name())
		return err
	})
}

func isZipName(file string) bool { return strings.EqualFold(filepath.Ext(file), ".zip") }
