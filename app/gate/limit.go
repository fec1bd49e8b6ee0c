package gate

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/ulule/limiter/v3"
	"github.com/ulule/limiter/v3/drivers/store/memory"

	"github.com/patternd/patternd/app/mcp"
	"github.com/patternd/patternd/tools/wire"
)

const (
	rateWindow = time.Minute

	// maxBuckets caps the addresses that one surface tracks. The memory store
	// has no cap of its own.
	maxBuckets     = 10_000
	overflowBucket = "overflow"
)

// A Limiter holds one surface's buckets.
type Limiter struct {
	counts *limiter.Limiter

	mu        sync.Mutex
	live      map[netip.Addr]time.Time // when each address's bucket expires
	lastSweep time.Time
}

// NewLimiter allows each bucket perMinute requests a minute.
func NewLimiter(perMinute int) *Limiter {
	store := memory.NewStoreWithOptions(limiter.StoreOptions{CleanUpInterval: rateWindow / 2})
	return &Limiter{
		counts: limiter.New(store, limiter.Rate{Period: rateWindow, Limit: int64(perMinute)}),
		live:   map[netip.Addr]time.Time{},
	}
}

// addressKey names the bucket of an address. When every bucket is taken, newcomers share one.
func (l *Limiter) addressKey(addr netip.Addr, now time.Time) string {
	addr = wire.Subscriber(addr)
	l.mu.Lock()
	defer l.mu.Unlock()
	expires, known := l.live[addr]
	if !known && len(l.live) >= maxBuckets {
		if now.Sub(l.lastSweep) >= time.Second {
			l.lastSweep = now
			maps.DeleteFunc(l.live, func(_ netip.Addr, expires time.Time) bool { return !now.Before(expires) })
		}
		if len(l.live) >= maxBuckets {
			return overflowBucket
		}
	}
	if !now.Before(expires) {
		l.live[addr] = now.Add(rateWindow)
	}
	return addr.String()
}

// Charge counts a request against the caller's identity, or else its address.
// Past the limit it sets the 429's headers and returns its text.
func (l *Limiter) Charge(w http.ResponseWriter, caller mcp.Caller) (refusal string) {
	var key string
	if who := caller.Principal; who.Anonymous() {
		key = l.addressKey(caller.Addr, caller.Arrived)
	} else {
		key = string(who.Kind) + " " + strconv.FormatInt(who.ID, 10)
	}
	state, _ := l.counts.Get(context.Background(), key) // the memory store never fails
	if !state.Reached {
		return ""
	}
	// The store rounds the window's end down to a second.
	wait := min(max(state.Reset+1-time.Now().Unix(), 1), int64(rateWindow.Seconds()))
	h := w.Header()
	h.Set("Retry-After", strconv.FormatInt(wait, 10))
	h.Set("X-RateLimit-Limit", strconv.FormatInt(state.Limit, 10))
	h.Set("X-RateLimit-Remaining", "0")
	h.Set("X-RateLimit-Reset", strconv.FormatInt(state.Reset+1, 10))
	return fmt.Sprintf("Too many requests: the limit is %d a minute. Try again in %d s.", state.Limit, wait)
}
