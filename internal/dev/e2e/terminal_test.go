//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestSuspendingGivesTheShellItsScreenAndComesBackWhole(t *testing.T) {
	s := newScene(t)
	s.user.Program, s.user.Env = "/bin/sh", append(s.user.Env, "PS1=shell> ", "COPANE="+testkit.Program(t))
	s.Terminal = s.user.Start("-i")
	s.WaitFor("shell>")
	s.send(`"$COPANE" ` + strings.Join(s.model.Flags(), " "))
	s.WaitFor("ready")
	s.Type("half a thought")
	s.WaitFor("› half a thought")
	s.Press("ctrl+z")
	s.lacks(s.WaitFor("Stopped"), "half a thought")
	if modes := s.Modes(); len(modes) > 0 {
		t.Errorf("left changed: %v", modes)
	}
	s.Resize(100, 30)
	s.send("fg")
	s.waitAll("Viewer", "› half a thought", "ready")
	s.Type(" more")
	s.WaitFor("› half a thought more")
	s.Press("ctrl+c", "ctrl+c")
	s.WaitFor("shell> fg")
	s.send("exit")
	s.exits(0)
	if entered := strings.Count(s.Raw(), ansi.SetModeAltScreenSaveCursor); entered != 2 {
		t.Errorf("the alternate screen was entered %d times, want 2", entered)
	}
}

func TestWithoutAShellSuspendingIsRefused(t *testing.T) {
	s := newScene(t).open()
	s.Press("ctrl+z")
	s.WaitFor("There is no shell to suspend to.")
	s.quit()
}

func TestAnyValueOfNoColorTurnsColoursOff(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "NO_COLOR=yes")
	s.open().answer("hi", "`code`")
	s.has(s.Raw(), "\x1b[0;1;7m Agent")
	s.lacks(s.Raw(), ";34m", ";36m")
}
