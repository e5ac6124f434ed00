//go:build unix

package ui

import (
	"math/rand/v2"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/copane/copane/ui/internal/dialog"
	"github.com/copane/copane/ui/internal/pane"
)

// monkeyText has no "/", "." or "~", so no part of it names a place outside the folder.
const monkeyText = "plain **bold** 你好👩‍💻 e\u0301\t\x1b[2J\x1b]0;title\a\u202e\xff\r\n\n- item\n\n```go\nx := 1\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n"

// gestures are runs of keys that chance alone would seldom string together. A word after "'" is typed.
var gestures = []string{
	"alt+0 'go enter", "alt+0 ctrl+c '/workflow space 'flow enter", "alt+0 'more enter 'later enter", "alt+0 'now ctrl+s",
	"alt+0 ctrl+c enter", "alt+0 esc", "alt+0 alt+up alt+k", "alt+0 ctrl+c up", "alt+0 ctrl+r 'go", "alt+0 ctrl+c alt+a",
	"alt+0 space '@a tab", "alt+0 space '@ down down", "alt+0 space '@notes enter", "alt+0 space '@w1", "alt+0 space '@conf tab down enter",
	"alt+0 ctrl+c '!say enter", "alt+0 ctrl+c '!flood enter", "alt+0 ctrl+c '!wait enter",
	"alt+1", "alt+1 G enter", "alt+1 G r 'x enter", "alt+1 G d enter", "alt+1 's 'x enter", "alt+1 '/a",
	"alt+2", "alt+2 '/x enter", "alt+2 ':40 enter v", "alt+3", "alt+3 u", "alt+3 T", "alt+4", "alt+5", "alt+w",
	"alt+6", "alt+6 j enter", "alt+7", "alt+7 j", "ctrl+l", "ctrl+p down down", "ctrl+p 'write enter 'mine enter 'text enter",
}

// clearDraft types first, as with no draft that key would stop the turn.
const clearDraft = "alt+0 'x ctrl+c "

// switches each open another chat, where they can.
var switches = []string{
	clearDraft + "'/new enter", clearDraft + "'/fork enter", clearDraft + "'/fork enter", clearDraft + "'/edit enter",
	clearDraft + "'/sessions enter", clearDraft + "'/sessions space 'question enter",
	clearDraft + "'/sessions space 'busy enter", clearDraft + "'/sessions space 'far enter",
	"ctrl+l up f", "ctrl+l home e",
}

// typedAhead is input for the time of a switch. The audit cannot know where it will land, so none of it can approve:
// where there is no field, typing keeps the enter after it from confirming.
var typedAhead = []string{"'w", "'你", "backspace", "esc", "alt+4", "alt+0 'wow enter", "alt+0 ctrl+c '/new enter"}

var slashLines = []string{
	"workflow flow", "workflow new", "workflow", "sessions", "permissions", "model", "agent", "attach", "attach big", "compact",
	"edit", "fork", "export", "context", "tools", "new", "retry", "copy code", "shop:greet", "mine",
}

var looseKeys = strings.Fields(`enter enter enter esc esc esc tab shift+tab up down down left right pgup pgdown home end
	backspace delete space ctrl+y ctrl+n ctrl+o ctrl+r ctrl+x ctrl+w ctrl+k alt+d alt+b shift+up shift+down`)

