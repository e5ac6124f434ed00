//go:build unix

package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"golang.org/x/image/bmp"

	"github.com/copane/copane/internal/dev/testkit"
)

func appCall(surface, action, params string) testkit.Step {
	return testkit.Call("call", fmt.Sprintf(`{"surface":"app-%s","action":%q,"params":%s}`, surface, action, params))
}

// calls starts a turn in which the model makes one call. The function waits
// for the end of the turn, and returns the result as the model got it.
func (s *scene) calls(step testkit.Step) (result func() string) {
	s.t.Helper()
	second := len(s.model.Requests()) + 2
	reply := fmt.Sprintf("Reply %d.", second)
	s.model.Reply(step)
	s.model.Reply(testkit.Text(reply))
	s.send("go")
	return func() string {
		s.t.Helper()
		s.waitAll(reply, "ready")
		return s.model.Request(second).Result("call")
	}
}

// attachmentIDs sends the draft's attachments, and returns the ids that the model sees.
func (s *scene) attachmentIDs() []string {
	s.t.Helper()
	s.answer("here", "Seen.")
	return regexp.MustCompile(`att_\w+`).FindAllString(s.model.Request(len(s.model.Requests())).LastUser(), -1)
}

// withShop opens copane, and connects testdata/shop.cjs to it.
func (s *scene) withShop(mode string, flags ...string) *testkit.Terminal {
	s.t.Helper()
	modules := os.Getenv("COPANE_TEST_NODE_MODULES")
	node, err := exec.LookPath("node")
	if modules == "" || err != nil {
		s.t.Skip("this needs node, and socket.io-client in COPANE_TEST_NODE_MODULES")
	}
	script, err := filepath.Abs("testdata/shop.cjs")
	if err != nil {
		s.t.Fatal(err)
	}
	url := s.withWireToken().listening(append(flags, "--approve", "all")...)
	url = strings.Replace(strings.TrimSuffix(url, "/oui/v1"), "ws:", "http:", 1)
	keeper := testkit.NewUser(s.t)
	keeper.Program, keeper.Env = node, append(keeper.Env, "NODE_PATH="+modules)
	shop := keeper.Start(append([]string{script, url, wireToken}, strings.Fields(mode)...)...)
	s.Press("alt+6")
	s.WaitFor("upload")
	s.Press("esc")
	return shop
}

func TestAnApplicationOverTheRealSocketIOClient(t *testing.T) {
	for _, mode := range []string{"announcing", "quiet", "quiet index polling"} {
		t.Run(mode, func(t *testing.T) {
			s := newScene(t)
			shop := s.withShop(mode)
			say := func(line string) {
				shop.Type(line)
				shop.Press("enter")
			}
			if !strings.Contains(mode, "polling") {
				shop.WaitFor("upgraded")
			}

			turn := regexp.MustCompile(`turn [A-Z2-7]{26}`)
			first := turn.FindString(s.calls(appCall("shop", "look", "{}"))())
			s.has(s.model.Request(1).LastUser(), "pay(to?: string, sum?: number)", `sign: "open"`)
			if second := turn.FindString(s.calls(appCall("shop", "look", "{}"))()); first == "" || second == first {
				t.Errorf("the ids of two turns are %q and %q", first, second)
			}

			result := s.calls(appCall("shop", "bake", "{}"))
			s.WaitFor("stage: rising · 40%")
			say("the oven broke")
			s.has(result(), "JOB_FAILED", "the oven broke")
			s.WaitFor("✗ bake")

			result = s.calls(appCall("shop", "pay", `{"to":"Zoë <&> \u2028","sum":1.50}`))
			shop.WaitFor("asks pay. to: Zoë")
			s.WaitFor("Confirm it in the application")
			say("approve")
			s.has(result(), "paid 1.5 to Zoë")
			result = s.calls(appCall("shop", "pay", `{"to":"Bob","sum":2}`))
			shop.WaitFor("asks pay. to: Bob")
			say("decline")
			s.has(result(), "the user declined it in the application")
		})
	}
}

func TestAnApplicationsWorkShowsOnItsRowAfterTheTurnIsStopped(t *testing.T) {
	s := newScene(t).withWireToken()
	app := dialWire(t, s.listening("--approve", "all"), wireToken)
	app.offerOven()
	s.model.Reply(appCall("oven", "bake", "{}"))
	s.send("go")
	id := app.nextBake()
	status := func(percent int) {
		app.emit("observation:update", `{"surfaceId":"oven","observationId":"oven:bake:status","value":{"progress":%d}}`,
			percent)
	}
	app.emit("action:result", `{"requestId":%q,"success":true,"interim":true}`, id)
	status(41)
	s.WaitFor("41%")
	s.Press("esc")
	s.waitAll("◌ bake", "41%")
	status(87)
	s.WaitFor("87%")
	app.emit("action:result", `{"requestId":%q,"success":false,"interim":false,"error":{"message":"burnt"}}`, id)
	s.lacks(s.waitAll("✗ bake", "burnt"), "87%")
	s.answer("well?", "Sorry.")
	s.has(string(s.model.Request(2).Body), "has not finished", "burnt", "That was bake")
}

func TestAMessageCarriesThePresentStateOfAnApplicationThatDoesNotAnnounce(t *testing.T) {
	s := newScene(t)
	shop := s.withShop("quiet")
	s.Type("see @shop:s")
	s.WaitFor("shop:sign")
	s.Press("tab")
	shop.Type("sign gone fishing")
	shop.Press("enter")
	shop.WaitFor("observed sign")
	s.answer("now", "Seen.")
	sent := s.model.Request(1).LastUser()
	if strings.Count(sent, "gone fishing") != 2 {
		t.Errorf("the reference and the pane state should both be new:\n%s", sent)
	}
}

