//go:build unix

package proc

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// No event tells that a session has emptied, so end looks this often.
const lookAgain = 25 * time.Millisecond

func shell(ctx context.Context, line string) *exec.Cmd {
	name, err := exec.LookPath("bash")
	if err != nil {
		name = "/bin/sh"
	}
	return Command(ctx, name, "-c", "--", line)
}

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func end(leader *os.Process) {
	// A stopped process acts on TERM only once it runs again.
	signal(leader.Pid, unix.SIGTERM, unix.SIGCONT)
	for deadline := time.Now().Add(Grace); len(groups(leader.Pid)) > 0; <-time.After(lookAgain) {
		if time.Now().After(deadline) {
			signal(leader.Pid, unix.SIGKILL)
			return
		}
	}
}

func left(leader *os.Process) bool { return len(groups(leader.Pid)) > 0 }

func signal(session int, signals ...unix.Signal) {
	for _, group := range groups(session) {
		for _, sig := range signals {
			_ = unix.Kill(-group, sig) // it may have ended meanwhile
		}
	}
}

// groups lists the live process groups of a session. There can be several:
// timeout(1) and shells with job control make their own.
func groups(session int) []int {
	var found []int
	pids, listed := processes()
	if !listed && unix.Kill(-session, 0) == nil {
		return []int{session}
	}
	for _, pid := range pids {
		if sid, err := unix.Getsid(pid); err != nil || sid != session || isZombie(pid) {
			continue
		}
		if group, err := unix.Getpgid(pid); err == nil && group > 1 && !slices.Contains(found, group) {
			found = append(found, group)
		}
	}
	return found
}
