package script

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

type functions = map[string]lua.LGFunction

// What Redis offers and this package does not. Touching one of them fails the run; a name that
// Redis lacks too is an ordinary Lua error, or nil.
var unsimulated = map[string]string{
	"":       "bit cmsgpack struct os coroutine collectgarbage gcinfo load loadstring getfenv setfenv newproxy",
	"redis":  "setresp set_repl breakpoint debug acl_check_cmd REDIS_VERSION REDIS_VERSION_NUM REPL_ALL REPL_AOF REPL_NONE REPL_REPLICA REPL_SLAVE",
	"math":   "random randomseed",
	"string": "dump",
	"table":  "foreach foreachi setn",
	"cjson": "new decode_array_with_array_mt decode_invalid_numbers decode_max_depth encode_invalid_numbers " +
		"encode_keep_buffer encode_max_depth encode_number_precision encode_sparse_array",
}

// borrowed lists the functions that are taken from gopher-lua, with the arguments that Lua would
// convert for them: s to a string, n to a number; w is a table that the function writes to, and a
// dot is anything. The last letter goes for all further arguments.
var borrowed = map[string]map[string]string{
	"": {
		"assert": ".", "getmetatable": ".", "setmetatable": "w.", "ipairs": ".", "pairs": ".", "next": ".",
		"rawequal": ".", "rawget": ".", "rawset": "w.", "select": "n.", "type": ".", "unpack": ".n",
	},
	"string": {"char": "n", "len": "s", "reverse": "s", "sub": "sn"},
	"table":  {"getn": ".", "maxn": "."},
	"math": {
		"abs": "n", "acos": "n", "asin": "n", "atan": "n", "atan2": "n", "ceil": "n", "cos": "n", "cosh": "n",
		"deg": "n", "exp": "n", "floor": "n", "fmod": "n", "frexp": "n", "ldexp": "n", "log": "n", "log10": "n",
		"max": "n", "min": "n", "modf": "n", "pow": "n", "rad": "n", "sin": "n", "sinh": "n", "sqrt": "n",
		"tan": "n", "tanh": "n",
	},
}

func (e *Engine) openLibraries() {
	l := e.main
	for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable, lua.OpenMath} {
		l.Push(l.NewFunction(open))
		l.Call(0, 0)
	}
	e.globals = e.library("", functions{
		"tostring": e.tostring, "tonumber": tonumber, "pcall": e.pcall, "xpcall": e.xpcall, "error": raise,
		concatHelper: e.concat, numberHelper: loopBound, valuesHelper: (*lua.LState).GetTop,
	})
	e.null = l.NewUserData()
	libraries := map[string]*lua.LTable{
		"redis":  e.redisLibrary(),
		"string": e.stringLibrary(),
		"table":  e.library("table", functions{"concat": e.join, "insert": e.insert, "remove": e.remove, "sort": e.sort}),
		"math":   e.library("math", nil),
		"cjson":  e.library("cjson", functions{"encode": e.encodeJSON, "decode": e.decodeJSON}),
	}
	libraries["math"].RawSetString("pi", lua.LNumber(math.Pi))
	libraries["math"].RawSetString("huge", lua.LNumber(math.Inf(1)))
	libraries["math"].RawSetString("mod", libraries["math"].RawGetString("fmod"))
	libraries["cjson"].RawSetString("null", e.null)
	for name, library := range libraries {
		e.globals.RawSetString(name, e.view(library))
	}
	e.env = e.view(e.globals)
	e.globals.RawSetString("_G", e.env)
	e.globals.RawSetString("_VERSION", lua.LString("Lua 5.1"))

	meta := l.SetFuncs(l.NewTable(), stringArithmetic())
	meta.RawSetString("__index", libraries["string"])
	meta.RawSetString("__metatable", lua.LFalse)
	l.SetMetatable(lua.LString(""), meta)
}

// library builds a table of functions. The one named "" is the globals.
func (e *Engine) library(name string, own functions) *lua.LTable {
	l := e.main
	original, prefix := l.G.Global, ""
	if name != "" {
		original, _ = l.GetGlobal(name).(*lua.LTable)
		prefix = name + "."
	}
	t := l.SetFuncs(l.NewTable(), own)
	for function, signature := range borrowed[name] {
		f := original.RawGetString(function).(*lua.LFunction)
		f.GFunction = e.converting(signature, f.GFunction)
		t.RawSetString(function, f)
	}
	t.Metatable = l.SetFuncs(l.NewTable(), functions{"__index": func(l *lua.LState) int {
		field := l.ToString(2)
		if strings.Contains(" "+unsimulated[name]+" ", " "+field+" ") {
			e.refuse(prefix + field)
		} else if name == "" {
			l.RaiseError("Script attempted to access nonexistent global variable '%s'", field)
		}
		return 0
	}})
	return t
}

func (e *Engine) converting(signature string, f lua.LGFunction) lua.LGFunction {
	return func(l *lua.LState) int {
		cost := libraryCost
		for i := 1; i <= l.GetTop(); i++ {
			wanted := signature[min(i, len(signature))-1]
			switch v := l.Get(i).(type) {
			case lua.LNumber:
				if wanted == 's' {
					l.Replace(i, lua.LString(formatNumber(float64(v))))
				}
			case lua.LString:
				cost += len(v) / bytesPerCharge
				if wanted == 'n' {
					l.Replace(i, numberIfPossible(v))
				}
			case *lua.LTable:
				if wanted == 'w' && e.readOnly[v] {
					return refuseWrite(l)
				}
			}
		}
		if !e.charge(cost) {
			return 0
		}
		return f(l)
	}
}

// view returns a table through which t can be read but not changed.
func (e *Engine) view(t *lua.LTable) *lua.LTable {
	meta := e.main.SetFuncs(e.main.NewTable(), functions{"__newindex": refuseWrite})
	meta.RawSetString("__index", t)
	meta.RawSetString("__metatable", lua.LFalse)
	view := e.main.NewTable()
	view.Metatable = meta
	e.readOnly[view] = true
	return view
}

func refuseWrite(l *lua.LState) int {
	l.RaiseError("Attempt to modify a readonly table")
	return 0
}

// raise is Lua's error.
func raise(l *lua.LState) int {
	l.Error(l.Get(1), l.OptInt(2, 1))
	return 0
}
