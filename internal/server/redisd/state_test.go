package redisd

import (
	"strings"
	"testing"
)

func TestStatesThatBehaveAlikeShareAKey(t *testing.T) {
	for _, c := range [][2]string{
		{"A SET k a EX 30\nelapse 10s", "elapse 1h300us\nB SET k a EX 20"},
		{"A SET a 1\nA SET b 2", "A SET b 2\nA INCR a"},
		{"A SADD k a b", "A SADD k b a"},
		{"A WATCH a b\nB WATCH c", "B WATCH c\nA WATCH b a b"},
		{"A WATCH a\nB MSET a 1 b 1", "A WATCH b\nB MSET a 1 b 1"},
		{"A PING", "close B"},
		{"A SCRIPT LOAD return", "A EVAL return 0"},
		{"A PING", "A EVAL return 0\nrestart"},
		{"A PING", "A WATCH k\nA MULTI; GET k; EXEC"},
		{"A PING", "A SUBSCRIBE c\nA UNSUBSCRIBE"},
		{"A PING", "A MULTI\nA SET k a\nclose A"},
		{"A PING", "A BLPOP q 1\nelapse 1s"},
		{"A PING", "A SET k a PX 1\nelapse 2ms"},
		{"restart", "stall\nA SET k a\nA WATCH k\nB BLPOP q 0\nrestart"},
	} {
		if newWorld(t).play(c[0]).Next.Key() != newWorld(t).play(c[1]).Next.Key() {
			t.Errorf("%q and %q have different keys", c[0], c[1])
		}
	}
}

func TestStatesThatDifferHaveTheirOwnKeys(t *testing.T) {
	seen := map[string]string{}
	for _, script := range []string{
		"A PING", "A SCRIPT LOAD return", "A EVAL `return 1` 0", "jump 1s", "stall",
		"A SET k a", "A SET k b", "A SET j a", "A SET ka ``", "A SET k a EX 1", "A SET k a EX 2", "A SET k a EX 1\nelapse 100us",
		"A RPUSH k a 1", "A RPUSH k a1", "A SADD k a 1", "A HSET k a 1", "A ZADD k 1 a", "A HSET k a 1 b 1", "A HSET k b 1 a 1",
		"A WATCH k", "B WATCH k", "A WATCH j", "A WATCH k\nB SET k a\nB DEL k",
		"A MULTI", "A MULTI\nA GET k", "A MULTI\nA GET", "A SUBSCRIBE k", "A PSUBSCRIBE k",
		"A BLPOP k 0", "A BLPOP k 1", "A BLPOP k 0\nB BLPOP k 0", "B BLPOP k 0\nA BLPOP k 0",
		"stall\nA SET k a", "stall\nB SET k a", "A SET k a\nstall", "A SET k b\nstall\nA SET k a",
	} {
		key := newWorld(t).play(script).Next.Key()
		if other, ok := seen[key]; ok {
			t.Errorf("%q and %q share a key", script, other)
		}
		seen[key] = script
	}
}

func TestStatesCanBeRevisited(t *testing.T) {
	w := newWorld(t)
	fork := w.play("A RPUSH q a b\nA HSET h f 1").Next
	for range 2 {
		w.play("A LSET q 0 c\nA HINCRBY h f 1 => A 2\nA LRANGE q 0 -1 => A [c, b]")
		w.server = fork
		w.play("A LRANGE q 0 -1 => A [a, b]\nA DEL q\nA LLEN q => A 0")
		w.server = &state{host: fork.(*state).host}
		w.play("A HGET h f => A nil")
		w.server = fork
	}
}

func TestDatabasesAreApart(t *testing.T) {
	w := newWorld(t)
	w.play("A SET k zero\nB WATCH k\nC BLPOP q 0")
	w.db = 1
	w.play(`
		A GET k     => A nil
		A SET k one
		A RPUSH q a => A 1
		A FLUSHDB`)
	w.db = 0
	w.play("B MULTI; GET k; EXEC => B [zero]")
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	for line, want := range map[string]string{
		"A XADD s * a b":             "the Redis command XADD is not simulated",
		"A MULTI; SPOP k; DISCARD":   "the Redis command SPOP is not simulated",
		"A SCAN 0":                   "the Redis command SCAN is not simulated",
		"A SET k a ifdeq 00":         "the Redis command SET IFDEQ is not simulated",
		"A ZRANGE k - + bylex":       "the Redis command ZRANGE BYLEX is not simulated",
		"A MULTI; SUBSCRIBE c; EXEC": "the Redis command SUBSCRIBE inside MULTI is not simulated",
		"A PING; BLPOP q 0":          "the Redis command BLPOP that blocks in a batch of commands is not simulated",
		"A SET k a; KEYS k[":         `the Redis pattern "k[" is not simulated`,
	} {
		if _, err := w.try(w.input(line)); err == nil || err.Error() != want {
			t.Errorf("%s: got error %v, want %s", line, err, want)
		}
	}
}

// Whatever follows a command's name, Apply must answer or refuse, and stay fit for use.
func TestMalformedCommands(t *testing.T) {
	w := newWorld(t)
	start := w.play("A SET 1 1\nA RPUSH l a\nA ZADD z 1 a").Next
	for command := range start.(*state).host.commands {
		for _, filler := range []string{"1", "l", "z", "``", "-1", "9223372036854775807"} {
			for n := range 7 {
				for _, key := range []string{"", " l", " z"} {
					w.server = start
					line := "A " + command + key + strings.Repeat(" "+filler, n)
					if _, err := w.try(w.input(line)); err != nil && !strings.Contains(err.Error(), "not simulated") {
						t.Errorf("%s: %v", line, err)
					}
				}
			}
		}
	}
	w.server = start
	w.play("A LRANGE l 0 -1 => A [a]")
}

func BenchmarkApply(b *testing.B) {
	const release = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) else return 0 end"
	for name, line := range map[string]string{
		"SET":     "A SET other A1 nx px 30000",
		"GET":     "A GET lock",
		"HINCRBY": "A HINCRBY holders A1 1",
		"EVAL":    "A EVAL `" + release + "` 1 lock A1",
	} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b)
			in := w.input(line)
			// Two states take turns, so that miniredis never holds the right values already.
			first := w.play("A SET lock A1 PX 30000\nA INCR fence\nA HSET holders A1 1").Next
			second := w.play("A SET lock A1 PX 20000\nA HSET holders A1 2").Next
			b.ReportAllocs()
			for b.Loop() {
				out, err := first.Apply(in)
				if err != nil || out.Next.Key() == "" {
					b.Fatal(err)
				}
				first, second = second, first
			}
		})
	}
}
