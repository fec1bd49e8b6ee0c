package search

import (
	"flag"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestShortQueriesFindTheirCard(t *testing.T) {
	f, queries := index(t, serviceCards(t)...), serviceQueries(t)
	var asked int
	var wrong []string
	for _, doc := range f.docs {
		for _, query := range queries[doc.ID] {
			asked++
			if ids, covered := f.ids(query); !covered || ids[0] != doc.ID {
				wrong = append(wrong, fmt.Sprintf("%q: %v, covered %t", query, ids, covered))
			}
		}
		f.answers(doc.ID, strings.Split(doc.About[3], "; ")...)
	}
	if len(wrong)*10 > asked {
		t.Errorf("%d of %d are wrong:\n%s", len(wrong), asked, strings.Join(wrong, "\n"))
	}
}

func TestImportedNotesAreFound(t *testing.T) {
	f := index(t, repositoryNotes()...)
	f.answers("changelog", "cut a version")
	f.answers("schema", "reversible migration")
	f.answers("money", "invoice rounding", "cents")
	f.refuses("left pad", "kubernetes ingress")
}

func TestCardOutranksABodyThatMentionsTheWord(t *testing.T) {
	index(t,
		note("passing", "Deploys", "Roll out slowly. Watch the cache. Tell support."),
		note("about", "Cache expiry", "Expire entries after a minute."),
	).answers("about", "cache")
}

func TestDemotedCardRanksBelowItsSuccessor(t *testing.T) {
	f := index(t, repositoryNotes()...)
	if ids, covered := f.ids("background queue"); !covered || !slices.Equal(ids[:2], []string{"adr-7", "adr-3"}) {
		t.Errorf("got %v, covered %t", ids, covered)
	}
	f.answers("adr-3", "rabbitmq", "Queue background work in RabbitMQ")
}

func TestWordsMatchHoweverTheyAreWritten(t *testing.T) {
	f := index(t, repositoryNotes()...)
	f.answers("languages", "c++")
	f.answers("desktop", "C#", "websockets", "web socket", "ＷｅｂＳｏｃｋｅｔ", "desktopclient", "DesktopClient")
	f.answers("seo", "render static page", "renderstaticpage", "login banner")
	f = index(t, serviceCards(t)...)
	f.answers("session-cookies", "auth")
	f.answers("health-checks", "k8s")
	f.answers("env-config", "configuring")
	index(t, note("dice", "Dice", "Roll two."), note("bad", "Bad builds", "Roll back first.")).lists("bad", "rollback")
	index(t, note("setup", "Local setup", "Run it on a local port.")).refuses("i18n")
}

func TestExactNameRanksFirstAndIsNeverRefused(t *testing.T) {
	loud := &Document{ID: "loud", Title: "Retry retry policy policy", About: []string{"retry", "policy", "retry policy"}}
	f := index(t, loud,
		&Document{ID: "by-title", Title: "Retry policy", Path: superseded},
		&Document{ID: "retry-policy", Title: "Something else"},
		&Document{ID: "grammar", Title: "How to do it"},
		&Document{ID: "symbols", Title: "?? 🎉"},
		&Document{ID: "old", Title: "Testing", Path: superseded},
		&Document{ID: "new", Title: "Testing"},
	)
	f.answers("retry-policy", "retry-policy", " RETRY-POLICY ")
	f.answers("by-title", "Retry policy", "retry policy")
	f.answers("grammar", "how to do it?")
	f.answers("symbols", "?? 🎉")
	f.answers("new", "testing", "tesitng")

	rapid.Check(t, func(t *rapid.T) {
		titles := rapid.SliceOfNDistinct(rapid.StringMatching(`\S.{0,12}\S`).Filter(func(title string) bool {
			return title == strings.TrimSpace(title)
		}), 1, 8, rapid.ID).Draw(t, "titles")
		var docs []*Document
		for i, title := range titles {
			docs = append(docs, &Document{ID: fmt.Sprint("a-card-of-its-own-", i), Title: title, About: titles[:1], Path: strings.Repeat(superseded, i%2)})
		}
		ix := build(docs, nil)
		for i, doc := range docs {
			for _, name := range []string{doc.ID, doc.Title} {
				if got := ix.Search(name, Options{Limit: 1}); got.Verdict == Refused || got.Hits[0].Doc != i {
					t.Fatalf("%q: got %+v, want card %d", name, got, i)
				}
			}
		}
	})
}

func TestOneTypoIsTolerated(t *testing.T) {
	f := index(t, serviceCards(t)...)
	for id, query := range map[string]string{
		"schema-migrations": "migration", "cursor-pagination": "pagination", "webhook-signatures": "webhooks",
		"circuit-breaker": "circuit breaker", "rate-limiting": "rate limit",
	} {
		for i := strings.IndexByte(query, ' ') + 1; i < len(query); i++ {
			f.answers(id, query[:i]+query[i+1:], query[:i]+"q"+query[i+1:], query[:i]+"q"+query[i:], query[:i+1]+query[i:])
			if i+1 < len(query) {
				f.answers(id, query[:i]+query[i+1:i+2]+query[i:i+1]+query[i+2:])
			}
		}
	}
	index(t, note("formats", "Formats", "Send JSON and keep YAML for settings.")).answers("formats", "jsno", "yaaml")
	f.refuses("bread", "gate", "catch", "sale")
	index(t, note("deploys", "Deploys", "Release on weekdays.\nWrite the plan down first.")).refuses("what kind of plant is this")
}

func TestOtherLanguagesAreFound(t *testing.T) {
	f := index(t, append(repositoryNotes(),
		note("de-refund", "Ablauf einer Rückerstattung", "Gutschriften gehen immer an die ursprüngliche Zahlungsart."),
		note("de-cancel", "Bestellungen stornieren", "Eine Bestellung lässt sich bis zum Versand zurücknehmen. Die Straße bleibt gespeichert."),
		note("ru-errors", "Обработка ошибок", "Оборачивайте ошибки и добавляйте контекст."),
		note("ru-deploy", "Развёртывание сервиса", "Выкатывайте новую версию постепенно."),
		note("zh-schema", "数据库迁移规范", "每个迁移都必须可以回滚，并且在Postgres上测试。"),
		note("zh-refund", "退款流程", "退款必须原路返回到用户的支付账户。"),
		note("ja-cache", "キャッシュの無効化", "書き込みのたびにキャッシュを消す。"),
		note("ko-login", "로그인 세션 관리", "세션은 한 시간 후에 만료됩니다."),
	)...)
	f.answers("de-refund", "Rückerstattungen", "ruckerstattung", "Rueckerstattung", "Ru\u0308ckerstattung", "Erstattung",
		"Gutschrift", "Zahlungsarten", "Wie funktioniert die Rückerstattung?")
	f.answers("de-cancel", "Bestellung stornieren", "Stornierung", "STRASSE", "Wie kann ich eine Bestellung stornieren?")
	f.answers("ru-errors", "ошибка", "ОШИБКИ", "как обрабатывать ошибки", "обрабтока ошибок")
	f.answers("ru-deploy", "развертывание", "новая версия", "как выкатывать сервис")
	f.answers("zh-schema", "迁移", "数据库", "如何回滚数据库迁移", "postgres 迁移")
	f.answers("zh-refund", "退款", "怎么处理退款", "如何给用户退款？")
	f.answers("ja-cache", "キャッシュ", "ｷｬｯｼｭ", "キャッシュを無効にする方法")
	f.answers("ko-login", "세션 만료", "로그인은")
	f.refuses("Apfelkuchen backen", "рецепт борща", "今天天气怎么样", "红烧肉的做法")
}

func TestLimitAndKeepOnlyNarrow(t *testing.T) {
	f := index(t, serviceCards(t)...)
	const query = "user requests to the database service"
	all := f.Search(query, Options{Limit: math.MaxInt})
	usual := f.Search(query, Options{Limit: leastScored})
	for limit := range leastScored + 1 {
		if got := f.Search(query, Options{Limit: limit}); got.Verdict != usual.Verdict || !slices.Equal(got.Hits, usual.Hits[:limit]) {
			t.Errorf("limit %d: got %+v of %+v", limit, got, all)
		}
	}
	odd := f.Search(query, Options{Limit: 20, Keep: func(doc int) bool { return doc%2 == 1 }})
	if want := slices.DeleteFunc(all.Hits, func(h Hit) bool { return h.Doc%2 == 0 }); len(want) < 3 || !slices.Equal(odd.Hits, want) {
		t.Errorf("got %v, want %v", odd.Hits, want)
	}
}

func TestIdentifiersAndVersionsMatchWhole(t *testing.T) {
	f := index(t,
		note("reviews", "Pull requests", "Target a pull request at main.\nEach pull request has one target. Request a review."),
		note("ci", "Workflows", "Keep jobs short.\nNever check out a fork when github.event_name is pull_request_target."),
		note("old", "Upgrade", "Version 2.3 drops the cache."), note("new", "Upgrade", "Version v3.2.1 drops the queue."),
		note("sync", "Installing", "Pass --locked in CI and --frozen in images."),
		note("tasks", "Tasks", "Status # Move a card when you start.\nTask Branch Naming # Use tasks/ID-slug."),
	)
	f.answers("ci", "pull_request_target", "event_name", "pull-request-target")
	f.answers("new", "upgrade 3.2", "3.2.1", "v3.2")
	f.answers("old", "upgrade 2.3")
	f.answers("sync", "--locked --frozen", "--locked vs --frozen")
	f.answers("tasks", "branch naming convention")
	if got := f.Search("--locked vs --frozen", Options{}); got.Verdict != Answered {
		t.Errorf("a filler word changed the verdict: %+v", got)
	}
	if got := f.Search("branch naming", Options{Limit: 1}).Hits[0].Passages(); len(got) != 1 || got[0].Position != 1 {
		t.Errorf("passages: %v", got)
	}
	var pieces []string
	for _, p := range appendPieces(nil, "parseHTTPHeader.max_age.v3.2.1") {
		pieces = append(pieces, p.text)
	}
	if got := strings.Join(pieces[1:], " "); got != "parseHTTPHeader parse HTTP Header max_age max age v3.2.1 v 3.2.1 3.2" {
		t.Errorf("pieces: %s", got)
	}
}

func TestWordsSideBySideOutrankWordsApart(t *testing.T) {
	index(t, note("apart", "A", "Review plans, tables, charts, maps and code."), note("together", "B", "Plans, tables, charts, maps and code review.")).
		answers("together", "code review")
}

func TestNearCopiesTakeOnePlace(t *testing.T) {
	p := newProse()
	body := p.text(400) + " rollback"
	docs := []*Document{note("other", "Incidents", p.text(900)+" rollback")}
	for i := range 30 {
		docs = append(docs, note(fmt.Sprint("v", i), "Deploys", fmt.Sprint(body, " edition", i+100)))
	}
	f := index(t, docs...)
	if ids, _ := f.ids("rollback"); !slices.Equal(ids, []string{"v0", "other"}) {
		t.Errorf("got %v", ids)
	}
	f.answers("v17", "rollback edition117")
}

func TestIndexBuiltOnAnotherAnswersAsAFreshOne(t *testing.T) {
	docs := serviceCards(t)
	before := build(append(repositoryNotes(), docs[3:]...), nil)
	after, fresh := build(docs, before), build(docs, nil)
	if after.docs[3] != before.docs[len(repositoryNotes())] {
		t.Error("an unchanged document was read again")
	}
	for _, queries := range serviceQueries(t) {
		for _, query := range queries {
			if got, want := after.Search(query, Options{Limit: 5}), fresh.Search(query, Options{Limit: 5}); !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %+v, want %+v", query, got, want)
			}
		}
	}
}

