// Package script runs Redis's Lua scripts on gopher-lua, corrected where that differs from the
// Lua 5.1 inside Redis.
package script

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/locksim/locksim/internal/engine/wire"
)

// A script's work is counted in instructions, so that where it is stopped does not depend on the
// machine. What takes longer than an instruction is charged as several.
const (
	maxInstructions = 10_000_000
	commandCost     = 2_000
	errorCost       = 500
	libraryCost     = 10
	bytesPerCharge  = 8
)

// maxCompiled bounds the cache, for code that formats its arguments into the source.
const maxCompiled = 1024

var errEndless = errors.New("a Lua script does not end: it was stopped after 10 million instructions or 5,000 commands")

// Caller runs a command for a script, and may keep or change the slice. An error ends the script,
// whatever it catches, and is returned by Run.
type Caller func(wire.Command) (wire.Value, error)

// Engine is a reusable Lua machine, for one goroutine at a time. No run leaves a trace for the next.
type Engine struct {
	main      *lua.LState
	globals   *lua.LTable          // scripts see them through env only
	env       *lua.LTable          // the read-only view of globals
	readOnly  map[*lua.LTable]bool // all such views
	null      lua.LValue           // cjson.null
	compiled  map[string]*compiled // by source
	protected []*lua.LState        // one thread for each depth of pcall
	locate    *lua.LFunction       // notes the line of an error

	// These describe the run in progress.
	caller Caller
	budget int
	depth  int // of pcall
	line   int
	err    error
}

// New returns an Engine, which the caller must close.
func New() *Engine {
	e := &Engine{
		main:     lua.NewState(lua.Options{SkipOpenLibs: true, RegistrySize: 1024, RegistryMaxSize: 16384, RegistryGrowStep: 1024}),
		readOnly: map[*lua.LTable]bool{},
		compiled: map[string]*compiled{},
	}
	e.openLibraries()
	e.locate = e.main.NewFunction(func(l *lua.LState) int {
		e.line = currentLine(l)
		return 1
	})
	e.main.SetContext(meter{context.Background(), e})
	return e
}

// Close releases the Engine.
func (e *Engine) Close() { e.main.Close() }

// Compile returns Redis's error for a script that is not valid Lua, and otherwise the zero Value.
func (e *Engine) Compile(source string) wire.Value {
	if c := e.compile(source); c.err != nil && !strings.HasPrefix(source, "#!") {
		return errorValue("ERR Error compiling script (new function): " + c.err.Error())
	}
	return wire.Value{}
}

// Run returns the reply that Redis would give to the script, which may be an error value. An error
// means that the script cannot be simulated.
func (e *Engine) Run(source string, keys, args []string, caller Caller) (wire.Value, error) {
	if strings.HasPrefix(source, "#!") {
		return wire.Value{}, errors.New("a Lua script with a #! line is not simulated")
	}
	c := e.compile(source)
	if c.err != nil {
		return e.Compile(source), nil
	}
	e.caller, e.budget, e.depth, e.err = caller, maxInstructions, 0, nil
	e.globals.RawSetString("KEYS", e.list(keys))
	e.globals.RawSetString("ARGV", e.list(args))

	l := e.main
	defer l.SetTop(0)
	l.Push(c.function)
	var reply wire.Value
	if err := l.PCall(0, 1, e.locate); err != nil {
		reply = errorValue(fmt.Sprintf("%s script: %s, on @%s:%d.", e.errorText(e.thrown(err)), sha1Hex(source), chunkName, e.line))
	} else {
		reply = e.toReply(l.Get(-1), 0)
	}
	return reply, e.err
}

func (e *Engine) list(words []string) *lua.LTable {
	t := e.main.CreateTable(len(words), 0)
	for _, word := range words {
		t.Append(lua.LString(word))
	}
	return t
}

// thrown returns the Lua value behind an error. If that comes from a limit or a fault of
// gopher-lua, which Redis would not have met, the run fails.
func (e *Engine) thrown(err error) lua.LValue {
	var api *lua.ApiError
	if !errors.As(err, &api) {
		e.fail(fmt.Errorf("a Lua script could not be simulated: %w", err))
		return lua.LNil
	}
	text, _ := api.Object.(lua.LString)
	for _, sign := range []string{"stack overflow", "registry overflow", "runtime error:"} {
		if api.Type == lua.ApiErrorPanic || strings.Contains(string(text), sign) {
			e.fail(fmt.Errorf("a Lua script could not be simulated: %s", text))
		}
	}
	return api.Object
}

func (e *Engine) errorText(thrown lua.LValue) string {
	if t, ok := thrown.(*lua.LTable); ok {
		if text, ok := t.RawGetString("err").(lua.LString); ok {
			return string(text)
		}
		return "ERR unknown error"
	}
	return "ERR " + e.text(thrown)
}

func currentLine(l *lua.LState) int {
	for level := 0; ; level++ {
		frame, ok := l.GetStack(level)
		if !ok {
			return 0
		}
		if _, err := l.GetInfo("l", frame, lua.LNil); err == nil && frame.CurrentLine > 0 {
			return frame.CurrentLine
		}
	}
}

// fail dooms the run: the script executes no further instruction, so pcall cannot save it.
func (e *Engine) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *Engine) refuse(what string) {
	e.fail(fmt.Errorf("%s is not simulated in Lua scripts", what))
}

// charge reports whether the run may go on.
func (e *Engine) charge(instructions int) bool {
	if e.budget -= instructions; e.budget < 0 {
		e.fail(errEndless)
	}
	return e.err == nil
}

// meter counts instructions. gopher-lua has no hook for that, but asks its context before each.
type meter struct {
	context.Context
	engine *Engine
}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (m meter) Done() <-chan struct{} {
	if m.engine.charge(1) {
		return nil
	}
	return closed
}

func (m meter) Err() error {
	if m.engine.err != nil {
		return context.Canceled
	}
	return nil
}

func sha1Hex(s string) string {
	sum := sha1.Sum([]byte(s))
	return hex.EncodeToString(sum[:])
}
