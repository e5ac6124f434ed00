//go:build unix

package e2e

import (
	"strings"
	"testing"
)

func TestHelpAndVersionCreateNothing(t *testing.T) {
	s := newScene(t)
	help := s.shell(0, "--help")
	s.has(help, "copane tour", "--sandbox[=HOW]", "-p, --print TEXT", "--version")
	for line := range strings.Lines(help) {
		if len(line) > len("\n")+80 {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
	if byName := s.shell(0, "help"); byName != help {
		t.Errorf("copane help differs from --help:\n%s", byName)
	}
	s.has(s.shell(0, "help", "workflow", "run"), "copane workflow run FILE|NAME", "(default 30m)")
	s.has(s.shell(2, "help", "sesions"), `did you mean "sessions"?`)
	s.has(s.shell(2, "completion"), "bash, zsh, fish")
	s.has(s.shell(2, "completion", "zhs"), "zsh")

	version := strings.Fields(s.shell(0, "--version"))[2]
	s.has(version, "v", ".")
	s.has(s.shell(0, "doctor"), "copane "+version+"\n")
	s.homeIsUntouched()
}

func TestAnArgumentThatIsNoFolderGetsTheLikelyMeaning(t *testing.T) {
	s := newScene(t)
	s.has(s.shell(2, "docter"), `did you mean "doctor"?`)
	s.has(s.shell(2, "version"), "did you mean --version?")
	s.has(s.shell(2, "--sandbox", "auto"), "--sandbox=auto")
	s.has(s.shell(2, "why is it so"), "copane -p 'why is it so'")
	s.has(s.shell(2, "src/gone"), `there is no folder "src/gone"`)
}
