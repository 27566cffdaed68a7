package redisd

import (
	"strings"

	"github.com/locksim/locksim/internal/engine/wire"
)

// eval is EVAL, EVALSHA or one of their _RO forms.
func (x *step) eval(args wire.Command) wire.Value {
	keys, ok := parseInt(args[2])
	operands := args[3:]
	switch {
	case !ok:
		return errNotInteger
	case keys > int64(len(operands)):
		return errorReply("ERR Number of keys can't be greater than number of args")
	case keys < 0:
		return errorReply("ERR Number of keys can't be negative")
	}
	source := args[1]
	if strings.HasPrefix(args[0], "EVALSHA") {
		if source, ok = x.cachedScript(args[1]); !ok {
			return errNoScript
		}
	} else if reply := x.cacheScript(source); failed(reply) {
		return reply
	}
	run, wasAtomic := scriptRun{readOnly: strings.HasSuffix(args[0], "_RO")}, x.atomic
	x.atomic = true
	reply, err := x.host.scripts().Run(source, operands[:keys], operands[keys:], func(args wire.Command) (wire.Value, error) {
		reply := x.callFromScript(args, &run)
		return reply, x.err
	})
	x.atomic = wasAtomic
	if err != nil {
		return x.fail(err)
	}
	return reply
}

// scriptRun is a script that is running.
type scriptRun struct {
	readOnly bool
	wrote    bool // it has called a command that writes; lack of memory then no longer stops it, so that it stays atomic
}

func (x *step) callFromScript(args wire.Command, run *scriptRun) wire.Value {
	args[0] = strings.ToUpper(args[0])
	cmd := x.lookup(args)
	switch {
	case cmd == nil:
		return wire.Value{}
	case !cmd.accepts(args):
		return errorReply("ERR Wrong number of args calling Redis command from script")
	case cmd.flags&noScript != 0:
		return errorReply("ERR This Redis command is not allowed from script")
	case run.readOnly && cmd.flags&(writes|publishes) != 0:
		return errorReply("ERR Write commands are not allowed from read-only scripts.")
	case (!run.wrote || x.condition != outOfMemory) && x.turnsDown(cmd.flags):
		return refusals[x.condition]
	}
	run.wrote = run.wrote || cmd.flags&writes != 0
	return x.run(cmd, args)
}
