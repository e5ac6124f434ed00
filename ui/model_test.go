package ui

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app/backend"
	"github.com/copane/copane/internal/app/desk"
	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane"
)

var update = flag.Bool("update", false, "rewrite the generated pages under docs")

// These stand in for what cli hands in. A call that a test did not expect panics.
type (
	oneModel struct{ backend.Models }
	unstored struct{ backend.Conversation }
	asking   struct{ backend.Permissions }
)

func (oneModel) Current() backend.Server  { return backend.Server{Profile: config.Profile{Model: "m"}} }
func (unstored) Draft() composer.Saved    { return composer.Saved{} }
func (unstored) KeepDraft(composer.Saved) {}
func (unstored) SaveError() error         { return nil }
func (asking) Mode() string               { return "ask" }

func testModel(t testing.TB, history []session.Message) *model {
	t.Helper()
	ws, err := workspace.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	d, err := desk.New(ws, desk.Options{Instructions: func(string) string { return "" }, OnChange: func() {}, OnRecord: func(string, json.RawMessage) {}})
	if err == nil {
		err = d.Session.Open(history, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	m, err := newModel(backend.Options{
		Desk: d, Settings: &config.Settings{}, Models: oneModel{}, Conversation: unstored{}, Permissions: asking{},
		Prompts: func() ([]composer.Command, []error) { return nil, nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.close(); d.Close() })
	m.Update(tea.WindowSizeMsg{Width: 140, Height: 40})
	return m
}

func talk(messages int) []session.Message {
	var history []session.Message
	for i := 0; len(history) < messages; i++ {
		history = append(history,
			session.Message{Role: session.User, Text: fmt.Sprintf("你好👩‍💻 question %d", i)},
			session.Message{Role: session.Assistant, Reasoning: "hm", ToolCalls: []session.ToolCall{{ID: "c", Name: "read_file", Args: []byte(`{"path":"a.go"}`)}}},
			session.Message{Role: session.Tool, ToolResults: []session.ToolResult{{ID: "c", Name: "read_file", Result: []byte(`"` + strings.Repeat("line of code ", 60) + `"`)}}},
			session.Message{Role: session.Assistant, Text: fmt.Sprintf("## Answer %d\n\nThe **loop** never waits for `done`.\n\n- one\n- two\n\n```go\nreturn nil\n```\n", i)})
	}
	return history
}

func TestNoRowIsWiderThanTheScreenAtAnySize(t *testing.T) {
	m := testModel(t, talk(12))
	m.composer.Insert("你好👩‍💻 draft")
	for _, change := range []func(){func() {}, m.browse, m.nextPane, m.nextPane, m.nextPane, m.stage.ToggleZoom, m.palette, m.help} {
		change()
		for _, width := range []int{1, 2, 19, 20, 21, 33, 80, 89, 90, 109, 110, 200} {
			for _, height := range []int{1, 5, 6, 7, 24} {
				m.Update(tea.WindowSizeMsg{Width: width, Height: height})
				rows := strings.Split(m.View().Content, "\n")
				if i := slices.IndexFunc(rows, func(row string) bool { return termtext.Width(row) > width }); i >= 0 || len(rows) != height {
					t.Fatalf("at %dx%d, row %d of:\n%s", width, height, i, m.View().Content)
				}
			}
		}
	}
}

func TestScrollingVisitsEveryRowOnceEachWay(t *testing.T) {
	m := testModel(t, talk(20))
	whole := m.transcript.Draw(50, 1000, false).Rows
	top := func() string { return m.transcript.Draw(50, 5, false).Rows[0] }
	for row := len(whole) - 5; row >= 0; row-- {
		if got := top(); got != whole[row] {
			t.Fatalf("going up, row %d is %q, want %q", row, got, whole[row])
		}
		m.transcript.Scroll(-1)
	}
	for row := range len(whole) - 4 {
		if got := top(); got != whole[row] {
			t.Fatalf("going down, row %d is %q, want %q", row, got, whole[row])
		}
		m.transcript.Scroll(1)
	}
	if top(); m.transcript.Detached() {
		t.Error("at the end, the view should follow again")
	}
}

func TestAQuestionTakesNoDraftThatCameBeforeIt(t *testing.T) {
	m := testModel(t, nil)
	enter := tea.KeyPressMsg{Code: tea.KeyEnter}
	m.composer.Insert("about something else")
	answers := make(chan []string)
	go func() {
		answer, _ := m.session.AskQuestion(context.Background(), session.Question{Text: "Which?", Choices: []string{"red", " red", "", "blue"}, Multiple: true})
		answers <- answer
	}()
	for !m.question.Waits() {
		<-m.waker.ring
		m.Update(wakeMsg{})
	}
	if m.answering() {
		t.Fatal("the earlier draft would be taken for the answer")
	}
	m.Update(tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl})
	m.Update(enter)
	m.composer.Insert("2, 1")
	m.Update(enter)
	if got := <-answers; !slices.Equal(got, []string{"blue", "red"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheKeysAndToolsPagesMatchTheTables(t *testing.T) {
	m := testModel(t, nil)
	for name, want := range map[string]string{"keys.md": keysTables(m), "tools.md": toolsTables(m)} {
		const mark = "<!-- What follows is generated: go test ./ui -update -->\n"
		path := filepath.Join("..", "docs", name)
		page, err := os.ReadFile(path)
		intro, got, _ := strings.Cut(string(page), mark)
		if err == nil && *update {
			err = os.WriteFile(path, []byte(intro+mark+want), 0o644)
		} else if got != want {
			t.Errorf("docs/%s is out of date; run: go test ./ui -update", name)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func keysTables(m *model) string {
	var b strings.Builder
	m.eachKey(m.sections(), func(section string) {
		fmt.Fprintf(&b, "\n## %s\n\n| Keys | Does | Name |\n| --- | --- | --- |\n", section)
	}, func(c pane.Command) {
		keys := "in the palette"
		if ways := m.keysOrSlash(c, 9); ways != "" {
			keys = "`" + strings.ReplaceAll(ways, " ", "` `") + "`"
		}
		fmt.Fprintf(&b, "| %s | %s | `%s` |\n", keys, c.Title, c.ID)
	})
	return b.String()
}

func toolsTables(m *model) string {
	var b strings.Builder
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, surface := range m.desk.Gate.Surfaces() {
		fmt.Fprintf(&b, "\n## `%s`\n\n| Name | Kind | What the model is told |\n| --- | --- | --- |\n", surface.ID)
		for _, action := range surface.Actions {
			var f form
			_ = json.Unmarshal(action.Input, &f)
			params := slices.Clone(f.Required)
			for name := range f.Properties {
				if !slices.Contains(f.Required, name) {
					params = append(params, name+"?")
				}
			}
			slices.Sort(params[len(f.Required):])
			kind := map[bool]string{true: "tool", false: "through `call`"}[action.Tool]
			fmt.Fprintf(&b, "| `%s {%s}` | %s | %s |\n", action.ID, strings.Join(params, ", "), kind, cell.Replace(action.Description))
		}
		for _, observation := range surface.Observations {
			fmt.Fprintf(&b, "| `%s` | observation | %s |\n", observation.ID, cell.Replace(observation.Description))
		}
	}
	return b.String()
}

// BenchmarkTenfoldResume goes from a stored conversation to its first frame.
func BenchmarkTenfoldResume(b *testing.B) {
	b.Run("1x", func(b *testing.B) { benchmarkResume(b, 1_000) })
	b.Run("10x", func(b *testing.B) { benchmarkResume(b, 10_000) })
}

func benchmarkResume(b *testing.B, length int) {
	b.ReportAllocs()
	db, err := store.Open(filepath.Join(b.TempDir(), "copane.db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = db.Close() })
	stored, messages := db.New("/"), map[int]session.Message{}
	for i, message := range talk(length) {
		messages[i] = message
	}
	if err := errors.Join(stored.Save(messages, length), stored.Close()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		resumed, history, err := db.Resume(stored.ID())
		if err != nil {
			b.Fatal(err)
		}
		testModel(b, history).View()
		if err := resumed.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkFrame(b *testing.B) {
	for _, length := range []int{100, 10_000} {
		for name, step := range map[string]func(m *model, i int){
			"key":    func(m *model, i int) { m.Update(tea.KeyPressMsg{Code: []rune{tea.KeyLeft, tea.KeyRight}[i%2]}) },
			"scroll": func(m *model, i int) { m.Update(tea.KeyPressMsg{Code: []rune{tea.KeyPgUp, tea.KeyPgDown}[i/8%2]}) },
			"resize": func(m *model, i int) { m.Update(tea.WindowSizeMsg{Width: 120 + i%2*20, Height: 40}) },
		} {
			b.Run(fmt.Sprint(name, "/", length), func(b *testing.B) {
				m := testModel(b, talk(length))
				for i := 0; b.Loop(); i++ {
					step(m, i)
					m.View()
				}
			})
		}
	}
}
