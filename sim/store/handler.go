package store

import (
	"context"
	"fmt"
	"net/http/httptest"
	"reflect"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/key"
	"github.com/locksim/locksim/internal/engine/wire"
)

// input is all that a handler may go by.
type input struct {
	data   *snapshot
	cmd    wire.Command
	now    time.Time
	waited time.Duration
}

// result is all that came of one call of a handler.
type result struct {
	data      *snapshot
	reply     wire.Value
	err       error         // from Handle; it is not yet in the reply
	timeout   time.Duration // if not 0, the request waits, until it has waited this long
	readClock bool
	relative  bool // it depends on the clock, but only on how much time has passed
}

// fingerprint is equal for results that are alike, each by the clock of its own input.
func (r result) fingerprint(in input) string {
	var b key.Builder
	r.reply.AddTo(&b)
	r.data.addTo(&b, instant(in.now))
	b.Int64(int64(r.timeout))
	return string(b)
}

// handling is what Now and Wait find in a handler's context.
type handling struct {
	input
	result
}

type handlingKey struct{}

func handlingOf(ctx context.Context, function string) *handling {
	h, ok := ctx.Value(handlingKey{}).(*handling)
	if !ok {
		panic("store." + function + " needs the context that Handle was given, or that of the request that HTTP was given")
	}
	return h
}

// call runs the handler once. With reversed, the state's maps are filled in the opposite order.
func (s *Server[S]) call(in input, reversed bool) (result, error) {
	var data S
	s.codec.decode(in.data, reflect.ValueOf(&data).Elem(), reversed)
	h := &handling{input: in}
	ctx := context.WithValue(context.Background(), handlingKey{}, h)
	if in.cmd[1] == byHTTP {
		r, err := requestOf(ctx, in.cmd)
		if err != nil {
			return result{}, err
		}
		w := httptest.NewRecorder()
		s.model.HTTP(&data, w, r)
		h.reply = httpReply(r.Method, w)
	} else {
		var results []string
		results, h.err = s.model.Handle(ctx, &data, slices.Clone(in.cmd[2:]))
		if h.reply = listOf(wire.Array, callResults, results...); h.err != nil {
			h.reply.Kind, h.reply.Text = wire.Error, fmt.Sprint(h.err)
		}
	}
	if h.timeout != 0 {
		return result{data: in.data, timeout: h.timeout, readClock: h.readClock}, nil
	}
	var err error
	h.result.data, err = s.codec.encode(reflect.ValueOf(&data).Elem())
	return h.result, err
}

// handle returns what the model does with a request, once it has been seen to do the same again.
// Absolute says that the state's times are.
func (s *Server[S]) handle(in input, absolute bool) (result, error) {
	var first result
	var unique bool
	err := supervise(func() (err error) {
		if first, err = s.call(in, false); err != nil {
			return err
		}
		latest := sample{in, first.fingerprint(in)}
		if first.readClock = first.readClock || !absolute && len(in.data.times)+len(first.data.times) > 0; first.readClock && !absolute {
			unique, first.relative, err = s.isRelative(latest, first.err)
		}
		if err == nil && !first.relative {
			var again result
			again, err = s.repeat(latest)
			unique = identical(first.err, again.err)
		}
		if err != nil {
			return err
		}
		return s.repeatEarlier(latest)
	})
	if err != nil {
		return result{}, fmt.Errorf("the store %s, on the request %s: %w", s.model.Name, describeCommand(in.cmd), err)
	}
	if first.err != nil {
		first.reply = s.withError(first.reply, first.err, unique)
	}
	return first, nil
}

func (s *Server[S]) withError(reply wire.Value, err error, unique bool) wire.Value {
	return listOf(wire.Error, reply.Text, append([]string{s.errors.number(err, reply.Text, unique)}, textsOf(reply.Items)...)...)
}

// initial returns the model's first state.
func (s *Server[S]) initial(now time.Time) (dated, error) {
	var both [2]*snapshot
	err := supervise(func() (err error) {
		for i := 0; i < len(both) && err == nil; i++ {
			var data S
			if s.model.Init != nil {
				data = s.model.Init()
			}
			both[i], err = s.codec.encode(reflect.ValueOf(&data).Elem())
		}
		if err == nil && !both[0].equal(both[1]) {
			err = fmt.Errorf("it is not deterministic: two calls gave different states")
		}
		return err
	})
	if err != nil {
		return dated{}, fmt.Errorf("the model's Init: %w", err)
	}
	return dated{}.replacedBy(both[0], now, len(both[0].times) > 0), nil
}
