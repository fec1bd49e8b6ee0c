package ui

import (
	"context"
	"crypto/sha256"
	"maps"
	"sync"
	"time"
)

const (
	// submissionField holds a random value that names one showing of one form.
	// The template "once" writes it.
	submissionField = "once"

	submissionLifetime = time.Minute
	maxSubmissions     = 4096 // further ones are not remembered
)

// A submission is a form that is being carried out, or just was.
type submission struct {
	done   chan struct{}
	answer pageFunc // nil if it failed
}

// submissions make every form safe to send twice. A browser shows only the
// second answer, so that has to be the first one's, cookies included.
type submissions struct {
	mu     sync.Mutex
	recent map[submissionKey]*submission
}

type submissionKey [sha256.Size]byte

// serve carries a form out, or answers as its first submit did. Success is a
// redirect. Anything else changed nothing, and may be tried again.
func (s *submissions) serve(req *request, carryOut pageFunc) error {
	if req.field(submissionField) == "" {
		return carryOut(req)
	}
	// Cookies are no part of it, since the first answer may have replaced them.
	key := sha256.Sum256([]byte(req.r.URL.RequestURI() + "\n" + req.r.PostForm.Encode()))
	sub, first := s.join(key)
	for !first {
		if <-sub.done; sub.answer != nil {
			return sub.answer(req)
		}
		sub, first = s.join(key)
	}
	defer s.finish(key, sub)

	// The second click hangs up on the first, which must not stop halfway.
	req.r = req.r.WithContext(context.WithoutCancel(req.ctx()))
	if err := carryOut(req); err != nil {
		return err
	}
	if sub.answer = req.answerAgain; sub.answer == nil && req.w.Header().Get("Location") != "" {
		header := req.w.Header().Clone()
		sub.answer = func(req *request) error {
			maps.Copy(req.w.Header(), header.Clone())
			return req.seeOther(header.Get("Location"))
		}
	}
	return nil
}

func (s *submissions) join(key submissionKey) (sub *submission, first bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if sub = s.recent[key]; sub != nil {
		return sub, false
	}
	sub = &submission{done: make(chan struct{})}
	if len(s.recent) < maxSubmissions {
		s.recent[key] = sub
	}
	return sub, true
}

func (s *submissions) finish(key submissionKey, sub *submission) {
	defer close(sub.done)
	forget := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.recent[key] == sub {
			delete(s.recent, key)
		}
	}
	if sub.answer == nil {
		forget()
	} else {
		time.AfterFunc(submissionLifetime, forget)
	}
}
