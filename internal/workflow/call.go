package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"go.starlark.net/starlark"
)

// A frame is the namespace of the workflow, or of one ctx.call. The interpreter's lock guards it.
type frame struct {
	path         string // "", or "outer/inner/"
	script       *Script
	participants map[string]*participant
	sandboxes    map[string]*sandboxRef
}

func newFrame(path string, script *Script) *frame {
	return &frame{path, script, map[string]*participant{}, map[string]*sandboxRef{}}
}

func (r *runner) call(a arguments) (starlark.Value, error) {
	var (
		id, label string
		workflow  starlark.Value
		given     starlark.Value = new(starlark.Dict)
		passed                   = new(starlark.Dict)
		l         limit
	)
	params := l.with("id", &id, "workflow", &workflow, "args??", &given, "participants??", &passed)
	if err := a.unpack(append(params, "label??", &label)...); err != nil {
		return nil, err
	}
	if err := checkName("the id", id); err != nil {
		return nil, a.errorf("%w", err)
	}
	if r.here.depth >= maxNesting {
		return nil, a.errorf("parallel and call are nested over %d deep", maxNesting)
	}
	args, err := toJSON(given)
	if err != nil {
		return nil, a.errorf("args: %w", err)
	}
	child := newFrame(r.here.frame.path+id+"/", r.here.frame.script)
	for key, value := range passed.Entries() {
		name, named := starlark.AsString(key)
		member, ok := value.(*participant)
		if !named || !ok {
			return nil, a.errorf("participants maps names to what ctx.agent or ctx.participant returned")
		}
		child.participants[name] = member
	}
	return r.once(a, id, fmt.Sprint(identity(workflow), string(args), passed), l, func(string) (json.RawMessage, error) {
		defer r.showProgress(&Progress{Label: label})()
		s := r.here
		s.frame, s.lifetime, s.depth = child, &lifetime{s.ctx}, s.depth+1
		value, err := r.runChild(a, workflow, args)
		if err != nil {
			return nil, err
		}
		return value, r.wait(func(context.Context) error { r.router.stopAll(child); return nil })
	})
}

func (r *runner) runChild(a arguments, workflow starlark.Value, args json.RawMessage) (json.RawMessage, error) {
	if fn, ok := workflow.(*starlark.Function); ok {
		return r.runFunction(fn, args)
	}
	name, _ := starlark.AsString(workflow)
	if checkName("", name) != nil {
		return nil, a.errorf("got %s, want a function or a workflow's name, which is not a path", workflow)
	}
	child := r.here.frame
	for _, dir := range []string{filepath.Dir(child.script.Path), folder(r.dir)} {
		script, err := Load(filepath.Join(dir, name+extension))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = script.runTop()
		}
		if err != nil {
			return nil, a.errorf("%w", err)
		}
		child.script = script
		return r.runScript(script, args)
	}
	return nil, a.errorf("there is no %s%s beside this script or in %s", name, extension, folder(r.dir))
}
