package run

import (
	"cmp"
	"errors"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/surfaces"
)

var errSandboxChanged = errors.New("the sandbox changed while this command waited, so it was not run; send it again")

// boxFor leaves the user's own commands free: they typed them.
func (r *Run) boxFor(call *surfaces.Call) (*sandbox.Sandbox, error) {
	if call.ByUser {
		return nil, nil
	}
	return r.sandboxes.For(call.Identity)
}

func (r *Run) dirFor(box *sandbox.Sandbox) string { return cmp.Or(box.Dir(), r.ws.Dir) }

func (r *Run) observeSandbox() any {
	if box := r.sandboxes.Current(); box != nil {
		return box.Brief()
	}
	return nil
}

// sandboxNote reminds a model of what may have made a command fail.
func sandboxNote(box *sandbox.Sandbox, j Job) string {
	if box == nil || j.State != Exited || j.Succeeded() {
		return ""
	}
	return "\n[It ran in the sandbox, " + box.String() + ".]"
}
