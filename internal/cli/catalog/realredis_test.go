package catalog_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/cli/catalog"
	"github.com/locksim/locksim/internal/engine/wire"
	"github.com/locksim/locksim/internal/output/render"
	"github.com/locksim/locksim/internal/output/report"
	"github.com/locksim/locksim/internal/output/reporter"
	"github.com/locksim/locksim/internal/server/redisd"
	"github.com/locksim/locksim/internal/testkit/realredis"
	"github.com/locksim/locksim/model"
)

// beyondOneServer names the subjects on Redis whose stories one real server cannot stage.
var beyondOneServer = map[string]string{
	"buggy/lock-counter":           "a restart, or a replica that lags and takes over",
	"buggy/lock-counter-extend":    "a restart",
	"shipped/redisson-3994":        "a replica that lags and takes over",
	"shipped/redisson-3994-repair": "a replica that lags and takes over",
	"shipped/redlock":              "three servers, one of which restarts or has its clock leap",
	"shipped/redlock-repair":       "three servers, one of which restarts or has its clock leap",
}

// Every violation of the original lock, the half-fixes, the shipped bugs and their repairs gets the
// same replies, byte for byte, from a real server.
func TestStoriesOnRealRedis(t *testing.T) {
	stage := newRedisStage(t)
	for _, subject := range catalog.All() {
		onRedis := subject.Lock != nil && subject.Lock.Database == nil || subject.Election != nil && subject.Election.Database == nil
		if !onRedis || strings.HasPrefix(subject.Name, "fixed/") {
			continue
		}
		if need, ok := beyondOneServer[subject.Name]; ok {
			t.Logf("%s is not staged: it needs %s", subject.Name, need)
			continue
		}
		for _, row := range subject.Rows {
			t.Run(subject.Name+"/"+row.Name, func(t *testing.T) {
				for _, result := range explore(t, subject, row).Results {
					if result.Story == nil {
						continue
					}
					if err := stage.play(t, result.Story.Steps); err != nil {
						t.Errorf("%v\n%s", err, render.Story(result.Story))
					}
				}
			})
		}
	}
}

// The comparison can fail, and turns on the very millisecond at which a key expires.
func TestRealRedisRefutesAFalseStory(t *testing.T) {
	stage := newRedisStage(t)
	subject, err := catalog.Find("buggy/lock")
	if err != nil {
		t.Fatal(err)
	}
	story := explore(t, subject, catalog.SlowWork).Result(model.NoLostUpdate).Story
	if story == nil {
		t.Fatal("there is no story")
	}
	for limit, refuted := range map[time.Duration]bool{30 * time.Second: true, 30*time.Second + time.Millisecond: false} {
		hurried := slices.Clone(story.Steps)
		for i := range hurried {
			hurried[i].At = min(hurried[i].At, report.Duration(limit))
		}
		if err := stage.play(t, hurried); errors.Is(err, errRedisDiffers) != refuted {
			t.Errorf("with the clock stopped at %v, the result is %v", limit, err)
		}
	}
}

