//go:build unix

package sandbox

import (
	"errors"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/surfaces"
)

func TestAnIdentityHasItsOwnSandboxFromEveryBranchUntilItIsReleased(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	root := f.stack()
	first, second := root.Branch(), root.Branch()
	workflow := first.Branch()
	for _, branch := range []*Stack{second, workflow} {
		release, err := branch.Confine(config.Sandbox{Provider: config.SRT})
		f.must(err)
		defer release()
	}
	identity, release := workflow.NewIdentity()
	for _, asked := range []*Stack{root, first, second} {
		for who, want := range map[surfaces.Identity]*Stack{identity: workflow, surfaces.OwnAgent: asked, surfaces.Peer: asked} {
			if box, err := asked.For(who); err != nil || box != want.Current() {
				t.Errorf("%q got the sandbox %q, %v", who, box, err)
			}
		}
	}
	release()
	for _, asked := range []*Stack{root, workflow, nil} {
		for _, who := range []surfaces.Identity{identity, "", "flow/maker"} {
			if _, err := asked.For(who); !errors.Is(err, ErrUnknownIdentity) {
				t.Errorf("%q got %v", who, err)
			}
		}
	}
}
