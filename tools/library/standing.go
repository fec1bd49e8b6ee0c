package library

import (
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/text"
)

// historyWords mark a file or folder as a record of past releases or news.
var historyWords = []string{"changelog", "changelogs", "changes", "history", "news", "release-notes", "releases", "announce", "blog"}

// IsHistory reports whether an imported card tells how things once were.
func (c *Card) IsHistory() bool {
	return c.Superseded || c.Imported && slices.ContainsFunc(strings.Split(strings.ToLower(c.ownPath()), "/"), func(name string) bool {
		return slices.Contains(historyWords, strings.ReplaceAll(strings.TrimSuffix(name, path.Ext(name)), "_", "-"))
	})
}

// planWords, in a folder's name, mark work that is proposed, tracked or shelved.
var planWords = []string{"plans", "proposals", "rfcs", "backlog", "completed", "archive", "archived", "drafts"}

// IsPlan reports whether an imported page is filed as a piece of work, and not as how things are.
func (c *Card) IsPlan() bool {
	return c.Imported && c.Category == CategoryDocs &&
		slices.ContainsFunc(text.Words(path.Dir(c.ownPath())), func(word string) bool { return slices.Contains(planWords, word) })
}

// ownPath is Source without the name of the card's library.
func (c *Card) ownPath() string { return strings.TrimPrefix(c.Source, c.pathPrefix()) }
