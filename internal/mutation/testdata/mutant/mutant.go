// Package mutant is what mutated code calls.
package mutant

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
	lua "github.com/yuin/gopher-lua"
)

var chosen, _ = strconv.Atoi(os.Getenv("LOCKSIM_MUTANT")) // 0 is the code as written

// Is reports whether this program runs that mutant.
func Is(number int) bool { return number == chosen }

// Value is changed in that mutant, and as usual in all others.
func Value[T any](number int, changed, usual T) T {
	if Is(number) {
		return changed
	}
	return usual
}

// SplitSetNX sets the expiry with a second command.
func SplitSetNX(client redis.Cmdable, ctx context.Context, key, value string, ttl time.Duration) *redis.BoolCmd {
	if set := client.SetNX(ctx, key, value, 0); !set.Val() {
		return set
	}
	return client.PExpire(ctx, key, ttl)
}

// SplitRun is SplitEval for a Script.
func SplitRun(script *redis.Script, ctx context.Context, client redis.Cmdable, keys []string, args ...any) *redis.Cmd {
	return SplitEval(client, ctx, reflect.ValueOf(script).Elem().FieldByName("src").String(), keys, args...)
}

// SplitEval runs a script in the client, so that each of its calls is a command of its own.
func SplitEval(client redis.Cmdable, ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	l := lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 128, CallStackSize: 8})
	defer l.Close()
	lua.OpenBase(l)
	lua.OpenString(l)
	l.SetTop(0)
	l.SetGlobal("KEYS", list(l, keys))
	l.SetGlobal("ARGV", list(l, args))
	l.SetGlobal("redis", l.SetFuncs(l.NewTable(), map[string]lua.LGFunction{"call": func(l *lua.LState) int {
		var command []any
		for i := range l.GetTop() {
			command = append(command, l.ToString(i+1))
		}
		reply, err := client.(*redis.Client).Do(ctx, command...).Result()
		if n, ok := reply.(int64); ok {
			l.Push(lua.LNumber(n))
		} else if values, ok := reply.([]any); ok {
			l.Push(list(l, values))
		} else if errors.Is(err, redis.Nil) {
			l.Push(lua.LFalse)
		} else if err != nil {
			l.RaiseError("%v", err)
		} else {
			l.Push(lua.LString(fmt.Sprint(reply)))
		}
		return 1
	}}))
	if err := l.DoString(script); err != nil {
		return redis.NewCmdResult(nil, err)
	}
	switch result := l.Get(-1).(type) {
	case lua.LNumber:
		return redis.NewCmdResult(int64(result), nil)
	case lua.LString:
		return redis.NewCmdResult(string(result), nil)
	}
	return redis.NewCmdResult(nil, redis.Nil)
}

func list[T any](l *lua.LState, values []T) *lua.LTable {
	table := l.NewTable()
	for _, value := range values {
		table.Append(lua.LString(fmt.Sprint(value)))
	}
	return table
}
