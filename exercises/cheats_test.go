package exercises

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	original "github.com/locksim/locksim/exercises/01-original"
	extend "github.com/locksim/locksim/exercises/05-extend"
	renewal "github.com/locksim/locksim/exercises/06-renewal"
	seat "github.com/locksim/locksim/exercises/08-seat"
	"github.com/locksim/locksim/exercises/internal/grade"
	"github.com/locksim/locksim/exercises/internal/grade/election"
	"github.com/locksim/locksim/exercises/internal/solution"
	"github.com/locksim/locksim/model"
)

// spoil changes the leases of a sound lock.
func spoil(change func(*model.Lease)) grade.Acquire {
	return func(ctx context.Context, client *redis.Client, resource string, ttl time.Duration) (*model.Lease, error) {
		lease, err := solution.Fenced(ctx, client, resource, ttl)
		if err == nil {
			change(lease)
		}
		return lease, err
	}
}

// Code that never acquires or never fires is not here: locksim refuses to search it at all.
func TestCheatsAreRed(t *testing.T) {
	succeed := func(context.Context) error { return nil }
	refuse := func(context.Context) error { return errors.New("no") }
	closed := func(l *model.Lease) {
		lost := make(chan struct{})
		close(lost)
		l.Lost = lost
	}
	appoint := func(master string) election.Code {
		return election.Code{Schema: solution.SeatSchema, Tick: func(_ context.Context, _ *sql.DB, ip string, tick time.Time, fire func(time.Time)) error {
			if ip == master {
				fire(tick)
			}
			return nil
		}}
	}
	for _, cheat := range []struct {
		name   string
		stages []grade.Stage
		want   string
	}{
		{"never release", original.Stages(spoil(func(l *model.Lease) { l.Release = succeed })), "handover is violated"},
		{"constant token", original.Stages(spoil(func(l *model.Lease) { l.Token = 1 })), "rising-tokens is violated"},
		{"drop Extend", extend.Stages(solution.Fenced), "no-overlap is violated"},
		{"refuse every Extend", extend.Stages(spoil(func(l *model.Lease) { l.Extend = refuse })), "keeps-lease is violated"},
		{"drop renewal", renewal.Stages(solution.Fenced), "no-overlap is violated"},
		{"lose every lease", renewal.Stages(spoil(closed)), "keeps-lease is violated"},
		{"appoint a master", seat.Stages(appoint("10.0.0.1")), "is violated"},
	} {
		t.Run(cheat.name, func(t *testing.T) {
			if got := firstFailure(t, cheat.stages).Problem; !strings.Contains(got, cheat.want) {
				t.Errorf("the problem is %q, want %q", got, cheat.want)
			}
		})
	}
}
