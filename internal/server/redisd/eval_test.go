package redisd

import (
	"os"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

// Each line of testdata/scripts.txt is a script and, after an arrow, the start of its reply. They
// all run on one Host, so a script that left a trace would spoil a later one.
func TestScripts(t *testing.T) {
	file, err := os.ReadFile("testdata/scripts.txt")
	if err != nil {
		t.Fatal(err)
	}
	check := func(t *testing.T, run func(...wire.Command) []wire.Value) {
		for line := range strings.Lines(string(file)) {
			source, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
			got := exact(run(wire.Command{"FLUSHALL"}, wire.Command{"EVAL", source, "1", "k", "3", "010"})[1])
			if got != want && (want[0] != '<' || !strings.HasPrefix(got, want)) {
				t.Errorf("%s\n got %s\nwant %s", source, got, want)
			}
		}
	}
	t.Run("simulated", func(t *testing.T) {
		w := newWorld(t)
		check(t, func(commands ...wire.Command) []wire.Value {
			return w.apply(w.request('A', commands...)).Replies[0].Values
		})
	})
	t.Run("real", func(t *testing.T) { check(t, dialReal(t, realredis.Start(t)).do) })
}

func TestScriptsThatCannotBeSimulated(t *testing.T) {
	w := newWorld(t)
	for source, want := range map[string]string{
		"while true do end": "does not end",
		"return string.find(string.rep('a', 200), string.rep('a*', 20) .. 'b')":           "limit of 10 million instructions",
		"return pcall(string.gsub, string.rep('a', 60), string.rep('a?', 60) .. 'b', '')": "limit of 10 million instructions",
		"for _ in string.rep('a', 1e5):gmatch('.-b') do end":                              "limit of 10 million instructions",
		"return string.rep('a', 1e6):gsub('.', string.rep('b', 1e6))":                     "limit of 10 million instructions",
		"return string.match('a', string.rep('a*', 1e6))":                                 "1,000 repetitions",
		"while true do pcall(function() while true do end end) end":                       "does not end",
		"while true do pcall(error) end":                                                  "does not end",
		"while not redis.call('get','k') do end":                                          "does not end",
		"local s = 'x' while true do s = s .. s end":                                      "does not end",
		"local function f() return f() end return f()":                                    "does not end",
		"local function f() return 1 + f() end return pcall(f)":                           "stack overflow",
		"local function f() pcall(f) end f()":                                             "pcall nested",
		"while true do redis.call('rpush','k','a') end":                                   "too large",
		"local t = {} t[1] = t return t":                                                  "nested",
		"return string.rep('x', 1e12)":                                                    "string.rep",
		"return redis.pcall('xadd','k','*','a','b')":                                      "the Redis command XADD is not simulated",
		"pcall(redis.call,'spop','k') return 1":                                           "the Redis command SPOP is not simulated",
		"pcall(function() return cmsgpack.pack(1) end) return 1":                          "cmsgpack is not simulated",
		"xpcall(function() return bit.bor(1) end, tostring) return 1":                     "bit is not simulated",
		"return math.random()":                                                            "math.random is not simulated",
		"redis.setresp(3)":                                                                "redis.setresp is not simulated",
		"return tostring({})":                                                             "tostring of a table",
		"#!lua flags=no-writes\nreturn 1":                                                 "#!",
	} {
		if _, err := w.try(w.request('A', wire.Command{"EVAL", source, "0"})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", source, err, want)
		}
		w.play("A EVAL `return select(2, pcall(redis.call, 'dbsize'))` 0 => A 0")
	}
}
