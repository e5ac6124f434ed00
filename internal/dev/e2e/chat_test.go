//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestTalkMentionQueueApproveStopAndContinue(t *testing.T) {
	s := newScene(t).open()
	streaming, endless := s.model.Hold(), s.model.Hold()
	s.model.Reply(testkit.Text("It lists **fruit**"), streaming, testkit.Text(" by count."))
	s.model.Reply(testkit.Call("show_file", `{"path":"src/ledger.txt","start_line":3}`))
	s.model.Reply(fixTotal())
	s.model.Reply(testkit.Text("Now I ramble"), endless)
	s.waitAll("Files", "Viewer", "Agent", "README.md")

	s.Type("look at @ldgr")
	s.WaitFor(ledgerPath)
	s.Press("enter")
	s.WaitFor("@ledger.txt")
	s.Press("enter")
	s.WaitFor("It lists fruit")
	first := s.model.Request(1)
	s.has(first.LastUser(), "look at @ledger.txt", "pears 4")
	if len(first.Body) >= 14_000 {
		t.Errorf("the first request is %d bytes", len(first.Body))
	}

	s.send("fix the total")
	s.waitAll("queued", "fix the total")
	if n := len(s.model.Requests()); n != 1 {
		t.Errorf("%d requests while the first reply streams", n)
	}
	streaming.Release()
	s.has(s.model.Request(2).LastUser(), "fix the total")
	s.has(s.model.Request(3).Result("show_file"), ledgerPath)

	s.waitAll(armed, "total 8", "total 7")
	s.Type("yes and 1 more")
	s.WaitFor("› yes and 1 more")
	s.fileIs(ledgerPath, ledger)
	s.Press("ctrl+y")
	s.WaitFor("Now I ramble")
	s.fileIs(ledgerPath, "apples 3\npears 4\ntotal 7\n")

	s.Press("esc")
	endless.WaitAbandoned()
	s.WaitFor("■ stopped")
	s.quit()

	s.open("-c")
	s.waitAll("look at @ledger.txt", "It lists fruit by count.", "✓ edit_file", "Now I ramble", "› yes and 1 more", "Changes 1", "pears 4")
	s.model.Reply(testkit.Text("Still here."))
	s.Press("enter")
	s.WaitFor("Still here.")
	if last := s.model.Request(5); last.System() != first.System() || len(last.Texts("user")) != 3 {
		t.Errorf("the resumed request differs:\n%s", last.Body)
	}
}

func TestAFailedTurnNamesTheCauseAndKeepsTheDraft(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*scene) []string
		want    string
	}{
		"401":           {func(s *scene) []string { s.model.RequireKey("k"); return nil }, "COPANE_API_KEY"},
		"unknown model": {func(s *scene) []string { s.model.Serve("other-one"); return nil }, "other-one"},
		"server down":   {func(*scene) []string { return []string{"--base-url", testkit.ClosedURL(t)} }, "127.0.0.1"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.open(c.arrange(s)...).send("my question")
			s.waitAll(c.want, "not sent", "› my question", "failed")
		})
	}
}

func TestAStreamCutShortIsMarkedAndPausesTheQueue(t *testing.T) {
	s := newScene(t).open()
	hold := s.model.Hold()
	s.model.Reply(testkit.Text("Half of it"), hold, testkit.Cut())
	s.send("one")
	s.WaitFor("Half of it")
	s.send("two")
	s.Type("three")
	s.waitAll("queued", "› three")
	hold.Release()
	s.waitAll("✗", "Half of it", "paused", "two", "› three")
}

func TestTextBeingReadStaysPutWhileAReplyStreams(t *testing.T) {
	s := newScene(t).open()
	lines := func(from, to int) testkit.Step {
		var b strings.Builder
		for i := from; i < to; i++ {
			fmt.Fprintf(&b, "Line number %03d.\n\n", i)
		}
		return testkit.Text(b.String())
	}
	hold := s.model.Hold()
	s.model.Reply(lines(0, 100), hold, lines(100, 200), call("list_files"))
	s.model.Reply(testkit.Text("The very end."))
	s.send("go")
	s.WaitFor("number 099")
	s.Press("pgup")
	_, before := s.Find("number 070")
	written := len(s.Raw())
	hold.Release()
	s.WaitFor("ready")
	if _, after := s.Find("number 070"); after != before {
		t.Errorf("the line moved from row %d to %d", before, after)
	}
	s.lacks(s.Raw()[written:], "\x1b[2J")
	s.Press("ctrl+end")
	s.WaitFor("The very end.")
}

func TestShrinkingToOneCellLosesNothing(t *testing.T) {
	s := newScene(t).open()
	s.answer("你好👩‍💻 first", "再见👩‍💻")
	s.Type("你好")
	s.Press("left")
	x, y := s.Find("› 你好")
	s.WaitUntil(func(string) bool { cx, cy, shown := s.Cursor(); return shown && cx == x+4 && cy == y })
	for _, size := range [][2]int{{1, 1}, {2, 40}, {140, 1}, {20, 6}, {45, 9}} {
		s.Resize(size[0], size[1])
		s.Press("right", "left")
	}
	s.Resize(80, 24)
	s.waitAll("再见", "› 你好", "ready")
	s.quit()
}

