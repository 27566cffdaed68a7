package redisd

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

// Random patterns, malformed ones too, must give what they give in the Lua inside Redis.
func TestLuaPatternsAgainstRealRedis(t *testing.T) {
	const script = `local text, pattern, replacement, from = unpack(ARGV)
		local function try(...) local all = {pcall(...)} return all[1] and all or 'error' end
		return {try(string.find, text, pattern, from), try(string.match, text, pattern, from), try(string.gsub, text, pattern, replacement),
			try(function() local all = {} for a, b in text:gmatch(pattern) do all[#all + 1] = {a, b} end return all end)}`
	pieces := strings.Fields(`a a b 1 . . * * + - ? ^ $ ( ) () (a*) (.-) (%d+) % %a %A %d %s %p %W %x %u %z %% %. %1 %2
		[ab] [^a] [a-c] [%d(] []] [^]] [a-] [ ] %b() %baa %b %f[%a] %f[^a] %f`)
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(most int, from ...string) (text string) {
		for range random.IntN(most + 1) {
			text += from[random.IntN(len(from))]
		}
		return text
	}
	w, actual := newWorld(t), dialReal(t, realredis.Start(t))
	for range 3000 {
		cmd := wire.Command{"EVAL", script, "0", draw(8, strings.Split("aaab1B ().]%", "")...), draw(4, pieces...),
			draw(2, "x", "%0", "%1", "%2", "%%", "%"), draw(1, "-") + "0" + draw(1, "1", "2", "9")}
		if got, want := exact(w.apply(w.request('A', cmd)).Replies[0].Values[0]), exact(actual.do(cmd)[0]); got != want {
			t.Fatalf("%q\nsimulated %s\n     real %s", cmd[3:], got, want)
		}
	}
}
