//go:build unix && !darwin

package proc

import (
	"bytes"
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
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
