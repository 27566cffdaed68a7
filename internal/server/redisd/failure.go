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
		// After an error of the network a subscriber would log it, and reconnect again and again while it holds a mutex.
		return serverError{cause}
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

// serverError passes for an answer of the server's.
type serverError struct{ error }

// RedisError implements redis.Error.
func (serverError) RedisError() {}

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
	var pcs [4]uintptr // a few at a time, since the first are usually enough
	for skip, count := 3, len(pcs); count == len(pcs); skip += count {
		count = runtime.Callers(skip, pcs[:])
		for _, pc := range pcs[:count] {
			name := runtime.FuncForPC(pc - 1).Name()
			if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
				return name
			}
		}
	}
	return ""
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
