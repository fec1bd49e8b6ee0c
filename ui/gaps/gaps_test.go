package gaps

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/patternd/patternd/store"
	"github.com/patternd/patternd/tools/library/source"
	"github.com/patternd/patternd/tools/patterns"
	"github.com/patternd/patternd/tools/topics"
)

// A rig is a server's Finder on a real database and library, under a simulated clock.
type rig struct {
	*Finder
	t     *testing.T
	files fstest.MapFS
}

func test(t *testing.T, body func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, files: fstest.MapFS{
			"docs/deploys.md": {Data: []byte("# Deploys\n\n## Rollback\n\nRoll back a bad deploy with the previous image.\n\n## Windows\n\nNever on a Friday afternoon.\n")},
		}}
		st, err := store.Open(t.Context(), t.TempDir())
		r.check(err)
		defer st.Close()
		r.start(st)
		defer func() { r.Close() }()
		body(r)
	})
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) start(st *store.Store) {
	lib, err := source.Load(r.files)
	r.check(err)
	r.Finder, err = Start(r.t.Context(), st, patterns.NewService(lib), 3, func() {})
	r.check(err)
	synctest.Wait()
}

func (r *rig) restart() {
	r.Close()
	time.Sleep(time.Second)
	r.start(r.store)
}

// write with no text removes the file.
func (r *rig) write(name, text string) {
	if r.files[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
		delete(r.files, name)
	}
	lib, err := source.Load(r.files)
	r.check(err)
	time.Sleep(time.Second)
	r.patterns.Replace(lib)
	synctest.Wait()
}

func (r *rig) ask(query string, callers ...int) {
	var calls []store.Call
	time.Sleep(time.Second)
	for _, caller := range callers {
		key := func(text string) uint16 { return uint16(crc32.ChecksumIEEE([]byte(text))) + uint16(caller) }
		w := topics.WordingOf(query, "")
		calls = append(calls, store.Call{
			CallKind: store.CallKind{Surface: "team", Traffic: "external", Stage: "tool", Outcome: "empty"}, StartedAt: time.Now(),
			Query: store.Question{Text: query, Asker: fmt.Sprint(key(w.Question)), WordKeys: w.Keys(key)},
		})
	}
	_, err := r.store.WriteCalls(r.t.Context(), calls, nil)
	r.check(err)
}

func (r *rig) want(want string) []Gap {
	r.t.Helper()
	check := func(reader string, list List, err error) {
		r.t.Helper()
		r.check(err)
		var lines []string
		for _, g := range list.Gaps {
			lines = append(lines, fmt.Sprint(g.Topic, " ", g.Asks, " ", g.Status(), "; "))
		}
		slices.Sort(lines)
		if got := fmt.Sprint(strings.Join(lines, ""), list.HeldBack, " held"); got != want {
			r.t.Errorf("%s:\ngot  %s\nwant %s", reader, got, want)
		}
	}
	list, err := Read(r.t.Context(), r.store, nil, Month)
	check("a command without the library", list, err)
	list, err = Read(r.t.Context(), r.store, r.patterns, Month)
	check("a command with it", list, err)
	list, err = r.Recent(r.t.Context(), Month)
	check("a page", list, err)
	return list.Gaps
}

const pushPage = "# Send push notifications\n\nQueue each notification, and let the worker push it to the device. Follow these rules for orders.\n"

func TestOnlyNewTextThatAnswersClosesAGap(t *testing.T) {
	test(t, func(r *rig) {
		for _, query := range []string{"send push notifications", "git push rules", "draft orders"} {
			r.ask(query, 1, 2, 3)
		}
		r.ask("queue worker", 1)
		r.ask("bake sourdough", 1)
		const open, closed = "draft orders 3 open; git push rules 3 open; send push notifications 3 open; 2 held",
			"draft orders 3 open; git push rules 3 open; send push notifications 3 answered; 1 held"
		r.want(open)
		r.write("docs/push.md", pushPage)
		r.want(closed)
		r.restart()
		r.want(closed)
		r.ask("send invoices", 1)
		r.want(strings.Replace(closed, "1 held", "2 held", 1))
		r.write("docs/invoices.md", "# Send invoices\n\nMail each invoice as a PDF.\n")
		r.want(closed)
		r.write("docs/push.md", "")
		r.want(open)

		r.ask("send push notifications", 1)
		r.write("docs/push.md", pushPage)
		r.want(strings.Replace(closed, "3 answered", "4 answered", 1))
		r.ask("send push notifications", 1)
		r.want(strings.Replace(closed, "3 answered", "5 open", 1))
	})
}

