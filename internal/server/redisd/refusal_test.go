package redisd

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

func TestRefusalsAgainstRealRedis(t *testing.T) {
	// The primary is a port on which nothing can listen, so the replica keeps its data.
	for c, commands := range map[condition][2]string{
		outOfMemory: {"CONFIG SET maxmemory 1", "CONFIG SET maxmemory 0"},
		readOnly:    {"REPLICAOF 127.0.0.1 0", "REPLICAOF NO ONE"},
	} {
		socket := realredis.Start(t)
		actual, admin := dialReal(t, socket), dialReal(t, socket)
		// Each probe is what the healthy server runs first, and what it is then sent in its condition.
		for _, probe := range [][2]string{
			{"PING", "GET k"}, {"PING", "SET k b NX"}, {"PING", "DEL k"}, {"PING", "PEXPIRE k 100000"}, {"PING", "PUBLISH c m"},
			{"PING", "SET k"}, {"PING", "SCRIPT LOAD `return 1`"},
			{"PING", "MULTI; GET k; EXEC"}, {"PING", "MULTI; GET k; DEL k; EXEC"}, {"PING", "MULTI; INCR n; DISCARD"},
			{"MULTI; INCR n", "EXEC"}, {"MULTI; DEL k", "EXEC"}, {"MULTI; EVAL `return redis.call('incr','n')` 0", "EXEC"},
			{"PING", "EVAL `return redis.call('get','k')` 0"},
			{"PING", "EVAL `redis.call('get','k') return redis.call('set','k','b')` 0"},
			{"PING", "EVAL `return {redis.pcall('set','k','b'), redis.pcall('incr','n')}` 0"},
			{"PING", "EVAL `return {pcall(redis.call,'set','k','b')}` 0"},
			{"PING", "EVAL `redis.call('del','absent') return redis.call('set','k','b')` 0"},
			{"PING", "EVAL `redis.call('publish','c','m') return redis.call('set','k','b')` 0"},
		} {
			w, before, request, after := newWorld(t), parse("FLUSHALL; SET k a; "+probe[0]), parse(probe[1]), parse("MGET k n")
			w.apply(w.request('A', before...))
			out, err := w.server.(*state).refusal(w.request('A', request...).Request, c).Do(w.now, 0)
			if err != nil {
				t.Fatal(err)
			}
			if w.server = out.Next; len(out.Replies) == 0 {
				out = w.apply(w.request('A', request...))
			}
			got := slices.Concat(out.Replies[0].Values, w.apply(w.request('A', after...)).Replies[0].Values)

			actual.do(before...)
			admin.do(parse(commands[0])...)
			want := actual.do(request...)
			admin.do(parse(commands[1])...)
			want = append(want, actual.do(after...)...)
			if got, want := join(got, "; ", exact), join(want, "; ", exact); got != want {
				t.Errorf("%s; %s; %s\nsimulated %s\n     real %s", probe[0], commands[0], probe[1], got, want)
			}
		}
	}
}

func TestCommandsAreRefusedByTheFlagsOfRealRedis(t *testing.T) {
	actual, table := dialReal(t, realredis.Start(t)), commandTable()
	for _, name := range slices.Sorted(maps.Keys(table)) {
		info := actual.do(wire.Command{"COMMAND", "INFO", name})[0].Items[0]
		if len(info.Items) == 0 || table[name].subscription != nil { // it is newer than the server; releases differ on subscriptions
			continue
		}
		want := exact(info.Items[2])
		if f := table[name].flags; (f&writes != 0) != strings.Contains(want, "+write") || (f&grows != 0) != strings.Contains(want, "+denyoom") {
			t.Errorf("%s has the flags %b, but in Redis %s", name, f, want)
		}
	}
}
