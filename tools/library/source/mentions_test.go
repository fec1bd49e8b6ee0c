package source

import (
	"fmt"
	"maps"
	"runtime"
	"strings"
	"testing"

	"github.com/patternd/patternd/tools/library"
	"github.com/patternd/patternd/tools/testutil"
)

var shop = files{
	".gitignore":             "local/\n",
	"src/lib/retry.ts":       "// Retries a call.\nexport function withRetry(call) {\n  return call()\n}\nexport const status = 1\n",
	"src/lib/retry.test.ts":  "import { withRetry } from './retry'\ntest('it', () => withRetry(f))\n",
	"src/lib/index.ts":       "export { withRetry } from './retry'\n",
	"src/lib/logger.ts":      "export const logger = make()\n",
	"src/orders.ts":          "import { withRetry } from './lib'\nimport { logger } from './lib/logger'\n\nwithRetry(() => logger.info(status))\n",
	"src/refunds.ts":         "import { withRetry } from './lib'\n" + strings.Repeat("// padding\n", 50) + "withRetry(refund)\n",
	"src/notes.ts":           "// withRetry is no use here\nconst s = 'withRetry'\n",
	"src/list.test.ts":       "const desc = (a, b) => b - a\n",
	"src/a/list.ts":          "import { desc } from 'orm'\ndesc(id)\n",
	"src/b/list.ts":          "import { desc } from 'orm'\ndesc(id)\n",
	"src/a/format.ts":        "export function formatDate() {}\n",
	"src/b/dates.ts":         "export function formatDate() {}\n",
	"vendor/x/retry.ts":      "export function withRetry() {}\n",
	"local/try.ts":           "withRetry(f)\n",
	"web/static/menu.js":     "open()\n",
	"config/app.yaml":        "port: 1\n",
	"config/secrets.yaml":    "a: b\n",
	"billing/pay/invoice.go": "package pay\n\ntype Invoice struct{}\n\nfunc (i *Invoice) Send() {}\n\nfunc NewInvoice() *Invoice { return nil }\n",
	"billing/main.go":        "package main\n\nfunc main() { pay.NewInvoice().Send() }\n",
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func mentioned(lib *library.Library) (found []string) {
	for _, card := range lib.Cards {
		for _, m := range card.Mentions {
			found = append(found, collect(lib.Examples(m), library.Ref.String)...)
		}
	}
	return found
}

func TestAQuoteLeadsToItsDeclarationAndUses(t *testing.T) {
	retry := "src/lib/retry.ts#withRetry src/orders.ts#L1-L4 src/lib/retry.test.ts#L1-L2"
	for quote, want := range map[string]string{
		"withRetry": retry, "withRetry(fn)": retry, "await withRetry(() => x)": retry,
		"logger.warn()":              "src/lib/logger.ts#logger src/orders.ts#L1-L4",
		"pay.NewInvoice":             "billing/pay/invoice.go#NewInvoice billing/main.go#L1-L3",
		"Invoice.Send()":             "billing/pay/invoice.go#Send billing/main.go#L1-L3",
		"src/lib/retry.ts:2":         "src/lib/retry.ts",
		"src/lib/retry.ts#withRetry": "src/lib/retry.ts#withRetry",
		"@/lib/logger":               "src/lib/logger.ts",
		`src\orders.ts`:              "src/orders.ts",
		"static/menu.js":             "web/static/menu.js",
		"lib/logger.js":              "src/lib/logger.ts",
		"invoice.go":                 "billing/pay/invoice.go",
		"config/app.yaml":            "config/app.yaml",
		"formatDate":                 "", // declared twice
		"status":                     "", // an ordinary word
		"desc()":                     "", // a dependency's, though a test has its own
		"console.log":                "",
		"src/lib/":                   "",
		"config/secrets.yaml":        "",
		"local/try.ts":               "",
		"../outside.ts":              "",
	} {
		lib := shop.with(files{"AGENTS.md": "# Rules\n\nUse `" + quote + "` here.\n"}).open(t)
		if got := strings.Join(mentioned(lib), " "); got != want {
			t.Errorf("`%s` leads to %q, want %q", quote, got, want)
		}
		if served := len(lib.FileNames()); served != 1+len(strings.Fields(want)) {
			t.Errorf("`%s` serves %q", quote, lib.FileNames())
		}
	}
}

func TestANameMeansTheDeclarationNearestToItsCard(t *testing.T) {
	wantEqual(t, "by scope", mentioned(shop.with(files{"src/b/AGENTS.md": "# B\n\nCall `formatDate`.\n"}).open(t)), "src/b/dates.ts#formatDate")
	wantEqual(t, "by path", mentioned(shop.with(files{"AGENTS.md": "# A\n\nCall `formatDate` of `a/format.ts`.\n"}).open(t)), "src/a/format.ts", "src/a/format.ts#formatDate")
}

func TestCodeIsServedOnlyAsTheSettingsAllow(t *testing.T) {
	for _, c := range []struct {
		settings string
		options  Options
		want     int
	}{
		{"", Options{}, 3},
		{"", Options{Public: true}, 0},
		{"", Options{Packing: true}, 0},
		{"code: true", Options{Public: true}, 3},
		{"code: false", Options{}, 0},
		{"code: []", Options{}, 0},
		{"code: src/lib/**", Options{Public: true}, 2},
		{"exclude: [src/orders.ts, src/refunds.ts]", Options{}, 2},
	} {
		root := shop.with(files{"AGENTS.md": "# Rules\n\nUse `withRetry`.\n", "patternd.yaml": "name: shop\n" + c.settings}).write(t)
		set, err := OpenAll(t.Context(), []Spec{{Name: "shop", Path: root}}, c.options)
		testutil.NoError(t, err)
		if served := set.Library().FileNames(); len(served) != 1+c.want {
			t.Errorf("%q with %+v serves %q", c.settings, c.options, served)
		}
		set.Close()
	}
}

func TestAPathThatIsGoneIsStale(t *testing.T) {
	for sentence, stale := range map[string]bool{
		"Add new handlers to `src/handlers.ts`.":                      true,
		"Never call `src/old/client.ts` directly.":                    true,
		"Jobs live in `src/jobs/`.":                                   true,
		"See [the guide](../billing/guide.md#top).":                   true,
		"See [`src/gone.ts`](../src/gone.ts) and `src/gone.ts` too.":  true,
		"The \"orders\" page is built by `src/page.ts`.":              true,
		"Read `src/profile.ts`.":                                      true,
		"Tell it: \"The `User` type is in `src/users.ts`.\"":          false,
		"Ask “Where is `src/users.ts` used?”":                         false,
		"Import with @file.md, or `src/filename.ts`.":                 false,
		"Read `src/orders.ts` and `pay/invoice.go`.":                  false,
		"Name it well, e.g. `src/users.ts`.":                          false,
		"Create a file `src/users.ts`.":                               false,
		"Tests go in `src/it/`.\n\n`src/it/` (to be created)":         false,
		"`src/users.ts` was removed.":                                 false,
		"Copy from `src/<name>.ts`, `src/*.js` or `src/myWidget.ts`.": false,
		"Tokens go to `local/token.ts` and `src/dist/app.js`.":        false,
		"See [`src/a.ts`](https://example.com/src/a.ts).":             false,
		"Send `application/json` to `/api/v1/orders.json`.":           false,
		"Import `net/http` and `@scope/package`.":                     false,
		"**Examples**: `src/users.ts` for users.":                     false,
		"Keep it in `src/users.ts` or similar.":                       false,
		"`src/users.ts`:\n\n```ts\nexport {}\n```":                    false,
		"Write it as `import { a } from './a.js'`.":                   false,
		"```\nsrc/gone.ts\n```":                                       false,
	} {
		found := shop.with(files{"docs/guide.md": "# Guide\n\n" + sentence + "\n"}).open(t).StalePaths()
		if len(found) > 1 || len(found) == 1 != stale || stale && !strings.HasPrefix(found[0].String(), "docs/guide.md:3: ") {
			t.Errorf("%s\ngives %v", sentence, found)
		}
	}
	var tree string
	for i := range 3 {
		tree += fmt.Sprintf("- `src/app%d/index.ts`\n", i)
	}
	for name, content := range map[string]string{"docs/setup.md": tree, "docs/plans/next.md": "See `src/gone.ts`.", "docs/blog/news.md": "See `src/gone.ts`."} {
		if found := shop.with(files{name: "# Page\n\n" + content}).open(t).StalePaths(); found != nil {
			t.Errorf("%s gives %v", name, found)
		}
	}
}

func TestASkillThatIsPublishedNamesItsUsersHiddenFolders(t *testing.T) {
	const skill = "---\nname: bots\ndescription: Keeps dependencies fresh.\n---\nThe rules are in `.github/bots.md`.\n"
	for name, stale := range map[string]int{"skills/bots/SKILL.md": 0, ".claude/skills/bots/SKILL.md": 1} {
		if found := shop.with(files{name: skill, ".github/workflows/ci.yml": "on: push\n"}).open(t).StalePaths(); len(found) != stale {
			t.Errorf("%s gives %v", name, found)
		}
	}
}

func TestACompactedLibraryServesTheSameFiles(t *testing.T) {
	long := "export function withRetry() {}\n" + strings.Repeat("// Füllung\n", 50_000)
	lib := shop.with(files{"AGENTS.md": "# Rules\n\nUse `src/long.ts`.\n", "src/long.ts": long}).open(t)
	held := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := held()
	lib.Compact()
	if freed := before - held(); freed < int64(len(long)/2) {
		t.Errorf("compacting %d bytes freed %d", len(long), freed)
	}
	if file, err := lib.File("src/long.ts"); err != nil || file.Text != long {
		t.Errorf("the file has changed, or: %v", err)
	}
}
