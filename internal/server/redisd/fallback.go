package redisd

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/internal/engine/wire"
)

// Most clients run a script with EVALSHA, and if the answer is NOSCRIPT, send it again with EVAL at once. The
// connection answers such an EVALSHA with NOSCRIPT itself, so that the pair is one step, the EVAL.
//
// That leaves out no outcome. If the server has the script, EVALSHA does just what EVAL does. If it does not, EVALSHA
// changes nothing, and a fault that strikes it is like one that keeps the EVAL from running. Every other EVALSHA,
// such as one in a pipeline, is a step, and fails unless the server has been sent the script.

var noScriptBytes = AppendRESP(nil, errNoScript)

func (c *connection) isRetriedAsEval(cmd wire.Command) bool {
	return strings.HasPrefix(cmd[0], "EVALSHA") && !c.multi && c.preloaded == nil && callerFallsBack(make([]uintptr, 44))
}

// skipEvalSha is a hook that gives the same answer before go-redis has done any work, where the caller is near.
type skipEvalSha struct{}

func (skipEvalSha) DialHook(next redis.DialHook) redis.DialHook { return next }

func (skipEvalSha) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if cmd.Name() == "evalsha" && callerFallsBack(make([]uintptr, 8)) {
			return serverError{errors.New(errNoScript.Text)}
		}
		return next(ctx, cmd)
	}
}

func (skipEvalSha) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

// fallsBack matches the functions of client libraries that send EVAL after NOSCRIPT.
var fallsBack = regexp.MustCompile(`^(` +
	`github\.com/(redis/go-redis|go-redis/redis)(/v\d+)?\.\(\*Script\)\.(Run|RunRO)|` +
	`github\.com/gomodule/redigo/redis\.\(\*Script\)\.(Do|DoContext)|` +
	`github\.com/go-redsync/redsync/v4/redis/(goredis(/v\d+)?|redigo)\.\(\*conn\)\.Eval)$`)

// fallbackCalls remembers whether each return address is in such a function, since names are slow to look up.
var fallbackCalls = struct {
	sync.Mutex
	at map[uintptr]bool
}{at: map[uintptr]bool{}}

// callerFallsBack reports whether such a function is among as many callers as there is room for.
func callerFallsBack(callers []uintptr) bool {
	count := runtime.Callers(3, callers)
	fallbackCalls.Lock()
	defer fallbackCalls.Unlock()
	for _, pc := range callers[:count] {
		found, known := fallbackCalls.at[pc]
		if !known {
			frame, _ := runtime.CallersFrames([]uintptr{pc}).Next()
			found = fallsBack.MatchString(frame.Function)
			fallbackCalls.at[pc] = found
		}
		if found {
			return true
		}
	}
	return false
}
