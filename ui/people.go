package ui

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/patternd/patternd/store"
)

const peoplePath = connectPath + "/people"

type peopleView struct {
	Company string // the provider's host, if there is one
	Query   string
	People  []store.Person
	Pager   pager
	Edit    grantsForm
}

func (h *Handler) peoplePage(req *request) error {
	return h.showPeople(req, http.StatusOK, grantsForm{ID: number(req.query("edit"))})
}

// showPeople shows a person who is being edited alone, so that no page of a long
// list has to be found again.
func (h *Handler) showPeople(req *request, status int, edit grantsForm) error {
	people, err := h.cfg.Store.People(req.ctx())
	if err != nil {
		return err
	}
	view := peopleView{Company: h.companyHost(), Query: strings.TrimSpace(req.query("q")), Edit: edit}
	if i := slices.IndexFunc(people, func(p store.Person) bool { return p.ID == edit.ID }); i >= 0 {
		view.People = people[i : i+1]
		view.Edit.startFrom(people[i].Grants)
		view.Edit.offer(h.cfg.Servers.Servers())
	} else {
		people = slices.DeleteFunc(people, func(p store.Person) bool {
			return !strings.Contains(strings.ToLower(p.Name), strings.ToLower(view.Query))
		})
		view.People, view.Pager = paginate(h, req, people, "q", view.Query)
	}
	return h.render(req, page{Name: "people", Data: view, Status: status})
}

func (h *Handler) setPersonGrants(req *request) error {
	refuse := func(status int, form grantsForm) error { return h.showPeople(req, status, form) }
	return h.saveGrants(req, store.HolderID{Person: req.id()}, refuse, h.personChanged)
}

func (h *Handler) blockPerson(req *request) error {
	return h.personChanged(req, h.cfg.Store.BlockPerson(req.ctx(), req.id(), time.Now()))
}

func (h *Handler) unblockPerson(req *request) error {
	return h.personChanged(req, h.cfg.Store.UnblockPerson(req.ctx(), req.id()))
}

func (h *Handler) personChanged(req *request, err error) error {
	if req.id() == 0 {
		return store.ErrNoPerson
	} else if err != nil {
		return err
	}
	return req.seeOther(fmt.Sprint(h.link(req.locale, peoplePath), "#person-", req.id()))
}
