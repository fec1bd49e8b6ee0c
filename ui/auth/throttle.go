package auth

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"net/netip"
	"runtime/debug"
	"strings"
	"time"

	"github.com/ulule/limiter/v3"
	"github.com/ulule/limiter/v3/drivers/store/memory"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/wire"
)

const (
	maxFailures   = 10
	failureWindow = 5 * time.Minute
	maxQueueWait  = 5 * time.Second
)

// An Origin is where an attempt at the password comes from.
type Origin struct {
	Addr    netip.Addr
	Browser string // from an earlier Pass, if the browser has one
}

// A ThrottledError refuses an attempt without looking at the password.
type ThrottledError struct{ RetryAfter time.Duration }

func (*ThrottledError) Error() string { return "too many attempts" }

// throttle counts failures per address, or per browser for one that has signed
// in before. There is no count for the account as a whole, which a stranger
// could fill. Each key costs its maker one slow hash, and those run one at a
// time, so the keys of one window are bounded by time alone, to a few megabytes.
type throttle struct {
	failures           *limiter.Limiter
	strangers, trusted hashQueue
}

func newThrottle() *throttle {
	counts := memory.NewStoreWithOptions(limiter.StoreOptions{CleanUpInterval: time.Minute})
	return &throttle{
		failures:  limiter.New(counts, limiter.Rate{Limit: maxFailures, Period: failureWindow}),
		strangers: make(hashQueue, 1),
		trusted:   make(hashQueue, 1),
	}
}

// attempt runs matches if the origin has an attempt left.
func (t *throttle) attempt(ctx context.Context, from Origin, passwordHash string, matches func() bool) error {
	key, queue := wire.Subscriber(from.Addr).String(), t.strangers
	if isBrowserMark(from.Browser, passwordHash) {
		key, queue = from.Browser, t.trusted
	}
	if err := t.spent(ctx, key); err != nil {
		return err
	}
	var verdict error
	err := queue.run(ctx, func() {
		// Attempts that queued together must not all pass the first look.
		if verdict = t.spent(ctx, key); verdict != nil {
			return
		}
		if matches() {
			_, verdict = t.failures.Reset(ctx, key)
			return
		}
		_, err := t.failures.Get(ctx, key)
		verdict = errors.Join(ErrWrongPassword, err)
	})
	return errors.Join(err, verdict)
}

func (t *throttle) spent(ctx context.Context, key string) error {
	count, err := t.failures.Peek(ctx, key)
	if err == nil && count.Remaining == 0 {
		return &ThrottledError{max(time.Until(time.Unix(count.Reset, 0)), time.Second)}
	}
	return err
}

// A browser's mark is signed with the password's salted hash, so it lapses when
// the password changes.
func newBrowserMark(passwordHash string) string { return browserMark(rand.Text(), passwordHash) }

func isBrowserMark(mark, passwordHash string) bool {
	id, _, _ := strings.Cut(mark, ".")
	return passwordHash != "" && hmac.Equal([]byte(mark), []byte(browserMark(id, passwordHash)))
}

func browserMark(id, passwordHash string) string {
	return id + "." + store.Sign([]byte(passwordHash), id)
}

// A hashQueue runs one slow hash at a time, which bounds their memory and CPU.
type hashQueue chan struct{}

func (q hashQueue) run(ctx context.Context, work func()) error {
	select {
	case q <- struct{}{}:
		defer func() { <-q }()
		work()
		debug.FreeOSMemory() // or the memory of several hashes would pile up, and stay
		return nil
	case <-time.After(maxQueueWait):
		return &ThrottledError{maxQueueWait}
	case <-ctx.Done():
		return ctx.Err()
	}
}
