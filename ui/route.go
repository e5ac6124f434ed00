package ui

import (
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/composer"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/keymap"
	"github.com/copane/copane/ui/internal/pane"
)

// focused returns the view that has the keys, a dialog aside.
func (m *model) focused() pane.View {
	switch focus := m.stage.Arrangement().Focus; {
	case m.approval.reviewing:
		return m.approval.review
	case focus != workspace.Agent:
		return m.panes[focus]
	case m.browsing:
		return m.transcript
	}
	return m.input
}

func (m *model) composing() bool { return m.focused() == m.input }

// table returns a view's commands.
func (m *model) table(view pane.View) []pane.Command {
	if _, ok := m.tables[view]; !ok {
		m.tables[view] = view.Commands()
	}
	return m.tables[view]
}

// key gives chords to the root first, and whatever could be typing to the
// focused view first. In the composer, typing reaches nothing else.
func (m *model) key(msg tea.KeyPressMsg) {
	key, presses := msg.String(), m.interrupt.presses
	strayAt, cutIn, putsBack := m.strayAt, m.cutIn, m.followsCut() && m.isKeyOf(putBackID, key)
	m.cutIn = nil
	m.userActed()
	defer func() {
		if m.interrupt.presses == presses {
			m.interrupt = interrupt{}
		}
	}()
	if m.isKeyOf("escape", key) && m.silence() {
		return
	}
	if putsBack {
		m.putBack()
		return
	}
	if d := m.dialogs.Top(); d != nil {
		switch {
		case d.Key(msg), m.dropsStray(msg, strayAt, d.Commands()), m.keys.Run(d.Commands(), key):
		case m.isKeyOf(recordID, key) && m.listening(): // esc would close nothing, and lose what was said
			m.Fail(m.voice().Toggle())
		case m.isKeyOf("suspend", key):
			m.runGlobal(key)
		case m.isKeyOf("escape", key), m.isKeyOf("interrupt", key), m.isKeyOf("help", key):
			d.Close()
		}
		return
	}
	view, typing := m.focused(), keymap.Types(key)
	switch {
	case m.keys.Run(m.welcomeCommands(), key), m.keys.Run(m.questionCommands(), key):
	case view == m.input && m.input.Empty() && !m.input.Capturing() && m.isKeyOf("help", key):
		m.help()
	case !typing && !m.keys.Binds(m.table(view), key) && m.runGlobal(key):
	case view == m.input:
		m.compose(msg)
		m.trackCut(view, key, cutIn)
	case view.Key(msg):
		m.trackCut(view, key, cutIn)
	case m.dropsStray(msg, strayAt, m.table(view), m.globalTable()), m.keys.Run(m.table(view), key):
	case typing:
		m.runGlobal(key)
	}
}

func (m *model) compose(msg tea.KeyPressMsg) {
	key, mode := msg.String(), m.composer.Mode()
	sends := m.isKeyOf("composer.send", key) && (mode == composer.ModeWriting || mode == composer.ModeResuming)
	switch {
	case m.isKeyOf("composer.send", key) && m.answering():
		m.question.Reply(m.composer.TakeText())
		return
	case sends && !m.hasModel() && !m.input.Empty():
		m.modelFlow().Start()
		return
	case sends:
		m.transcript.Follow()
		m.unstack()
	}
	if key == "/" && m.input.Empty() {
		m.loadPrompts()
	}
	if !m.input.Key(msg) {
		m.keys.Run(m.table(m.input), key)
	}
}

// welcomeCommands are the keys of the first screen's list, which has them while nothing is typed.
func (m *model) welcomeCommands() []pane.Command {
	if !m.welcoming() {
		return nil
	}
	return m.welcome.Commands(m.choosing)
}

func (m *model) questionCommands() []pane.Command {
	return m.question.Commands(func() bool { return m.choosing() && !m.waits() }, func() bool { return m.composing() && !m.waits() })
}

