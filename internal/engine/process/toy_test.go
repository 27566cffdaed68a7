package process_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// lines is a toy protocol: a line is a request of words, and a reply is a line. "hello" is answered
// on the spot, a line that starts with "+" joins the request before it, and "!" is not understood.
type lines struct{}

var errToy = errors.New("toy failure")

func (lines) Consume(b []byte, out process.Outbox) ([]byte, error) {
	for {
		line, rest, complete := bytes.Cut(b, []byte("\n"))
		if !complete {
			return b, nil
		}
		b = rest
		switch cmd := wire.Command(strings.Fields(string(line))); {
		case cmd[0] == "!":
			return nil, errToy
		case cmd[0] == "hello":
			out.Answer([]byte("hi\n"))
		case cmd[0] != "+" || !out.Join(cmd):
			out.Send(wire.Request{Commands: []wire.Command{cmd}})
		}
	}
}

func (lines) Encode(b []byte, r *wire.Reply) []byte { return append(b, r.Values[0].Text+"\n"...) }

func (lines) Failed(cause error) error {
	if errors.Is(cause, process.ErrStopped) {
		return cause
	}
	return errors.Join(errToy, cause)
}

// client is the other end of lines.
type client struct {
	net.Conn
	replies *bufio.Reader
}

func dial(p *process.Process) client {
	c := p.Conn(0, lines{})
	return client{c, bufio.NewReader(c)}
}

func (c client) read() (string, error) {
	line, err := c.replies.ReadString('\n')
	return strings.TrimSpace(line), err
}

func (c client) call(line string) (string, error) {
	if _, err := fmt.Fprintln(c, line); err != nil {
		return "", err
	}
	return c.read()
}

type code = func(ctx context.Context, p *process.Process)

func setupOf(run code) *process.Setup {
	return &process.Setup{
		Run:       func(ctx context.Context, p *process.Process, _ process.Job) { run(ctx, p) },
		Processes: 2, Epoch: time.Date(2025, 1, 1, 12, 0, 0, 0, time.UTC), Patience: time.Minute,
	}
}

func open(t *testing.T) *process.Runtime {
	t.Helper()
	rt := openRepeating(t)
	rt.NeverRepeat()
	return rt
}

func openRepeating(t *testing.T) *process.Runtime {
	t.Helper()
	rt, err := process.Open(t, false)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(rt.Close)
	return rt
}

// play runs process A from its start, and again whenever the Runtime has learned something.
func play(t *testing.T, rt *process.Runtime, setup *process.Setup, inputs ...process.Input) []process.Output {
	t.Helper()
	return playAs(t, rt, setup, 0, inputs...)
}

func playAs(t *testing.T, rt *process.Runtime, setup *process.Setup, index int, inputs ...process.Input) []process.Output {
	t.Helper()
	for {
		live := rt.Start(setup, index, 0)
		outputs, err := live.Do(inputs)
		if err = errors.Join(err, live.Close()); err == nil {
			return outputs
		} else if !errors.Is(err, process.ErrLearned) {
			t.Fatal(err)
		}
	}
}

var (
	begin = process.Input{Kind: process.Begin}
	wake  = process.Input{Kind: process.Wake, Until: time.Minute}
)

// reply answers process A's first session.
func reply(text string) process.Input {
	return process.Input{Kind: process.Deliver, Reply: &wire.Reply{Values: []wire.Value{{Kind: wire.Status, Text: text}}}}
}

func fault(kind process.InputKind) process.Input {
	return process.Input{Kind: kind, Reply: &wire.Reply{}}
}

func say[T any](p *process.Process, what T) { p.Note(process.Note{Text: fmt.Sprint(what)}) }

// transcript has a part for each thing that was sent or said, with its time unless that is 0.
func transcript(outputs []process.Output) string {
	var parts []string
	for _, out := range outputs {
		at := ""
		if out.At != 0 {
			at = out.At.String() + " "
		}
		for _, n := range out.Notes {
			parts = append(parts, at+n.Text)
		}
		for _, s := range out.Sends {
			if s.Close {
				parts = append(parts, at+"close")
			} else {
				parts = append(parts, at+fmt.Sprint(s.Request.Commands))
			}
		}
	}
	return strings.Join(parts, "; ")
}

func expect(t *testing.T, outputs []process.Output, want string) {
	t.Helper()
	if got := transcript(outputs); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}
