package proc

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := Command(ctx, cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	// cmd does not undo the quoting that Go gives to arguments.
	cmd.SysProcAttr.CmdLine = `cmd /d /s /c "` + line + `"`
	return cmd
}

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func left(*os.Process) bool { return false }

// end kills at once: a program with no window cannot be asked to close.
func end(leader *os.Process) {
	// The handle, which is gone after Wait, is what keeps the id from being reused.
	_ = leader.WithHandle(func(uintptr) {
		tree := exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(leader.Pid))
		tree.Env, tree.SysProcAttr = Environ(), detached()
		_ = tree.Run() // Kill below covers a failure
	})
	_ = leader.Kill() // it has usually ended by now
}
