//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestAGrantWithAFolderHoldsOnlyThere(t *testing.T) {
	s := newScene(t)
	s.withEcho()
	echo := []testkit.Step{call(echoTool, "text", "x")}
	s.user.WriteFile(ownConfig, `grants: {me: ["echo-back@`+s.user.Path("src")+`", "echo-back@.", "echo-back@", "echo-back@~"]}`)
	output, request := s.asScout(echo, "--as", "me")
	s.has(request.Result(echoTool), "no tool")

	_, advice, _ := strings.Cut(output, "config.yaml: ")
	advice, _, _ = strings.Cut(advice, ".\n")
	s.has(advice, "echo-back@/")
	s.user.WriteFile(ownConfig, advice)
	_, request = s.asScout(echo, "--as", "me")
	s.has(request.Result(echoTool), `{"text":"x"}`)
}

func TestABareGrantCoversOnlyTheUsersOwnFunction(t *testing.T) {
	s := newScene(t)
	s.withEcho()
	echo := []testkit.Step{call(echoTool, "text", "x")}
	s.user.WriteFile(ownConfig, "grants: {me: [echo-back]}")
	output, request := s.asScout(echo, "--as", "me")
	s.has(output, "not_granted", "echo-back@"+s.user.Dir)
	s.has(request.Result(echoTool), "no tool")

	s.user.WriteFile("~/.config/copane/functions/echo-back.yaml", echoSchemas+"command: [cat]\n")
	s.command(0, "agents", "apply", "--yes")
	_, request = s.asScout(echo, "--as", "me")
	s.has(request.Result(echoTool), `{"text":"x"}`)
}
