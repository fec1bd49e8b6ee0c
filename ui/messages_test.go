package ui

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/patternd/patternd/tools/demo"
	"github.com/patternd/patternd/tools/testutil"
)

func TestCataloguesHaveTheSameKeysAndArguments(t *testing.T) {
	verbs := regexp.MustCompile(`%[^a-z%]*[a-z%]`)
	locales := newLocales()
	english := testutil.Must(locales[0].messages())
	for _, l := range locales[1:] {
		translated := testutil.Must(l.messages())
		for _, key := range slices.Concat(slices.Collect(maps.Keys(english)), slices.Collect(maps.Keys(translated))) {
			if english[key] == "" || translated[key] == "" || len(verbs.FindAllString(english[key], -1)) != len(verbs.FindAllString(translated[key], -1)) {
				t.Errorf("%s is %q in English and %q in %s", key, english[key], translated[key], l.Name)
			}
		}
	}
}

// Pages rendered in other tests fail on a missing key. This one also reaches
// the branches that they do not take.
func TestEveryKeyInTheSourceHasAMessage(t *testing.T) {
	var keys []string
	collect := func(text []byte, pattern, format string) {
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			keys = append(keys, strings.Fields(strings.ReplaceAll(format, "KEY", string(match[1])))...)
		}
	}
	for _, name := range testutil.Must(fs.Glob(files, "templates/*")) {
		text := testutil.Must(files.ReadFile(name))
		collect(text, `[{( ]t "([^"]+)"`, "KEY")
		collect(text, `[{( ]plural "([^"]+)"`, "KEY.one KEY.other")
	}
	for _, name := range testutil.Must(filepath.Glob("*.go")) {
		text := testutil.Must(os.ReadFile(name))
		collect(text, `\.Complaint = .*"(\w+\.\w+)"`, "KEY")
		collect(text, `(?:h\.problem\(req,|status, kind :?=) [\w.]+, "(\w+)"`, "problem.KEY.title problem.KEY.text")
	}
	for _, color := range demo.Colors {
		keys = append(keys, "color."+color)
	}
	if len(keys) < 100 {
		t.Fatalf("found only %d keys", len(keys))
	}
	english := testutil.Must(newLocales()[0].messages())
	for _, key := range keys {
		if english[key] == "" {
			t.Errorf("no message for %s", key)
		}
	}
}
