package runview

import (
	"testing"

	"github.com/copane/copane/internal/sys/proc"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(proc.Watcher)
	m.Run()
}