// answering reports whether the draft is an answer to the question on screen.
func (m *model) answering() bool {
	mode := m.composer.Mode()
	return m.question.Waits() && !m.question.Begun && !m.waits() && m.composing() &&
		(mode == composer.ModeWriting || mode == composer.ModeQueueing) && strings.TrimSpace(m.composer.Text()) != ""
}

// unstack ends a zoom that only lent the top of the screen to another pane.
func (m *model) unstack() {
	if a := m.stage.Arrangement(); a.Zoom != "" && a.Zoom != a.Focus {
		m.stage.ToggleZoom()
	}
}

func (m *model) welcoming() bool { return m.welcome != nil && m.session.Len() == 0 }

func (m *model) choosing() bool { return m.composing() && m.input.Empty() && !m.input.Capturing() }

func (m *model) runGlobal(key string) bool { return m.keys.Run(m.globalTable(), key) }

func (m *model) isKeyOf(id, key string) bool {
	return slices.Contains(m.keys.Keys(m.commandByID(id)), key)
}

func (m *model) paste(text string) {
	m.userActed()
	m.interrupt, m.cutIn = interrupt{}, nil
	switch d := m.dialogs.Top(); {
	case d != nil && d.Paste(text), d == nil && !m.composing() && m.focused().Paste(text):
		return
	case d == nil:
		m.Focus(workspace.Agent)
	}
	m.pasteIntoDraft(text)
}

func (m *model) userActed() {
	m.attention.lastInput, m.pointer.selected = time.Now(), false
	m.strayAt = time.Time{}
	m.message.dismiss()
}

// escape leaves the innermost thing. Only in the composer does it stop the turn.
func (m *model) escape() {
	switch view := m.focused(); {
	case view.Escape():
	case m.approval.reviewing:
		m.leaveReview()
	case view == m.input:
		if !m.session.Status().Running {
			m.unstack()
		}
		m.composer.Stop()
	default:
		if zoom := m.stage.Arrangement().Zoom; zoom != "" && zoom != workspace.Agent {
			m.stage.ToggleZoom()
		}
		m.Focus(workspace.Agent)
	}
}

// interrupt counts presses of Ctrl+C with no other key between them.
type interrupt struct {
	presses int
	cleared bool // the first one cleared the draft
}

func (m *model) pressInterrupt() {
	if m.interrupt.presses++; m.interrupt.presses > 1 {
		if m.interrupt.cleared {
			m.composer.Do(composer.Undo) // it was the way out, not a wish to lose the draft
		}
		m.quit()
		return
	}
	if !m.silence() && m.composing() {
		if m.interrupt.cleared = m.input.Clear(); !m.interrupt.cleared {
			m.composer.Stop()
		}
	}
	m.Say("Press " + m.KeyOf("interrupt") + " again to quit.")
}

// suspend leaves no microphone on behind the shell.
func (m *model) suspend() {
	if !isJob() {
		m.Say("There is no shell to suspend to.")
		return
	}
	m.silence()
	m.waker.suspended.Store(true)
	m.queued = append(m.queued, tea.Suspend)
}

// nextPane moves the focus left to right, through the transcript to the composer.
func (m *model) nextPane() {
	order := slices.Concat([]workspace.Pane{workspace.Files}, m.tabs(), []workspace.Pane{workspace.Agent})
	switch focus := m.stage.Arrangement().Focus; {
	case focus == workspace.Agent && m.browsing:
		m.Focus(workspace.Agent)
	case focus == order[len(order)-2] && m.session.Len() > 0:
		m.browse()
	default:
		m.Focus(order[(slices.Index(order, focus)+1)%len(order)])
	}
}

func (m *model) openFile() {
	m.Focus(workspace.Files)
	m.commandByID("files.filter").Run()
}

func (m *model) browse() {
	m.Focus(workspace.Agent)
	m.browsing = true
	m.transcript.Enter()
}
