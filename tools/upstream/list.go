package upstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/patternd/patternd/tools/upstream/internal/client"
	"github.com/patternd/patternd/tools/wire"
)

// A listing is all the pages of one list.
type listing struct {
	entries []jsontext.Value
	expiry
}

// An expiry is how long lists stay fresh, if the server has said so.
type expiry struct {
	ttl    time.Duration
	hasTTL bool
}

func (e *expiry) shorten(to expiry) {
	if to.hasTTL && (!e.hasTTL || to.ttl < e.ttl) {
		*e = to
	}
}

func expiryOf(result jsontext.Value) expiry {
	ms, err := strconv.ParseFloat(string(wire.Member(result, "ttlMs")), 64)
	return expiry{time.Duration(min(max(ms, 0), float64(24*time.Hour/time.Millisecond))) * time.Millisecond, err == nil}
}

// list reads one of a server's lists within the limits on pages and bytes.
//
// An empty cursor is a cursor. But some servers end with one, and then refuse
// it or start again, so such a page counts only if it is new.
func (s *server) list(ctx context.Context, session *client.Session, list client.List) (all listing, err error) {
	var cursor jsontext.Value
	tooLong := fmt.Errorf("there are more than the limit of %d pages", s.limits.Pages)
	for page, size := 1, 0; ; page++ {
		mayBeEnd := string(cursor) == `""`
		if page > s.limits.Pages && !mayBeEnd {
			return listing{}, tooLong
		}
		result, err := session.List(ctx, list, cursor, s.limits.CatalogueBytes)
		entries, isArray := wire.Items(wire.Member(result, list.Member))
		_, refused := errors.AsType[*client.RPCError](err)
		switch size += len(result); {
		case mayBeEnd && (refused || err == nil && (len(entries) == 0 || holds(all.entries, entries[0], list.Key))):
			return all, nil
		case errors.Is(err, client.ErrTooLarge) || size > s.limits.CatalogueBytes:
			return listing{}, fmt.Errorf("the catalogue is over the limit of %d bytes", s.limits.CatalogueBytes)
		case err != nil:
			return listing{}, err
		case page > s.limits.Pages:
			return listing{}, tooLong
		case !isArray && list == client.Tools:
			return listing{}, errors.New(`the answer has no array of "tools"`)
		}
		for _, entry := range entries {
			all.entries = append(all.entries, withWholeCharacters(entry))
		}
		all.shorten(expiryOf(result))
		if cursor = wire.Member(result, "nextCursor"); !isString(cursor) {
			return all, nil
		}
	}
}

func holds(entries []jsontext.Value, entry jsontext.Value, key string) bool {
	wanted := wire.StringMember(entry, key)
	return slices.ContainsFunc(entries, func(e jsontext.Value) bool { return wire.StringMember(e, key) == wanted })
}

// withWholeCharacters puts U+FFFD for half a surrogate pair, which JavaScript
// writes when it cuts a text short, and for which strict parsers refuse a whole list.
func withWholeCharacters(entry jsontext.Value) jsontext.Value {
	if utf8.Valid(entry) && !entry.IsValid() {
		_ = entry.Format(wire.LoneSurrogates) // the list has been parsed
	}
	return entry
}
