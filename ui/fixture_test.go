package ui

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/app"
	servers "github.com/copane/copane/internal/model"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane/panetest"
)

// waitLimit only ends a test that would hang.
const waitLimit = time.Minute

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratchFolder has no link in its path, as a conversation's folder is stored resolved.
func scratchFolder(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// A mute model is for tests that send nothing. Asking it panics.
type mute struct{ session.Runner }

// openApp opens an app on a scratch home. The runner answers in place of every server.
func openApp(t testing.TB, runner session.Runner) *app.App {
	dir := scratchFolder(t)
	t.Setenv("HOME", dir)
	home := app.Home{Config: filepath.Join(dir, "config"), Data: filepath.Join(dir, "data")}
	settings, err := home.LoadSettings()
	must(t, err)
	a, err := app.Open(app.Config{Home: home, Settings: settings, Runner: runner})
	must(t, err)
	t.Cleanup(func() { must(t, a.Close()) })
	return a
}

func storeConversation(t testing.TB, a *app.App, dir string, history []session.Message) (id string) {
	stored := a.DB.New(dir)
	must(t, errors.Join(stored.Save(maps.Collect(slices.All(history)), len(history)), stored.Close()))
	return stored.ID()
}

// openChat resumes a conversation, or with no id begins one.
func openChat(t testing.TB, a *app.App, dir, id string) *app.Chat {
	server := servers.Server{Name: "here", Profile: config.Profile{Model: "m"}}
	chat, err := a.OpenChat(app.ChatOptions{Dir: dir, Resume: id, Server: server})
	must(t, err)
	return chat
}

func openWindow(t testing.TB, a *app.App, chat *app.Chat) *model {
	m, err := newModel(Options{Settings: a.Settings, Chat: chat})
	must(t, err)
	m.Update(tea.WindowSizeMsg{Width: 140, Height: 40})
	return m
}

// testWindow shows a chat with a history, in an app of its own.
func testWindow(t testing.TB, history []session.Message) (*model, *app.App) {
	dir, id := scratchFolder(t), ""
	a := openApp(t, mute{})
	if len(history) > 0 {
		id = storeConversation(t, a, dir, history)
	}
	m := openWindow(t, a, openChat(t, a, dir, id))
	t.Cleanup(m.close)
	return m, a
}

func testModel(t testing.TB, history []session.Message) *model {
	m, _ := testWindow(t, history)
	return m
}

// locked is for touching the window, a view or the composer outside Update and View.
func locked(m *model, use func()) {
	m.lock.Lock()
	defer m.lock.Unlock()
	use()
}

func read[T any](m *model, get func() T) (value T) {
	locked(m, func() { value = get() })
	return value
}

// await runs the window as Bubble Tea would, until a condition holds. That is tested under the lock.
func await(t testing.TB, m *model, what string, holds func() bool) {
	t.Helper()
	limit := time.After(waitLimit)
	for m.View(); !read(m, holds); m.View() {
		select {
		case <-m.window.waker.Ready:
			m.Update(wakeMsg{})
		case <-limit:
			t.Fatalf("still waiting for %s:\n%s", what, termtext.Plain(m.View().Content))
		}
	}
}

// keysOf reads the names of keys. A word after "'" is typed.
func keysOf(gesture string) (keys []tea.Msg) {
	for word := range strings.FieldsSeq(gesture) {
		if text, typed := strings.CutPrefix(word, "'"); !typed {
			keys = append(keys, panetest.Key(word))
		} else {
			for _, letter := range text {
				keys = append(keys, panetest.Key(string(letter)))
			}
		}
	}
	return keys
}
