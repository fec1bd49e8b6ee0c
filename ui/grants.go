package ui

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools"
	"github.com/patternd/patternd/tools/upstream"
)

// A grantsForm creates a token, or edits the grants of the token or person ID.
type grantsForm struct {
	ID        int64
	Name      string
	Complaint string // a message key
	grants    []string
	Version   string // of the stored grants when editing began

	Servers []serverGrants
	Other   string // the grants that no box offers, one to a line
}

type serverGrants struct {
	Name  string
	All   grantBox
	Tools []grantBox
	Any   bool // some box is ticked
}

type grantBox struct {
	Grant, Label string
	Ticked       bool
}

func (grantsForm) MaxName() int { return store.MaxTokenName }

func readGrantsForm(req *request) grantsForm {
	form := grantsForm{Name: req.field("name"), Version: req.field("version")}
	for line := range strings.Lines(strings.Join(req.r.PostForm["grant"], "\n")) {
		if grant := strings.TrimSpace(line); grant != "" {
			form.grants = append(form.grants, grant)
		}
	}
	return form
}

// offer spreads the form's grants over a box for every installed tool. Those
// for a server that is away stay in the form as text, so saving loses none.
func (f *grantsForm) offer(servers []upstream.ServerStatus) {
	unplaced := map[string]bool{}
	for _, grant := range f.grants {
		unplaced[grant] = true
	}
	for _, server := range servers {
		group := serverGrants{Name: server.Name}
		box := func(grant string) grantBox {
			ticked := unplaced[grant]
			delete(unplaced, grant)
			group.Any = group.Any || ticked
			return grantBox{grant, strings.TrimPrefix(grant, server.Name+"."), ticked}
		}
		group.All = box(server.Name + ".*")
		for _, grant := range server.Grants {
			group.Tools = append(group.Tools, box(grant))
		}
		f.Servers = append(f.Servers, group)
	}
	f.Other = strings.Join(slices.DeleteFunc(slices.Clone(f.grants), func(grant string) bool { return !unplaced[grant] }), "\n")
}

// startFrom fills in a holder's stored grants, unless the form has come back to be corrected.
func (f *grantsForm) startFrom(stored []string) {
	if f.grants == nil {
		f.grants, f.Version = stored, store.GrantsVersion(stored)
	}
}

// saveGrants answers with refuse if the form must be seen again, and otherwise with saved.
func (h *Handler) saveGrants(req *request, holder store.HolderID, refuse func(status int, form grantsForm) error, saved func(*request, error) error) error {
	form := readGrantsForm(req)
	form.ID = req.id()
	grants, err := tools.ParseGrants(form.grants...)
	if err != nil {
		form.Complaint = "tokens.bad_grant"
		return refuse(http.StatusUnprocessableEntity, form)
	}
	if err = h.cfg.Store.SetGrants(req.ctx(), holder, form.Version, grants.Names()); errors.Is(err, store.ErrGrantsChanged) {
		return refuse(http.StatusConflict, grantsForm{ID: form.ID, Complaint: "tokens.changed"})
	}
	return saved(req, err)
}

type grantChip struct {
	Grant     string
	Unmatched bool // no installed server or tool has that name
}

func (h *Handler) grantChips(grants []string) []grantChip {
	if len(grants) == 0 {
		return nil
	}
	installed := map[string]bool{}
	for _, server := range h.cfg.Servers.Servers() {
		installed[server.Name+".*"] = true
		for _, grant := range server.Grants {
			installed[grant] = true
		}
	}
	chips := make([]grantChip, len(grants))
	for i, grant := range grants {
		chips[i] = grantChip{grant, !installed[grant]}
	}
	return chips
}
