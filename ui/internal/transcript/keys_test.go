package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/internal/panes/agent"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// worked is a turn with reasoning, a call and a reply, browsed from its end.
func worked(t *testing.T) *chat {
	call := called(lookAt("a.go"), session.ToolResult{Result: encode("package a\n")})
	call[0].Reasoning = "Let me think."
	c := newChat(t, user("what is it?"), call[0], call[1], reply("It is **Go**."))
	c.rows = 20
	c.Enter()
	return c
}

func TestBrowsingVisitsEveryItemInOrder(t *testing.T) {
	c := newChat(t, turns(15)...)
	c.Enter()
	for i := 15; i > 0; i-- {
		for _, text := range []string{fmt.Sprintf("answer %d.", i), fmt.Sprintf("┃ question %d?", i)} {
			c.reach("k", text)
		}
	}
	for i := 1; i <= 15; i++ {
		for _, text := range []string{fmt.Sprintf("┃ question %d?", i), fmt.Sprintf("answer %d.", i)} {
			c.reach("j", text)
		}
	}
	c.press("g")
	c.marks("┃ question 1?")
	c.press("G")
	c.marks("answer 15.")
}

// reach presses a key until text is marked. At the edge of the view, a press scrolls and does not move.
func (c *chat) reach(key, text string) {
	c.t.Helper()
	for range 3 {
		if !strings.Contains(c.browsed(), "▌"+text) {
			c.press(key)
		}
	}
	c.marks(text)
}

func TestBrowsingScrollsThroughAnItemThatIsTallerThanTheView(t *testing.T) {
	c := newChat(t, user("list"), reply(numbered("line %d.\n", 40)), user("thanks"))
	c.press("g")
	seen := ""
	for range 20 {
		c.press("j")
		seen += c.screen()
	}
	for line := range strings.Lines(numbered("line %d.\n", 40)) {
		if !strings.Contains(seen, line) {
			t.Errorf("%q was skipped", line)
		}
	}
	c.marks("┃ thanks")
}

func TestEnterOpensAndFolds(t *testing.T) {
	c := worked(t)
	folded := c.screen()
	c.press("k", "enter", "k", "enter")
	c.shows("┃ what is it?", "", "▾ reasoning · 13 B", "│ Let me think.", "",
		"✓ look a.go", "│ {", `│   "path": "a.go"`, "│ }", "│ package a", "", "It is Go.")
	c.press("enter", "j", "enter")
	c.shows(folded)
}

func TestAnOpenedCallStaysInItsRow(t *testing.T) {
	c := newChat(t, append(turns(10), called(lookAt("a.go"), session.ToolResult{Result: encode(numbered("%d\n", 50))})...)...)
	c.ask("next")
	row := c.rowOf("look a.go")
	c.click("look a.go")
	c.has("│ {")
	if now := c.rowOf("look a.go"); now != row {
		t.Errorf("it moved from row %d to %d", row, now)
	}
}

func TestCopyGivesTheSourceOfEachItem(t *testing.T) {
	c := worked(t)
	c.press("y", "k", "y", "k", "y", "k", "y")
	same(t, c.host.Copied, "It is **Go**.", "package a", "Let me think.", "what is it?")
}

func TestCopyCodeAsksWhichOnlyIfThereAreSeveral(t *testing.T) {
	c := newChat(t, reply("```go\n\tx := 1\n```"), reply("```\none\n```\nor\n```\ntwo\n```"))
	c.Enter()
	c.press("c")
	same(t, c.host.options, "one", "two")
	c.host.pick(1)
	c.press("k", "c")
	same(t, c.host.Copied, "two", "\tx := 1")
}

func TestCopyCodeFindsAnyFencedBlock(t *testing.T) {
	c := newChat(t, user("```\nmine\n```"), reply("~~~\ntildes\n~~~"))
	c.Enter()
	c.press("c", "k", "c")
	same(t, c.host.Copied, "tildes", "mine")
}

func TestCopyLastFindsTheNewestReplyOrCode(t *testing.T) {
	const last = "A fence is ``` on a line."
	c := newChat(t, reply("```\nold\n```"), reply("~~~\nnew\n~~~"), reply(last), user("```\nmine\n```"))
	if !c.CopyLast(false) || !c.CopyLast(true) {
		t.Error("nothing was found")
	}
	same(t, c.host.Copied, last, "new")
	if newChat(t, user("hello")).CopyLast(false) || newChat(t, turns(1)...).CopyLast(true) {
		t.Error("something was found where there is nothing")
	}
}

