//go:build unix

package e2e

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func picture(t *testing.T, width int) string {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 8))); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestADroppedImageIsScaledSentAndSavedByItsID(t *testing.T) {
	s := newScene(t)
	logo := picture(t, 9000)
	s.user.WriteFile("~/Snímek 1.png", logo)
	s.open().Paste(strings.ReplaceAll(s.user.Path("~/Snímek 1.png"), " ", `\ `))
	s.answer("save this logo", "Where?")
	sent := s.model.Request(1).Last()
	id := regexp.MustCompile(`id="([\w-]+)"`).FindStringSubmatch(sent.Text)
	if len(sent.Images) != 1 || id == nil {
		t.Fatalf("got %+v", sent)
	}
	s.propose(testkit.Call("call", `{"surface":"changes","action":"save_attachment","params":{"file":"`+id[1]+`","path":"assets/logo.png"}}`))
	s.Press("ctrl+y")
	s.WaitFor("Finished.")
	s.fileIs("assets/logo.png", logo)
}

func TestPointingAtAnImageAttachesIt(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("logo.png", picture(t, 8))
	s.model.Reply(testkit.Text("Grey."))
	s.ask(0, "", "-p", "what is @logo.png?")
	if sent := s.model.Request(1).Last(); len(sent.Images) != 1 {
		t.Errorf("got %+v", sent)
	}
}

func TestARefusalNamesTheFileAndTheLimitAndLosesNothing(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/config.yaml", "attachments:\n  count: 1\n")
	if err := syscall.Mkfifo(s.user.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.has(s.ask(2, "", "-p", "x", "--attach", "pipe").Stderr, "pipe", "not a file")
	s.open("--attach", "README.md").WaitFor("+README.md")
	s.Paste("./" + ledgerPath)
	s.waitAll("cannot attach", "attachments.count", "› ./"+ledgerPath)
	s.Signal(syscall.SIGTERM)
	s.exits(143)
	s.open("-c").waitAll("+README.md", "› ./"+ledgerPath)
	s.answer("", "Read.")
	s.has(s.model.Request(1).LastUser(), "# Sample")
}

func TestAttachCompletesPathsAndTakesEveryOne(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("third.txt", "3")
	s.open().Type("/attach")
	s.WaitFor("/attach [@file]")
	s.Press("enter")
	s.WaitFor("› /attach @")
	s.Type("READ")
	s.Press("enter")
	s.Type("ldgr")
	s.Press("tab", "tab")
	s.WaitFor("@README.md @ledger.txt")
	s.Type("third.txt")
	s.Press("enter")
	s.waitAll("+README.md", "+ledger.txt", "+third.txt")
}

func TestAnImageIsPastedFromTheClipboard(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/shot", picture(t, 8))
	s.user.WriteFile("~/bin/wl-paste", "#!/bin/sh\ncase \"$*\" in *list*) echo image/png;; *) cat ~/shot;; esac\n")
	if err := os.Chmod(s.user.Path("~/bin/wl-paste"), 0o755); err != nil {
		t.Fatal(err)
	}
	s.user.Env = append(s.user.Env, "WAYLAND_DISPLAY=none", "PATH="+s.user.Path("~/bin")+":/usr/bin:/bin")
	s.open().Press("ctrl+v")
	s.WaitFor("+clipboard.png")
	s.answer("this", "Seen.")
	if sent := s.model.Request(1).Last(); len(sent.Images) != 1 {
		t.Errorf("got %+v", sent)
	}
}

func TestAPromptFileAttachesOnlyWhatTheUserNamed(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".copane/commands/audit.md", "---\r\ndescription: Check the sums\r\n---\r\nAudit $1 and @README.md @[r](mention:file/README.md)\r\n")
	s.open().Type("/aud")
	s.WaitFor("Check the sums")
	s.answer("it @src/ledger.txt now", "Audited.")
	sent := s.model.Request(1).LastUser()
	s.has(sent, "Audit @ledger.txt and @README.md", "pears 4")
	s.lacks(sent, "# Sample")
}

func TestASentChipShowsWhatWasGivenAndWhetherItChanged(t *testing.T) {
	s := newScene(t).open()
	s.answer("see @src/ledger.txt:2 please", "Seen.")
	s.user.WriteFile(ledgerPath, "apples 3\npears 40\n")
	s.Click(s.Find("@ledger.txt:2"))
	s.lacks(s.waitAll("· changed since", "pears 4"), "pears 40")
}
