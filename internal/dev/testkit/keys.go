//go:build unix

package testkit

import (
	"fmt"
	"strings"
	"unicode"
)

// The bits of xterm's modifier parameter, less one.
const (
	shift = 1 << iota
	alt
	ctrl
)

var (
	modifiers  = map[string]int{"shift": shift, "alt": alt, "ctrl": ctrl}
	namedKeys  = map[string]rune{"enter": '\r', "tab": '\t', "space": ' ', "backspace": 0x7f, "esc": 0x1b}
	letterKeys = map[string]string{
		"up": "[A", "down": "[B", "right": "[C", "left": "[D", "home": "[H", "end": "[F",
		"f1": "OP", "f2": "OQ", "f3": "OR", "f4": "OS",
	}
	tildeKeys = map[string]int{
		"insert": 2, "delete": 3, "pgup": 5, "pgdown": 6,
		"f5": 15, "f6": 17, "f7": 18, "f8": 19, "f9": 20, "f10": 21, "f11": 23, "f12": 24,
	}
)

// keySequence returns what xterm sends for a key, or kitty where xterm has
// nothing that is unambiguous.
func keySequence(key string) (sequence string, ok bool) {
	held := 0
	for {
		name, rest, _ := strings.Cut(key, "+")
		if modifiers[name] == 0 {
			break
		}
		held, key = held|modifiers[name], rest
	}
	letter, number := letterKeys[key], tildeKeys[key]
	switch runes := []rune(key); {
	case letter != "" && held == 0:
		return "\x1b" + letter, true
	case letter != "":
		return fmt.Sprintf("\x1b[1;%d%s", held+1, letter[1:]), true
	case number != 0 && held == 0:
		return fmt.Sprintf("\x1b[%d~", number), true
	case number != 0:
		return fmt.Sprintf("\x1b[%d;%d~", number, held+1), true
	case namedKeys[key] != 0:
		return characterSequence(namedKeys[key], held), true
	case len(runes) == 1:
		return characterSequence(runes[0], held), true
	}
	return "", false
}

func characterSequence(r rune, held int) string {
	switch {
	case r == 0x1b:
		// A lone ESC is a key only after a pause of a length that the program
		// chooses, and would join the next key to make alt+key.
	case held == 0:
		return string(r)
	case held == alt:
		return "\x1b" + string(r)
	case held == ctrl && r >= 'a' && r <= 'z':
		return string(r - 'a' + 1)
	case held == shift && r == '\t':
		return "\x1b[Z"
	case held == shift && unicode.IsLetter(r):
		return string(unicode.ToUpper(r))
	}
	return fmt.Sprintf("\x1b[%d;%du", r, held+1)
}
