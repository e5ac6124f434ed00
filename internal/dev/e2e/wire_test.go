//go:build unix

package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/internal/dev/testkit"
)

const wireToken = "a-token-of-the-test"

// listening opens copane with --listen, and returns the address on its screen.
func (s *scene) listening(flags ...string) string {
	s.t.Helper()
	s.open(append(flags, "--listen", "0")...)
	return regexp.MustCompile(`wss?://\S+`).FindString(s.WaitFor("/oui/v1"))
}

func (s *scene) withWireToken() *scene {
	s.user.Env = append(s.user.Env, "COPANE_TOKEN="+wireToken)
	return s
}

// A socket is an outside agent or application that speaks the plain framing.
type socket struct {
	*websocket.Conn
	t *testing.T
}

func dialWire(t *testing.T, url, token string) socket {
	t.Helper()
	ws, response, err := new(websocket.Dialer).Dial(url, http.Header{"Authorization": {"Bearer " + token}})
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	t.Cleanup(func() { _ = ws.Close() })
	return socket{ws, t}
}

func (k socket) emit(kind, format string, args ...any) {
	k.t.Helper()
	if err := k.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"type":%q,"payload":%s}`, kind, fmt.Sprintf(format, args...))); err != nil {
		k.t.Fatal(err)
	}
}

func (k socket) request(id, surface, action, params string) {
	k.t.Helper()
	k.emit("action:request", `{"requestId":%q,"surfaceId":%q,"actionId":%q,"params":%s,"turnId":"its-own"}`, id, surface, action, params)
}

// next skips to a message of a kind, and returns its payload.
func (k socket) next(kind string) string {
	k.t.Helper()
	_ = k.SetReadDeadline(time.Now().Add(30 * time.Second))
	for {
		var frame struct {
			Type    string
			Payload json.RawMessage
		}
		if err := k.ReadJSON(&frame); err != nil {
			k.t.Fatal(err)
		}
		if frame.Type == kind {
			return string(frame.Payload)
		}
	}
}

const fixTotalParams = `{"path":"src/ledger.txt","old":"total 8","new":"total 7"}`

func TestAnOutsideAgentWorksUnderItsNameAndWaitsForTheCard(t *testing.T) {
	s := newScene(t).withWireToken()
	url := s.listening() + "?name=bot"
	bot := dialWire(t, url, wireToken)
	bot.request("1", "viewer", "read_file", `{"path":"README.md"}`)
	s.has(bot.next("action:result"), `"success":true`, "# Sample")
	bot.request("2", "changes", "edit_file", fixTotalParams)
	s.waitAll(armed, "ws/bot")
	_ = bot.Close()
	s.WaitGone(armed)
	s.fileIs(ledgerPath, ledger)

	bot = dialWire(t, url, wireToken)
	bot.request("1", "viewer", "read_file", `{"path":"README.md"}`)
	s.has(bot.next("action:result"), "# Sample")
	bot.request("2", "changes", "edit_file", fixTotalParams)
	bot.request("2", "changes", "edit_file", fixTotalParams)
	s.WaitFor(armed)
	s.Press("ctrl+y")
	s.has(bot.next("action:result"), `"requestId":"2","success":true`)
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")
	screen := s.WaitFor("✓ ws/bot: edit_file")
	if n := strings.Count(screen, "ws/bot: read_file"); n != 1 {
		t.Errorf("a repeated request has %d rows:\n%s", n, screen)
	}

	bot.request("3", "agent", "ask_user", `{"question":"Ship it?","choices":["Aye","Nay"]}`)
	s.waitAll("ws/bot asks", "Ship it?")
	s.quit()
}

func TestARandomTokenIsForTheUserAlone(t *testing.T) {
	s := newScene(t)
	url := s.listening("--approve", "all")
	s.Press("alt+6")
	s.WaitFor("COPANE_TOKEN=")
	token := regexp.MustCompile(`COPANE_TOKEN=(\w{26})`).FindStringSubmatch(s.Screen())[1]
	s.Press("y")
	s.WaitUntil(func(string) bool {
		return strings.Contains(s.Raw(), clipboardSequence("COPANE_URL="+url+" COPANE_TOKEN="+token))
	})
	bot := dialWire(t, url, token)
	bot.request("1", "run", "run_command", `{"command":"env"}`)
	result := bot.next("action:result")
	s.has(result, "HOME=")
	s.lacks(result, token)
	s.Press("esc")
	s.answer("hello", "Hi.")
	s.lacks(string(s.model.Request(1).Body), token)
	s.quit()
	_ = filepath.WalkDir(s.user.Home, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), token) {
			t.Errorf("the token is stored in %s", path)
		}
		return nil
	})
}

// withTodo opens copane, and connects the todo example to it.
func (s *scene) withTodo(flags ...string) (todo *testkit.Terminal, url string) {
	s.t.Helper()
	author := testkit.NewUser(s.t)
	author.Program = author.Path("todo")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", author.Program, "github.com/copane/copane/examples/todo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}
	url = s.withWireToken().listening(flags...)
	author.Env = append(author.Env, "COPANE_URL="+url, "COPANE_TOKEN="+wireToken)
	todo = author.Start()
	todo.WaitFor("To do (connected)")
	s.Press("alt+6")
	s.WaitFor("set_task")
	s.Press("esc")
	return todo, url
}

func TestTheModelDrivesTheTodoExample(t *testing.T) {
	s := newScene(t)
	todo, url := s.withTodo()

	s.propose(testkit.Call("call", `{"surface":"app-todo","action":"set_task","params":{"text":"Buy pears"}}`))
	s.has(s.model.Request(1).LastUser(), "app-todo", "set_task(text: string")
	s.lacks(todo.Screen(), "Buy pears")
	s.Press("ctrl+y")
	todo.WaitFor("[ ] Buy pears")
	s.has(s.model.Request(2).Result("call"), "added", "Buy pears")
	s.WaitFor("Finished.")

	todo.Press("tab", "space")
	todo.WaitFor("[x] Buy pears")
	s.Type("see @todo:t")
	s.WaitFor("todo:tasks")
	s.Press("tab")
	s.answer("now", "Seen.")
	s.has(s.model.Request(3).LastUser(), "todo:tasks", "Buy pears")

	// What one peer offers is not passed on to another.
	bot := dialWire(t, url, wireToken)
	bot.request("1", "app-todo", "set_task", `{"text":"Sneak in"}`)
	result := bot.next("action:result")
	s.has(result, "SURFACE_NOT_MOUNTED")
	s.lacks(result, "Buy pears", "set_task")

	todo.Press("q")
	s.Press("alt+6")
	s.WaitUntil(func(screen string) bool {
		return strings.Contains(screen, "listening") && !strings.Contains(screen, "Add a task")
	})
	s.Press("esc")
	s.model.Reply(testkit.Call("call", `{"surface":"app-todo","action":"set_task","params":{"text":"Late"}}`))
	s.answer("again", "Gone.")
	s.has(s.model.Request(5).Result("call"), "no surface")
}

func TestConnectOffersThePanesToARuntime(t *testing.T) {
	s := newScene(t).withWireToken()
	arrived := make(chan *websocket.Conn, 1)
	runtime := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.has(r.Header.Get("Authorization"), wireToken)
		if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			arrived <- ws
		}
	}))
	defer runtime.Close()
	s.open("--connect", runtime.URL)
	for _, id := range []string{"first", "after a reconnect"} {
		agent := socket{<-arrived, t}
		s.has(agent.next("surface:register"), `"id":"files"`)
		agent.request(id, "viewer", "show_file", `{"path":"src/ledger.txt"}`)
		s.has(agent.next("action:result"), `"success":true`)
		s.waitAll("ws/127.0.0.1: show_file", "apples 3")
		_ = agent.Close()
	}
	s.quit()
}

func TestWithoutAScreenTheAddressGoesToStderr(t *testing.T) {
	s := newScene(t)
	maker := httptest.NewTLSServer(nil)
	defer maker.Close()
	key, err := x509.MarshalPKCS8PrivateKey(maker.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	s.user.WriteFile("~/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: maker.Certificate().Raw})))
	s.user.WriteFile("~/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	s.model.Reply(testkit.Text("Done."))
	result := s.user.Run("", s.model.Flags("-p", "hi", "--listen", ":0", "--tls-cert", s.user.Path("~/cert.pem"), "--tls-key", s.user.Path("~/key.pem"))...)
	if !regexp.MustCompile(`wss://127.0.0.1:\d+/oui/v1 +The token is \w{26}\n`).MatchString(result.Stderr) || result.Stdout != "Done.\n" || result.Code != 0 {
		t.Errorf("%+v", result)
	}
}

func TestBadWireFlagsExitWithTheCause(t *testing.T) {
	s := newScene(t)
	taken := httptest.NewServer(nil)
	defer taken.Close()
	port := taken.URL[strings.LastIndex(taken.URL, ":")+1:]
	for flags, want := range map[string]string{
		"--listen " + port:                    "already in use; pick another port",
		"--listen=":                           "needs a port",
		"--listen http":                       "not an address",
		"--listen 0.0.0.0:0":                  "--insecure",
		"--connect ws://0.0.0.0:" + port:      "--insecure",
		"--connect 127.0.0.1:" + port:         "not a WebSocket URL",
		"--listen 0 --allow-origin *":         "not an origin",
		"--listen 0 --tls-cert README.md":     "go together",
		"--listen 0 --tls-cert . --tls-key .": "PEM files",
		"--insecure":                          "goes with",
	} {
		result := s.user.Run("", s.model.Flags(append(strings.Fields(flags), "-p", "hi")...)...)
		if result.Code != 2 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%s: %+v, want exit 2 and %q", flags, result, want)
		}
	}
}
