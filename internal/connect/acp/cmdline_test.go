package acp

import (
	"strings"
	"testing"

	wire "github.com/coder/acp-go-sdk"
)

func TestATerminalsLineHasTheSyntaxOfTheShell(t *testing.T) {
	request := wire.CreateTerminalRequest{
		Command: "go", Args: []string{"test", "a b", "x&y", `c d\`},
		Env: []wire.EnvVariable{{Name: "ACP_TEST_MODE", Value: "a&b"}, {Name: "PAGER", Value: "cat"}},
	}
	for goos, want := range map[string]string{
		"linux":   "cd 'my dir' && {\nexport ACP_TEST_MODE='a&b'\ngo test 'a b' 'x&y' 'c d\\'\n}",
		"windows": `(cd /d "my dir" || exit 1) && set "ACP_TEST_MODE=a&b" && go test "a b" "x&y" "c d\\"`,
	} {
		if got, err := lineFor(goos, request, "my dir"); got.line != want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", goos, got.line, err, want)
		}
	}
}

func TestWhatCmdWouldChangeIsRefused(t *testing.T) {
	for _, word := range []string{"%PATH%", `a" & del x`, "a\nb"} {
		_, err := lineFor("windows", wire.CreateTerminalRequest{Command: "echo", Args: []string{word}}, "")
		if err == nil || !strings.Contains(err.Error(), "cmd.exe") {
			t.Errorf("%q gave %v", word, err)
		}
	}
}
