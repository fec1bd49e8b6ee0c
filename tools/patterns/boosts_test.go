package patterns

import (
	"fmt"
	"testing"
)

func TestThePageThatOthersLinkToComesFirstAndAPlanLast(t *testing.T) {
	files := map[string]string{}
	for name, animal := range map[string]string{"docs/a-plans/cache.md": "otter", "docs/b/cache.md": "heron", "docs/c/cache.md": "stoat", "docs/d/cache.md": "viper"} {
		files[name] = "# Cache of the " + animal + "\n\nEntries expire hourly.\n"
	}
	for i := range 3 {
		files[fmt.Sprintf("docs/team-%d.md", i)] = fmt.Sprintf("# Team %d\n\nTeam %d reads [this](c/cache.md).\n\n--8<-- \"docs/d/cache.md\"\n", i, i)
	}
	if got, want := newAgent(t, files).sources(`{"query":"entries expire"}`), "docs/c/cache.md docs/b/cache.md docs/d/cache.md docs/a-plans/cache.md"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
