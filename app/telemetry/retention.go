package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/patternd/patternd/store"
)

const (
	retentionEvery = 24 * time.Hour

	// retentionPoll is how soon a failed run is tried again. It is also how often
	// the wall clock is read: a timer stands still while a laptop sleeps.
	retentionPoll = time.Minute

	// stepRest lets other writes in, also those of other processes, which poll for the lock.
	stepRest = 10 * time.Millisecond

	// A log that is silent for longer than this suggests a clock that is ahead.
	maxSilence = store.RowRetention / 2
)

// runRetention erases old telemetry at once and then daily, until ctx ends.
func runRetention(ctx context.Context, st *store.Store) {
	var finished time.Time
	r := retention{store: st}
	for ok := true; ok; ok = pause(ctx, retentionPoll) {
		now := time.Now().Round(0) // without its monotonic reading
		if now.Sub(finished).Abs() < retentionEvery {
			continue
		}
		switch err := r.expire(ctx, now); {
		case err == nil:
			finished = now
		case ctx.Err() == nil:
			slog.Warn("cannot finish erasing old telemetry; trying again in a minute", "error", err)
		}
	}
}

type retention struct {
	store        *store.Store
	doubtedSince time.Time // read on the monotonic clock; zero while the log agrees with the wall clock
}

// trustedTime returns the moment at which ages are taken. A clock that is ahead
// looks just like a long stop, so after a long silence that is the last call's,
// until the new time has held for a day of calls or of running.
func (r *retention) trustedTime(ctx context.Context, now time.Time) (time.Time, error) {
	last, err := r.store.LastCallBefore(ctx, now.Add(-retentionEvery))
	switch {
	case err != nil, last.IsZero(), now.Sub(last) <= maxSilence:
		r.doubtedSince = time.Time{}
		return now, err
	case r.doubtedSince.IsZero():
		r.doubtedSince = time.Now()
		slog.Warn("the clock is far past the logged calls; check it, since old telemetry will be erased in a day", "last_call", last)
	case time.Since(r.doubtedSince) >= retentionEvery-retentionPoll:
		return now, nil
	}
	return last, nil
}

// expire stops only between steps, so even the shortest run of a server cleans a small log.
func (r *retention) expire(ctx context.Context, now time.Time) error {
	step := context.WithoutCancel(ctx)
	now, err := r.trustedTime(step, now)
	if err != nil {
		return err
	}
	var total int64
	err = inSteps(ctx, func() (bool, error) {
		changed, more, err := r.store.ExpireUsage(step, now)
		total += changed
		return more, err
	})
	if err != nil {
		return err
	}
	if total > 0 {
		slog.Info("erased old telemetry", "rows", total)
	}
	// Even when nothing was old: the last run may have been cut short here.
	sweepErr := inSteps(ctx, func() (bool, error) { return r.store.SweepPages(step) })
	err = r.store.EraseJournal(step)
	for tries := 0; errors.Is(err, store.ErrJournalInUse) && tries < 20 && pause(ctx, 100*time.Millisecond); tries++ {
		err = r.store.EraseJournal(step)
	}
	return errors.Join(sweepErr, err)
}

func inSteps(ctx context.Context, step func() (more bool, err error)) error {
	for {
		if more, err := step(); err != nil || !more {
			return err
		}
		if !pause(ctx, stepRest) {
			return ctx.Err()
		}
	}
}
