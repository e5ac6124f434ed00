package proc

import "golang.org/x/sys/unix"

func processes() (pids []int, listed bool) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range all {
		if pid := int(all[i].Proc.P_pid); pid > 0 {
			pids = append(pids, pid)
		}
	}
	return pids, err == nil
}

// Orphans are reaped at once here, so a zombie never keeps a session waiting.
func isZombie(int) bool { return false }

// parentOf returns 0 for a process that has gone.
func parentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
