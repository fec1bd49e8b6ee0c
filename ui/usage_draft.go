package ui

import (
	"fmt"
	"hash/crc32"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/text"
	"github.com/patternd/patternd/ui/gaps"
)

const maxDraftID = 48

// The advice is in comments: search reads the words of a card, and these
// would make it match other questions.
const draftLayout = `---
# Put this file in your library's patterns/ folder. The title and the example
# are an agent's words: read them, then write the summary and a body below.
%s# when_to_use: The situation in which an agent should reach for this.
# keywords: [other, words, for, it]
# code: [path/to/file.go]
---
`

func (h *Handler) downloadDraft(req *request) error {
	period, _ := periodOf(req)
	g, err := h.cfg.Gaps.Gap(req.ctx(), period, req.id())
	if err != nil {
		return err
	}
	id, card, err := draftCard(g, h.cfg.Patterns.Library())
	if err != nil {
		return err
	}
	attach(req.w, "text/markdown", id+".md")
	req.w.Write(card) //nolint:errcheck // the reader has left
	return nil
}

// draftCard is a light card for g, which is served once it is written. The question is a
// stranger's text, so it goes only into YAML values and never into Markdown.
func draftCard(g gaps.Gap, lib *library.Library) (id string, card []byte, err error) {
	id = draftID(g, lib)
	fields, err := yaml.Marshal(struct {
		ID           string   `yaml:"id"`
		Title        string   `yaml:"title"`
		Summary      string   `yaml:"summary"`
		Capabilities []string `yaml:"capabilities"`
		Examples     []string `yaml:"examples"`
	}{id, g.Topic, library.DraftSummary, []string{g.Topic}, append([]string{g.Topic}, g.Wordings...)})
	return id, fmt.Appendf(nil, draftLayout, fields), err
}

// draftID spells the question in kebab case. Where that loses something, or is
// taken, or is one word (README and CON are special file names), a
// number tells it apart.
func draftID(g gaps.Gap, lib *library.Library) string {
	id := text.ASCIISlug(g.Topic)
	if _, taken := lib.Card(id); !taken && strings.Contains(id, "-") && len(id) <= maxDraftID && id == text.Slug(g.Topic) {
		return id
	}
	if len(id) > maxDraftID {
		id = id[:max(0, strings.LastIndexByte(id[:maxDraftID], '-'))]
	}
	if id == "" {
		id = "gap"
	}
	for n := crc32.ChecksumIEEE([]byte(g.Topic)) % (1 << 20); ; n++ {
		numbered := fmt.Sprintf("%s-%05x", id, n)
		if _, taken := lib.Card(numbered); !taken {
			return numbered
		}
	}
}