func TestNoTextReachesTheTerminalAsAControlSequence(t *testing.T) {
	const hostile = "a\x1b[2J\x1b[?1049l\x1b]52;c;cHduZWQ=\a\u009b2Jz"
	s := newScene(t)
	s.user.WriteFile(hostile, hostile)
	s.open("--approve", "all").WaitFor("␛[2J")
	start := len(s.Raw())
	s.model.Reply(testkit.Reasoning(hostile), testkit.Text(hostile+" &#27;]52;c;cHduZWQ=&#7;\n```\n"+hostile+"\n```"), call("show_file", "path", hostile),
		call("run_command", "command", "cat a*"), call("write_file", "path", "b"+hostile, "content", hostile), call("x"+hostile))
	s.model.Reply(testkit.Fail(401, hostile))
	s.send("go")
	s.WaitFor("failed")
	s.Press("alt+2", "alt+3", "alt+4", "ctrl+l", "up", "enter", "esc")
	s.send("/context")
	s.WaitFor("What the model is given")
	s.Press("end")
	s.WaitFor("ACTION_NOT_FOUND")
	s.lacks(s.Raw()[start:], "\x1b[2J", "\x1b[?1049l", "\x1b]52", "\u009b")
}

func TestTheTerminalIsRestoredOnASignal(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newScene(t).open()
			s.Type("half a thought")
			s.WaitFor("half a thought")
			s.Signal(signal)
			s.exits(128 + int(signal))
			s.open("-c").WaitFor("› half a thought")
		})
	}
}

func TestCtrlCInTheEditorIsTheEditors(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, `EDITOR=sh -c 'echo " and more" >>"$0"; echo editing; read line'`)
	s.open().Type("abc")
	s.Press("ctrl+g")
	s.WaitFor("editing")
	s.Write("\x03")
	s.WaitFor("› abc and more")
	s.quit()
}

func TestRetryLeavesNoCopyOfAMessageThatWasGivenBack(t *testing.T) {
	s := newScene(t).open()
	hold := s.model.Hold()
	s.model.Reply(hold, testkit.Fail(400, "no"))
	s.send("five")
	hold.WaitReached()
	s.Type("/retry")
	s.WaitFor("› /retry")
	hold.Release()
	s.WaitFor("paused")
	s.answer("", "Five.")
	s.lacks(s.Screen(), "paused", "not sent")
	s.quit()
	s.model.Reply(testkit.Text("Six."))
	s.has(s.run(0, "", "-c", "-p", "with no model named").Stdout, "Six.")
}

func TestAShellLineShowsItsOutputInANarrowWindow(t *testing.T) {
	s := newScene(t)
	s.user.Cols, s.user.Rows = 80, 24
	s.open().send("!echo answer=$((6*7))")
	s.WaitFor("answer=42")
	s.Type("still typing")
	s.waitAll("answer=42", "› still typing")
	s.Press("esc")
	s.WaitGone("answer=42")
}

func TestABurstWithLineBreaksIsOneDraft(t *testing.T) {
	s := newScene(t).open()
	s.Write("aaa\r\nbbb\rccc")
	s.waitAll("aaa", "bbb", "ccc")
	s.model.Reply(testkit.Text("ok"))
	s.Press("enter")
	s.has(s.model.Request(1).LastUser(), "aaa\nbbb\nccc")
}

func TestAWrappedCommandIsCopiedAsOneLine(t *testing.T) {
	s := newScene(t)
	s.user.Cols, s.user.Rows = 80, 24
	command := "begin " + strings.Repeat("--flag value ", 15) + "finish"
	s.open().model.Reply(testkit.Text("```sh\n" + command + "\n```"))
	s.send("go")
	s.waitAll("finish", "ready")
	x, y := s.Find("begin")
	toX, toY := s.Find("finish")
	s.Drag(x, y, toX+5, toY)
	s.send("/copy code")
	s.WaitUntil(func(string) bool { return strings.Count(s.Raw(), clipboardSequence(command)) == 2 })
}

func TestPaletteAndHelpComeFromTheTablesAndFollowRebinding(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "keys:\n  palette: Ctrl+K\n  show_file: f5\n")
	s.open().Press("?")
	s.waitAll("Help", "ctrl+k", "approval.approve")
	s.Press("esc")
	s.WaitGone("approval.approve")
	s.Press("ctrl+k")
	s.Type("run a comm")
	s.Press("enter")
	s.WaitFor(": command")
	s.send("echo from-the-$((40+2))")
	s.WaitFor("from-the-42")
	s.Press("f5")
	s.send(ledgerPath)
	s.WaitFor("pears 4")
}
