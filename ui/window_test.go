package ui

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/internal/app"
	"github.com/copane/copane/internal/sys/filelock"
	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/session"
)

func press(m *model, gesture string) {
	for _, key := range keysOf(gesture) {
		m.Update(key)
	}
}

func awaitText(t *testing.T, m *model, text string) {
	t.Helper()
	await(t, m, text, func() bool {
		return strings.Contains(termtext.Plain(strings.Join(m.window.screen.rows, "\n")), text)
	})
}

func awaitSwitch(t *testing.T, m *model) {
	t.Helper()
	await(t, m, "the end of the switch", func() bool { return !m.switching })
}

// holdSwitch begins a switch, which goes on to open once finish is called.
func holdSwitch(t *testing.T, m *model, open func() (*app.Chat, error)) (finish func()) {
	release := make(chan struct{})
	locked(m, func() {
		m.switchTo(func() (*app.Chat, error) {
			<-release
			return open()
		}, (*chatView).Fail)
	})
	return func() {
		close(release)
		awaitSwitch(t, m)
	}
}

func TestInputDuringASwitchReachesTheChatThatShowsAfterIt(t *testing.T) {
	for name, c := range map[string]struct {
		failure            error
		wantShown, wantOld string
	}{
		"the new one":                 {nil, "one, pasted two!", "old "},
		"the old one after a failure": {errors.New("no room"), "old one, pasted two!", "old one, pasted two!"},
	} {
		t.Run(name, func(t *testing.T) {
			m := testModel(t, talk(4))
			old := m.view
			press(m, "'old space")
			finish := holdSwitch(t, m, func() (*app.Chat, error) {
				if c.failure != nil {
					return nil, c.failure
				}
				return old.chat.New()
			})
			press(m, "'onx backspace 'e,")
			m.Update(tea.PasteMsg{Content: " pasted "})
			press(m, "'two")
			if got := read(m, old.composer.Text); got != "old " {
				t.Errorf("during the switch, the draft became %q", got)
			}
			finish()
			press(m, "'!")
			shown, left := read(m, m.view.composer.Text), read(m, old.composer.Text)
			if shown != c.wantShown || left != c.wantOld {
				t.Errorf("the draft on screen is %q, and the old chat's %q", shown, left)
			}
		})
	}
}

func TestInputThatBeginsASecondSwitchLeavesTheRestForItsChat(t *testing.T) {
	m := testModel(t, talk(4))
	var second *app.Chat
	first := m.view.chat
	finish := holdSwitch(t, m, func() (_ *app.Chat, err error) {
		second, err = first.Fork("", -1)
		return second, err
	})
	press(m, "'/new enter 'third")
	finish()
	if got := read(m, m.view.composer.Text); got != "third" || m.view.chat == second || m.view.session.Len() > 0 {
		t.Errorf("the draft is %q, in a chat of %d messages", got, m.view.session.Len())
	}
}

func TestFramesAreDrawnWhileALockedStoreHoldsUpASwitch(t *testing.T) {
	m, a := testWindow(t, talk(4))
	old := m.view
	db, err := sql.Open("sqlite", a.Home.Database()+"?_busy_timeout=60000&_txlock=immediate")
	must(t, err)
	defer func() { must(t, db.Close()) }()
	writer, err := db.Begin()
	must(t, err)

	old.session.Note("This is not saved yet.")
	press(m, "'/new enter")
	awaitText(t, m, "Leaving this conversation…")
	press(m, "'kept")
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 17})
	if rows := strings.Count(m.View().Content, "\n") + 1; rows != 17 || !read(m, func() bool { return m.switching }) {
		t.Errorf("no frame of the new size came before the switch ended; the last has %d rows", rows)
	}
	if err := old.chat.SaveError(); err != nil {
		t.Errorf("the frame came only once a write had given up: %v", err)
	}

	must(t, writer.Rollback())
	awaitSwitch(t, m)
	if got := read(m, m.view.composer.Text); got != "kept" || m.view == old {
		t.Errorf("the draft is %q in:\n%s", got, termtext.Plain(m.View().Content))
	}
}

