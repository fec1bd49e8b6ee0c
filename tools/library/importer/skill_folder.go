package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/secrets"
)

// What every client of the skills extension accepts.
const (
	maxSkillFiles = 512
	maxSkillBytes = 16 << 20
)

var (
	skillSubfolders = []string{"references", "reference", "scripts", "assets", "templates", "examples"}
	projectFiles    = []string{"package.json", "Cargo.toml", "pyproject.toml", "pom.xml", "build.gradle", "composer.json", "Gemfile"}

	errSkillTooLarge = fmt.Errorf("it has more than %d files or %d MiB", maxSkillFiles, maxSkillBytes>>20)
	errCredential    = errors.New("it holds a credential that cannot be masked")
)

// addSkillFolder gives a skill's card the files beside its SKILL.md.
func (d *document) addSkillFolder(card *library.Card) {
	dir, size := path.Dir(d.Name), len(d.Text)
	card.Skill = &library.Skill{Files: []string{skillFile}}
	names := d.skillFiles(card)
	for _, name := range names[:min(len(names), maxSkillFiles-1)] {
		relative := strings.TrimPrefix(name, dir+"/")
		err := d.files.Admit(name)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, tree.ErrIsFolder) {
			continue
		}
		if err == nil {
			if !slices.ContainsFunc(card.Refs(), func(ref library.Ref) bool { return ref.Path == name }) {
				addRef(card, library.Ref{Path: name, Kind: library.KindFile})
			}
			card.Skill.Files = append(card.Skill.Files, relative)
		}
		if size > maxSkillBytes {
			continue
		}
		if err == nil && !outline.IsNotebook(name) {
			size += d.files.Size(name)
		} else if data, err := d.asset(name); err != nil {
			d.notes = append(d.notes, fmt.Sprintf("%s is left out of the skill: %v", relative, err))
			card.Skill.Files = slices.DeleteFunc(card.Skill.Files, func(file string) bool { return file == relative })
		} else {
			if card.Skill.Assets == nil {
				card.Skill.Assets = map[string][]byte{}
			}
			card.Skill.Assets[relative], size = []byte(data), size+len(data)
		}
	}
	name, front, err := skillFrontMatter(d.Text)
	if flaw := err; flaw != nil {
		corrected := installable(d.Text, path.Base(dir))
		if name, front, err = skillFrontMatter(corrected); err == nil {
			card.Skill.Corrected = corrected
			d.notes = append(d.notes, fmt.Sprintf("clients install this skill with corrected front matter: %v", flaw))
		}
	}
	if len(names) >= maxSkillFiles || size > maxSkillBytes {
		err = errSkillTooLarge
	}
	if err != nil {
		d.notes, card.Skill.Assets = append(d.notes, fmt.Sprintf("clients cannot install this skill: %v", err)), nil
		return
	}
	card.Skill.Name, card.Skill.FrontMatter = name, front
}

// skillFiles lists a skill's other files. A SKILL.md at the top of a repository
// or a package does not make all its source code part of the skill.
func (d *document) skillFiles(card *library.Card) (names []string) {
	dir := path.Dir(d.Name)
	if dir != "." {
		names = d.files.List(dir)
		if isBelow(dir, []string{"skills"}) || !isPackage(dir, names) {
			return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == d.Name })
		}
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !outline.IsDocument(name) })
	}
	for _, folder := range skillSubfolders {
		names = append(names, d.files.List(path.Join(dir, folder))...)
	}
	for _, ref := range card.Refs() {
		names = append(names, ref.Path)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == d.Name || !tree.IsWithin(name, dir) })
}

// isPackage tells a package of source code from a skill whose scripts have dependencies.
func isPackage(dir string, names []string) bool {
	has := func(file string) bool { return slices.Contains(names, dir+"/"+file) }
	return has("go.mod") || slices.ContainsFunc(projectFiles, has) && slices.ContainsFunc(names, func(name string) bool { return tree.IsWithin(name, dir+"/src") })
}

// asset returns a file's bytes as they are. Masking would break it, so one that needs masking is refused.
func (d *document) asset(name string) (string, error) {
	data, err := d.files.Bytes(name)
	for _, reading := range slices.Compact([]string{data, strings.ReplaceAll(data, "\x00", "")}) { // the second for UTF-16
		if secrets.Mask(reading) != reading {
			return "", errCredential
		}
	}
	return data, err
}