// selection is the rows from the one with first to the one with last, as a drag across them gives them.
func (c *chat) selection(first, last string) (row int, text string) {
	c.t.Helper()
	row = c.rowOf(first)
	return row, strings.Join(strings.Split(c.browsed(), "\n")[row:c.rowOf(last)+1], "\n")
}

func TestUnwrapGivesAWrappedLineBackWhole(t *testing.T) {
	const command = "curl --silent --output=résumé.json\t--header 'Accept: application/json' localhost/end"
	for _, m := range []session.Message{user(command), reply("Run:\n```sh\n" + command + "\n```")} {
		c := newChat(t, m)
		row, selected := c.selection("curl", "/end")
		if got := c.Unwrap(row, selected); got != command || !strings.Contains(selected, "\n") {
			t.Errorf("%q gives %q", selected, got)
		}
	}
}

func TestUnwrapLeavesWhatItCannotPlace(t *testing.T) {
	c := newChat(t, reply("It is **very** good. Say setup, or set up."))
	for _, selected := range []string{" ", "is very good", "set up"} {
		for _, row := range []int{-1, c.rowOf("very"), 99} {
			if got := c.Unwrap(row, selected); got != selected {
				t.Errorf("%q in row %d gives %q", selected, row, got)
			}
		}
	}
}

func TestUnwrapDoesNotGiveTheSameCodeIndentedOtherwise(t *testing.T) {
	const wrong, right = "if a:\nb()", "if a:\n    b()"
	c := newChat(t, reply("```\n"+wrong+"\n```\nshould be\n```\n"+right+"\n```"))
	c.rows = 20
	row := c.rowOf("    b()") - 1
	selected := strings.Join(strings.Split(c.browsed(), "\n")[row:row+2], "\n")
	if got := c.Unwrap(row, selected); got != selected {
		t.Errorf("%q gives %q", selected, got)
	}
}

func TestPointingNamesTheChosenMessage(t *testing.T) {
	c := worked(t)
	c.press("@", "g", "@")
	same(t, c.host.Pointers, agent.PointAt(3), agent.PointAt(0))
}

func TestAWidgetTakesItsClicksAndIsPointedAt(t *testing.T) {
	shown := session.ToolResult{Result: encode(map[string]string{"widget_id": "w1"})}
	c := newChat(t, called(session.ToolCall{Name: "show_widget"}, shown)...)
	c.shows("✓ show_widget", "w1 top", "w1 bottom")
	c.click("w1 bottom")
	c.Enter()
	c.press("enter", "@")
	same(t, c.widgets.events, "click w1 at 2,1", "open w1")
	same(t, c.host.Pointers, reference.Pointer{Kind: "widget", ID: "w1"})
}

func TestOnlyTheUsersMessageCanBeEdited(t *testing.T) {
	c := worked(t)
	c.press("e")
	if c.host.Dialog != nil {
		t.Fatal("a reply can be edited")
	}
	c.press("g", "e")
	same(t, c.host.edits)
	c.host.Answer("")
	same(t, c.host.edits, 0)
}

func TestAForkKeepsACallWithItsResult(t *testing.T) {
	c := worked(t)
	for _, key := range []string{"G", "k", "g"} {
		c.press(key, "f")
		c.host.Answer("")
	}
	same(t, c.host.forks, 4, 3, 1)
}

func TestAForkIsRefusedIfItsMessageWasReplacedMeanwhile(t *testing.T) {
	c := newChat(t, turns(1)...)
	c.Enter()
	c.press("f")
	c.must(c.session.Retry())
	<-c.waits
	c.stream("better.")
	c.end(nil)
	c.host.Answer("")
	same(t, c.host.forks)
	same(t, c.host.Said, "The conversation has changed. Choose the message again.")
}

func TestKeysDoNothingInAnEmptyConversation(t *testing.T) {
	c := newChat(t)
	c.Enter()
	c.press("j", "k", "g", "G", "pgup", "enter", "y", "c", "@", "e", "f")
	if len(c.host.Copied)+len(c.host.Pointers)+len(c.host.Said) > 0 || c.host.Dialog != nil {
		t.Errorf("got %+v", c.host.Host)
	}
}
