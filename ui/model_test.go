package ui

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane"
)

var update = flag.Bool("update", false, "rewrite the generated pages under docs")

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
	v := m.view
	m.Update(tea.PasteMsg{Content: "你好👩‍💻 draft"})
	changes := []func(){func() {}, v.browse, v.nextPane, v.nextPane, v.nextPane, v.stage.ToggleZoom, v.palette, v.help}
	for _, change := range changes {
		locked(m, change)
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
	m.lock.Lock()
	defer m.lock.Unlock()
	whole := m.view.transcript.Draw(50, 1000, false).Rows
	top := func() string { return m.view.transcript.Draw(50, 5, false).Rows[0] }
	for row := len(whole) - 5; row >= 0; row-- {
		if got := top(); got != whole[row] {
			t.Fatalf("going up, row %d is %q, want %q", row, got, whole[row])
		}
		m.view.transcript.Scroll(-1)
	}
	for row := range len(whole) - 4 {
		if got := top(); got != whole[row] {
			t.Fatalf("going down, row %d is %q, want %q", row, got, whole[row])
		}
		m.view.transcript.Scroll(1)
	}
	if top(); m.view.transcript.Detached() {
		t.Error("at the end, the view should follow again")
	}
}

func TestAQuestionTakesNoDraftThatCameBeforeIt(t *testing.T) {
	m := testModel(t, nil)
	enter := tea.KeyPressMsg{Code: tea.KeyEnter}
	m.Update(tea.PasteMsg{Content: "about something else"})
	answers := make(chan []string)
	go func() {
		answer, _ := m.view.session.AskQuestion(context.Background(), session.Question{Text: "Which?", Choices: []string{"red", " red", "", "blue"}, Multiple: true})
		answers <- answer
	}()
	await(t, m, "the question", m.view.question.Waits)
	if read(m, m.view.answering) {
		t.Fatal("the earlier draft would be taken for the answer")
	}
	m.Update(tea.KeyPressMsg{Code: 'c', Mod: tea.ModCtrl})
	m.Update(enter)
	m.Update(tea.PasteMsg{Content: "2, 1"})
	m.Update(enter)
	if got := <-answers; !slices.Equal(got, []string{"blue", "red"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheKeysAndToolsPagesMatchTheTables(t *testing.T) {
	m := testModel(t, nil)
	m.lock.Lock()
	defer m.lock.Unlock()
	for name, want := range map[string]string{"keys.md": keysTables(m.view), "tools.md": toolsTables(m.view)} {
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

func keysTables(v *chatView) string {
	var b strings.Builder
	v.eachKey(v.sections(), func(section string) {
		fmt.Fprintf(&b, "\n## %s\n\n| Keys | Does | Name |\n| --- | --- | --- |\n", section)
	}, func(c pane.Command) {
		keys := "in the palette"
		if ways := v.keysOrSlash(c, 9); ways != "" {
			keys = "`" + strings.ReplaceAll(ways, " ", "` `") + "`"
		}
		fmt.Fprintf(&b, "| %s | %s | `%s` |\n", keys, c.Title, c.ID)
	})
	return b.String()
}

func toolsTables(v *chatView) string {
	var b strings.Builder
	cell := strings.NewReplacer("|", `\|`, "\n", " ")
	for _, surface := range v.chat.Gate.Surfaces() {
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
	a, dir := openApp(b, mute{}), scratchFolder(b)
	id := storeConversation(b, a, dir, talk(length))
	for b.Loop() {
		chat := openChat(b, a, dir, id)
		m := openWindow(b, a, chat)
		m.View()
		b.StopTimer()
		m.close()
		must(b, chat.Close())
		b.StartTimer()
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
