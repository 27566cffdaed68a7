package process

import (
	"context"
	"errors"
	"time"

	"github.com/locksim/locksim/internal/engine/wire"
)

// Link connects to a server, for a client that speaks in commands and values. Once a reply has been
// lost, a call fails with wire.ErrTimeout after the timeout, or if that is 0, only when its context ends.
func (p *Process) Link(server int, timeout time.Duration) wire.Stream { return p.link(server, timeout) }

func (p *Process) link(server int, timeout time.Duration) *link {
	l := &link{endpoint: p.connect(server, timeout)}
	l.receive = func(r *wire.Reply) { l.values = append(l.values, r.Values...) }
	return l
}

type link struct {
	*endpoint
	values []wire.Value // that have arrived
	sentAt time.Time    // the last request
}

func (l *link) Call(ctx context.Context, cmd wire.Command) (wire.Value, error) {
	err := ctx.Err()
	if err == nil {
		err = l.Send(cmd)
	}
	if err != nil {
		return wire.Value{}, l.fail(ctx, err)
	}
	return l.Receive(ctx)
}

func (l *link) Send(cmd wire.Command) error {
	return l.put(Send{Request: wire.Request{Commands: []wire.Command{cmd}}})
}

func (l *link) put(s Send) error {
	if err := l.p.checkCaller(); err != nil {
		return err
	}
	l.p.mu.Lock()
	defer l.p.mu.Unlock()
	if l.p.stopping {
		l.p.countRefusal()
	}
	if l.p.stopping || l.closed || l.failure != nil {
		return wire.ErrBroken
	}
	l.send(s)
	l.sentAt = time.Now()
	return nil
}

func (l *link) Receive(ctx context.Context) (wire.Value, error) {
	value, err := l.take(ctx.Done())
	if err != nil {
		return value, l.fail(ctx, err)
	}
	return value, nil
}

func (l *link) take(done <-chan struct{}) (wire.Value, error) {
	l.p.mu.Lock()
	defer l.p.mu.Unlock()
	if err := l.await(func() bool { return len(l.values) > 0 }, done); err != nil {
		return wire.Value{}, err
	}
	value := l.values[0]
	l.values = l.values[1:]
	return value, nil
}

func (l *link) fail(ctx context.Context, err error) error {
	if l.p.bubble.IsRunning() {
		if errors.Is(err, errCancelled) {
			l.takeBack()
		}
		l.close()
	}
	switch {
	case errors.Is(err, errCancelled):
		return ctx.Err()
	case errors.Is(err, ErrStopped):
		return wire.ErrBroken
	}
	return err
}

// takeBack drops a first request whose context ended in the very moment in which it was made. Whether such
// a request is made at all is a race between two goroutines, and so it must leave no trace.
func (l *link) takeBack() {
	l.p.mu.Lock()
	defer l.p.mu.Unlock()
	if !l.named && len(l.unsent) == 1 && l.sentAt.Equal(time.Now()) {
		l.unsent = nil
	}
}

func (l *link) Close()                  { l.close() }
func (l *link) Explain(err error) error { return l.p.Explain(err) }

// The answers to Ask.
var (
	Accepted = wire.Value{Kind: wire.Status, Text: "accepted"}
	Refused  = wire.Value{Kind: wire.Status, Text: "refused"}
)

// Ask puts a question to the scenario, as a step of its own, and reports whether it was accepted.
func (p *Process) Ask(question Note) bool { return p.ask(Send{Question: question}) }

// Effect tells the scenario, as a step of its own, of something that cannot be taken back.
func (p *Process) Effect(what string) {
	p.ask(Send{Question: Note{Kind: Effect, Text: "effect"}, Request: wire.Request{Commands: []wire.Command{{"effect", what}}}})
}

func (p *Process) ask(s Send) bool {
	l := p.link(Outside, 0)
	if l.put(s) != nil {
		return false
	}
	defer l.close()
	answer, err := l.take(nil)
	return err == nil && answer.Text == Accepted.Text
}
