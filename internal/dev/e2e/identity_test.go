//go:build unix

package e2e

import (
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestAPeerThatNamesItselfLikeAWorkflowsAgentGetsNothingOfIt(t *testing.T) {
	s := newSandboxScene(t)
	s.script("boxes", "\n    return ctx.agent('held', sandbox = {'write': ['src']}).run('Write').value")
	hold := s.model.Hold()
	s.model.Reply(testkit.Text("Writing."), hold, call("write_file", "path", "agent.txt", "content", "x\n"))
	s.model.Reply(testkit.Text("refused"))
	s.open("--approve", "all")
	s.startFlow("boxes --id one")
	hold.WaitReached()

	server := exec.Command(testkit.Program(t), "mcp")
	server.Dir, server.Env = s.user.Path("."), s.user.Env
	client := mcp.NewClient(&mcp.Implementation{Name: "boxes/held"}, nil)
	peer, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = peer.Close() }()
	write := &mcp.CallToolParams{Name: "write_file", Arguments: map[string]string{"path": "peer.txt", "content": "x\n"}}
	if result, err := peer.CallTool(t.Context(), write); err != nil || result.IsError {
		t.Fatalf("the peer was held to the agent's sandbox: %+v, %v", result, err)
	}
	s.fileIs("peer.txt", "x\n")

	hold.Release()
	s.has(s.model.Request(2).Result("write_file"), "sandbox")
	s.absent("agent.txt")
}
