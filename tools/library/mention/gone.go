package mention

import (
	"path"
	"slices"
	"strings"

	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/text"
)

// placeholder marks a path that stands for many, or for the reader's own.
var placeholder = text.Regexp(`(?i:(?:^|[/_.-])(?:foo|bar|baz|xxx+|xyz|my|your|some|example|sample|name|new|path/to)(?:$|[/_.-]))|(?:^|/)(?:my|your|My|Your)(?:[A-Z]|app|pkg|lib|project|module|package)|/\d+\.|[A-Z]{3,}[^./]*/|NNN|YYYY|\.\.\.|[$\[]|(?:^|/)[a-zA-Z](?:/|\.\w+$)|(?:^|/)file(?:name)?\.\w+$`)

// unsettled marks a page that tells of plans, of past work or of the reader's own project.
var unsettled = text.Regexp(`(?i)(?:^|[/_-])(?:plans?|proposals?|rfcs?|specs?|adrs?|decisions|backlog|completed|archived?|tutorials?|workshops?|examples?)(?:[/_.-]|$)`)

// published marks a skill, a rule or an agent outside the hidden folders that clients read. It is there to be
// installed in other repositories, and the hidden folders that it names are theirs.
var published = text.Regexp(`^(?:[^./][^/]*/)+(?:SKILL|[^/]*\.(?:instructions|agent))\.md$`)

var (
	// What the words before and after a path say when it is an example, is yet to be made, is known to be gone, or is elsewhere.
	// A sentence in quotation marks is an example of what someone might say.
	hedgeBefore = text.Regexp(`(?i)\b(?:e\.g|i\.e|for (?:example|instance)|such as|suppose|imagine|your|would|could|generate[sd]|outputs?|produces?|installs?|emits?|removed|deleted|renamed|moved|replace[sd]|former(?:ly)?|previously|no longer|used to|upstream|repo(?:sitory)?'s)\b|(?:\b(?:like|creat\w+|writes?|save[sd]?|cop(?:y|ies)|named|called|no|not|old|new|\w's)(?: (?:a|an|the|to|as|at|new|file|folder|directory))*|^\W*(?:new|create|add))\W*$|^\W*examples?\W*:|(?:^|\s)["“]\pL[^"”]*$`)
	hedgeAfter  = text.Regexp(`(?i)^\W*(?:new\b|optional|if (?:it|present)|or similar)|\b(?:to be created|would|is generated|auto-?generated|(?:was|were|been|is|are) (?:removed|deleted|renamed|moved|replaced|gone)|no longer|not exist)\b`)

	otherCode    = text.Regexp("`+[^`]*`+|\\]\\([^)]*\\)")
	sentenceEnds = strings.NewReplacer("e.g. ", "e.g ", "i.e. ", "i.e ", ".\n", "\x00", ". ", "\x00", "|\n", "\x00", "\n", " ")
)

// isHedged reports whether the quote's sentence stops short of saying that the path exists here.
func (q *Quote) isHedged() bool {
	const longest = 300
	before, after, _ := strings.Cut(q.block, "`"+q.text+"`")
	if strings.HasPrefix(after, "](http") || before == "" && after == ":" { // it is elsewhere, or the caption of a listing
		return true
	}
	prose := func(s string) string { return sentenceEnds.Replace(otherCode().ReplaceAllString(s, "")) }
	before = prose(strings.TrimSuffix(before[max(0, len(before)-longest):], "`"))
	after, _, _ = strings.Cut(prose(strings.TrimPrefix(text.Prefix(after, longest), "`")), "\x00")
	return hedgeBefore().MatchString(before[strings.LastIndexByte(before, 0)+1:]) || hedgeAfter().MatchString(after)
}

// gone picks, of the paths that cannot be found, those that were this repository's,
// each once. Pages also quote the reader's files, other repositories', URLs and
// package names. found counts the page's paths that exist.
func (r *Repository) gone(page Page, missing []*Quote, found int) (gone []Mention) {
	var orphans []Mention // their folders are missing too
	names, seen := make([]string, len(missing)), map[string]bool{}
	for i, q := range missing {
		// What a page hedges once holds for its other mentions of that path.
		if names[i] = r.meantPath(page, q); names[i] != "" && !q.isLink && q.hedged.get(q.isHedged) {
			seen[names[i]] = true
		}
	}
	for i, q := range missing {
		name := names[i]
		if name == "" || seen[name] || !r.couldBeCommitted(name) {
			continue
		}
		seen[name] = true
		if m := (Mention{Text: q.text, Line: q.line, Gone: true}); q.isLink || page.ForAgents || r.tree.HasFolder(path.Dir(name)) {
			gone = append(gone, m)
		} else {
			orphans = append(orphans, m)
		}
	}
	// A page that lays out a whole tree which is not here describes another project.
	const few = 2
	if len(orphans) <= max(few, found) {
		gone = append(gone, orphans...)
	}
	return gone
}

// meantPath returns where in the repository a quote would be, or "" if nothing says that it is here.
func (r *Repository) meantPath(page Page, q *Quote) string {
	wanted, extension := q.trimmed(), path.Ext(q.trimmed())
	isFolder := strings.HasSuffix(q.path, "/")
	isKnown := extension != "" && (outline.IsDocument(wanted) || outline.IsProgram(wanted))
	isPlausible := isKnown && (page.ForAgents || len(r.files) < smallRepository)
	switch {
	case strings.HasPrefix(q.path, "/") || strings.HasPrefix(q.path, "~"):
		return ""
	case q.isLink && !isKnown, !q.isLink && (!strings.Contains(path.Clean(wanted), "/") || extension == "" && !isFolder):
		return ""
	case q.placeholder.get(func() bool { return placeholder().MatchString(wanted) }):
		return ""
	case q.isLink:
		return path.Join(path.Dir(page.Source), wanted)
	case strings.HasPrefix(path.Clean(wanted), ".") && !strings.HasPrefix(wanted, "..") && published().MatchString(page.Source):
		return ""
	case !page.ForAgents && (unsettled().MatchString(page.Source) || isFolder && wanted[0] == '.'):
		return ""
	case !isFolder && !isPlausible && !r.extensions[extension]:
		return ""
	}
	starts := page.starts()
	if strings.HasPrefix(wanted, "../") {
		starts = []string{path.Dir(page.Source)}
	}
	top := strings.SplitN(path.Clean(wanted), "/", strings.Count(wanted, "../")+2)
	for _, dir := range starts {
		if r.tree.HasFolder(path.Join(dir, path.Join(top[:len(top)-1]...))) {
			return path.Join(dir, wanted)
		}
	}
	return ""
}

// smallRepository is the number of files below which the lack of an extension says nothing.
const smallRepository = 200

// couldBeCommitted is false for what a build or a developer would add to a checkout.
func (r *Repository) couldBeCommitted(name string) bool {
	name, inside := tree.CleanPath(name)
	return inside && r.tree.DeniedFile(name) == nil && r.tree.DeniedFolder(name) == nil &&
		!slices.ContainsFunc(strings.Split(name, "/"), func(dir string) bool { return tree.IsForeign(dir, false) })
}
