//go:build !linux

package client

import "os/exec"

// endWithParent can do nothing here. If copane is killed outright, the server sees its input end.
func endWithParent(*exec.Cmd) {}
