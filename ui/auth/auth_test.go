package auth

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/testutil"
)

const password = "grüne Wiese am Fluss"

var home = Origin{Addr: netip.MustParseAddr("192.0.2.1")}

func openStore(t *testing.T, dir string) *store.Store {
	st := testutil.Must(store.Open(t.Context(), dir))
	t.Cleanup(func() { st.Close() })
	return st
}

func newLink(t *testing.T, st *store.Store) string {
	return testutil.Must(url.Parse(testutil.Must(Reset(t.Context(), st, "http://localhost/")))).Query().Get("token")
}

// newAccount has a password that was chosen through a set-up link.
func newAccount(t *testing.T) (*Account, Pass) {
	st := openStore(t, t.TempDir())
	a := testutil.Must(Open(t.Context(), st, ""))
	return a, testutil.Must(a.SetUp(t.Context(), newLink(t, st), password))
}

func wantSignedIn(t *testing.T, a *Account, pass Pass, want bool) {
	t.Helper()
	if got, err := a.SignedIn(t.Context(), pass.Session); got != want || err != nil {
		t.Errorf("SignedIn = %t, %v; want %t", got, err, want)
	}
}

func TestSetupLinkWorksOnceUnderARace(t *testing.T) {
	dir := t.TempDir()
	link := newLink(t, openStore(t, dir))
	var winners []string
	var mu sync.Mutex
	var racers sync.WaitGroup
	for i := range 6 {
		a := testutil.Must(Open(t.Context(), openStore(t, dir), "")) // each with connections of its own
		racers.Go(func() {
			chosen := fmt.Sprint(password, i)
			_, err := a.SetUp(t.Context(), link, chosen)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				winners = append(winners, chosen)
			} else if !errors.Is(err, ErrDeadLink) {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if len(winners) != 1 {
		t.Fatalf("the link set %d passwords", len(winners))
	}
	if _, err := testutil.Must(Open(t.Context(), openStore(t, dir), "")).SignIn(t.Context(), home, winners[0]); err != nil {
		t.Errorf("the winner cannot sign in: %v", err)
	}
}

func TestSetupLinkExpiresAndIsReplaced(t *testing.T) {
	st := openStore(t, t.TempDir())
	a := testutil.Must(Open(t.Context(), st, ""))
	replaced, link := newLink(t, st), newLink(t, st)
	for _, dead := range []string{replaced, ""} {
		if _, err := a.SetUp(t.Context(), dead, password); !errors.Is(err, ErrDeadLink) {
			t.Errorf("link %q: %v", dead, err)
		}
	}
	if _, err := a.SetUp(t.Context(), link, "short"); !errors.Is(err, ErrPasswordLength) {
		t.Errorf("short password: %v", err)
	}
	if err := a.CheckLink(t.Context(), link); err != nil {
		t.Errorf("a refused password spent the link: %v", err)
	}
	a.now = func() time.Time { return time.Now().Add(SetupLifetime) }
	if _, err := a.SetUp(t.Context(), link, password); !errors.Is(err, ErrDeadLink) {
		t.Errorf("expired link: %v", err)
	}
	if err := st.RedeemAdminSetup(t.Context(), store.Digest(link), a.now(), hashPassword(password)); !errors.Is(err, store.ErrAdminChanged) {
		t.Errorf("a link that expired during hashing: %v", err)
	}
	if _, err := a.SignIn(t.Context(), home, ""); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("signing in before any password is set: %v", err)
	}
}

func TestSessionsEnd(t *testing.T) {
	for name, end := range map[string]func(*Account, Pass){
		"sign-out": func(a *Account, pass Pass) { testutil.Must(0, a.SignOut(t.Context(), pass.Session)) },
		"expiry":   func(a *Account, _ Pass) { a.now = func() time.Time { return time.Now().Add(SessionLifetime) } },
		"reset":    func(a *Account, _ Pass) { newLink(t, a.store) },
		"change": func(a *Account, _ Pass) {
			testutil.Must(a.ChangePassword(t.Context(), home, password, "another password"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, pass := newAccount(t)
			wantSignedIn(t, a, pass, true)
			end(a, pass)
			wantSignedIn(t, a, pass, false)
		})
	}
}

func TestSignInThatRacesAPasswordChangeGetsNoSession(t *testing.T) {
	a, _ := newAccount(t)
	checked := testutil.Must(a.verify(t.Context(), home, password))
	testutil.Must(a.ChangePassword(t.Context(), home, password, "another password"))
	if _, err := a.admit(t.Context(), checked); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("got %v", err)
	}
}

func TestConfiguredPasswordKeepsSessionsUntilItChanges(t *testing.T) {
	a, pass := newAccount(t)
	wantSignedIn(t, testutil.Must(Open(t.Context(), a.store, password)), pass, true)

	changed := testutil.Must(Open(t.Context(), a.store, "another password"))
	wantSignedIn(t, changed, pass, false)
	if _, err := changed.SignIn(t.Context(), home, password); !errors.Is(err, ErrWrongPassword) {
		t.Errorf("the old password: %v", err)
	}
	wantSignedIn(t, changed, testutil.Must(changed.SignIn(t.Context(), home, "another password")), true)
	if _, err := changed.ChangePassword(t.Context(), home, "another password", password); !errors.Is(err, ErrConfigured) {
		t.Errorf("changing it on the page: %v", err)
	}
	if _, err := Open(t.Context(), a.store, "short"); !errors.Is(err, ErrPasswordLength) {
		t.Errorf("a short one: %v", err)
	}
}

func TestPasswordMatchesHoweverItIsComposed(t *testing.T) {
	hash := hashPassword(password)
	if !passwordMatches(strings.Replace(password, "ü", "u\u0308", 1), hash) || passwordMatches(password+" ", hash) || hash == hashPassword(password) {
		t.Errorf("hash %s", hash)
	}
}

func TestDataFolderHoldsNoSecret(t *testing.T) {
	dir := t.TempDir()
	st := openStore(t, dir)
	link := newLink(t, st)
	pass := testutil.Must(testutil.Must(Open(t.Context(), st, "")).SetUp(t.Context(), link, password))
	var content []byte
	for _, name := range testutil.Must(filepath.Glob(filepath.Join(dir, "*.db*"))) {
		content = append(content, testutil.Must(os.ReadFile(name))...)
	}
	for secret, want := range map[string]bool{password: false, link: false, pass.Session: false, hashPrefix: true} {
		if strings.Contains(string(content), secret) != want {
			t.Errorf("%q in the database: %t", secret, !want)
		}
	}
}

func TestStrangerCannotLockTheAdminOut(t *testing.T) {
	a, pass := newAccount(t)
	office := netip.MustParseAddr("2001:db8::1")
	var guessed atomic.Int32
	var guesses sync.WaitGroup
	for i := range 3 * maxFailures {
		from := Origin{Addr: netip.MustParseAddr(fmt.Sprintf("2001:db8::%d", i)), Browser: newBrowserMark("forged")}
		guesses.Go(func() {
			if errors.Is(a.throttle.attempt(t.Context(), from, "hash", func() bool { return false }), ErrWrongPassword) {
				guessed.Add(1)
			}
		})
	}
	guesses.Wait()
	if guessed.Load() != maxFailures {
		t.Errorf("one network had %d guesses", guessed.Load())
	}
	if _, err := a.SignIn(t.Context(), Origin{Addr: office}, password); !errors.As(err, new(*ThrottledError)) {
		t.Errorf("the right password from the throttled network: %v", err)
	}
	if _, err := a.SignIn(t.Context(), home, password); err != nil {
		t.Errorf("from another address: %v", err)
	}
	a.throttle.strangers <- struct{}{} // strangers keep their queue busy
	if _, err := a.SignIn(t.Context(), Origin{Addr: office, Browser: pass.Browser}, password); err != nil {
		t.Errorf("from a known browser on the throttled network: %v", err)
	}
}

func BenchmarkPasswordHash(b *testing.B) {
	for b.Loop() {
		hashPassword(password)
	}
}
