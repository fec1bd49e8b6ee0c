package ui

const pageSize = 30

// A pager is the position in a long list. Previous and Next are links, or empty.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// paginate returns the part of items that the request's "page" asks for. query is
// what the links to other pages keep.
func paginate[T any](h *Handler, req *request, items []T, query ...any) ([]T, pager) {
	p := newPager(h, req, len(items), query...)
	return items[p.First-1 : p.Last], p
}

// newPager is paginate for a list of which only the page is read.
func newPager(h *Handler, req *request, total int, query ...any) pager {
	return h.pagerAt(req, req.pageNumber(), pageSize, total, query...)
}

func (h *Handler) pagerAt(req *request, current, size, total int, query ...any) pager {
	pages := max((total+size-1)/size, 1)
	current = min(current, pages)

	p := pager{First: (current-1)*size + 1, Last: min(current*size, total), Total: total}
	if current > 1 {
		p.Previous = h.link(req.locale, req.path, append(query, "page", current-1)...)
	}
	if current < pages {
		p.Next = h.link(req.locale, req.path, append(query, "page", current+1)...)
	}
	return p
}

// A shortList is the start of a list that is too long to show.
type shortList[T any] struct {
	Items []T
	Total int
}

func shorten[T any](all []T, limit int) shortList[T] {
	return shortList[T]{all[:min(len(all), limit)], len(all)}
}

// More is how many are left out.
func (l shortList[T]) More() int { return l.Total - len(l.Items) }
