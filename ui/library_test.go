package ui

import (
	"io/fs"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patternd/patternd/tools/library/source"
	"github.com/patternd/patternd/tools/testutil"
)

func TestEveryReasonHasAMessage(t *testing.T) {
	made, english, code := regexp.MustCompile(`reason\.(New|With)\("(\w+)"`), testutil.Must(newLocales()[0].messages()), os.DirFS("../tools/library")
	found := 0
	for _, name := range append(testutil.Must(fs.Glob(code, "*.go")), testutil.Must(fs.Glob(code, "*/*.go"))...) {
		for _, match := range made.FindAllStringSubmatch(string(testutil.Must(fs.ReadFile(code, name))), -1) {
			found++
			if message := english["reason."+match[2]]; message == "" || strings.Contains(message, "%s") != (match[1] == "With") {
				t.Errorf("%s: the message for %s is %q", name, match[2], message)
			}
		}
	}
	if found < 30 {
		t.Errorf("found only %d reasons", found)
	}
}

func TestPathsAreToldFromWords(t *testing.T) {
	lib := testutil.Must(source.Load(fstest.MapFS{"src/AGENTS.md": {Data: []byte("Be brief.\n")}}))
	for query, want := range map[string]bool{
		"apps/web/a.tsx": true, `src\a b\c.go`: true, "`main.go:12`": true, "/home/me/shop/a.py": true, "src/Dockerfile": true, "./src/api/": true,
		"CI/CD": false, "Node.js": false, "os.path": false, "HTTP/1.1": false, "how is src/a.go tested": false, "src/a.go tests": false, "https://example.com/a.html": false,
	} {
		if isPath(lib, query) != want {
			t.Errorf("isPath(%q) is %t", query, !want)
		}
	}
}

func TestACardDoesNotRepeatItsOpeningAsItsSummary(t *testing.T) {
	for body, repeats := range map[string]bool{
		"# Indexes\n\nAdd each index concurrently, in a migration of its own.\n":                       true,
		"# Indexes\n\n- Add each index **concurrently**.\n- Give it a migration of its own.\n":         true,
		"---\ndescription: Keeps tables unlocked.\n---\n# Indexes\n\n- Add each index concurrently.\n": false,
	} {
		s := newSite(t, fstest.MapFS{"docs/indexes.md": {Data: []byte(body)}})
		page := s.get(libraryPath+"/cards/"+s.cfg.Patterns.Library().Cards[0].ID).want(http.StatusOK, "Add each index")
		if strings.Contains(page.body, `class="lead"`) == repeats {
			t.Errorf("the summary of %q is shown: %t", body, repeats)
		}
	}
}
