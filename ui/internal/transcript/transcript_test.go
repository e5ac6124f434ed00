package transcript

import (
	"fmt"
	"strings"
	"testing"

	"github.com/copane/copane/session"
	"github.com/copane/copane/ui/internal/pane"
)

func TestTheViewFollowsAStreamingReply(t *testing.T) {
	c := newChat(t, turns(10)...)
	c.ask("go on")
	for i := range 30 {
		line := fmt.Sprintf("line %d.", i)
		c.stream(line + "\n")
		if row := c.rowOf(line); row != c.rows-1 {
			t.Fatalf("the newest line is in row %d of\n%s", row, c.screen())
		}
	}
}

func TestWhatIsBeingReadStaysPutWhileTheRestGrows(t *testing.T) {
	c := newChat(t, turns(10)...)
	c.ask("go on")
	c.stream(numbered("early %d.\n\n", 20))
	c.screen()
	c.Mouse(pane.Mouse{Kind: pane.WheelUp})
	c.has("↓ end to the end")
	reading := c.screen()

	c.stream(numbered("late %d.\n\n", 20))
	c.shows(reading)
	c.call("a.go")
	c.answerCall("fine")
	c.stream("The last words.")
	c.end(nil)
	c.shows(reading)
	if !c.Reading() {
		t.Error("the view does not say that the user reads")
	}

	c.click("to the end")
	c.has("The last words.")
	c.lacks("to the end")
}

func TestScrollingDownToTheEndFollowsAgain(t *testing.T) {
	c := newChat(t, turns(10)...)
	end := c.screen()
	c.Scroll(-5)
	c.Scroll(4)
	c.has("to the end")
	c.Scroll(1)
	c.shows(end)
	c.ask("one more")
	c.has("one more")
}

func TestPagingShowsEveryMessageInBothDirections(t *testing.T) {
	c := newChat(t, turns(40)...)
	for _, direction := range []int{-1, 1} {
		seen := c.screen()
		for range 20 {
			c.Scroll(direction * c.Page())
			seen += c.screen()
		}
		for _, m := range turns(40) {
			if !strings.Contains(seen, m.Text) {
				t.Errorf("paging by %d skipped %q", direction, m.Text)
			}
		}
	}
}

func TestAResizeKeepsTheMessageAtTheTop(t *testing.T) {
	long := numbered("word%d ", 60)
	c := newChat(t, user(long), reply(long), user("read me"), reply(long), user(long), reply(long), user(long))
	c.Reveal(2)
	for _, size := range [][2]int{{40, 12}, {20, 30}, {90, 5}, {40, 12}} {
		c.cols, c.rows = size[0], size[1]
		if row := c.rowOf("read me"); row != 1 {
			t.Errorf("at %v it is in row %d", size, row)
		}
	}
}

func TestAResizeKeepsThePlaceInALongParagraph(t *testing.T) {
	c := newChat(t, append([]session.Message{reply(numbered("w%03d ", 200))}, turns(10)...)...)
	c.Scroll(-pane.Far)
	c.Scroll(17)
	word := strings.Fields(c.screen())[0]
	for _, c.cols = range []int{80, 40, 22, 120} {
		if row := c.rowOf(word); row >= c.rows/2 {
			t.Errorf("at %d columns %s is in row %d", c.cols, word, row)
		}
	}
}

func TestAResizeKeepsFollowingTheEnd(t *testing.T) {
	c := newChat(t, append(turns(10), reply(numbered("word%d ", 60)))...)
	for _, size := range [][2]int{{20, 5}, {90, 20}} {
		c.cols, c.rows = size[0], size[1]
		if row := c.rowOf("word60"); row != c.rows-1 {
			t.Errorf("at %v the end is in row %d", size, row)
		}
	}
}

func TestTheAgentsScrollingIsNotTheUsersReading(t *testing.T) {
	c := newChat(t, turns(20)...)
	c.Reveal(4)
	if c.rowOf("question 3?") != 1 || c.Reading() || !c.Detached() {
		t.Errorf("reading is %t in\n%s", c.Reading(), c.screen())
	}
	c.Choose(9)
	c.marks("answer 5.")
	if !c.Reading() {
		t.Error("a message that the user chose is not being read")
	}
}

func TestOnlyWhatShowsIsLaidOut(t *testing.T) {
	c := newChat(t, turns(5000)...)
	c.has("answer 5000.")
	if len(c.entries) > c.rows {
		t.Errorf("%d messages were laid out for %d rows", len(c.entries), c.rows)
	}
	for range 100 {
		c.press("pgup")
	}
	if len(c.entries) > keptEntries {
		t.Errorf("%d messages are kept after scrolling", len(c.entries))
	}
}

// Rows that were not laid out again are the same memory as in the frame before.
func TestADeltaLaysOutOnlyWhatIsNew(t *testing.T) {
	c := newChat(t, append(turns(5), called(lookAt("a.go"), session.ToolResult{})...)...)
	c.rows = 200
	c.ask("go on")
	c.stream(numbered("paragraph %d\n\n", 40) + "the last")
	seen := map[*string]bool{}
	laidOut := func() (blocks int) {
		c.screen()
		for _, s := range c.shown {
			if s.block > 0 && s.row == 0 && !seen[&c.block(s)[0]] {
				seen[&c.block(s)[0]] = true
				blocks++
			}
		}
		return blocks
	}
	if first, second := laidOut(), laidOut(); first != 53 || second != 0 {
		t.Fatalf("the first frame laid out %d blocks, and one without a change %d", first, second)
	}
	for range 20 {
		c.stream(" word")
		if n := laidOut(); n != 1 {
			t.Fatalf("a word laid out %d blocks", n)
		}
	}
}
