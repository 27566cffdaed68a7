package process_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

var reset = process.Input{Kind: process.Deliver, Reply: &wire.Reply{Reset: true}}

func TestWhatAConnHears(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		c := dial(p)
		defer c.Close()
		answer, err := c.call("get")
		say(p, strings.ReplaceAll(fmt.Sprint(answer, " ", err), "\n", ": "))
	})
	for want, inputs := range map[string][]process.Input{
		"value <nil>":                         {reply("value")},
		" EOF":                                {reset},
		" toy failure: connection refused":    {fault(process.Refuse)},
		" toy failure: no answer":             {fault(process.Unanswered)},
		"5s  read tcp: i/o timeout; 5s close": {fault(process.Silence), reply("too late"), wake},
	} {
		expect(t, play(t, rt, setup, append([]process.Input{begin}, inputs...)...), "[[get]]; "+want)
	}
}

func TestMessagesAreCutJoinedAndAnsweredInOrder(t *testing.T) {
	expect(t, play(t, open(t), setupOf(func(_ context.Context, p *process.Process) {
		c := dial(p)
		_, _ = c.Write([]byte("hello\nfir"))
		_, _ = c.Write([]byte("st\n+ joined\nhello\nsecond\n"))
		for range 4 {
			answer, _ := c.read()
			say(p, answer)
		}
	}), begin, reply("one"), reply("two")), "hi; [[first] [+ joined]]; [[second]]; one; hi; two")
}

func TestAStallDoesNotCountAgainstASocket(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		c := dial(p)
		_ = c.SetDeadline(time.Now().Add(time.Second))
		_, err := c.call("get")
		say(p, err)
	})
	expect(t, play(t, rt, setup, begin, process.Input{Kind: process.Stall, Until: 30 * time.Second}, wake), "[[get]]; 31s read tcp: i/o timeout")
}

func TestSendsAreOrderedWhicheverGoroutineRanFirst(t *testing.T) {
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		var all sync.WaitGroup
		for line := range map[string]bool{"a": true, "b": true, "c": true} {
			all.Go(func() {
				if answer, err := dial(p).call(line); err == nil {
					say(p, line+" got "+answer)
				}
			})
		}
		all.Wait()
	})
	for range 20 {
		expect(t, play(t, rt, setup, begin, reply("it")), "[[a]]; [[b]]; [[c]]; a got it")
	}
}

func TestWhatALinkHears(t *testing.T) {
	rt := open(t)
	for _, c := range []struct {
		timeout time.Duration
		inputs  []process.Input
		want    string
	}{
		{0, []process.Input{reply("value")}, "value <nil>"},
		{0, []process.Input{reset}, " connection is broken"},
		{0, []process.Input{fault(process.Refuse)}, " connection refused"},
		{0, []process.Input{{Kind: process.Cancel}}, " context canceled; close"},
		{0, []process.Input{fault(process.Silence), wake}, "9s  context deadline exceeded; 9s close"},
		{time.Second, []process.Input{fault(process.Silence), wake}, "1s  i/o timeout; 1s close"},
	} {
		expect(t, play(t, rt, setupOf(func(ctx context.Context, p *process.Process) {
			ctx, cancel := context.WithTimeout(p.Cancellable(ctx), 9*time.Second)
			defer cancel()
			value, err := p.Link(0, c.timeout).Call(ctx, wire.Command{"get"})
			say(p, fmt.Sprint(value.Text, " ", err))
		}), append([]process.Input{begin}, c.inputs...)...), "[[get]]; "+c.want)
	}
}

func TestAProtocolsErrorEndsTheCheck(t *testing.T) {
	live := open(t).Start(setupOf(func(_ context.Context, p *process.Process) { _, _ = dial(p).call("!") }), 0, 0)
	defer live.Close()
	if _, err := live.Do([]process.Input{begin}); !errors.Is(err, errToy) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherProcessesConnectionIsRefused(t *testing.T) {
	var shared *client
	rt, setup := open(t), setupOf(func(_ context.Context, p *process.Process) {
		if shared == nil {
			shared = new(dial(p))
		}
		_, _ = shared.call("get")
	})
	var err error
	for index := range 2 {
		live := rt.Start(setup, index, 0)
		defer live.Close()
		_, err = live.Do([]process.Input{begin})
	}
	if err == nil || !strings.Contains(err.Error(), "client of another process at toy_test.go") {
		t.Errorf("got %v", err)
	}
}

func TestARequestThatIsCancelledAsItIsMadeNeverLeaves(t *testing.T) {
	setup := setupOf(func(ctx context.Context, p *process.Process) {
		ctx, cancel := context.WithCancel(ctx)
		go cancel()
		_, err := p.Link(0, 0).Call(ctx, wire.Command{"get"})
		say(p, err)
	})
	rt := open(t)
	for range 40 {
		expect(t, play(t, rt, setup, begin), "context canceled")
	}
}

// toyServer can be dialed at any address.
type toyServer struct{ wire.Service }

func (toyServer) Dial(p *process.Process, _ int, _ string) net.Conn { return dial(p) }

func TestAStoppingProcessCannotDial(t *testing.T) {
	connections, refusals := 0, 0
	play(t, open(t), setupOf(func(_ context.Context, p *process.Process) {
		for { // it reconnects at once after every error, so it has to be ended by force
			conn, err := p.Dial(toyServer{}, 0, "toy")
			if errors.Is(err, process.ErrStopped) {
				refusals++
				continue
			}
			connections++
			_, _ = conn.(client).call("get")
			_ = conn.Close()
		}
	}), begin)
	if connections != 1 || refusals == 0 {
		t.Errorf("%d dials succeeded and %d were refused, want only the first to succeed", connections, refusals)
	}
}
