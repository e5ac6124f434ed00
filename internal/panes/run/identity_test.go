//go:build unix

package run

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/safety/sandbox"
	"github.com/copane/copane/surfaces"
)

func TestACommandOfAnUnknownOrReleasedIdentityDoesNotRun(t *testing.T) {
	r := newRig(t)
	stack := sandbox.NewStack(sandbox.Host{})
	r.sandboxes = stack
	identity, release := stack.Branch().NewIdentity()
	gate := surfaces.NewGate(surfaces.Options{
		Judge: func(surfaces.Intent) surfaces.Verdict { return surfaces.Verdict{Outcome: surfaces.Ask} },
		Ask: func(context.Context, surfaces.Card) surfaces.Decision {
			release() // while the card waits
			return surfaces.Decision{Approve: true}
		},
	})
	if _, err := gate.Mount(r.Surface()); err != nil {
		t.Fatal(err)
	}
	for _, who := range []surfaces.Identity{identity, "", "made up"} {
		touch := request("run_command", args{"command": "touch ran"})
		touch.Caller, touch.Identity = "flow/maker", who
		if err := gate.Do(t.Context(), touch).Error; err == nil || !strings.Contains(err.Message, "identity") {
			t.Errorf("%q: got %v", who, err)
		}
	}
	if _, err := os.Stat(filepath.Join(r.ws.Dir, "ran")); err == nil {
		t.Error("the command ran")
	}
}
