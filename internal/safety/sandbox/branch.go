package sandbox

import (
	"crypto/rand"
	"errors"

	"github.com/copane/copane/surfaces"
)

// ErrUnknownIdentity refuses a caller that has no identity, or one that was never given or has been released.
var ErrUnknownIdentity = errors.New("the caller's identity is unknown or has ended, so no sandbox can be chosen for it")

// Branch returns a stack for some agents only, which starts inside this one.
// What is confined there leaves everyone else as they are.
func (st *Stack) Branch() *Stack { return &Stack{host: st.host, parent: st} }

// BranchIn is Branch for sandboxes with a working folder of their own, which takes the place of the workspace:
// it is readable, and commands and listed paths start there. An empty cwd changes nothing.
func (st *Stack) BranchIn(cwd string) *Stack {
	branch := st.Branch()
	branch.host.cwd = cwd
	return branch
}

// NewIdentity returns an identity whose calls are held to this branch, until release is called.
// Every branch of the tree knows it.
func (st *Stack) NewIdentity() (identity surfaces.Identity, release func()) {
	identities := &st.root().identities
	identity = surfaces.Identity(rand.Text())
	identities.Store(identity, st)
	return identity, func() { identities.Delete(identity) }
}

// For is Current for one caller. The conversation's own agent and peers get this branch's sandbox.
func (st *Stack) For(identity surfaces.Identity) (*Sandbox, error) {
	if identity == surfaces.OwnAgent || identity == surfaces.Peer {
		return st.Current(), nil
	}
	if st != nil {
		if branch, ok := st.root().identities.Load(identity); ok {
			return branch.(*Stack).Current(), nil
		}
	}
	return nil, ErrUnknownIdentity
}

func (st *Stack) root() *Stack {
	for st.parent != nil {
		st = st.parent
	}
	return st
}
