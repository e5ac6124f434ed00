package sandbox

import (
	"strings"
)

// CallerJoint joins the name of an agent to that of one who works for it.
const CallerJoint = " › "

// Branch returns a stack for some agents only, which starts inside this one.
// What is confined there leaves everyone else as they are.
func (st *Stack) Branch() *Stack { return &Stack{host: st.host, trunk: st} }

// BranchIn is Branch for sandboxes with a working folder of their own, which takes the place of the workspace:
// it is readable, and commands and listed paths start there. An empty cwd changes nothing.
func (st *Stack) BranchIn(cwd string) *Stack {
	branch := st.Branch()
	branch.host.cwd = cwd
	return branch
}

// Assign holds a caller, and those who work for it, to a branch until release is called.
func (st *Stack) Assign(caller string, branch *Stack) (release func()) {
	st.assigned.Store(caller, branch)
	return func() { st.assigned.CompareAndDelete(caller, branch) }
}

// For is Current for one caller.
func (st *Stack) For(caller string) *Sandbox {
	if st == nil {
		return nil
	}
	owner, _, _ := strings.Cut(caller, CallerJoint)
	found, _ := st.assigned.Load(owner)
	if branch, ok := found.(*Stack); ok {
		return branch.Current()
	}
	return st.Current()
}