func oneOf[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// nextInput is called under the lock.
func (k *monkey) nextInput() tea.Msg {
	if k.ui.switching && !k.typingAhead {
		k.planned = nil
	}
	k.typingAhead = k.ui.switching
	for {
		if len(k.planned) == 0 {
			k.planned = k.plan()
		}
		msg := k.planned[0]
		if k.planned = k.planned[1:]; !k.couldLeaveTheFolder(msg) {
			return msg
		}
	}
}

// couldLeaveTheFolder lets the marks of a path through only as commands.
func (k *monkey) couldLeaveTheFolder(msg tea.Msg) bool {
	key, _ := msg.(tea.KeyPressMsg)
	startsCommand := key.Text == "/" && k.ui.window.dialogs.Top() == nil && k.ui.view.choosing()
	return strings.ContainsAny(key.Text, "/.~") && k.typing && !startsCommand
}

// plan leans towards whatever waits for the user, or the model would seldom get far.
func (k *monkey) plan() []tea.Msg {
	random, v := k.random, k.ui.view
	_, asked := v.session.Question()
	form := v.chat.Panes.Apps.Forms.Waiting() != nil
	if top := v.dialogs.Top(); top == nil && !k.ui.switching && random.IntN(100) < k.switchChance(form) {
		return keysOf(oneOf(random, switches...))
	}
	switch n := random.IntN(100); {
	case k.ui.switching:
		if n < 10 {
			return keysOf(oneOf(random, typedAhead...))
		}
		return oneOf(random, k.mouse(), k.mouse(), k.mouse(), k.resize(), []tea.Msg{tea.FocusMsg{}})
	case k.width < leastWidth || k.height < leastHeight:
		if n < 30 {
			return k.resize()
		}
	case v.dialogs.Top() != nil:
		if picker, ok := v.dialogs.Top().(*dialog.Picker); ok && strings.HasPrefix(picker.Title, "Conv") && n < 70 {
			return keysOf(oneOf(random, "down enter", "down down enter", "pgdown enter", "pgdown up enter"))
		} else if n < 40 {
			return keysOf(oneOf(random, "enter", "enter", "esc", "down enter"))
		} else if n < 70 {
			return k.boundKey(v.dialogs.Top().Commands())
		}
	case k.staying > 0:
		if k.staying--; n < 60 {
			return k.boundKey(v.table(v.focused()))
		} else if n < 75 {
			return k.mouse()
		} else if n < 90 {
			return keysOf(oneOf(random, "down", "down", "enter", "space", "x", "a"))
		}
	case k.lastChanged != v.chat.Panes.Changes.Listing().LastTurn:
		if k.lastChanged = v.chat.Panes.Changes.Listing().LastTurn; n < 50 {
			return keysOf("alt+3 " + oneOf(random, "T", "T", "u", "U", "t"))
		}
	case n >= 88:
		k.staying = random.IntN(30)
		return keysOf(oneOf(random, "alt+1", "alt+2", "alt+3", "alt+4", "alt+5", "alt+6", "alt+7", "ctrl+l", "ctrl+o"))
	case len(v.session.Cards()) > 0:
		switch {
		case n < 10 && k.wary:
			return keysOf("ctrl+n")
		case n < 30:
			return keysOf(oneOf(random, "ctrl+y", "ctrl+y", "ctrl+y", "ctrl+y", "ctrl+n", "ctrl+o", "ctrl+o n enter"))
		case n < 36:
			return keysOf(oneOf(random, "ctrl+o A enter", "ctrl+o P enter", "ctrl+t"))
		}
	case asked:
		if n < 20 {
			return keysOf("alt+0 " + oneOf(random, "ctrl+n", "ctrl+c down space enter", "ctrl+c '2 enter"))
		}
	case form:
		if n < 20 {
			return keysOf("alt+6 f " + oneOf(random, "'7 tab", "tab tab enter", "end enter"))
		}
	case !v.session.Status().Running:
		if n < 20 && v.composer.Queued() > 0 {
			return keysOf("alt+0 ctrl+c enter")
		} else if n < 20 {
			return keysOf("alt+0 ctrl+c 'go enter")
		}
	}
	switch n := random.IntN(100); {
	case n < 2:
		return k.resize()
	case n < 3:
		return []tea.Msg{oneOf[tea.Msg](random, tea.FocusMsg{}, tea.BlurMsg{})}
	case n < 7:
		return []tea.Msg{tea.PasteMsg{Content: oneOf(random, "", "y\n", "big", monkeyText, strings.Repeat(monkeyText, 30), strings.Repeat("wide ", 400))}}
	case n < 20:
		return k.mouse()
	case n < 30:
		return keysOf(oneOf(random, gestures...))
	case n < 33:
		return keysOf("alt+0 ctrl+c '/" + strings.ReplaceAll(oneOf(random, slashLines...), " ", " space '") + " enter")
	case n < 36:
		return k.boundKey(v.global)
	case n < 72:
		return k.boundKey(v.table(v.focused()))
	case n < 88:
		return keysOf(oneOf(random, looseKeys...))
	}
	return keysOf(string(oneOf(random, []rune("abcdefghijklmnopqrstuvwxyzAGNPTUY0123你é@@:#/!?[]")...)))
}

// switchChance is in percent. It is higher for what is seldom live, and low enough for a chat to get somewhere.
func (k *monkey) switchChance(form bool) int {
	switch v := k.ui.view; {
	case form, v.waits() && v.approval.card.Caller != "":
		return 6
	case v.session.Status().Running:
		return 2
	}
	return 1
}

func (k *monkey) boundKey(commands []pane.Command) []tea.Msg {
	for {
		if keys := oneOf(k.random, commands...).Keys; len(keys) > 0 {
			return keysOf(oneOf(k.random, keys...))
		}
	}
}

func (k *monkey) resize() []tea.Msg {
	size := tea.WindowSizeMsg{Width: leastWidth + k.random.IntN(160), Height: leastHeight + k.random.IntN(45)}
	if k.random.IntN(3) == 0 {
		size = tea.WindowSizeMsg{Width: oneOf(k.random, 1, 19, 20, 21, 89, 90, 109, 110), Height: oneOf(k.random, 1, 5, 6, 7, 8, 24)}
	}
	return []tea.Msg{size}
}

// mouse also points a little past the edges, as a terminal does in a drag.
func (k *monkey) mouse() []tea.Msg {
	somewhere := func() tea.Mouse {
		return tea.Mouse{
			X: k.random.IntN(k.width+4) - 2, Y: k.random.IntN(oneOf(k.random, 8, k.height+4)) - 2,
			Button: tea.MouseLeft, Mod: oneOf(k.random, 0, 0, 0, tea.ModShift),
		}
	}
	at, to := somewhere(), somewhere()
	press, release, wheel := tea.MouseClickMsg(at), tea.MouseReleaseMsg(at), tea.MouseWheelMsg(at)
	wheel.Button = oneOf(k.random, tea.MouseWheelUp, tea.MouseWheelDown)
	return oneOf(k.random,
		[]tea.Msg{press}, []tea.Msg{press, release}, []tea.Msg{press, release, press, release}, []tea.Msg{wheel}, []tea.Msg{wheel, wheel},
		[]tea.Msg{press, tea.MouseMotionMsg(to), tea.MouseReleaseMsg(to)}, []tea.Msg{tea.MouseMotionMsg(to)}, []tea.Msg{release})
}
