package library

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/patternd/patternd/tools/glob"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/text"
)

var settingNames = []string{"name", "version", "import", "include", "exclude", "code"}

// settings is what patternd.yaml says about importing.
type settings struct {
	file             string // empty if there is none
	name, version    string
	importing        string // "true", "false", or empty if it does not say
	include, exclude []glob.Glob
	code             string         // "true", also if it gives globs; "false"; or empty if it does not say
	examples         []glob.Glob    // those globs
	lines            map[string]int // by key
}

// servesCode reports whether what cards mention may be read. Where strangers could, that takes the owner's word.
func (s *settings) servesCode(exposed bool) bool { return s.code == "true" || s.code == "" && !exposed }

func (s *settings) isExample(name string) bool {
	return len(s.examples) == 0 || glob.MatchesAny(s.examples, name)
}

// readSettings reports false if there is a file, it is not sound, and no earlier load has read it.
func (l *loader) readSettings() bool {
	before := len(l.problems)
	for _, name := range []string{tree.SettingsFile, "patternd.yml"} {
		text, found, ok := l.readOwn(name, tree.MaxFileBytes)
		if ok {
			l.parseSettings(name, text)
		}
		if found {
			break
		}
	}
	sound := len(l.problems) == before
	if !sound && l.Previous != nil {
		excluded := l.settings.exclude // whatever of them could be read holds too
		l.settings, l.borrowed = l.before.settings, true
		l.settings.exclude = distinct(slices.Concat(l.settings.exclude, excluded))
	}
	l.lib.Name, l.lib.Version, l.tree.Exclude = l.settings.name, l.settings.version, l.settings.exclude
	return sound || l.Previous != nil
}

// checkSettings tells of each glob that matches nothing: a misspelt exclude serves what it was meant to keep out.
func (l *loader) checkSettings() {
	for key, globs := range map[string][]glob.Glob{"include": l.settings.include, "exclude": l.settings.exclude, "code": l.settings.examples} {
		for _, g := range l.tree.Unmatched(globs) {
			l.notices.add(place{l.settings.file, l.settings.lines[key]}, "%s holds %q, which matches nothing", key, g.Pattern)
		}
	}
}

func (l *loader) parseSettings(file, content string) {
	node, ok := l.checkYAML(decodeYAML(content, 1), file)
	if !ok {
		return
	}
	r, ok := l.record(node, file, "settings")
	if !ok {
		return
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		lines[pair[0].Value] = pair[0].Line
		if !slices.Contains(settingNames, pair[0].Value) {
			r.report(pair[0], "%q is unknown; the settings are %s", pair[0].Value, strings.Join(settingNames, ", "))
		}
	}
	compile := func(key string) (globs []glob.Glob) {
		for _, content := range r.globs(key) {
			if strings.HasPrefix(content, "!") {
				r.report(r.get(key), "%s cannot hold a negated glob; use include and exclude together", key)
			}
			g, _ := glob.Parse(content)
			globs = append(globs, g)
		}
		return globs
	}
	l.settings = settings{
		file: file, name: text.OneLine(r.text("name")), version: text.OneLine(r.text("version")),
		importing: r.choice("import", "true", "false"), include: compile("include"), exclude: compile("exclude"), lines: lines,
	}
	switch code := r.get("code"); {
	case code == nil:
	case code.Kind == yaml.ScalarNode && slices.Contains([]string{"", "true", "false", "yes", "no", "on", "off"}, strings.ToLower(code.Value)):
		l.settings.code = r.choice("code", "true", "false")
	default:
		l.settings.examples = compile("code")
		l.settings.code = strconv.FormatBool(len(l.settings.examples) > 0)
	}
}
