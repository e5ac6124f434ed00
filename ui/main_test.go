package ui

import (
	"testing"

	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/workflow"
)

func TestMain(m *testing.M) {
	proc.RunSubcommand(proc.Watcher, workflow.ScriptProcess)
	m.Run()
}
