//go:build unix

package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// pollInterval is how often end checks whether a session is empty, as no event reports that.
const pollInterval = 25 * time.Millisecond

func shell(ctx context.Context, line string) *exec.Cmd {
	name, err := exec.LookPath("bash")
	if err != nil {
		name = "/bin/sh"
	}
	return Command(ctx, name, "-c", "--", line)
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func end(leader *os.Process) {
	if !reused(leader) {
		endSessions(leader.Pid)
	}
}

func left(leader *os.Process) bool { return !reused(leader) && len(groups(leader.Pid)) > 0 }

// reused reports whether a reaped leader's id has gone to another process, and so names another session.
func reused(leader *os.Process) bool {
	return errors.Is(leader.Signal(syscall.Signal(0)), os.ErrProcessDone) && exists(leader.Pid) && !isZombie(leader.Pid)
}

func exists(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }

func endSessions(sessions ...int) {
	// A stopped process acts on TERM only once it runs again.
	signal(sessions, unix.SIGTERM, unix.SIGCONT)
	for deadline := time.Now().Add(Grace); len(groups(sessions...)) > 0; <-time.After(pollInterval) {
		if time.Now().After(deadline) {
			signal(sessions, unix.SIGKILL)
			return
		}
	}
}

func signal(sessions []int, signals ...unix.Signal) {
	for _, group := range groups(sessions...) {
		for _, sig := range signals {
			_ = unix.Kill(-group, sig) // it may have ended meanwhile
		}
	}
}

// groups lists the live process groups of some sessions. One can have several:
// timeout(1) and shells with job control make their own.
func groups(sessions ...int) []int {
	pids, listed := processes()
	if !listed {
		return slices.DeleteFunc(slices.Clone(sessions), func(id int) bool { return unix.Kill(-id, 0) != nil })
	}
	var found []int
	for _, pid := range pids {
		if !isIn(sessions, pid) || isZombie(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(found, group) {
			found = append(found, group)
		}
	}
	return found
}

func isIn(sessions []int, pid int) bool {
	id, err := unix.Getsid(pid)
	return err == nil && slices.Contains(sessions, id)
}
