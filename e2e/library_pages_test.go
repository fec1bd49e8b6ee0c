package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

var filler = strings.Repeat("Some words to scroll past.\n\n", 60)

// openCard goes to a card's page as a reader does.
func (b *tab) openCard(s *server, title string) {
	b.t.Helper()
	b.visit(s.url + "/admin/library")
	b.press(title)
}

func (b *tab) search(query string) {
	b.t.Helper()
	b.fill("q", query)
	b.press("Search$")
}

func TestLinksBetweenCardsLandOnTheirHeadings(t *testing.T) {
	root := writeTree(t, map[string]string{
		"docs/start.md": "# Start\n\n[relative](guide/deploy.md#roll-back), [site](/guide/deploy#roll-back), [built](guide/deploy.html#Roll-Back), " +
			"[reference][r], [[deploy#Roll back|wiki]], [section](../AGENTS.md#fixtures), [own](#below), [lost](nowhere.md), https://example.com/bare\n\n" +
			"[r]: ./guide/deploy.md#roll-back\n\n" + filler + "## Below\n\nText.\n",
		"docs/guide/deploy.md":    "# Deploying\n\n" + filler + "## Roll back\n\nRun it again.\n",
		"docs/sphinx.rst":         "Sphinx\n======\n\nSee :ref:`label <the-cache>`.\n",
		"docs/cache.rst":          "Caching\n=======\n\n" + filler + ".. _the-cache:\n\nExpiry\n------\n\nSoon.\n",
		"docs/antora.adoc":        "= Antora\n\nSee xref:jobs.adoc#restart[xref].\n",
		"docs/jobs.adoc":          "= Jobs\n\n" + filler + "[[restart]]\n== Starting again\n\nText.\n",
		"AGENTS.md":               "## Style\n\nBe brief.\n\n## Testing\n\n" + filler + "### Fixtures\n\nKeep them small.\n",
		".cursor/rules/ship.mdc":  "---\ndescription: Shipping\n---\nRead [cursor](mdc:docs/guide/deploy.md#roll-back).\n",
		"other/docs/unrelated.md": "# Unrelated\n\nText.\n",
	})
	s := serve(t, launch{args: []string{"--library", writeTree(t, map[string]string{"docs/guide/deploy.md": "# Namesake\n\nText.\n"}), "--library", "second=" + root}, env: browserEnv})
	b := signedInTab(t, s)
	for _, c := range []struct{ from, links, card, heading string }{
		{"Start", "relative site built reference wiki", "Deploying", "Roll back"},
		{"Start", "section", "Testing", "Fixtures"},
		{"Shipping", "cursor", "Deploying", "Roll back"},
		{"Sphinx", "label", "Caching", "Expiry"},
		{"Antora", "xref", "Jobs", "Starting again"},
	} {
		for link := range strings.FieldsSeq(c.links) {
			b.openCard(s, c.from)
			b.press(link + "$")
			if card, heading := b.text("h1"), b.text(":target"); card != c.card || heading != c.heading {
				t.Errorf("the %s link leads to %q, %q", link, card, heading)
			}
		}
	}
	b.openCard(s, "Start")
	wantText(t, b.text(".unlinked"), "lost")
	wantText(t, b.text(`a[href="https://example.com/bare"]`), "example.com")
	b.MustElementR("a", "^own$").MustClick()
	wantText(t, b.text(":target"), "Below")
	b.MustWait(`() => document.querySelector(":target").getBoundingClientRect().top < innerHeight`)
}

