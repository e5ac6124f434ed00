package workflow

import (
	"context"
	"strings"

	"go.starlark.net/starlark"
)

func (r *runner) exec(a arguments) (starlark.Value, error) {
	var (
		line  string
		where sandboxArg
		l     limit
	)
	if err := a.unpack(l.with("command", &line, "sandbox??", &where)...); err != nil {
		return nil, err
	}
	if strings.TrimSpace(line) == "" {
		return nil, a.errorf("the command is empty")
	}
	return r.nested(l, func(*scope) (starlark.Value, error) {
		var ran CommandResult
		r.announce(oneLine("exec: " + line))
		err := r.wait(func(ctx context.Context) error {
			sandbox, err := r.sandboxFor(ctx, where)
			if err != nil {
				return err
			}
			ran, err = callExec.Call(ctx, r.conn, execRequest{line, sandbox.Number})
			if where.inline != nil { // a loop would otherwise pile them up until the attempt ends
				_, _ = callCloseSandbox.Call(context.Background(), r.conn, sandbox.Number)
			}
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
