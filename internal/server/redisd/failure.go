package redisd

import (
	"context"
	"errors"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine/process"
	"github.com/locksim/locksim/internal/engine/wire"
)

// The starts of the names of the client libraries' functions.
const (
	goRedis    = "github.com/redis/go-redis/"
	oldGoRedis = "github.com/go-redis/redis"
	redigo     = "github.com/gomodule/redigo/"
)

// Failed stands for a call whose resends all fail too. go-redis would resend after any error of the
// network, so the error is masked. redigo never resends.
func (*connection) Failed(cause error) error {
	if errors.Is(cause, process.ErrStopped) {
		return stopped{cause}
	}
	err := &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}
	if errors.Is(cause, wire.ErrRefused) {
		err = &net.OpError{Op: "dial", Net: "tcp", Err: os.NewSyscallError("connect", syscall.ECONNREFUSED)}
	}
	if strings.HasPrefix(callerBeyond("bufio.", "io.", "github.com/locksim/locksim/internal/engine/"), redigo) {
		return err
	}
	return masked{err}
}

// stopped passes for an answer of the server's. After any other error a subscriber would log it, and
// reconnect again and again while it holds a mutex.
type stopped struct{ error }

// RedisError implements redis.Error.
func (stopped) RedisError() {}

// masked is its cause to errors.Is and errors.As, unless it is go-redis that asks. It cannot be a
// net.Error itself, as the older releases resend after anything that has a Timeout method.
type masked struct{ cause error }

func (m masked) Error() string        { return m.cause.Error() }
func (m masked) Is(target error) bool { return errors.Is(m.cause, target) }

func (m masked) As(target any) bool {
	if !errors.As(m.cause, target) { // first, since it is slow to find out who asks
		return false
	}
	asker := callerBeyond("errors.")
	return !strings.HasPrefix(asker, goRedis) && !strings.HasPrefix(asker, oldGoRedis)
}

// callerBeyond names the function that called its caller, passing over those with these prefixes.
func callerBeyond(prefixes ...string) string {
	var pcs [16]uintptr
	frames := runtime.CallersFrames(pcs[:runtime.Callers(3, pcs[:])])
	for {
		frame, more := frames.Next()
		if !more || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) }) {
			return frame.Function
		}
	}
}

// unmask turns a masked error back into the network's, once go-redis is past trying again.
type unmask struct{}

func (unmask) DialHook(next redis.DialHook) redis.DialHook { return next }

func (unmask) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error { return unmasked(next(ctx, cmd)) }
}

func (unmask) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		err := next(ctx, cmds)
		for _, cmd := range cmds {
			cmd.SetErr(unmasked(cmd.Err()))
		}
		return unmasked(err)
	}
}

func unmasked(err error) error {
	if m, ok := errors.AsType[masked](err); ok {
		return m.cause
	}
	return err
}
