//go:build unix && !darwin

package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

func processes() (pids []int, listed bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, len(pids) > 0
}

// isZombie matters in a container, whose first process may never reap orphans.
func isZombie(pid int) bool {
	state, _ := status(pid)
	return state == "Z"
}

func parentOf(pid int) int {
	_, parent := status(pid)
	return parent
}

// status returns zero values for a process that has gone.
func status(pid int) (state string, parent int) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}
