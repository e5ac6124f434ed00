package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/proc"
)

// Programs speak to a proxy over TCP, and only a socket file leads out of the
// sandbox. The bridge between them is this program, started again inside with
// bridgeArgument, the socket and the command.
const (
	bridgeArgument = "--internal-sandbox-bridge"
	cannotRun      = 127
)

// Bridge runs a command inside the sandbox, with a proxy that leads out.
var Bridge = proc.Subcommand{Argument: bridgeArgument, Run: func(args []string) int {
	status, err := cannotRun, errors.New(bridgeArgument+" takes a socket and a command")
	if len(args) > 1 {
		status, err = bridge(args[0], args[1:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "copane:", err)
	}
	return status
}}

func bridge(socket string, argv []string) (status int, _ error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return cannotRun, err
	}
	crash.Go(func() { relay(listener, socket) })
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "NODE_USE_ENV_PROXY=1")
	for name := range strings.FieldsSeq("HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy") {
		cmd.Env = append(cmd.Env, name+"=http://"+listener.Addr().String())
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return cannotRun, err
	}
	if ended, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && ended.Signaled() {
		return 128 + int(ended.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func relay(listener net.Listener, socket string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		crash.Go(func() {
			defer closeQuietly(near)
			if far, err := net.Dial("unix", socket); err == nil {
				defer closeQuietly(far)
				join(near, far)
			}
		})
	}
}