func TestSearchShowsPassagesAndKeepsItsPlace(t *testing.T) {
	files := map[string]string{
		"apps/web/AGENTS.md":      "## Routes\n\nEach route calls `loadSession` in `apps/web/session.ts`, never `apps/web/old/cookie.ts`.\n",
		"apps/web/session.ts":     "export function loadSession() {}\n",
		"apps/web/home.ts":        "import { loadSession } from './session'\n\nloadSession()\n",
		".cursor/rules/sql.mdc":   "---\ndescription: Migrations\nglobs: db/**/*.sql\n---\nA rollback of apps or web routes needs a ts file.\n",
		"docs/adr/0001-queues.md": "# Use queues\n\n## Status\n\nAccepted\n\n## Decision\n\nA rollback drains them.\n",
	}
	for i := range 8 {
		files[fmt.Sprintf("docs/service%d.md", i)] = fmt.Sprintf("# Service %d\n\nIt serves.\n\n## Rollback\n\nA rollback of it takes %[1]d minutes.\n", i)
	}
	other := writeTree(t, map[string]string{"docs/other.md": "# Elsewhere\n\n## Rollback\n\nA rollback here differs.\n"})
	s := serve(t, launch{args: []string{"--library", "shop=" + writeTree(t, files), "--library", "handbook=" + other}, env: browserEnv})
	b := signedInTab(t, s)

	b.visit(s.url + "/admin/library")
	b.press("shop$")
	b.press("Docs")
	b.search("rollback")
	wantText(t, b.text(".hits figure"), "Rollback", ".md:7\n", "A rollback of it takes")
	wantText(t, b.text(".pager"), "1–5 of 8")
	b.press("Next")
	second := b.text(".hits")
	b.press("Rollback$")
	wantText(t, b.text(":target"), "Rollback")
	b.navigate(func() { b.MustElement(".crumbs a").MustClick() })
	if wantText(t, b.text(".pager"), "6–8 of 8"); b.text(".hits") != second {
		t.Errorf("the breadcrumb leads to\n%s\nand not to\n%s", b.text(".hits"), second)
	}

	b.visit(s.url + "/admin/library")
	b.search("apps/web/routes/new.ts:12")
	wantText(t, b.text("[role=status]"), "1 card applies to apps/web/routes/new.ts")
	wantNoText(t, b.text(".cards"), "Migrations")
	b.press("Routes")
	wantText(t, b.text("article"), "apps/web/old/cookie.ts Gone")
	wantText(t, b.text(".names"), "loadSession", "Used in apps/web/home.ts")
	b.press("loadSession")
	wantText(t, b.text(".marked"), "export function loadSession")
	wantText(t, b.text(`[id="file.applying"]`), "Routes")

	b.visit(s.url + "/admin/library#stale")
	b.MustWait(`() => document.querySelector("#stale").open`)
	wantText(t, b.text("#stale"), "apps/web/AGENTS.md:3", "apps/web/old/cookie.ts")
}

func TestCardsReadWellInAnyScriptOnAPhone(t *testing.T) {
	long := strings.Repeat("Donaudampfschiff", 8)
	root := writeTree(t, map[string]string{
		"docs/parts.mdx": "---\ntitle: Parts\n---\nimport { Note } from 'site'\n\n# Parts\n\n<Note>\n  Mind **the gap**.\n</Note>\n\n- [x] Done\n- [ ] Open\n\n" +
			"![A chart](https://example.com/chart.png) <img src=\"https://example.com/a.png\" onerror=\"alert(1)\" />\n",
		"patterns/long.md":    fmt.Sprintf("---\ntitle: %s\nsummary: %[1]s.\ncategory: %[1]s\ninvariants: [%[1]s]\nrisk: %[1]s\n---\n## A %[1]s\n\n- `%[1]s` %[1]s\n\n| %[1]s |\n|-|\n| a |\n", long),
		"patterns/arabic.md":  "---\ntitle: إعادة المحاولة\nsummary: وزّع المحاولات.\ndepends_on: [russian]\n---\nانتظر قليلاً.\n\n> [!NOTE]\n> لا تكرر.\n",
		"patterns/russian.md": "---\ntitle: Широкомасштабные ЖУРНАЛЫ мониторинга защищённых шлюзов\nsummary: Журналы.\n---\n",
	})
	s := serve(t, launch{args: []string{"--library", root}, env: browserEnv})
	b := signedInTab(t, s)
	count := func(selector string) int { return len(b.MustElements(selector)) }

	b.openCard(s, "Parts")
	wantText(t, b.text(".aside"), "Note", "Mind the gap.")
	wantNoText(t, b.text("article"), "Parts", "import", "<", "[", "**")
	if count("article input") != 2 || count("article input:checked") != 1 || count("article img") != 0 {
		t.Errorf("the tasks or images are wrong in %s", b.MustElement("article").MustHTML())
	}

	b.visit(s.url + "/admin/library/cards/arabic")
	if got := count("h1:dir(rtl), .lead:dir(rtl), article p:dir(rtl)"); got != 4 {
		t.Errorf("%d of the 4 Arabic texts run right to left", got)
	}

	b.visit(s.url + "/admin/library/graph")
	if got := b.MustEval(`() => Math.max(...[...document.querySelectorAll(".node text")].map(e => e.getComputedTextLength() / e.parentNode.width.baseVal.value))`).Num(); got > 1 || got < 0.5 {
		t.Errorf("the longest label takes %.2f of its box", got)
	}

	b.MustSetViewport(320, 640, 1, false)
	for _, path := range []string{"", "?q=" + long, "?as=path&q=" + long, "/cards/long", "/file?path=patterns/long.md", "/graph"} {
		b.visit(s.url + "/de/admin/library" + path)
		if width := b.MustEval(`() => document.documentElement.scrollWidth`).Int(); width > 320 {
			t.Errorf("%s is %d pixels wide", path, width)
		}
	}
}

