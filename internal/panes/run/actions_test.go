package run

import (
	"runtime"
	"strings"
	"testing"
)

func TestTheModelIsToldOfCmdOnlyOnWindows(t *testing.T) {
	if !strings.Contains(shellLine("windows"), "cmd.exe") || strings.Contains(shellLine("linux"), "cmd.exe") {
		t.Errorf("Windows has %q, and Linux %q", shellLine("windows"), shellLine("linux"))
	}
	if said := New(nil, nil).Surface().Actions[0].Description; !strings.Contains(said, shellLine(runtime.GOOS)) {
		t.Errorf("run_command says %q", said)
	}
}
