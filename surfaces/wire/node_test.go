package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/copane/copane/surfaces"
)

// node starts a script that uses the npm packages, and returns its output and a wait for its success.
func node(t *testing.T, args ...string) (output *bufio.Reader, wait func()) {
	modules := os.Getenv("COPANE_TEST_NODE_MODULES")
	if modules == "" {
		t.Skip("COPANE_TEST_NODE_MODULES does not name a folder with socket.io and socket.io-client")
	}
	ctx, cancel := context.WithTimeout(t.Context(), waitLimit)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "node", args...)
	cmd.Env, cmd.Stderr = []string{"NODE_PATH=" + modules}, os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return bufio.NewReader(stdout), func() { same(t, "node's exit", cmd.Wait(), nil) }
}

func TestTheRealSocketIOClient(t *testing.T) {
	t.Parallel()
	s := newShelf()
	_, host := listen(t, "0", Options{Gate: newDesk(t).Gate, Join: s.join})
	_, wait := node(t, "testdata/client.cjs", "http://"+host, token)
	s.awaitValue(t, "dark 🌑")
	result := s.Do(t.Context(), surfaces.Request{Surface: "lamp", Action: "flip", Params: json.RawMessage(`{"to":"é<\u2028"}`)})
	same(t, "echo", as[members](result.Data).text("to"), "é<\u2028")
	wait()
	s.await(t, func() bool { return len(s.Surfaces()) == 0 })
}

func TestTheRealSocketIOServer(t *testing.T) {
	t.Parallel()
	output, wait := node(t, "testdata/server.cjs", token)
	port, err := output.ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	address, d := "ws://127.0.0.1:"+strings.TrimSpace(port)+"/socket.io/", newDesk(t)
	_, statuses := connect(t, address, Options{Token: "guess"})
	has(t, fmt.Sprint(<-statuses), "who are you?")
	connect(t, address, Options{Token: token, Gate: d.Gate})
	wait()
	same(t, "runs", d.runs.Load(), 1)
}
