//go:build unix

package testkit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

var modeNames = map[ansi.Mode]string{
	ansi.ModeTextCursorEnable:    "hidden cursor",
	ansi.ModeMouseNormal:         "mouse",
	ansi.ModeMouseButtonEvent:    "mouse",
	ansi.ModeMouseAnyEvent:       "mouse",
	ansi.ModeMouseExtSgr:         "mouse encoding",
	ansi.ModeFocusEvent:          "focus events",
	ansi.ModeAltScreen:           "alternate screen",
	ansi.ModeAltScreenSaveCursor: "alternate screen",
	ansi.ModeBracketedPaste:      "bracketed paste",
}

// A display is an emulator that also keeps track of what a program must undo.
type display struct {
	*vt.Emulator
	modes     map[ansi.Mode]bool // those that the program has set or reset
	kitty     map[bool][]int     // the stack of keyboard flags, by whether the screen is the alternate one
	otherKeys bool
	frame     string // the screen when the open synchronized update began
}

func newDisplay(cols, rows int) *display {
	d := &display{Emulator: vt.NewEmulator(cols, rows), modes: map[ansi.Mode]bool{}, kitty: map[bool][]int{false: {0}, true: {0}}}
	// The emulator reports a mode as supported once it has seen it.
	_, _ = d.WriteString(ansi.ResetModeSynchronizedOutput)
	d.SetCallbacks(vt.Callbacks{
		EnableMode: func(mode ansi.Mode) {
			if mode == ansi.ModeSynchronizedOutput {
				d.frame = d.String()
			}
			d.modes[mode] = true
		},
		DisableMode: func(mode ansi.Mode) { d.modes[mode] = false },
	})
	d.onKitty('>', 0, func(stack []int, flags int) []int { return append(stack, flags) })
	d.onKitty('=', 0, func(stack []int, flags int) []int { return append(stack[:len(stack)-1], flags) })
	d.onKitty('<', 1, func(stack []int, n int) []int {
		if n >= len(stack) {
			return []int{0}
		}
		return stack[:len(stack)-n]
	})
	d.RegisterCsiHandler(ansi.Command('>', 0, 'm'), func(params ansi.Params) bool {
		level, _, _ := params.Param(1, 0)
		d.otherKeys = level > 0
		return true
	})
	return d
}

func (d *display) onKitty(prefix byte, usual int, change func(stack []int, n int) []int) {
	d.RegisterCsiHandler(ansi.Command(prefix, 0, 'u'), func(params ansi.Params) bool {
		n, _, _ := params.Param(0, usual)
		d.kitty[d.IsAltScreen()] = change(d.kitty[d.IsAltScreen()], n)
		return true
	})
}

func (d *display) text() string {
	if d.modes[ansi.ModeSynchronizedOutput] {
		return d.frame
	}
	return d.String()
}

func (d *display) changes() []string {
	var names []string
	for mode, on := range d.modes {
		if usual := mode == ansi.ModeTextCursorEnable || mode == ansi.ModeAutoWrap; on != usual {
			names = append(names, cmp.Or(modeNames[mode], fmt.Sprint("mode ", mode.Mode())))
		}
	}
	if stack := d.kitty[d.IsAltScreen()]; stack[len(stack)-1] != 0 {
		names = append(names, "kitty keyboard")
	}
	if d.otherKeys {
		names = append(names, "modifyOtherKeys")
	}
	slices.Sort(names)
	return slices.Compact(names)
}
