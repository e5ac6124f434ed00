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
func (v *chatView) focused() pane.View {
	switch focus := v.stage.Arrangement().Focus; {
	case v.approval.reviewing:
		return v.approval.review
	case focus != workspace.Agent:
		return v.panes[focus]
	case v.browsing:
		return v.transcript
	}
	return v.input
}

func (v *chatView) composing() bool { return v.focused() == v.input }

// table returns a view's commands.
func (v *chatView) table(view pane.View) []pane.Command {
	if _, ok := v.tables[view]; !ok {
		v.tables[view] = view.Commands()
	}
	return v.tables[view]
}

// key gives chords to the root first, and whatever could be typing to the
// focused view first. In the composer, typing reaches nothing else.
func (v *chatView) key(msg tea.KeyPressMsg) {
	key, presses := msg.String(), v.interrupt.presses
	strayAt, cutIn, putsBack := v.strayAt, v.cutIn, v.followsCut() && v.isKeyOf(putBackID, key)
	v.cutIn = nil
	v.userActed()
	defer func() {
		if v.interrupt.presses == presses {
			v.interrupt = interrupt{}
		}
	}()
	if v.isKeyOf("escape", key) && v.silence() {
		return
	}
	if putsBack {
		v.putBack()
		return
	}
	if d := v.dialogs.Top(); d != nil {
		switch {
		case d.Key(msg), v.dropsStray(msg, strayAt, d.Commands()), v.keys.Run(d.Commands(), key):
		case v.isKeyOf(recordID, key) && v.listening(): // esc would close nothing, and lose what was said
			v.Fail(v.voice.Toggle())
		case v.isKeyOf("suspend", key):
			v.keys.Run(v.global, key)
		case v.isKeyOf("escape", key), v.isKeyOf("interrupt", key), v.isKeyOf("help", key):
			d.Close()
		}
		return
	}
	view, typing := v.focused(), keymap.Types(key)
	switch {
	case v.keys.Run(v.welcomeCommands(), key), v.keys.Run(v.questionCommands(), key):
	case view == v.input && v.input.Empty() && !v.input.Capturing() && v.isKeyOf("help", key):
		v.help()
	case !typing && !v.keys.Binds(v.table(view), key) && v.keys.Run(v.global, key):
	case view == v.input:
		v.compose(msg)
		v.trackCut(view, key, cutIn)
	case view.Key(msg):
		v.trackCut(view, key, cutIn)
	case v.dropsStray(msg, strayAt, v.table(view), v.global), v.keys.Run(v.table(view), key):
	case typing:
		v.keys.Run(v.global, key)
	}
}

func (v *chatView) sends(msg tea.Msg) bool {
	key, ok := msg.(tea.KeyPressMsg)
	return ok && (v.isKeyOf("composer.send", key.String()) || v.isKeyOf("composer.steer", key.String()))
}

func (v *chatView) compose(msg tea.KeyPressMsg) {
	key, mode := msg.String(), v.composer.Mode()
	sends := v.isKeyOf("composer.send", key) && (mode == composer.ModeWriting || mode == composer.ModeResuming)
	switch {
	case v.isKeyOf("composer.send", key) && v.answering():
		v.question.Reply(v.composer.TakeText())
		return
	case sends && !v.hasModel() && !v.input.Empty():
		v.modelFlow().Start()
		return
	case sends:
		v.transcript.Follow()
		v.unstack()
	}
	if key == "/" && v.input.Empty() {
		v.loadPrompts()
	}
	if !v.input.Key(msg) {
		v.keys.Run(v.table(v.input), key)
	}
}

// welcomeCommands are the keys of the first screen's list, which has them while nothing is typed.
func (v *chatView) welcomeCommands() []pane.Command {
	if !v.welcoming() {
		return nil
	}
	return v.welcome.Commands(v.choosing)
}

func (v *chatView) questionCommands() []pane.Command {
	return v.question.Commands(func() bool { return v.choosing() && !v.waits() }, func() bool { return v.composing() && !v.waits() })
}