func TestAKeyPressedDuringASearchActsOnWhatItFinds(t *testing.T) {
	for name, c := range map[string]struct {
		keys, dialog, answer string
		want                 []string
	}{
		"rename": {"'apples ctrl+r", "Rename the conversation", "'! enter", []string{"apples!", "pears"}},
		"delete": {"'apples ctrl+x", "Delete the conversation", "enter", []string{"pears"}},
	} {
		t.Run(name, func(t *testing.T) {
			m, a := testWindow(t, nil)
			dir := m.view.chat.Workspace.Dir
			storeConversation(t, a, dir, []session.Message{{Role: session.User, Text: "apples"}})
			storeConversation(t, a, dir, []session.Message{{Role: session.User, Text: "pears"}})
			m.Update(tea.PasteMsg{Content: "/sessions pears"})
			press(m, "enter")
			awaitText(t, m, "▸ pears")

			// A result comes in only with a wakeMsg, so the list still has the pears at the last key.
			press(m, "ctrl+w "+c.keys)
			awaitText(t, m, c.dialog)
			press(m, c.answer)
			await(t, m, "the change in the store", func() bool {
				summaries, err := a.DB.List(dir)
				must(t, err)
				var titles []string
				for _, summary := range summaries {
					if summary.Messages > 0 {
						titles = append(titles, summary.Title)
					}
				}
				slices.Sort(titles)
				return slices.Equal(titles, c.want)
			})
		})
	}
}

func TestKeysAreTakenWhileAnotherCopaneHoldsTheRulesFile(t *testing.T) {
	m, a := testWindow(t, nil)
	must(t, m.view.chat.Allow([]string{"run make"}, true))
	locks, err := filepath.Glob(filepath.Join(filepath.Dir(a.Home.Data), "*", "permissions.json.lock"))
	must(t, err)
	other, err := os.Open(locks[0])
	must(t, err)
	must(t, filelock.Lock(other))

	press(m, "'/permissions enter enter esc '/permissions enter")
	awaitText(t, m, "allow run make")
	must(t, other.Close())
	awaitText(t, m, "Revoked: allow run make")
	if rules := m.view.chat.Policy.Rules(); len(rules) > 0 {
		t.Errorf("left: %v", rules)
	}
}

func TestAMessageMeantForAnotherChatIsNotSentWhenTheSwitchFails(t *testing.T) {
	m := testModel(t, talk(4))
	before := m.view.session.Len()
	finish := holdSwitch(t, m, func() (*app.Chat, error) { return nil, errors.New("no room") })
	press(m, "'hello enter")
	finish()
	if got := read(m, m.view.composer.Text); got != "hello" || m.view.session.Len() != before {
		t.Errorf("the draft is %q, in a chat of %d messages", got, m.view.session.Len())
	}
}

func TestASignalDuringASwitchWaitsForWhatWasTyped(t *testing.T) {
	m := testModel(t, talk(4))
	finish := holdSwitch(t, m, m.view.chat.New)
	press(m, "'kept")
	if _, cmd := m.Update(endMsg{}); cmd != nil {
		t.Error("it quit in the middle of the switch")
	}
	finish()
	if got := read(m, m.view.composer.Text); got != "kept" || len(m.held) > 0 {
		t.Errorf("the draft is %q, and %d inputs still wait", got, len(m.held))
	}
	if _, cmd := m.Update(endMsg{}); cmd == nil || cmd() != tea.Quit() {
		t.Error("it did not quit")
	}
}

func TestCutTextAndTheViewersChoicesOutlastASwitch(t *testing.T) {
	m := testModel(t, talk(4))
	file := filepath.Join(m.view.chat.Workspace.Dir, "a.md")
	must(t, os.WriteFile(file, []byte("**bold**\n\n"+strings.Repeat("word ", 40)+"tail\n"), 0o600))
	must(t, m.view.chat.Panes.Viewer.Open("a.md", 0))
	awaitText(t, m, "tail")
	press(m, "alt+2 m w alt+0 'moved ctrl+u '/new enter")
	awaitSwitch(t, m)
	press(m, "alt+y")
	if got := read(m, m.view.composer.Text); got != "moved" {
		t.Errorf("the draft is %q", got)
	}
	must(t, m.view.chat.Panes.Viewer.Open("a.md", 0))
	awaitText(t, m, "bold")
	if screen := termtext.Plain(m.View().Content); !strings.Contains(screen, "**bold**") || strings.Contains(screen, "tail") {
		t.Errorf("want the source, unwrapped:\n%s", screen)
	}
}
