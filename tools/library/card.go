package library

import (
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library/mention"
	"github.com/patternd/patternd/tools/library/reason"
	"github.com/patternd/patternd/tools/outline"
)

// The tiers of a card.
const (
	TierDeep  = "deep"  // enough to rebuild the pattern elsewhere
	TierLight = "light" // a pointer; every imported card is light
)

// The maturities of a card. A card may state none.
const (
	MaturityPlanned     = "planned"
	MaturityImplemented = "implemented"
	MaturityProven      = "proven"
)

// Two of the categories of imported cards.
const (
	CategorySkills = "skills"
	CategoryDocs   = "docs" // a page of no particular format
)

// The kinds of a Ref.
const (
	KindFile     = "file"
	KindAnchor   = "anchor"
	KindDir      = "dir"
	KindRoute    = "route"
	KindAppRoute = "approute"
	KindURL      = "url"
)

// Card describes one pattern. Its text has credentials masked, and its title is one line.
type Card struct {
	ID             string   `json:"id"`
	Tier           string   `json:"tier"`
	Title          string   `json:"title"`
	Category       string   `json:"category,omitempty"`
	Summary        string   `json:"summary"`
	WhenToUse      string   `json:"when_to_use,omitempty"`
	Capabilities   []string `json:"capabilities,omitempty"`
	Keywords       []string `json:"keywords,omitempty"`
	Examples       []string `json:"examples,omitempty"`
	AppliesTo      []string `json:"applies_to,omitempty"`
	DependsOn      []string `json:"depends_on,omitempty"`
	Docs           []Ref    `json:"docs,omitempty"`
	Code           []Ref    `json:"code,omitempty"`
	Tests          []Ref    `json:"tests,omitempty"`
	Showcases      []Ref    `json:"showcases,omitempty"`
	Invariants     []string `json:"invariants,omitempty"`
	EmulationNotes []string `json:"emulation_notes,omitempty"`
	Risk           string   `json:"risk,omitempty"`
	Maturity       string   `json:"maturity,omitempty"`
	VerifiedAt     string   `json:"verifiedAt,omitempty"`
	VerifiedSha    string   `json:"verifiedSha,omitempty"`

	// Body is the Markdown after the front matter, or the imported text.
	Body string `json:"body,omitempty"`
	// Source is the file that the card came from, as a path from the root.
	// If the card has a Body, File serves Source and the body starts at BodyLine.
	Source   string `json:"source"`
	BodyLine int    `json:"body_line,omitzero"`
	// Imported is set on a card made from a file written for another tool.
	Imported bool `json:"imported,omitzero"`
	// Superseded marks a decision that no longer holds. Its summary says so too.
	Superseded bool `json:"superseded,omitzero"`
	// Proposed marks a decision that is not taken yet. Its summary says so too.
	Proposed bool `json:"proposed,omitzero"`
	// Unlisted marks a skill that only a person may start. Search does not offer it.
	Unlisted bool `json:"unlisted,omitzero"`
	// Skill is set on the card of a SKILL.md.
	Skill *Skill `json:"skill,omitzero"`
	// Origins are the files that an imported rule was made from.
	Origins []Origin `json:"origins,omitempty"`
	// Mentions are what its back-quoted paths and identifiers name in the repository.
	Mentions []mention.Mention `json:"mentions,omitempty"`
	// Copies are the cards with the same text that were merged into this one.
	Copies []Copy `json:"copies,omitempty"`
	// Outdated marks the last good text of a card that is broken in its file.
	Outdated bool `json:"-"`
	// Library names the source that the card came from.
	Library string `json:"-"`
}

// Copy is a card that was merged into another. Its id still finds that card.
type Copy struct {
	ID     string `json:"id"`
	Source string `json:"source"`
}

// DraftSummary stands in a card drafted for a gap. Such a card is not served until it has a body or a summary of its own.
const DraftSummary = "Draft, still to be written."

// withRefs returns a copy of the card in which each list of refs has been through change.
func (c *Card) withRefs(change func(key string, refs []Ref) []Ref) *Card {
	card := *c
	card.Docs, card.Code = change("docs", slices.Clone(c.Docs)), change("code", slices.Clone(c.Code))
	card.Tests, card.Showcases = change("tests", slices.Clone(c.Tests)), change("showcases", slices.Clone(c.Showcases))
	return &card
}

// Origin is a file that holds a rule, and how an agent comes to read it there.
type Origin struct {
	Path string `json:"path"`
	// Client is the agent or generator that loads the file by itself, such as
	// claude or cursor; "agents" for AGENTS.md; empty if none is known to.
	Client     string     `json:"client,omitempty"`
	Activation Activation `json:"activation"`
}

// Activation says when a client loads a rule.
type Activation string

// The activations of a rule.
const (
	Always    Activation = "always"
	Scoped    Activation = "scoped"    // for the files that it applies to
	Requested Activation = "requested" // when the agent finds it relevant
	Manual    Activation = "manual"    // when a person names it
)

// BodyRange is where Body stands in the card's file.
func (c *Card) BodyRange() outline.Range {
	return outline.Range{First: c.BodyLine, Last: c.BodyLine + strings.Count(c.Body, "\n")}
}

// isAbout reports whether one of the card's docs is part of what it says. What an
// imported card links to is not, unless it is a page in the folder of a skill.
func (c *Card) isAbout(doc Ref) bool {
	return !c.Imported || c.Skill != nil && strings.HasPrefix(doc.Path, path.Dir(c.Source)+"/")
}

// Refs returns the card's docs, code, tests and showcases, in that order.
func (c *Card) Refs() []Ref {
	return slices.Concat(c.Docs, c.Code, c.Tests, c.Showcases)
}

// Ref points from a card to a file, a place in a file, a folder or a route.
type Ref struct {
	Path   string `json:"path"`             // from the root, without the anchor
	Anchor string `json:"anchor,omitempty"` // a heading or symbol, without the #
	Note   string `json:"note,omitempty"`
	Kind   string `json:"kind"` // one of the Kind constants, never empty
	Stale  bool   `json:"-"`    // its file, folder, heading or symbol is gone
	// Included is set if an imported page shows the file as part of itself, and does not merely link to it.
	Included bool `json:"included,omitzero"`
}

// NamesFile reports whether the ref puts a file on the excerpt allowlist.
func (r Ref) NamesFile() bool { return r.Kind == KindFile || r.Kind == KindAnchor }

// String gives the ref as get_file_excerpt takes it: path or path#anchor.
func (r Ref) String() string {
	if r.Anchor == "" {
		return r.Path
	}
	return r.Path + "#" + r.Anchor
}

// Group is a heading over categories.
type Group struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// Category is a heading over cards.
type Category struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Group string `json:"group,omitempty"`
}

// Skip is a file that could have become a card and did not.
type Skip struct {
	Path   string        `json:"path"`
	Reason reason.Reason `json:",embed"`
}
