// Package rules checks code against a team's conventions. A rule is a
// JavaScript-style regular expression that is matched against each line, or
// the whole text, under a time limit.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/patternd/patternd/tools/glob"
)

// A File is the content of snippet-rules.json.
type File struct {
	Rules    []Rule    `json:"rules"             yaml:"rules"`
	Fixtures []Fixture `json:"fixtures,omitzero" yaml:"fixtures,omitempty"`
}

// A Rule forbids the lines that match its pattern.
type Rule struct {
	ID        string   `json:"id"                 yaml:"id"`
	Severity  string   `json:"severity,omitzero"  yaml:"severity,omitempty"`  // Error when empty
	Languages []string `json:"languages,omitzero" yaml:"languages,omitempty"` // every language when empty
	Paths     []string `json:"paths,omitzero"     yaml:"paths,omitempty"`     // globs from the root; every file when empty
	Pattern   string   `json:"pattern"            yaml:"pattern"`
	Flags     string   `json:"flags,omitzero"     yaml:"flags,omitempty"`
	Multiline bool     `json:"multiline,omitzero" yaml:"multiline,omitempty"` // the pattern may span lines
	Requires  string   `json:"requires,omitzero"  yaml:"requires,omitempty"`  // a pattern that makes a file's matches right
	SkipIf    []string `json:"skipIf,omitzero"    yaml:"skipIf,omitempty"`    // plain text that excuses the line it is on
	Scope     string   `json:"scope,omitzero"     yaml:"scope,omitempty"`     // "code" passes over comments and strings
	Message   string   `json:"message"            yaml:"message"`
	Fix       string   `json:"fix,omitzero"       yaml:"fix,omitempty"`
	Docs      string   `json:"docs,omitzero"      yaml:"docs,omitempty"`
	Card      string   `json:"card,omitzero"      yaml:"card,omitempty"` // the id of the card that explains the rule
}

// The severities. Only an Error fails a lint run.
const (
	Error = "error"
	Warn  = "warn"
)

// A Fixture is a snippet and the ids of all the rules that it breaks.
type Fixture struct {
	Name     string   `json:"name"     yaml:"name"`
	Language string   `json:"language" yaml:"language"`
	Path     string   `json:"path,omitzero" yaml:"path,omitempty"`
	Snippet  string   `json:"snippet"  yaml:"snippet"`
	Expect   []string `json:"expect"   yaml:"expect"`
}

// A Problem is why Compile left a rule out.
type Problem struct {
	Rule    string
	Index   int // in the slice given to Compile
	Message string
}

// A Set is compiled rules. It is safe for concurrent use, and nil is empty.
type Set struct{ rules []*compiled }

type compiled struct {
	Rule
	matcher  *matcher
	requires *matcher // nil without Requires
	paths    glob.List
	slow     atomic.Bool // it has run out of time before
}

// Compile returns the set of the good rules, and what is wrong with the rest.
func Compile(rules []Rule) (*Set, []Problem) {
	set := &Set{}
	var problems []Problem
	seen := map[string]bool{}
	for i, rule := range rules {
		c, err := compile(rule)
		if err == nil && seen[rule.ID] {
			err = errors.New("another rule has this id")
		}
		seen[rule.ID] = true
		if err != nil {
			problems = append(problems, Problem{Rule: rule.ID, Index: i, Message: err.Error()})
			continue
		}
		set.rules = append(set.rules, c)
	}
	return set, problems
}

