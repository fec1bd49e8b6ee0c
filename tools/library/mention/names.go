package mention

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
)

const maxUses = 2

// resolveName returns the zero Mention unless one declaration is clearly meant.
// named holds the files that the page names by their paths.
func (r *Repository) resolveName(page Page, q Quote, named []string) Mention {
	symbol, declaration := q.name, r.declarationOf(page, q, named)
	if declaration == nil && q.owner != "" { // logger.info is about logger
		symbol, declaration = q.owner, r.declarationOf(page, Quote{name: q.owner}, named)
	}
	if declaration == nil || !r.admit(declaration.name) {
		return Mention{}
	}
	key := usesKey{symbol, declaration, page.Scope}
	if _, known := r.uses[key]; !known {
		r.uses[key] = r.usesOf(key)
	}
	return Mention{Text: q.text, Line: q.line, Path: declaration.name, Symbol: symbol, Uses: r.uses[key]}
}

// isCompound reports whether a name is made of several words, and so is hardly an ordinary one.
func isCompound(name string) bool {
	return strings.Contains(strings.Trim(name, "_"), "_") || name != strings.ToUpper(name) && strings.ContainsFunc(name[1:], unicode.IsUpper)
}

func (r *Repository) declarationOf(page Page, q Quote, named []string) *program {
	var best *program
	top, tied, found := -1, false, r.found[keyOf(q.name)]
	for _, o := range found {
		if !o.couldDeclare(q) {
			continue
		}
		score := rank(slices.Contains(named, o.name), !o.isTest, o.roles&outline.Declares != 0,
			page.Scope != "." && tree.IsWithin(o.name, page.Scope), sameWord(o.stem, q.name))
		if tied = score == top || tied && score < top; score > top {
			best, top = o.program, score
		}
	}
	if best == nil || tied {
		return nil
	}
	importers := 0
	for _, o := range found {
		if o.roles&outline.Imports != 0 && o.canUse(best) {
			importers++
		}
	}
	// A single word such as status is more often a field, a flag or a value, and what a test declares is its own.
	isOneCase := q.name == strings.ToLower(q.name) || q.name == strings.ToUpper(q.name)
	switch {
	case q.owner != "", slices.Contains(named, best.name), sameWord(best.stem, q.name), importers >= 2:
	case isCompound(q.name) && (!best.isTest || importers > 0 || q.called || !outline.IsTest(path.Base(best.name))):
	case best.isTest, isOneCase && !q.called:
		return nil
	}
	return best
}

func (o occurrence) couldDeclare(q Quote) bool {
	switch {
	case !o.isDeclaration():
		return false
	case q.owner == "":
		return o.roles&outline.Declares != 0 || isCompound(q.name) && (q.called || path.Ext(o.name) == ".java" || path.Ext(o.name) == ".cs")
	case o.roles&outline.Declares != 0:
		return sameWord(o.stem, q.owner) || slices.ContainsFunc(strings.Split(o.dir, "/"), func(dir string) bool { return sameWord(dir, q.owner) })
	}
	return sameWord(o.stem, q.owner) || o.rolesOf(q.owner)&outline.Declares != 0
}

func (o occurrence) isDeclaration() bool {
	return o.roles&(outline.Declares|outline.DeclaresMember) != 0
}

// sameWord compares a file's name with an identifier: with-error and withError are the same.
func sameWord(a, b string) bool {
	bare := func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return r
	}
	return strings.EqualFold(strings.Map(bare, a), strings.Map(bare, b))
}

// rank orders by the first criterion, then by the second, and so on.
func rank(criteria ...bool) (score int) {
	for _, holds := range criteria {
		if score *= 2; holds {
			score++
		}
	}
	return score
}

type usesKey struct {
	symbol      string
	declaration *program
	scope       string
}

// usesOf prefers short files in the page's scope, which are the easiest to
// copy from. The last place goes to the declaration's own test, if it has one.
func (r *Repository) usesOf(key usesKey) (uses []string) {
	declaration, found := key.declaration, r.found[keyOf(key.symbol)]
	unmistakable := isCompound(key.symbol) && !slices.ContainsFunc(found, func(o occurrence) bool { return o.program != declaration && o.isDeclaration() })
	var users []occurrence
	for _, o := range found {
		if o.roles&outline.Uses != 0 && !o.isDeclaration() && o.canUse(declaration) && (unmistakable || o.reaches(declaration)) {
			users = append(users, o)
		}
	}
	score := func(o occurrence) int { return rank(!o.isTest, tree.IsWithin(o.name, key.scope)) }
	slices.SortStableFunc(users, func(a, b occurrence) int { return cmp.Or(score(b)-score(a), a.size-b.size) })
	if i := slices.IndexFunc(users, func(o occurrence) bool {
		return o.isTest && strings.Contains(strings.ToLower(o.stem), strings.ToLower(declaration.stem))
	}); i >= maxUses {
		users[maxUses-1], users[i] = users[i], users[maxUses-1]
	}
	for _, o := range users {
		if len(uses) < maxUses && r.admit(o.name) {
			uses = append(uses, o.name)
		}
	}
	return uses
}

// reaches reports whether a file imports the name, or names the package or module of its declaration.
func (o occurrence) reaches(declaration *program) bool {
	switch {
	case o.roles&outline.Imports != 0:
		return true
	case path.Ext(o.name) == ".go":
		return o.dir == declaration.dir || o.rolesOf(path.Base(declaration.dir)) != 0
	}
	return o.rolesOf(path.Base(declaration.dir)) != 0 && o.rolesOf(declaration.stem) != 0
}

// canUse lets a name cross between TypeScript and its kin, but not from Python to Go, nor out of the tests.
func (p *program) canUse(other *program) bool {
	family := func(name string) string {
		switch extension := path.Ext(name); extension {
		case ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts", ".vue", ".svelte", ".astro":
			return ".ts"
		case ".kt", ".scala":
			return ".java"
		case ".h", ".cc", ".cpp", ".hpp":
			return ".c"
		default:
			return extension
		}
	}
	return family(p.name) == family(other.name) && (p.isTest || !other.isTest)
}
