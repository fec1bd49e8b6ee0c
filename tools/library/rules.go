package library

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/patternd/patternd/tools/glob"
	"github.com/patternd/patternd/tools/library/tree"
	"github.com/patternd/patternd/tools/outline"
	"github.com/patternd/patternd/tools/rules"
	"github.com/patternd/patternd/tools/text"
)

func (l *loader) readRuleFiles(folders []string) {
	defer l.aboutRules()()
	seen := map[string]bool{}
	for _, dir := range folders {
		file := path.Join(dir, rulesFile)
		text, _, ok := l.readOwn(file, tree.MaxFileBytes)
		resolved, _, _ := l.tree.Resolve(file)
		if !ok || seen[resolved] {
			continue
		}
		seen[resolved] = true
		in := newJSONReader(text)
		node, err := in.value()
		if !in.finish(err, file, &l.problems) {
			l.keepRules(func(rule placed[rules.Rule]) bool { return rule.at.file == file })
			continue
		}
		if r, ok := l.record(node, file, "rules file"); ok {
			if r.get("rules") == nil && r.get("fixtures") == nil {
				r.report(nil, `it has no "rules" list`)
			}
			l.readRules(r, "", nil)
		}
	}
}

// readCardRules reads a card's rules: a list beside its fixtures, or an object like a rules file.
// One without paths of its own takes the card's.
func (l *loader) readCardRules(card *record, id string) {
	defer l.aboutRules()()
	appliesTo := slices.DeleteFunc(card.terms("applies_to"), func(pattern string) bool { // the card reports the bad ones
		_, err := glob.ParseList([]string{pattern})
		return err != nil
	})
	if node := card.get("rules"); node != nil && node.Kind == yaml.MappingNode {
		if inner, _ := l.record(node, card.file, card.subject); inner.get("rules") != nil {
			card = inner
		}
	}
	l.readRules(card, id, appliesTo)
}

var (
	ruleKeys = []string{
		"id", "severity", "languages", "paths", "pattern", "flags", "multiline", "requires", "skipIf", "scope", "message", "fix", "docs", "card",
	}
	fixtureKeys = []string{"name", "language", "path", "snippet", "expect"}
)

func (l *loader) readRules(holder *record, cardID string, cardPaths []string) {
	for _, node := range holder.items("rules") {
		if r, ok := l.record(node, holder.file, "rule"); ok {
			id := r.text("id")
			r.name(id)
			l.reportUnknownRuleKeys(r, ruleKeys)
			paths := r.terms("paths")
			if r.get("paths") == nil {
				paths = cardPaths
			}
			l.rules = append(l.rules, placed[rules.Rule]{rules.Rule{
				ID: id, Severity: r.text("severity"), Languages: r.terms("languages"), Scope: r.text("scope"),
				Pattern: l.withColorTokens(r.exact("pattern")), Flags: r.text("flags"), SkipIf: r.exacts("skipIf"),
				Paths: paths, Multiline: r.choice("multiline", "true", "false") == "true", Requires: r.exact("requires"),
				Message: r.text("message"), Fix: r.text("fix"), Docs: r.text("docs"), Card: cmp.Or(r.text("card"), cardID),
			}, r.at(nil)})
		}
	}
	for _, node := range holder.items("fixtures") {
		if r, ok := l.record(node, holder.file, "fixture"); ok {
			l.reportUnknownRuleKeys(r, fixtureKeys)
			l.fixtures = append(l.fixtures, placed[rules.Fixture]{rules.Fixture{
				Name: r.text("name"), Language: r.text("language"), Path: r.text("path"), Snippet: r.exact("snippet"), Expect: r.terms("expect"),
			}, r.at(nil)})
		}
	}
}

// reportUnknownRuleKeys passes over JSON's stand-ins for comments, such as "$comment".
func (l *loader) reportUnknownRuleKeys(r *record, known []string) {
	for pair := range slices.Chunk(r.node.Content, 2) {
		key := pair[0].Value
		if slices.Contains(known, key) || strings.HasPrefix(key, "$") {
			continue
		}
		l.flaw(r.at(pair[0]), "%s: %s", r.subject, unknownKey(key, known))
	}
}

var colorToken = text.Regexp(`--color-([a-z0-9-]+)\s*:`)

