package ui

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/dialog"
)

var (
	monkeySteps = flag.Int("monkey", 3000, "inputs in the monkey test")
	monkeySeed  = flag.Uint64("seed", 1, "of the monkey test")
)

const monkeyText = "plain **bold** 你好👩‍💻 \x1b[2J\n\n- item\n\n```go\nx := 1\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n"

// An erratic model streams, calls and fails at random.
type erratic struct {
	mu     sync.Mutex
	random *rand.Rand
}

var erraticCalls = [][2]string{
	{"show_file", `{"path":"notes.md","start_line":3}`}, {"read_file", `{"path":"src/a.go"}`}, {"search_files", `{"pattern":"x"}`},
	{"edit_file", `{"path":"src/a.go","old":"x :=","new":"x  :=","all":true}`}, {"write_file", `{"path":"new.txt","content":"a\nb\n"}`},
	{"run_command", `{"command":"true"}`}, {"ask_user", `{"question":"Which?","choices":["a","b"],"multiple":true}`},
	{"show_pane", `{"pane":"changes","zoom":true}`}, {"show_message", `{"message":1}`}, {"offer_draft", `{"text":"next"}`},
	{"show_widget", `{"widget":{"name":"Form","props":{"on_submit":"go"},"children":[{"name":"Input","props":{"name":"a"}}]}}`}, {"nonsense", `{}`},
}

func (e *erratic) Run(_ context.Context, _ session.Request, emit func(session.Delta)) (reply session.Reply, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for range e.random.IntN(4) {
		emit(session.Delta{Text: monkeyText[:e.random.IntN(len(monkeyText))], Reasoning: monkeyText[:e.random.IntN(3)]})
	}
	for i := range e.random.IntN(3) {
		call := erraticCalls[e.random.IntN(len(erraticCalls))]
		reply.ToolCalls = append(reply.ToolCalls, session.ToolCall{ID: fmt.Sprint(i), Name: call[0], Args: json.RawMessage(call[1])})
	}
	if e.random.IntN(8) == 0 {
		err = []error{errors.New(monkeyText), session.ErrOverflow}[e.random.IntN(2)]
	}
	return reply, err
}

var errNotHere = errors.New("not in this test")

// forgetful is a Conversation that keeps nothing, and refusing has no model, rule or file to give.
type (
	forgetful struct {
		unstored
		session *session.Session
	}
	refusing struct {
		oneModel
		asking
	}
)

func (f forgetful) New() error                 { return f.session.Open(nil, nil) }
func (f forgetful) Resume(string) error        { return f.session.Open(talk(8), nil) }
func (f forgetful) Fork(_ string, n int) error { return f.session.Open(talk(n), nil) }
func (forgetful) Find(string) ([]Listing, error) {
	return []Listing{{Title: monkeyText}, {Snippet: "hit", Hit: 99}}, nil
}
func (forgetful) Rename(string, string) error    { return errNotHere }
func (forgetful) Delete(string) error            { return errNotHere }
func (forgetful) Export(string) (string, error)  { return "", errNotHere }
func (forgetful) Context() string                { return monkeyText }
func (forgetful) Carried(session.Message) string { return monkeyText }

func (refusing) Servers() []Server                              { return nil }
func (refusing) List(context.Context, Server) ([]string, error) { return nil, errNotHere }
func (refusing) Test(context.Context, Server) error             { return errNotHere }
func (refusing) Use(Server) error                               { return errNotHere }
func (refusing) SetMode(string)                                 {}
func (refusing) Rules() []Rule                                  { return nil }

type noFiles struct{ Attachments }

func (noFiles) Dropped(string) []string { return nil }
func (noFiles) File(context.Context, string) (session.Attachment, error) {
	return session.Attachment{}, errNotHere
}
func (noFiles) Stream(context.Context, string, io.Reader) (session.Attachment, error) {
	return session.Attachment{}, errNotHere
}

