//go:build unix

package testkit

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/term"
)

// The tests run this very binary as the program, in one of these parts.
func TestMain(m *testing.M) {
	switch os.Getenv("TESTKIT_PART") {
	case "reads":
		showReads()
	case "filter":
		input, _ := io.ReadAll(os.Stdin)
		fmt.Print(strings.ToUpper(string(input)))
		fmt.Fprint(os.Stderr, os.Args[1:], os.Getenv("TESTKIT_OUTSIDE"))
		os.Exit(3)
	default:
		Main(m)
	}
}

// showReads takes the terminal over, and prints each read and each new size.
func showReads() {
	before, _ := term.MakeRaw(0)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			cols, rows, _ := term.GetSize(0)
			fmt.Printf("size %dx%d\r\n", cols, rows)
		}
	}()
	fmt.Print("\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?1002h\x1b[?1006h\x1b[>1u\x1b[>4;2m你好 ready\r\n")
	for buffer := make([]byte, 256); ; {
		n, err := os.Stdin.Read(buffer)
		switch read := string(buffer[:n]); {
		case err != nil, read == "q":
			fmt.Print("\x1b[>4m\x1b[<u\x1b[?1006l\x1b[?1002l\x1b[?2004l\x1b[?25h\x1b[?1049lbye")
			_ = term.Restore(0, before)
			os.Exit(7)
		case read == "?":
			fmt.Print("\x1b[6n")
		case read == "{":
			fmt.Print("\x1b[?2026hhalf")
		case read == "}":
			fmt.Print(" whole\x1b[?2026l")
		default:
			fmt.Printf("%q ", read)
		}
	}
}

func userOf(t *testing.T, part string) *User {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	u := NewUser(t)
	u.Program, u.Env = self, append(u.Env, "TESTKIT_PART="+part, "GORACE=atexit_sleep_ms=0")
	return u
}

func startReads(t *testing.T) *Terminal {
	t.Helper()
	terminal := userOf(t, "reads").Start()
	terminal.WaitFor("ready")
	return terminal
}

func TestPressedKeyIsNeverMergedWithItsNeighbours(t *testing.T) {
	terminal := startReads(t)
	const rounds = 200
	for range rounds {
		terminal.Type("ab")
		terminal.Press("enter")
	}
	terminal.Type("end")
	terminal.WaitFor(`"end"`)
	if got := strings.Count(terminal.Raw(), `"ab" "\r" `); got != rounds {
		t.Errorf("%d of %d rounds arrived as two reads", got, rounds)
	}
}

func TestKeysDecodeToTheirOwnNames(t *testing.T) {
	for key := range strings.FieldsSeq(`enter tab esc space backspace shift+tab shift+enter alt+enter ctrl+j ctrl+y alt+1 x ? + 你
		up shift+down ctrl+left home end pgup ctrl+pgdown delete f1 f4 f5 f12 ctrl+alt+k alt+backspace`) {
		sequence, ok := keySequence(key)
		var decoder uv.EventDecoder
		n, event := decoder.Decode([]byte(sequence))
		if !ok || n != len(sequence) || fmt.Sprint(event) != key {
			t.Errorf("%s is sent as %q, which reads as %v", key, sequence, event)
		}
	}
	if _, ok := keySequence("ctrl+nonsense"); ok {
		t.Error("an unknown key was accepted")
	}
}

func TestPasteMouseAndResizeReachTheProgram(t *testing.T) {
	terminal := startReads(t)
	terminal.Paste("a\nb")
	terminal.WaitFor(`"\x1b[200~a\nb\x1b[201~"`)
	terminal.Click(terminal.Find("ready"))
	terminal.WaitFor(`"\x1b[<0;6;1M" "\x1b[<0;6;1m"`)
	terminal.Wheel(0, 0, -1)
	terminal.Drag(1, 1, 4, 2)
	terminal.WaitFor(`"\x1b[<64;1;1M" "\x1b[<0;2;2M" "\x1b[<32;5;3M" "\x1b[<0;5;3m"`)
	terminal.Resize(1, 1)
	terminal.WaitUntil(func(string) bool { return strings.Contains(terminal.Raw(), "size 1x1") })
	terminal.Resize(50, 10)
	terminal.WaitFor("size 50x10")
	terminal.WaitGone("ready")
}

func TestQueriesAreAnswered(t *testing.T) {
	terminal := startReads(t)
	terminal.WaitUntil(func(string) bool {
		x, y, visible := terminal.Cursor()
		return x == 0 && y == 1 && !visible
	})
	terminal.Type("?")
	terminal.WaitFor(`"\x1b[2;1R"`)
}

func TestHalfDrawnFrameIsNotShown(t *testing.T) {
	terminal := startReads(t)
	terminal.Press("{")
	screen := terminal.WaitUntil(func(string) bool { return strings.Contains(terminal.Raw(), "half") })
	if strings.Contains(screen, "half") {
		t.Errorf("the open frame shows:\n%s", screen)
	}
	terminal.Press("}")
	terminal.WaitFor("half whole")
}

func TestCleanExitLeavesNoModes(t *testing.T) {
	terminal := startReads(t)
	terminal.Press("q")
	if code, modes := terminal.ExitCode(), terminal.Modes(); code != 7 || len(modes) > 0 || !strings.Contains(terminal.Screen(), "bye") {
		t.Errorf("code %d, modes %q, screen %q", code, modes, terminal.Screen())
	}
}

func TestKilledProgramLeavesItsModes(t *testing.T) {
	terminal := startReads(t)
	terminal.Signal(syscall.SIGKILL)
	want := []string{"alternate screen", "bracketed paste", "hidden cursor", "kitty keyboard", "modifyOtherKeys", "mouse", "mouse encoding", "termios"}
	if code, modes := terminal.ExitCode(), terminal.Modes(); code != 137 || !slices.Equal(modes, want) {
		t.Errorf("code %d, modes %q", code, modes)
	}
}

func TestRunWithoutTerminalHasACleanEnvironment(t *testing.T) {
	t.Setenv("TESTKIT_OUTSIDE", "leaked")
	got := userOf(t, "filter").Run("abc", "x", "y")
	if want := (Result{"ABC", "[x y]", 3}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRunsShareTheHomeAndTheProject(t *testing.T) {
	u := NewUser(t)
	u.Program = "/bin/sh"
	u.WriteFile("a b/c.txt", "kept")
	u.Run("", "-c", `cp "a b/c.txt" "$HOME/copy"`)
	u.Start("-c", `cat "$HOME/copy"`).WaitFor("kept")
	if got := u.ReadFile("~/copy"); got != "kept" {
		t.Errorf("the copy holds %q", got)
	}
}
