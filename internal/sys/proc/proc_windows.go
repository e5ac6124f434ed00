package proc

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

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

// jobObject ends its processes when its one handle closes, which happens when copane ends in any way.
var jobObject = sync.OnceValues(func() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, err
})

func start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	if job, err := jobObject(); err == nil {
		_ = cmd.Process.WithHandle(func(process uintptr) {
			_ = windows.AssignProcessToJobObject(job, windows.Handle(process)) // it may have ended already
		})
	}
	return nil
}

func watch(io.Reader) {}

func reaped(*os.Process) {}

func ifKilled([]string) (cancel func()) { return func() {} }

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