// TestMonkey looks for a panic, a hang, a row that is too wide, or a control
// sequence. For a long run: go test ./ui -race -run Monkey -monkey 100000 -seed 2
func TestMonkey(t *testing.T) {
	t.Setenv("PATH", "") // so that a command that it types finds no program
	m := testModel(t, nil)
	for name, text := range map[string]string{"notes.md": strings.Repeat(monkeyText, 20), "src/a.go": strings.Repeat("x := 1\n\n\n\n\n\n\n\n\n", 5)} {
		path := filepath.Join(m.desk.Workspace.Dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	m.options.Conversation, m.options.Attachments = forgetful{session: m.session}, noFiles{}
	m.options.Models, m.options.Permissions = refusing{}, refusing{}
	m.commands, m.tables[nil], m.byID = m.globalCommands(), nil, nil
	m.session.SetRunner(&erratic{random: rand.New(rand.NewPCG(*monkeySeed, 1))})
	m.desk.Start()

	random := rand.New(rand.NewPCG(*monkeySeed, 2))
	for step := range *monkeySteps {
		if !m.approval.shownAt.IsZero() {
			m.approval.shownAt = time.Now().Add(-armDelay)
		}
		m.Update(randomInput(random, m))
		m.Update(wakeMsg{})
		for row := range strings.SplitSeq(m.View().Content, "\n") {
			if termtext.Width(row) > m.screen.width || strings.ContainsFunc(termtext.Plain(row), unicode.IsControl) || strings.Contains(row, "\x1b[2J") {
				t.Fatalf("step %d, at %d columns: %q", step, m.screen.width, row)
			}
		}
	}
	if m.session.Status().Ended == 0 {
		t.Error("no turn ever ran")
	}
}

func randomInput(random *rand.Rand, m *model) tea.Msg {
	pick := func(from []rune) rune { return from[random.IntN(len(from))] }
	mouse := tea.Mouse{X: random.IntN(m.screen.width), Y: random.IntN(m.screen.height), Button: tea.MouseLeft}
	_, naming := m.dialogs.Top().(*dialog.Prompt)
	switch n := random.IntN(100); {
	case n < 1:
		return tea.WindowSizeMsg{Width: 1 + random.IntN(160), Height: 1 + random.IntN(50)}
	case n < 3 && !naming:
		return tea.PasteMsg{Content: strings.Repeat(monkeyText, 1+random.IntN(3))}
	case n < 8:
		return []tea.Msg{tea.MouseClickMsg(mouse), tea.MouseMotionMsg(mouse), tea.MouseReleaseMsg(mouse)}[random.IntN(3)]
	case n < 11:
		mouse.Button = []tea.MouseButton{tea.MouseWheelUp, tea.MouseWheelDown}[random.IntN(2)]
		return tea.MouseWheelMsg(mouse)
	case n < 22:
		return tea.KeyPressMsg{Code: pick([]rune("yyyyynoolpsrxqawk_j")), Mod: tea.ModCtrl}
	case n < 26:
		return tea.KeyPressMsg{Code: pick([]rune("0001234zaxeow")), Mod: tea.ModAlt}
	case n < 65:
		return tea.KeyPressMsg{Mod: []tea.KeyMod{0, 0, 0, 0, 0, 0, tea.ModShift, tea.ModAlt}[random.IntN(8)], Code: pick([]rune{
			tea.KeyEnter, tea.KeyEnter, tea.KeyEnter, tea.KeyEnter, tea.KeyEscape, tea.KeyTab, tea.KeyUp, tea.KeyDown, tea.KeyDown,
			tea.KeyLeft, tea.KeyRight, tea.KeyPgUp, tea.KeyPgDown, tea.KeyHome, tea.KeyEnd, tea.KeyBackspace,
		})}
	}
	letters := []rune("abcdefghjklmnprstuvwyGNUT1 你@@:#/")
	if naming {
		letters = letters[:len(letters)-1] // so that no name leads out of the folder
	}
	letter := pick(letters)
	return tea.KeyPressMsg{Code: letter, Text: string(letter)}
}