func TestAPassingMentionClosesNothing(t *testing.T) {
	test(t, func(r *rig) {
		for caller, query := range []string{"rate limit per tenant", "rate limit with a token bucket", "rate limit quotas in Redis", "rate limit logins"} {
			r.ask(query, caller)
		}
		r.ask("stale feature flag cleanup", 1, 2, 3)
		var glossary strings.Builder // a library of some size, where a missing word counts
		for i := range 3000 {
			fmt.Fprintf(&glossary, "An order has lines, a total and a currency, and belongs to shop s%dx.\n\n", i)
		}
		r.write("docs/glossary.md", glossary.String())
		r.write("docs/nix.md", "# Regenerate the lock file\n\nRun the script in Docker, or the download hits the rate limit.\n")
		r.write("docs/review.md", "# Code review\n\nReview changes for security. Flag any use of deprecated APIs.\n")
		r.want("rate limit 4 open; stale feature flag cleanup 3 open; 0 held")
		r.write("docs/limits.md", "# Rate limits\n\nA hundred requests a minute, counted in the gateway.\n")
		r.want("rate limit 4 answered; stale feature flag cleanup 3 open; 0 held")
	})
}

func TestACardWithTheTopicsNameClosesIt(t *testing.T) {
	test(t, func(r *rig) {
		for caller, query := range []string{"email templates", "email bounces", "email unsubscribe links"} {
			r.ask(query, caller)
		}
		r.want("email 3 open; 0 held")
		r.write("docs/signup.md", "# Confirming an email address\n\nSend a code, and let it expire.\n")
		r.want("email 3 open; 0 held")
		r.write("docs/email.md", "# Email\n\nAsk the platform group first, and follow the runbook.\n")
		r.want("email 3 answered; 0 held")
	})
}

func TestAPageInAScriptWithoutSpacesClosesAGap(t *testing.T) {
	test(t, func(r *rig) {
		r.ask("后台任务重试", 1, 2, 3)
		r.write("docs/jobs.md", "# 任务\n\n失败的后台任务重试三次。\n")
		r.want("后台任务重试 3 answered; 0 held")
	})
}

func TestAReportedMissOutlastsWhatSearchFinds(t *testing.T) {
	test(t, func(r *rig) {
		const open = "roll back a deploy 3 open; 0 held"
		r.ask("roll back a deploy", 1, 2, 3)
		r.want(open)
		r.restart()
		r.want(open)

		page := string(r.files["docs/deploys.md"].Data)
		r.write("docs/push.md", pushPage)
		r.write("docs/deploys.md", "")
		r.write("docs/moved.md", strings.NewReplacer("Friday", "Sunday", "deploy with", "deploy\r\nwith").Replace(page))
		r.want(open)

		r.files["docs/moved.md"] = &fstest.MapFile{Data: []byte(strings.Replace(page, "image.", "image, and then its migrations.", 1))}
		r.restart()
		r.want("roll back a deploy 3 answered; 0 held")
	})
}

func TestADismissalFollowsItsTopicUntilAQuietMonth(t *testing.T) {
	test(t, func(r *rig) {
		r.ask("bake sourdough bread", 1, 2, 3)
		r.ask("knit socks", 1, 2, 3)
		id := r.want("bake sourdough bread 3 open; knit socks 3 open; 0 held")[1].ID
		dismiss := func(dismissed bool) {
			for range 2 {
				_, err := r.Dismiss(r.t.Context(), id, dismissed)
				r.check(err)
			}
		}
		dismiss(true)
		r.ask("baking sourdough at home", 4, 5, 6, 7)
		r.want("baking sourdough at home 7 dismissed; knit socks 3 open; 0 held")
		dismiss(false)
		r.want("baking sourdough at home 7 open; knit socks 3 open; 0 held")
		dismiss(true)

		pass := func(days int) {
			time.Sleep(time.Duration(days) * 24 * time.Hour)
			_, _, err := r.store.ExpireUsage(r.t.Context(), time.Now())
			r.check(err)
		}
		pass(20)
		r.ask("sourdough baking times", 1, 2, 3)
		pass(20)
		r.want("sourdough baking times 3 dismissed; 0 held")
		pass(11)
		r.ask("sourdough baking times", 1, 2, 3)
		r.want("sourdough baking times 3 open; 0 held")
	})
}

func TestAHeldBackGapHasNoAddress(t *testing.T) {
	test(t, func(r *rig) {
		r.ask("confidential merger", 1, 1, 1, 2)
		for id := range int64(12) {
			_, err := r.Gap(r.t.Context(), Month, id)
			_, dismissErr := r.Dismiss(r.t.Context(), id, true)
			if !errors.Is(err, ErrNoGap) || !errors.Is(dismissErr, ErrNoGap) {
				r.t.Errorf("%d: %v, %v", id, err, dismissErr)
			}
		}
	})
}

func TestAPageDoesNotWaitForManyAsks(t *testing.T) {
	test(t, func(r *rig) {
		r.ask("bake sourdough", slices.Repeat([]int{1, 2, 3}, quickAsks)...)
		for _, want := range []int{0, 1} {
			list, err := r.Recent(r.t.Context(), Month)
			if err != nil || len(list.Gaps) != want || list.Updating != (want == 0) {
				r.t.Errorf("got %+v, %v; want %d gaps", list, err, want)
			}
			synctest.Wait()
		}
	})
}
