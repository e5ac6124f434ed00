package client

import (
	"os/exec"
	"syscall"
)

// endWithParent covers a copane that is killed outright.
func endWithParent(cmd *exec.Cmd) { cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL }
