package transcript

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
	"github.com/copane/copane/surfaces"
)

func TestCallsGoFromWaitingToRunningToTheirResults(t *testing.T) {
	c := newChat(t)
	c.ask("look around")
	c.stream("I will.")
	c.call("a.go", "b.go")
	c.shows("┃ look around", "", "I will.", "", "* look a.go", "· look b.go")
	c.answerCall("package a")
	c.shows("┃ look around", "", "I will.", "", "✓ look a.go", "* look b.go")
	c.answerCall("error: It is gone. Try another path.")
	c.call("c.go")
	c.shows("┃ look around", "", "I will.", "", "✓ look a.go", "✗ look b.go", "  It is gone.", "* look c.go")
	c.stop()
	c.has("■ look c.go")
}

func TestACardStandsInForTheCallsThatWait(t *testing.T) {
	c := newChat(t)
	c.ask("go")
	c.call("a.go", "b.go", "c.go")
	c.answerCall("fine")
	c.Waiting(true)
	c.shows("┃ go", "", "✓ look a.go")
	c.Waiting(false)
	c.shows("┃ go", "", "✓ look a.go", "* look b.go", "· look c.go")
}

func TestANoteDoesNotPartACallFromItsResult(t *testing.T) {
	c := newChat(t)
	c.ask("go")
	c.call("a.go")
	c.session.Note("A note.")
	c.has("* look a.go")
	c.answerCall("fine")
	c.shows("┃ go", "", "✓ look a.go", "", "A note.")
}

func TestTheRowsOfAResult(t *testing.T) {
	look := lookAt("a.go")
	indirect := session.ToolCall{Name: "call", Args: []byte(`{"action":"fetch","params":{"url":"u"}}`)}
	for _, test := range []struct {
		call   session.ToolCall
		result session.ToolResult
		want   string
	}{
		{look, session.ToolResult{Summary: "3 lines"}, "✓ look 3 lines"},
		{look, session.ToolResult{Masked: true}, "✓ look a.go\n  secrets masked in the result"},
		{look, session.ToolResult{Note: "One hunk was left out."}, "✓ look a.go\n  One hunk was left out."},
		{look, session.ToolResult{Background: session.BackgroundFailed}, "✗ look a.go"},
		{look, session.ToolResult{Error: numbered("fault%d ", 30)}, "✗ look a.go\n" +
			"  fault1 fault2 fault3 fault4 fault5\n  fault6 fault7 fault8 fault9 fault10…"},
		{indirect, session.ToolResult{}, "✓ fetch u"},
		{session.ToolCall{Name: "ask_user"}, session.ToolResult{Result: []byte(`["a","b"]`)}, "✓ ask_user\n┃ a, b"},
	} {
		newChat(t, called(test.call, test.result)...).shows(test.want)
	}
}

func TestAnotherCallersCallIsShownUnderItsName(t *testing.T) {
	c := newChat(t)
	call := c.session.Track("editor", "look", encode(map[string]string{"path": "a.go"}))
	c.shows("* editor: look a.go")
	call.Finish(surfaces.Result{})
	c.shows("✓ editor: look a.go")
}

func TestWhatAKillLeftUnfinishedSaysSo(t *testing.T) {
	newChat(t, called(lookAt("a.go"), session.ToolResult{})[0]).shows("■ look a.go", "  interrupted")
	newChat(t, session.Message{Role: session.Assistant, Text: "half", Partial: true}).shows("half", "", "■ stopped")
}

func TestAReplyThatBreaksOffKeepsItsText(t *testing.T) {
	c := newChat(t)
	c.ask("first")
	c.stream("half")
	c.shows("┃ first", "", "half")
	c.end(errors.New("the line dropped"))
	c.shows("┃ first", "", "half", "", "✗ the line dropped")

	c = newChat(t)
	c.ask("second")
	c.stream("half")
	c.stop()
	c.shows("┃ second", "", "half", "", "■ stopped")
}

func TestAMessageThatGotNoReplyIsMarkedNotSent(t *testing.T) {
	c := newChat(t)
	c.ask("hello")
	c.shows("┃ hello")
	c.end(errors.New("no server"))
	c.shows("┃ hello", "┃ not sent", "", "✗ no server")
}

func TestARetryReplacesTheReply(t *testing.T) {
	c := newChat(t, turns(1)...)
	c.must(c.session.Retry())
	<-c.waits
	c.stream("better.")
	c.end(nil)
	c.shows("┃ question 1?", "", "better.")
}

func TestANoticeShowsItsFirstSentenceUntilItIsOpened(t *testing.T) {
	c := newChat(t)
	c.session.Notice("The job ended. Read its output.")
	c.shows("· The job ended.")
	c.click("The job")
	c.shows("· The job ended. Read its output.")
}

func TestASummaryLeavesTheMessagesOnScreen(t *testing.T) {
	c := newChat(t, append(turns(1), session.Message{Role: session.User, Summary: true, Covers: 2, Text: "In short."})...)
	c.has("answer 1.\n\n· Compacted:")
	c.lacks("In short.")
	c.click("Compacted")
	c.has("In short.")
}

func TestALongMessageIsFolded(t *testing.T) {
	c := newChat(t, user(strings.TrimSpace(numbered("line %d.\n", 30))))
	c.rows = 40
	c.has("┃ line 11.\n┃ … 30 lines in all; click to open")
	c.click("line 1.")
	c.has("┃ line 30.")
	c.lacks("in all")
}

func TestAMessageShowsWhatWentWithIt(t *testing.T) {
	pointer := reference.Pointer{Kind: "file", ID: "src/a.go", Label: "a.go"}
	m := user("see " + pointer.Token())
	m.References = []reference.Reference{{Pointer: pointer, Masked: true}}
	m.Attachments = []session.Attachment{{Name: "log.txt", Text: "12345", Masked: true}}
	c := newChat(t, m)
	c.shows("┃ see @a.go", "┃ + log.txt 5 B", "┃ secrets masked in @a.go, log.txt")
	c.click("see")
	same(t, c.host.inspected, m.Text)
}

// panetest.Screen fails on any control character but a colour.
func TestHostileTextStaysText(t *testing.T) {
	const text = "a\x1b[2J\x1b]52;c;eA==\a\x1b[31;8mb\r\u009b\u202e\xff\t你好\nz"
	call := session.ToolCall{Name: text, Args: encode(map[string]string{"path": text})}
	result := session.ToolResult{Error: text, Note: text, Summary: text, Progress: text, Result: encode(text)}
	pointer := reference.Pointer{Kind: "file", ID: "a", Label: text}
	c := newChat(t, slices.Concat(
		[]session.Message{
			{
				Role: session.User, Text: text + pointer.Token() + text,
				Attachments: []session.Attachment{{Name: text, Masked: true}},
			},
			{Role: session.Assistant, Text: text + "\n```\n" + text, Reasoning: text, Error: text},
			{Role: session.User, Notices: []string{text}},
			{Role: session.User, Summary: true, Text: text},
			{Role: session.Assistant, Local: true, Caller: text, ToolCalls: []session.ToolCall{call}},
		},
		called(call, result),
		called(session.ToolCall{Name: "ask_user"}, session.ToolResult{Result: encode(text)}),
	)...)
	c.rows = 500
	check := func() {
		for _, c.cols = range []int{1, 2, 3, 5, 9, 60} {
			c.screen()
			for _, row := range c.Draw(c.cols, c.rows, true).Rows {
				if strings.Contains(row, "\x1b[31;8m") || c.cols == 60 && termtext.Width(row) > c.cols {
					t.Fatalf("at %d columns: %q", c.cols, row)
				}
			}
		}
	}
	check()
	c.press("g")
	for range 9 {
		c.press("enter", "j")
	}
	c.has("▾ reasoning")
	c.has(`"path"`)
	check()
}
