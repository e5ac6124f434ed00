//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// sdkClient evaluates each line that it is sent, and prints the outcome on one line.
const sdkClient = `
const {Client} = require("@modelcontextprotocol/sdk/client/index.js");
const {StdioClientTransport} = require("@modelcontextprotocol/sdk/client/stdio.js");
const client = new Client({name: "ts-client", version: "1"});
const abort = new AbortController();
const connect = () => client.connect(new StdioClientTransport({command: process.argv[1], args: ["mcp"], stderr: "ignore"}));
const call = (name, args) => client.callTool({name, arguments: args}, undefined, {signal: abort.signal});
require("readline").createInterface({input: process.stdin}).on("close", () => process.exit()).on("line", async line => {
	try { console.log(JSON.stringify(await eval(line) ?? null)) } catch (e) { console.log("threw " + JSON.stringify(e.message)) }
});`

// peerFile is a file of an npm package that the tests run against.
func peerFile(t *testing.T, name string) string {
	modules := os.Getenv("COPANE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("COPANE_TEST_NODE_MODULES is not set")
	}
	return filepath.Join(modules, name)
}

type mcpPeer struct {
	s       *scene
	in      io.WriteCloser
	answers *bufio.Scanner
}

// mcpPeerIn starts the TypeScript SDK's client, which passes on few variables to its server.
func (s *scene) mcpPeerIn(dir string) *mcpPeer {
	cmd := exec.Command("node", "-e", sdkClient, testkit.Program(s.t))
	cmd.Dir, cmd.Env = s.user.Path(dir), append([]string{"NODE_PATH=" + peerFile(s.t, "")}, s.user.Env...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		in.Close()
		_ = cmd.Wait()
	})
	p := &mcpPeer{s, in, bufio.NewScanner(out)}
	p.answers.Buffer(nil, 1<<20)
	return p
}

func (p *mcpPeer) start(code string) { fmt.Fprintln(p.in, code) }

func (p *mcpPeer) outcome() string {
	if !p.answers.Scan() {
		p.s.t.Fatal("the client has quit")
	}
	return p.answers.Text()
}

func (p *mcpPeer) eval(code string) string {
	p.start(code)
	return p.outcome()
}

func TestAnMCPClientUsesThePanes(t *testing.T) {
	s := newScene(t)
	peer := s.mcpPeerIn("src")
	s.has(peer.eval(`connect()`), "threw", "no copane is running in "+s.user.Path("src"))
	s.open()
	peer = s.mcpPeerIn("src")
	s.lacks(peer.eval(`connect()`), "threw")
	s.has(peer.eval(`client.listTools()`), `"edit_file"`, `"rename_file"`, `"show_widget"`, `"read"`)
	s.lacks(peer.eval(`client.listTools()`)+peer.eval(`client.listResources()`), "find_actions", "apps/")
	s.has(peer.eval(`call("read", {surface: "apps", observation: "state"})`), "There is no surface")

	s.lacks(peer.eval(`call("show_file", {path: "src/ledger.txt"})`), "isError")
	s.waitAll("ts-client: show_file", "pears 4")
	s.has(peer.eval(`client.listResources()`), "copane://viewer/view")
	s.has(peer.eval(`client.readResource({uri: "copane://viewer/view"})`), ledgerPath)

	peer.start(`call("edit_file", {path: "src/ledger.txt", old: "total 8", new: "total 7"})`)
	s.waitAll(armed, "ts-client edit_file")
	s.Press("ctrl+y")
	s.has(peer.outcome(), "Edited src/ledger.txt")
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")

	peer.start(`call("run_command", {command: "touch declined"})`)
	s.waitAll(armed, "touch declined")
	s.Press("ctrl+n")
	s.has(peer.outcome(), `"isError":true`, "declined")

	peer.start(`call("run_command", {command: "touch cancelled"})`)
	s.waitAll(armed, "touch cancelled")
	s.has(peer.eval(`abort.abort()`)+peer.outcome(), "threw")
	s.WaitGone(armed)

	peer.start(`client.callTool({name: "run_command", arguments: {command: "touch abandoned"}})`)
	s.waitAll(armed, "touch abandoned")
	peer.in.Close()
	s.WaitGone(armed)

	s.answer("hello", "Hi.")
	s.lacks(string(s.model.Request(1).Body), "touch declined")
	s.quit()
}

func TestCopaneMCPFindsTheNewestCopaneThatStillRuns(t *testing.T) {
	s := newScene(t)
	older := s.open().Terminal
	s.answer("one", "First.")
	s.open().answer("two", "Second.")
	if result := s.user.Run("", "mcp"); result.Code != 0 {
		t.Errorf("%+v", result)
	} else {
		s.has(result.Stderr, "2 copanes run here", fmt.Sprintf("-%d-", older.Pid()))
	}
	s.Signal(syscall.SIGKILL)
	s.ExitCode()
	if result := s.user.Run("", "mcp"); result != (testkit.Result{}) {
		t.Errorf("%+v", result)
	}
	s.Terminal = older
	s.quit()
	if result := s.user.Run("", "mcp"); result.Code != 1 || result.Stdout != "" {
		t.Errorf("%+v", result)
	} else {
		s.has(result.Stderr, "no copane is running", "start copane there")
	}
}