func explore(t *testing.T, subject catalog.Subject, row catalog.Row) *report.Report {
	t.Helper()
	r, err := reporter.Explore(t.Context(), t, subject.Scenario(row), reporter.Options{Subject: subject.Name})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// redisStage plays stories on a real server, at a pace that real time has no part in.
//
// As soon as a command has set a TTL, the key is parked: its expiry moves to a far future, at an
// offset that is its deadline in the story. When the story passes that deadline the TTL is lowered
// to a millisecond, and Redis expires the key. A story that reads a TTL would therefore not match.
type redisStage struct {
	control *redis.Client
	conn    net.Conn // for the story's own commands, whose replies are wanted as bytes
	replies *bufio.Reader
}

const parkingEpoch = 1 << 43 // in Unix milliseconds: the year 2248

var (
	errRedisDiffers = errors.New("real Redis differs")
	errRedisSlipped = errors.New("the real clock moved during a command")
)

// noteTimeScript and parkScript go before and after each request. ARGV is the parking epoch and the
// story's time. A TTL is known exactly only if the real clock shows the same millisecond to both;
// if not, or if a stall was long enough to hide a TTL altogether, parkScript answers 0.
const (
	realNowLua     = `local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000) `
	noteTimeScript = realNowLua + `redis.call('SELECT', 1) return redis.call('SET', 'before', now)`
	parkScript     = realNowLua + `
redis.call('SELECT', 1)
local took = now - redis.call('GET', 'before')
redis.call('SELECT', 0)
for _, key in ipairs(redis.call('KEYS', '*')) do
	local expiry = redis.call('PEXPIRETIME', key)
	if expiry > 0 and expiry < tonumber(ARGV[1]) then
		if took ~= 0 then return 0 end
		redis.call('PEXPIREAT', key, string.format('%.0f', ARGV[1] + ARGV[2] + expiry - now))
	end
end
return took < 1000 and 1 or 0`
)

func newRedisStage(t *testing.T) *redisStage {
	t.Helper()
	socket := realredis.Start(t)
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	control := redis.NewClient(&redis.Options{Network: "unix", Addr: socket, ReadTimeout: -1, WriteTimeout: -1})
	t.Cleanup(func() {
		control.Close()
		conn.Close()
	})
	return &redisStage{control: control, conn: conn, replies: bufio.NewReader(conn)}
}

// play starts again whenever the real clock gets in the way, but never after a difference.
func (s *redisStage) play(t *testing.T, steps []report.Step) error {
	if !slices.ContainsFunc(steps, func(step report.Step) bool { return step.Exchange != nil }) {
		return errors.New("the story has no command")
	}
	err := errRedisSlipped
	for tries := 0; errors.Is(err, errRedisSlipped) && tries < 10_000; tries++ {
		err = s.playOnce(t, steps)
	}
	return err
}

func (s *redisStage) playOnce(t *testing.T, steps []report.Step) error {
	if err := s.control.FlushAll(t.Context()).Err(); err != nil {
		return err
	}
	for _, step := range steps {
		if step.Exchange == nil {
			continue
		}
		now := time.Duration(step.At).Milliseconds()
		err := s.expireBefore(t, now)
		if err == nil {
			err = s.exchange(step.Exchange, now)
		}
		if err != nil {
			return fmt.Errorf("at %v, %s: %s: %w", step.At, step.Who, step.Text, err)
		}
	}
	return nil
}

// expireBefore spares a key whose deadline is now: Redis keeps one through its last millisecond.
func (s *redisStage) expireBefore(t *testing.T, now int64) error {
	ctx := t.Context()
	keys, err := s.control.Keys(ctx, "*").Result()
	if err != nil {
		return err
	}
	for _, key := range keys {
		expiry, err := s.control.Do(ctx, "PEXPIRETIME", key).Int64()
		if err == nil && expiry > 0 && expiry-parkingEpoch < now {
			err = s.control.PExpire(ctx, key, time.Millisecond).Err()
			for left := int64(1); err == nil && left > 0; {
				time.Sleep(time.Millisecond)
				left, err = s.control.Exists(ctx, key).Result()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *redisStage) exchange(x *report.Exchange, now int64) error {
	if x.Server != 0 || x.Request == nil || x.Request.DB != 0 || x.Reply == nil || x.Reply.Open {
		return errors.New("only a request that database 0 of one server answers at once, keeping no session, can be staged")
	}
	commands := slices.Concat([]wire.Command{{"EVAL", noteTimeScript, "0"}}, x.Request.Commands,
		[]wire.Command{{"EVAL", parkScript, "0", strconv.FormatInt(parkingEpoch, 10), strconv.FormatInt(now, 10)}})
	replies, err := s.pipeline(commands)
	if err != nil {
		return err
	}
	last := len(replies) - 1
	if replies[0] != "+OK\r\n" || replies[last][0] != byte(wire.Integer) {
		return fmt.Errorf("parking the keys: %q, %q", replies[0], replies[last])
	}
	var want []string
	for _, v := range x.Reply.Values {
		want = append(want, string(redisd.AppendRESP(nil, v)))
	}
	if got := replies[1:last]; !slices.Equal(got, want) {
		return fmt.Errorf("%w: it answers %q, and the story %q", errRedisDiffers, got, want)
	}
	if replies[last] != ":1\r\n" {
		return errRedisSlipped
	}
	return nil
}

func (s *redisStage) pipeline(commands []wire.Command) (replies []string, err error) {
	var request []byte
	for _, command := range commands {
		words := wire.Value{Kind: wire.Array}
		for _, word := range command {
			words.Items = append(words.Items, wire.Value{Kind: wire.Bulk, Text: word})
		}
		request = redisd.AppendRESP(request, words)
	}
	_, err = s.conn.Write(request)
	replies = make([]string, len(commands))
	for i := 0; err == nil && i < len(replies); i++ {
		replies[i], err = s.readReply()
	}
	return replies, err
}

func (s *redisStage) readReply() (string, error) {
	reply, err := s.replies.ReadString('\n')
	if err != nil {
		return "", err
	}
	kind := wire.Kind(reply[0])
	if kind != wire.Bulk && kind != wire.Array {
		return reply, nil
	}
	n, err := strconv.Atoi(strings.TrimSpace(reply[1:]))
	if kind == wire.Bulk && err == nil && n >= 0 {
		text := make([]byte, n+len("\r\n"))
		_, err = io.ReadFull(s.replies, text)
		return reply + string(text), err
	}
	for ; err == nil && n > 0; n-- {
		var item string
		item, err = s.readReply()
		reply += item
	}
	return reply, err
}