func compile(rule Rule) (*compiled, error) {
	switch {
	case strings.TrimSpace(rule.ID) == "":
		return nil, errors.New("id is missing")
	case rule.Pattern == "":
		return nil, errors.New("pattern is missing")
	case strings.TrimSpace(rule.Message) == "":
		return nil, errors.New("message is missing")
	case slices.Contains(rule.SkipIf, ""):
		return nil, errors.New("skipIf holds an empty string, which would excuse every line")
	}
	switch strings.ToLower(rule.Severity) {
	case "", Error:
		rule.Severity = Error
	case Warn, "warning":
		rule.Severity = Warn
	default:
		return nil, fmt.Errorf("severity is %q; it must be error or warn", rule.Severity)
	}
	if rule.Scope = strings.ToLower(rule.Scope); rule.Scope != "" && rule.Scope != "all" && rule.Scope != "code" {
		return nil, fmt.Errorf("scope is %q; it must be code or all", rule.Scope)
	}
	rule.Languages = slices.Clone(rule.Languages)
	for i, name := range rule.Languages {
		rule.Languages[i] = Language(name)
	}
	if slices.Contains(rule.Languages, anyLanguage) {
		rule.Languages = nil
	}
	c := &compiled{Rule: rule}
	var err error
	if c.paths, err = glob.ParseList(rule.Paths); err != nil {
		return nil, fmt.Errorf("paths: %w", err)
	}
	if c.matcher, err = newMatcher(rule.Pattern, rule.Flags, rule.Multiline); err != nil {
		return nil, err
	}
	if rule.Requires != "" {
		if c.requires, err = newMatcher(rule.Requires, strings.ReplaceAll(rule.Flags, "y", ""), true); err != nil {
			return nil, fmt.Errorf("requires: %w", err)
		}
	}
	return c, nil
}

func (s *Set) all() []*compiled {
	if s == nil {
		return nil
	}
	return s.rules
}

// Len is the number of rules.
func (s *Set) Len() int { return len(s.all()) }

// Rules returns the rules, with severities and languages in their usual spelling.
func (s *Set) Rules() []Rule {
	rules := make([]Rule, s.Len())
	for i, c := range s.all() {
		rules[i] = c.Rule
	}
	return rules
}

// For returns the rules whose paths take in a file. Several names are the
// readings of one path whose root is not known.
func (s *Set) For(names ...string) *Set {
	inScope := &Set{rules: make([]*compiled, 0, s.Len())}
	for _, c := range s.all() {
		if c.paths.Matches(names...) {
			inScope.rules = append(inScope.rules, c)
		}
	}
	return inScope
}

// Join returns the rules of several sets. A rule that two of them hold, as when
// a team's server serves the repository at hand, counts once.
func Join(sets ...*Set) *Set {
	if len(sets) == 1 {
		return sets[0]
	}
	identity := func(c *compiled) string { return fmt.Sprint(c.Languages, c.Pattern, c.Message) }
	joined, earlier := &Set{}, map[string]bool{}
	for _, set := range sets {
		for _, c := range set.all() {
			if !earlier[identity(c)] {
				joined.rules = append(joined.rules, c)
			}
		}
		for _, c := range set.all() {
			earlier[identity(c)] = true
		}
	}
	return joined
}

// Languages returns the languages that the rules name, sorted.
func (s *Set) Languages() []string {
	var named []string
	for _, c := range s.all() {
		named = append(named, c.Languages...)
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// Covers reports whether any rule applies to the language.
func (s *Set) Covers(language string) bool {
	language = Language(language)
	return slices.ContainsFunc(s.all(), func(c *compiled) bool { return c.appliesTo(language) })
}

func (c *compiled) appliesTo(language string) bool {
	return language == "" || len(c.Languages) == 0 ||
		slices.Contains(c.Languages, language) || slices.Contains(c.Languages, dialectOf[language])
}

// Replay checks that a fixture breaks exactly the rules it expects to.
func (s *Set) Replay(f Fixture) error {
	language, inScope := f.Language, s
	if f.Path != "" {
		language, inScope = cmp.Or(language, LanguageOf(f.Path)), s.For(f.Path)
	}
	if !s.Covers(language) {
		return fmt.Errorf("no rule applies to language %q, so the fixture tests nothing", language)
	}
	report := inScope.Check(context.Background(), f.Snippet, language)
	found, expected := map[string]bool{}, map[string]bool{}
	for _, finding := range report.Findings {
		found[finding.Rule.ID] = true
	}
	for _, id := range f.Expect {
		expected[id] = true
	}
	for _, unchecked := range report.Unchecked {
		if !errors.Is(unchecked.Reason, ErrPlaceholder) {
			return fmt.Errorf("rule %s did not finish: %w", unchecked.Rule.ID, unchecked.Reason)
		}
		delete(expected, unchecked.Rule.ID)
	}
	if !maps.Equal(found, expected) {
		return fmt.Errorf("expected findings %v, got %v", slices.Sorted(maps.Keys(expected)), slices.Sorted(maps.Keys(found)))
	}
	return nil
}
