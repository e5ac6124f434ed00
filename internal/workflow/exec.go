package workflow

import (
	"context"
	"strings"

	"go.starlark.net/starlark"
)

func (r *runner) exec(a arguments) (starlark.Value, error) {
	var (
		command Command
		where   sandboxArg
		l       limit
	)
	if err := a.unpack(l.with("command", &command.Line, "sandbox??", &where)...); err != nil {
		return nil, err
	}
	if strings.TrimSpace(command.Line) == "" {
		return nil, a.errorf("the command is empty")
	}
	return r.nested(l, func(*scope) (starlark.Value, error) {
		var ran CommandResult
		r.announce(oneLine("exec: " + command.Line))
		err := r.wait(func(ctx context.Context) (err error) {
			if command.Sandbox, err = r.sandboxFor(ctx, where); err != nil {
				return err
			}
			if where.inline != nil { // a loop would otherwise pile them up
				defer command.Sandbox.Close()
			}
			ran, err = r.host.Exec(ctx, command)
			return err
		})
		if ran.Denied != "" {
			ran.Code = -1
			r.logLine("exec was denied: " + ran.Denied)
		}
		return newStruct("command", starlark.StringDict{
			"ok": starlark.Bool(ran.Code == 0), "code": starlark.MakeInt(ran.Code),
			"output": starlark.String(ran.Output), "cut": starlark.Bool(ran.Cut), "denied": starlark.String(ran.Denied),
		}), err
	})
}