func TestPagesSayWhatIsBrokenAndWhyInGerman(t *testing.T) {
	const card = "---\ntitle: Retry with jitter\nsummary: Spread retries out.\ncode: [.env]\n%s---\n"
	root := writeTree(t, map[string]string{
		"patterns/retry.md": fmt.Sprintf(card, ""), ".env": "A=1\n", "CHANGELOG.md": "# 1.0\n\nFirst.\n",
		"AGENTS.md": "## Style\n\nNever edit `docs/old/notes.md`.\n", "docs/a.md": "# A\n\nText.\n", "docs/b.md": "# A\n\nText.\n",
	})
	s := serve(t, launch{args: []string{"--library", root}, env: browserEnv})
	b := signedInTab(t, s)

	b.visit(s.url + "/de/admin/library#skipped")
	b.MustWait(`() => document.querySelector("#skipped").open`)
	wantText(t, b.text("#skipped"), "Sie ist ein Changelog", "Sie ist eine Kopie von docs/a.md.")
	wantText(t, b.text(".filters"), "Regeln", "Dokumentation")
	b.press("Retry with jitter")
	wantText(t, b.text(".ref"), ".env", "Ihr Name ist der einer Datei mit Geheimnissen.")
	wantNoText(t, b.text("main"), "fehlerhaft")

	writeFile(t, filepath.Join(root, "patterns", "retry.md"), fmt.Sprintf(card, "keywords: [\n"))
	eventually(t, "the warning on the card's page", func() bool {
		b.visit(s.url + "/admin/library/cards/retry")
		return b.MustHas("[role=alert]")
	})
	wantText(t, b.text("main"), "This card is broken in its file.", "patterns/retry.md:", "Spread retries out.")

	colleague := openTab(t)
	colleague.visit(s.url + "/login")
	colleague.fill("token", s.createToken(t, "reader"))
	colleague.navigate(func() { colleague.MustElement(`form:has([name=token]) button`).MustClick() })
	for _, path := range []string{"", "/cards/retry"} {
		colleague.visit(s.url + "/admin/library" + path)
		wantText(t, colleague.text("main"), "Retry with jitter")
		wantNoText(t, colleague.MustHTML(), root, "broken", "retry.md:", "CHANGELOG", "secret file", `id="stale"`)
	}

	writeFile(t, filepath.Join(root, "patterns", "retry.md"), fmt.Sprintf(card, ""))
	eventually(t, "the warning to go", func() bool {
		b.visit(s.url + "/admin/library/cards/retry")
		return !b.MustHas("[role=alert]")
	})
}