// withColorTokens fills in the one placeholder of the original system's rules, from the style sheet that it uses.
func (l *loader) withColorTokens(expr string) string {
	if !strings.Contains(expr, rules.ColorTokens) {
		return expr
	}
	sheet, _ := l.tree.ReadServable("src/app.css") // without it, the rule says that it cannot run
	var names []string
	for _, token := range colorToken().FindAllStringSubmatch(sheet.String(), -1) {
		names = append(names, token[1])
	}
	slices.Sort(names)
	slices.Reverse(names) // a name is tried before its prefix
	return strings.ReplaceAll(expr, rules.ColorTokens, cmp.Or(strings.Join(slices.Compact(names), "|"), rules.ColorTokens))
}

func (l *loader) compileRules() {
	defer l.aboutRules()()
	var explaining map[string]string
	if len(l.rules) > 0 {
		explaining = l.cardsByDocument()
	}
	list := make([]rules.Rule, len(l.rules))
	for i, rule := range l.rules {
		list[i] = rule.value
		if id := rule.value.Card; id == "" {
			list[i].Card = explaining[documentOf(rule.value)]
		} else if explaining[id] != id && l.Strictness != Quick {
			if list[i].Card = ""; !l.cardsLost {
				l.problems.add(rule.at, "rule %s: card names %q, which is not a card", rule.value.ID, id)
			}
		}
	}
	set, problems := rules.Compile(list)
	l.lib.Rules = set
	broken := map[string]bool{}
	for _, problem := range problems {
		broken[problem.Rule] = true
		l.problems.add(l.rules[problem.Index].at, "rule %s: %s", problem.Rule, problem.Message)
	}
	if l.Strictness != Checking {
		l.replaceBrokenRules(list, problems)
		return
	}
	for _, fixture := range l.fixtures {
		// A fixture of a rule that did not compile could only repeat that problem.
		if slices.ContainsFunc(fixture.value.Expect, func(id string) bool { return broken[id] }) ||
			len(broken) > 0 && !set.Covers(fixture.value.Language) {
			continue
		}
		if err := set.Replay(fixture.value); err != nil {
			l.problems.add(fixture.at, "fixture %q: %v", fixture.value.Name, err)
		}
	}
}

// replaceBrokenRules puts its last good form in the place of each rule that did not compile.
func (l *loader) replaceBrokenRules(list []rules.Rule, problems []rules.Problem) {
	if len(problems) == 0 || l.Previous == nil {
		return
	}
	earlier := l.Previous.Rules.Rules()
	for _, problem := range problems {
		if i := slices.IndexFunc(earlier, func(rule rules.Rule) bool { return rule.ID == problem.Rule }); i >= 0 {
			card := list[problem.Index].Card
			list[problem.Index], l.rules[problem.Index].value = earlier[i], earlier[i]
			list[problem.Index].Card = card
		}
	}
	l.lib.Rules, _ = rules.Compile(list) // what is still wrong has been reported
}

// cardsByDocument maps what a rule's docs may name (a card's id, its file or
// one of its docs) to the first card that fits.
func (l *loader) cardsByDocument() map[string]string {
	ids := map[string]string{}
	for _, card := range slices.Backward(l.lib.Cards) {
		for _, ref := range card.Docs {
			ids[ref.Path] = card.ID
		}
	}
	for _, card := range slices.Backward(l.lib.Cards) {
		ids[card.ID] = card.ID
		if outline.IsDocument(card.Source) {
			ids[card.Source] = card.ID
		}
	}
	return ids
}

// aboutRules sets apart what is reported until done is called. A Quick load tells of nothing else.
func (l *loader) aboutRules() (done func()) {
	problems, notices := len(l.problems), len(l.notices)
	return func() {
		l.ruleProblems, l.ruleNotices = append(l.ruleProblems, l.problems[problems:]...), append(l.ruleNotices, l.notices[notices:]...)
	}
}

func (l *loader) explainsARule(name string) bool {
	return slices.ContainsFunc(l.rules, func(rule placed[rules.Rule]) bool { return documentOf(rule.value) == name })
}

func documentOf(rule rules.Rule) string {
	document, _, _ := strings.Cut(strings.TrimPrefix(rule.Docs, "/"), "#")
	return document
}