func TestAnApplicationFetchesTheUsersOwnFileDuringItsCallOnly(t *testing.T) {
	s := newScene(t)
	var picture bytes.Buffer
	if err := bmp.Encode(&picture, image.NewRGBA(image.Rect(0, 0, 600, 600))); err != nil { // three parts
		t.Fatal(err)
	}
	const sheet = "name,sum\r\nZoë,3\r\n"
	s.user.WriteFile("sheet.csv", sheet)
	s.user.WriteFile("logo.bmp", picture.String())
	shop := s.withShop("polling", "--attach", "sheet.csv", "--attach", "logo.bmp", "--attach", "README.md")
	ids := s.attachmentIDs()
	upload := func(id string) string { return s.calls(appCall("shop", "upload", `{"file":"`+id+`"}`))() }
	s.has(upload(ids[0]), fmt.Sprintf("sheet.csv text/csv %x", sha256.Sum256([]byte(sheet))))
	shop.WaitFor("again: refused")
	s.has(upload(ids[1]), fmt.Sprintf("logo.bmp image/bmp %x", sha256.Sum256(picture.Bytes())))
	s.has(upload(ids[2]), "ATTACHMENT_UNAVAILABLE", "takes text/csv or image/bmp")
	s.has(upload("att_000000000000"), "this conversation has no attachment")
}

func TestTheTodoExampleTakesAFileAndConfirmsADeletion(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("errands.txt", "Buy pears\r\n\r\nPost \x1b[2J letter\r\n")
	todo, _ := s.withTodo("--attach", "errands.txt")
	result := s.calls(appCall("todo", "import_tasks", `{"file":"`+s.attachmentIDs()[0]+`"}`))
	s.waitAll(armed, "It may fetch your file errands.txt")
	s.Press("ctrl+y")
	s.has(result(), "added 2 from errands.txt")
	todo.WaitFor("[ ] Post [2J letter")
	todo.Press("tab", "space")
	todo.WaitFor("[x] Buy pears")

	for _, c := range []struct{ key, want string }{{"n", "The user declined"}, {"y", "deleted 1"}} {
		result = s.calls(appCall("todo", "clear_done", "{}"))
		s.waitAll(armed, "It wants your confirmation there too")
		s.Press("ctrl+y")
		s.has(todo.WaitFor("Delete the ticked tasks?"), "Buy pears")
		s.WaitFor("Confirm it in the application")
		todo.Press(c.key)
		s.has(result(), c.want)
	}
	todo.WaitGone("Buy pears")
}

func (k socket) offerOven() {
	k.t.Helper()
	k.emit("surface:register", `{"surface":{"id":"oven","actions":[{"id":"bake","async":true}]}}`)
	k.request("1", "files", "list_files", "{}") // its result shows that the manifest has been read
	k.next("action:result")
}

// nextBake returns the id of the next request to bake.
func (k socket) nextBake() string {
	k.t.Helper()
	var request struct{ RequestID, ActionID string }
	for request.ActionID != "bake" {
		if err := json.Unmarshal([]byte(k.next("action:request")), &request); err != nil {
			k.t.Fatal(err)
		}
	}
	return request.RequestID
}

// scriptWithApp runs -p against an application whose one action gets these results.
func (s *scene) scriptWithApp(results ...string) testkit.Result {
	s.t.Helper()
	arrived := make(chan *websocket.Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ws, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			arrived <- ws
		}
	}))
	defer server.Close()
	registered := s.model.Hold()
	s.model.Reply(registered, appCall("oven", "bake", "{}"))
	s.model.Reply(testkit.Text("Done."))
	job := s.user.Spawn("", s.model.Flags("-p", "go", "--approve", "all", "--connect", server.URL)...)
	app := socket{<-arrived, s.t}
	defer func() { _ = app.Close() }()
	app.offerOven()
	registered.Release()
	id := app.nextBake()
	for _, result := range results {
		app.emit("action:result", `{"requestId":%q,%s}`, id, result)
		if strings.Contains(result, "APPROVAL_REQUIRED") {
			question := app.next("agent:approval_required")
			app.emit("x-approval:on_request", "%s", question)
		}
	}
	return job.Wait()
}

func TestAScriptSeesThatAnApplicationsWorkFailed(t *testing.T) {
	s := newScene(t)
	result := s.scriptWithApp(
		`"success":true,"interim":true,"data":{"job":"j9"}`,
		`"success":false,"interim":false,"error":{"code":"JOB_FAILED","message":"the oven broke"}`,
	)
	s.has(result.Stderr, "✗ call app-oven", "the oven broke")
	s.lacks(result.Stderr, "✓ call")
	s.has(s.model.Request(2).Result("call"), "JOB_FAILED", "the oven broke")
}

func TestAScriptExits4WhenAnApplicationHasNobodyToAsk(t *testing.T) {
	s := newScene(t)
	result := s.scriptWithApp(`"success":false,"error":{"code":"APPROVAL_REQUIRED","message":"nobody is here"}`)
	s.has(result.Stderr, "nobody is here")
	s.lacks(result.Stderr, "--approve")
	if result.Code != 4 {
		t.Errorf("the exit code is %d", result.Code)
	}
}