// answering reports whether the draft is an answer to the question on screen.
func (v *chatView) answering() bool {
	mode := v.composer.Mode()
	return v.question.Waits() && !v.question.Begun && !v.waits() && v.composing() &&
		(mode == composer.ModeWriting || mode == composer.ModeQueueing) && strings.TrimSpace(v.composer.Text()) != ""
}

// unstack ends a zoom that only lent the top of the screen to another pane.
func (v *chatView) unstack() {
	if a := v.stage.Arrangement(); a.Zoom != "" && a.Zoom != a.Focus {
		v.stage.ToggleZoom()
	}
}

func (v *chatView) welcoming() bool { return v.welcome != nil && v.session.Len() == 0 }

func (v *chatView) choosing() bool { return v.composing() && v.input.Empty() && !v.input.Capturing() }

func (v *chatView) isKeyOf(id, key string) bool {
	return slices.Contains(v.keys.Keys(v.byID[id]), key)
}

func (v *chatView) paste(text string) {
	v.userActed()
	v.interrupt, v.cutIn = interrupt{}, nil
	switch d := v.dialogs.Top(); {
	case d != nil && d.Paste(text), d == nil && !v.composing() && v.focused().Paste(text):
		return
	case d == nil:
		v.Focus(workspace.Agent)
	}
	v.pasteIntoDraft(text)
}

func (w *window) userActed() {
	w.attention.lastInput, w.pointer.selected = time.Now(), false
	w.strayAt = time.Time{}
	w.message.dismiss()
}

// escape leaves the innermost thing. Only in the composer does it stop the turn.
func (v *chatView) escape() {
	switch view := v.focused(); {
	case view.Escape():
	case v.approval.reviewing:
		v.leaveReview()
	case view == v.input:
		if !v.session.Status().Running {
			v.unstack()
		}
		v.composer.Stop()
	default:
		if zoom := v.stage.Arrangement().Zoom; zoom != "" && zoom != workspace.Agent {
			v.stage.ToggleZoom()
		}
		v.Focus(workspace.Agent)
	}
}

// interrupt counts presses of Ctrl+C with no other key between them.
type interrupt struct {
	presses int
	cleared bool // the first one cleared the draft
}

func (v *chatView) pressInterrupt() {
	if v.interrupt.presses++; v.interrupt.presses > 1 {
		if v.interrupt.cleared {
			v.composer.Do(composer.Undo) // it was the way out, not a wish to lose the draft
		}
		v.quit()
		return
	}
	if !v.silence() && v.composing() {
		v.interrupt.cleared = v.input.Clear()
		if !v.interrupt.cleared {
			v.composer.Stop()
		}
	}
	v.Say("Press " + v.KeyOf("interrupt") + " again to quit.")
}

// suspend leaves no microphone on behind the shell.
func (w *window) suspend() {
	if !isJob() {
		w.Say("There is no shell to suspend to.")
		return
	}
	w.silence()
	w.waker.suspended.Store(true)
	w.queued = append(w.queued, tea.Suspend)
}

// nextPane moves the focus left to right, through the transcript to the composer.
func (v *chatView) nextPane() {
	order := slices.Concat([]workspace.Pane{workspace.Files}, v.tabs(), []workspace.Pane{workspace.Agent})
	switch focus := v.stage.Arrangement().Focus; {
	case focus == workspace.Agent && v.browsing:
		v.Focus(workspace.Agent)
	case focus == order[len(order)-2] && v.session.Len() > 0:
		v.browse()
	default:
		v.Focus(order[(slices.Index(order, focus)+1)%len(order)])
	}
}

func (v *chatView) openFile() {
	v.Focus(workspace.Files)
	v.byID["files.filter"].Run()
}

func (v *chatView) browse() {
	v.Focus(workspace.Agent)
	v.browsing = true
	v.transcript.Enter()
}
