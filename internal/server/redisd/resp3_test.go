package redisd

import (
	"bytes"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/testkit/realredis"
)

// drain returns all the bytes that the server has sent so far. A PING marks where they end.
func (c *realConn) drain() string {
	c.send(wire.Command{"PING", "drained"})
	end, got := AppendRESP(nil, bulkReply("drained")), []byte(nil)
	if err := c.conn.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		c.t.Fatal(err)
	}
	for !bytes.HasSuffix(got, end) {
		var next [1]byte
		if _, err := io.ReadFull(c.conn, next[:]); err != nil {
			c.t.Fatal(err)
		}
		got = append(got, next[0])
	}
	return string(bytes.TrimSuffix(got, end))
}

// After each request, both connections must have been sent the very bytes that a real server sends.
func TestRESP3AndTrackingAgainstRealRedis(t *testing.T) {
	socket := realredis.Start(t)
	const script = `
		A GET k | A HGETALL h | A MGET k j | A LPOP l 2 | A SMEMBERS s | A ZSCORE z a | A ZPOPMIN z | A ZPOPMIN z 1
		B SET k a | B SET k b | B HSET h f 1 | B SADD s m | B ZADD z 1.5 a 2 b 3 c 4 d 5 e | B ZADD z INCR 1 e | B ZINCRBY z 1 e
		A HGETALL h | A SMEMBERS s | A SUNION s none | A ZSCORE z a | A ZMSCORE z a none | A ZRANGE z 0 1 | A ZRANGE z 0 1 withscores
		A ZPOPMIN z | A ZPOPMAX z 2 | A BZPOPMIN z 0 | A MULTI; HGETALL h; ZSCORE z c; GET none; EXEC
		A GET k | A SET k c | B SET k d | A GET k | B GET k | B DEL none | B PEXPIRE k 100000 | A GET k | B DEL k
		A CLIENT CACHING ? | A GET j | A GET k | B SET j a | B SET k a
		A CLIENT CACHING ? | A MULTI; EXISTS j; GET k; EXEC | B SET j b | B SET k b | A GET k | B SET k c
		A EVAL SETANDGET 1 k | B SET k e | A CLIENT CACHING ? | A EVAL SETANDGET 1 k | A EVAL SETANDGET 1 k | B SET k f
		A SUBSCRIBE c d | A STRLEN k | B PUBLISH c m | A UNSUBSCRIBE c d | A CLIENT CACHING ? | A GET k | A GET j | B FLUSHALL`
	for _, mode := range []string{"ON", "ON NOLOOP", "ON OPTIN", "ON OPTOUT NOLOOP"} {
		w := newWorld(t)
		actual, simulated := [2]*realConn{dialReal(t, socket), dialReal(t, socket)}, [2]*connection{{}, {}}
		for i := range actual {
			simulated[i].hello("3", true)
			actual[i].send(wire.Command{"HELLO", "3"})
			actual[i].drain()
		}
		lines := strings.NewReplacer("\n", "|", "SETANDGET", "`redis.call('set', KEYS[1], 1) return {redis.call('get', KEYS[1]), false}`",
			"?", map[bool]string{true: "YES", false: "NO"}[mode == "ON OPTIN"]).Replace("A CLIENT TRACKING " + mode + script)
		for line := range strings.SplitSeq(lines, "|") {
			if line = strings.TrimSpace(line); strings.Contains(line, "CACHING") && !strings.Contains(mode, "OPT") {
				continue
			}
			who, commands := line[0]-'A', parse(line[2:])
			c := simulated[who]
			var got [2][]byte
			if reply, local, _ := c.answerLocally(commands[0], false); local {
				got[who] = appendRESP3(nil, reply)
			} else {
				in := w.request(line[0], commands...)
				in.Request.Options, c.tracking.excepted = uint8(c.options()), false
				c.resp3.requests = append(c.resp3.requests, commands)
				for _, r := range w.apply(in).Replies {
					got[r.Session.Process] = simulated[r.Session.Process].Encode(got[r.Session.Process], &r)
				}
			}
			actual[who].send(commands...)
			for _, i := range []byte{who, 1 - who} {
				var want string
				if i == who && c.tracking.excepted { // the PING of drain would use up the exception
					want = string(AppendRESP(nil, actual[i].read()))
				} else if !simulated[i].tracking.excepted {
					want = actual[i].drain()
				}
				if string(got[i]) != want {
					t.Errorf("tracking %s, after %s, %c gets\nsimulated %q\n     real %q", mode, line, 'A'+i, got[i], want)
				}
			}
		}
		actual[0].conn.Close()
	}
}

func TestAnExpiryInvalidatesATrackedKey(t *testing.T) {
	w := newWorld(t)
	in := w.request('A', parse("SET k a PX 5; GET k")...)
	in.Request.Options = uint8(tracksReads | ignoresOwnWrites)
	w.apply(in)
	w.play("elapse 6ms => A+ push [invalidate, [k]]")
}

func TestSlotsAgainstARealCluster(t *testing.T) {
	// A node of a cluster listens for other nodes, and needs a port for that.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	actual := dialReal(t, realredis.Start(t, "--cluster-enabled", "yes", "--bind", "127.0.0.1", "--cluster-port", port))
	actual.do(parse("CLUSTER ADDSLOTSRANGE 0 16383")...)
	for _, key := range []string{"", "123456789", "{a}b", "b{a}{c}", "{}a", "{{a}}", "a{", "\xff"} {
		if got, want := strconv.Itoa(int(slotOf(key))), actual.do(wire.Command{"CLUSTER", "KEYSLOT", key})[0].Text; got != want {
			t.Errorf("%q is in slot %s, want %s", key, got, want)
		}
	}
	for tries := 0; failed(actual.do(wire.Command{"GET", "a"})[0]) && tries < 600; tries++ { // until the cluster is up
		time.Sleep(50 * time.Millisecond)
	}
	w := newWorld(t)
	for _, line := range []string{
		"MSET a 1 {a}b 2", "MSET a 1 b 2", "DEL a b", "RENAME a b", "BLPOP a b 1", "ZUNIONSTORE a 1 b", "WATCH a b", "SET a b", "PUBLISH a b",
		"EVAL `return 1` 2 a b", "EVAL `return 1` 1 a b", "EVAL `return redis.call('get', 'b')` 1 a",
		"MULTI; GET a; GET {a}b; EXEC", "MULTI; GET a; GET b; EXEC", "MULTI; MGET a b; EXEC", "EXEC",
	} {
		in := w.request('A', parse(line)...)
		in.Request.Options = uint8(inCluster)
		if got, want := join(w.apply(in).Replies[0].Values, "; ", exact), join(actual.do(parse(line)...), "; ", exact); got != want {
			t.Errorf("%s\nsimulated %s\n     real %s", line, got, want)
		}
	}
}