func TestLongQueryIsReadUpToItsLimit(t *testing.T) {
	f := index(t, serviceCards(t)...)
	padding := strings.Repeat("the ", maxQueryBytes/4)
	f.answers("webhook-signatures", "webhooks "+padding+"bcrypt argon2 password hashing")
	f.refuses(padding+"webhooks", strings.Repeat("字", 1<<20), strings.Repeat("x", 1<<20))
}

func TestRareWordDecidesALongQueryOfALargeLibrary(t *testing.T) {
	p := newProse()
	docs := append(p.library(6_000, 150), note("wanted", "Rollback", strings.Join(p.words[:80], " ")))
	index(t, docs...).answers("wanted", strings.Join(p.words[:80], " ")+" rollback")
}

func TestSearchesAreIndependentAndRepeatable(t *testing.T) {
	shared, rebuilt := build(serviceCards(t), nil), build(serviceCards(t), nil)
	var group sync.WaitGroup
	for _, queries := range serviceQueries(t) {
		group.Go(func() {
			for _, query := range queries {
				got, want := shared.Search(query, Options{Limit: 5}), newSearcher(rebuilt).search(query, Options{Limit: 5})
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%q: got %+v, want %+v", query, got, want)
				}
			}
		})
	}
	group.Wait()
}

func TestKnownWordsAllocateOnlyTheHits(t *testing.T) {
	s := newSearcher(build(serviceCards(t), nil))
	if got := testing.AllocsPerRun(10, func() { s.search("how do I retry failed calls with backoff", Options{Limit: 5}) }); got > 1 {
		t.Errorf("%v allocations", got)
	}
}

func FuzzSearch(f *testing.F) {
	f.Add("Rate limits", "# Don't\n```\nparseHTTPHeader c++\n```", "ratelimts a.b-c_d's.1.2")
	f.Add("数据库ｷｬ", "Развёртывание \u200d\u0301", "㈱ ﷺ ﾞ \xff")
	f.Fuzz(func(t *testing.T, title, body, query string) {
		ix := build([]*Document{note("first-card", title, body), {ID: "second-card", About: []string{body, query}}}, nil)
		for _, text := range []string{query, body} {
			results := ix.Search(text, Options{Limit: 2})
			if results.Verdict != Refused && len(results.Hits) == 0 {
				t.Fatal("covered by nothing")
			}
			for i, hit := range results.Hits {
				if !(hit.Score > 0) || hit.Score > results.Hits[0].Score {
					t.Fatalf("hit %d of %+v", i, results)
				}
			}
			Normalize(text)
		}
		if name := appendName(nil, clip(title)); len(name) > 0 && ix.Search(title, Options{Limit: 1}).Verdict == Refused {
			t.Fatal("its title does not find the card")
		}
	})
}
