package ui

import (
	"slices"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/library/mention"
)

// Finding a name's lines reads its files, so a page does it for only so many.
const maxNamesListed = 40

// A nameView is something in the code that a card quotes.
type nameView struct {
	Text        string
	Declaration library.Ref
	Uses        []library.Ref
}

// showMentions lists what the card's quotes name, and returns where each leads.
func (view *cardView) showMentions() map[string]string {
	quoted := map[string]string{}
	for _, m := range view.Card.Mentions {
		if _, seen := quoted[m.Text]; seen {
			continue
		}
		if m.Gone {
			quoted[m.Text], view.Gone = "", append(view.Gone, m)
			continue
		}
		refs := []library.Ref{{Path: m.Path, Anchor: m.Symbol}}
		if len(view.Names) < maxNamesListed {
			if refs = view.Library.Examples(m); refs == nil {
				continue
			}
			view.Names = append(view.Names, nameView{m.Text, refs[0], refs[1:]})
		}
		quoted[m.Text] = view.url(library.Destination{Path: refs[0].Path, Anchor: refs[0].Anchor})
		if m.Symbol == "" { // a file, which may be a card
			quoted[m.Text] = view.RefURL(refs[0])
		}
	}
	return quoted
}

func mentionsFile(card *library.Card, path string) bool {
	return slices.ContainsFunc(card.Mentions, func(m mention.Mention) bool { return m.Path == path })
}
