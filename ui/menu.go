package ui

import (
	"slices"
	"strings"
)

// A menuGroup is a heading in the sidebar. Key is its message.
type menuGroup struct {
	Key      string
	Sections []section
}

// A section is a sidebar item and the pages under its path. Name selects the
// icon and the messages menu.NAME and menu.NAME.lead.
type section struct {
	Name string
	Path string
	Tabs []tab
}

// A tab is current only on the page it names, since one tab's path can be a
// prefix of another's. Its message is tab.PAGE.
type tab struct {
	Page string
	Path string
}

const homePath = "/admin"

var mcpTabs = []tab{{"demo", "/admin/mcp"}, {"usage", usagePath}}

var knowledgeMenu = menuGroup{"menu.group.knowledge", []section{
	{"library", libraryPath, []tab{{"library", libraryPath}, {"graph", "/admin/library/graph"}}},
}}

var colleagueMenu = []menuGroup{knowledgeMenu, {"menu.group.access", []section{{"me", ownPath, nil}}}}

var menu = []menuGroup{
	{"menu.group.activity", []section{{"overview", homePath, nil}, {"usage", usagePath, mcpTabs}}},
	knowledgeMenu,
	{"menu.group.access", []section{
		{"connect", connectPath, []tab{{"connect", connectPath}, {"people", peoplePath}, {"clients", clientsPath}, {"calls", callsPath}}},
		{"servers", "/admin/servers", nil},
	}},
	{"menu.group.system", []section{
		{"mcp", "/admin/mcp", mcpTabs},
		{"account", "/admin/account", nil},
	}},
}

// sectionOf returns the first section that fits, or nil for a path outside the sidebar.
func sectionOf(path string) *section {
	for _, group := range slices.Concat(menu, colleagueMenu) {
		for i, s := range group.Sections {
			if path == s.Path || s.Path != homePath && strings.HasPrefix(path, s.Path+"/") {
				return &group.Sections[i]
			}
		}
	}
	return nil
}

// HasTab reports whether the named page is one of the section's tabs.
func (s *section) HasTab(pageName string) bool {
	return slices.ContainsFunc(s.Tabs, func(t tab) bool { return t.Page == pageName })
}
