package workflow

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"
)

// contextValue is ctx. What it does depends on the scope of the branch that uses it.
type contextValue struct {
	opaque
	run *runner
}

// arguments are those of one call from the script.
type arguments struct {
	name       string
	positional starlark.Tuple
	named      []starlark.Tuple
}

func (a arguments) unpack(pairs ...any) error {
	return starlark.UnpackArgs(a.name, a.positional, a.named, pairs...)
}

func (a arguments) errorf(format string, values ...any) error {
	return fmt.Errorf(a.name+": "+format, values...)
}

func (r *runner) methods() map[string]func(arguments) (starlark.Value, error) {
	return map[string]func(arguments) (starlark.Value, error){
		"agent": r.openAgent, "allow": r.allow, "call": r.call, "decide": r.decide, "exec": r.exec,
		"log": r.log, "parallel": r.parallel, "participant": r.participant, "sandbox": r.sandbox,
		"signal": r.signal, "sleep": r.sleep, "stage": r.stage, "step": r.step, "stop": r.stop, "usage": r.usage,
	}
}

// builtin wraps a method so that it fails once its scope has ended.
func (r *runner) builtin(name string, method func(arguments) (starlark.Value, error)) starlark.Value {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, positional starlark.Tuple,
		named []starlark.Tuple) (starlark.Value, error) {
		if !r.check() {
			return nil, errEnded
		}
		return method(arguments{name, positional, named})
	})
}

func (contextValue) String() string { return "<ctx>" }
func (contextValue) Type() string   { return "ctx" }

func (c contextValue) AttrNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq([]string{"attempt", "cwd", "deadline", "run_id"}, maps.Keys(c.run.methods()))))
}

func (c contextValue) Attr(name string) (starlark.Value, error) {
	r := c.run
	switch name {
	case "run_id":
		return starlark.String(r.id), nil
	case "attempt":
		return starlark.MakeInt(r.attempt), nil
	case "cwd":
		return starlark.String(r.dir), nil
	case "deadline":
		deadline, _ := r.here.ctx.Deadline()
		return starlark.MakeInt64(deadline.UnixMilli()), nil
	}
	if method, ok := r.methods()[name]; ok {
		return r.builtin("ctx."+name, method), nil
	}
	return nil, nil
}

func (r *runner) log(a arguments) (starlark.Value, error) {
	var message starlark.Value
	fields := new(starlark.Dict)
	if err := starlark.UnpackPositionalArgs(a.name, a.positional, nil, 1, &message, &fields); err != nil {
		return nil, err
	}
	plain := func(value starlark.Value) string {
		if text, ok := starlark.AsString(value); ok {
			return text
		}
		return value.String()
	}
	line := plain(message)
	for _, field := range append(fields.Items(), a.named...) {
		line += " " + plain(field[0]) + "=" + plain(field[1])
	}
	r.logLine(line)
	return starlark.None, nil
}
