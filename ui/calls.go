package ui

import (
	"github.com/patternd/patternd/store"
)

const callsPath = connectPath + "/calls"

type callsView struct {
	Calls []installedCall
	Pager pager
	Only  owner // whose calls these are, if not everyone's
	Off   bool  // no call gets a row
	Days  int   // for which a row is kept
}

type installedCall struct {
	store.InstalledCall
	Owner owner
	Only  string // the address of this caller's list
}

// callsPage shows who has called which installed tool.
func (h *Handler) callsPage(req *request) error {
	only := store.HolderID{Token: number(req.query("token")), Person: number(req.query("person"))}
	owners, err := h.owners(req.ctx())
	if err != nil {
		return err
	}
	total, err := h.cfg.Store.CountInstalledCalls(req.ctx(), only)
	if err != nil {
		return err
	}
	view := callsView{Only: owners[only], Off: h.cfg.DailyRows == 0, Days: int(store.RowRetention.Hours() / 24)}
	view.Pager = newPager(h, req, total, callerQuery(only)...)
	calls, err := h.cfg.Store.InstalledCalls(req.ctx(), only, view.Pager.First-1, pageSize)
	if err != nil {
		return err
	}
	for _, call := range calls {
		view.Calls = append(view.Calls, installedCall{call, owners[call.Caller], h.link(req.locale, callsPath, callerQuery(call.Caller)...)})
	}
	return h.render(req, page{Name: "calls", Data: view})
}

func callerQuery(caller store.HolderID) []any {
	switch {
	case caller.Token != 0:
		return []any{"token", caller.Token}
	case caller.Person != 0:
		return []any{"person", caller.Person}
	}
	return nil
}
