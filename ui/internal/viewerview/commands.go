package viewerview

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/viewer"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/ui/internal/pane"
)

// sideStep is how many columns a sideways key scrolls.
const sideStep = 8

// Commands implements pane.View.
func (v *View) Commands() []pane.Command {
	when := func(test func(viewer.State) bool) func() bool {
		return func() bool { return test(v.viewer.State()) }
	}
	var (
		isOpen   = when(func(s viewer.State) bool { return s.Doc != nil })
		isFile   = when(func(s viewer.State) bool { return s.Doc != nil && !s.Doc.IsPage() })
		editable = when(func(s viewer.State) bool { return s.Doc != nil && !s.Doc.IsPage() && s.Doc.Note == "" })
		markdown = when(func(s viewer.State) bool { return s.Doc != nil && s.Doc.Markdown })
		hasLines = when(func(s viewer.State) bool { return s.LastLine() > 0 })
		asSource = when(func(s viewer.State) bool { return s.LastLine() > 0 && !s.Place.Rendered })
		offered  = when(func(s viewer.State) bool { return s.Offer != "" })
		selected = when(func(s viewer.State) bool { return s.Place.Anchor != 0 })
		hasPast  = when(func(s viewer.State) bool { return s.CanGoBack })
		hasQuery = func() bool { return hasLines() && v.find.query+v.find.previous != "" }
	)
	command := func(id, title, keys, hint string, enabled func() bool, run func()) pane.Command {
		return pane.Command{ID: "viewer." + id, Title: title, Keys: strings.Fields(keys), Hint: hint, Enabled: enabled, Run: run}
	}
	motion := func(id, title, keys string, enabled func() bool, move func(int), by int) pane.Command {
		c := command(id, title, keys, "", enabled, func() { move(by) })
		c.Motion = true
		return c
	}
	return append([]pane.Command{
		command("accept", "Open what the agent offers", "o", "open offer", offered, v.viewer.AcceptOffer),
		command("ask", "Ask about the selection", "enter", "ask about it", selected, v.ask),
		command("point", "Point at the file or the selection", "@", "point", isOpen, v.point),
		command("select", "Select lines", "v", "select", hasLines, v.toggleSelection),
		command("find", "Find in the file", "/", "find", hasLines, v.openFind),
		command("next", "Next match", "n", "next", hasQuery, func() { v.findNext(false) }),
		command("previous", "Previous match", "N", "", hasQuery, func() { v.findNext(true) }),
		command("markdown", "Show Markdown rendered or as source", "m", "markdown", markdown, v.toggleRendered),
		command("copy", "Copy the line or the selection", "y", "copy", hasLines, v.copy),
		command("edit", "Open the file in your editor", "e", "edit", editable, v.edit),
		command("go_to", "Go to a line", ":", "line", hasLines, v.askForLine),
		command("back", "Back to the previous file", "b backspace", "last file", hasPast, v.back),
		command("wrap", "Wrap long lines, or scroll sideways", "w", "", asSource, v.toggleWrap),
		command("reload", "Read the file again", "r", "", isFile, v.reload),
		motion("select_up", "Select upwards", "shift+up", hasLines, v.extend, -1),
		motion("select_down", "Select downwards", "shift+down", hasLines, v.extend, 1),
		motion("left", "Scroll left", "left h", asSource, v.shift, -sideStep),
		motion("right", "Scroll right", "right l", asSource, v.shift, sideStep),
	}, pane.Motions(v.move, func() int { return max(v.height-1, 2) })...)
}

func (v *View) move(rows int) {
	jump := 0
	v.change(func(s *sheet) {
		if !v.extending && !s.Place.Rendered {
			s.Place.Anchor = 0
		}
		switch {
		case s.Place.Rendered && rows == pane.Far:
			s.setTop(s.endOf(s.last))
			v.scroll(s, 0)
		case rows == pane.Far:
			jump = viewer.End
		case rows == -pane.Far:
			jump = 1
		case s.Place.Rendered:
			v.scroll(s, rows)
		case rows == 1 || rows == -1:
			s.moveCursor(rows)
		default:
			s.turnPage(rows)
		}
	})
	if jump != 0 {
		v.viewer.GoTo(jump)
	}
}

// scroll moves the window. Rendered Markdown shows no cursor, so there it comes along.
func (v *View) scroll(s *sheet, rows int) {
	s.scroll(rows)
	s.settle()
	if s.Place.Rendered && s.Place.Anchor == 0 {
		s.Place.Cursor = s.Place.Top
	}
}

// goTo moves the cursor, and the window only if the line does not show.
func (v *View) goTo(line int) {
	showing := false
	v.change(func(s *sheet) {
		if !v.extending {
			s.Place.Anchor = 0
		}
		showing = s.Place.Top <= line && line <= s.Place.Bottom
		if showing {
			s.Place.Cursor, s.Place.Reveal = line, true
		}
	})
	if !showing {
		v.viewer.GoTo(line)
	}
}

func (v *View) askForLine() {
	v.host.Ask("Go to line", "", func(answer string) {
		line, err := strconv.Atoi(strings.ReplaceAll(strings.TrimSpace(answer), ",", ""))
		if err != nil || line < 1 {
			v.host.Fail(fmt.Errorf("%.40q is not a line number: type a number from 1 up", answer))
			return
		}
		v.showSource()
		v.goTo(line)
	})
}

// showSource leaves rendered Markdown for what works on lines.
func (v *View) showSource() {
	v.change(func(s *sheet) {
		if s.Place.Rendered {
			s.Place.Rendered, s.Place.Skip = false, 0
		}
	})
}

func (v *View) toggleRendered() {
	v.find.set("")
	v.viewer.SetRendered(!v.viewer.State().Place.Rendered)
}

func (v *View) toggleWrap() {
	v.source.wrap, v.left = !v.source.wrap, 0
	if v.source.wrap {
		v.host.Say("Long lines wrap")
	} else {
		v.host.Say("Long lines scroll sideways")
	}
}

// shift scrolls sideways, no further than the longest line that shows.
func (v *View) shift(columns int) {
	s, widest := v.currentSheet(), 0
	for line := s.Place.Top; line <= s.Place.Bottom; line++ {
		widest = max(widest, v.source.lay(line).cells)
	}
	v.left = max(min(v.left+columns, widest-(v.width-s.gutter)), 0)
}

func (v *View) toggleSelection() {
	v.showSource()
	v.change(func(s *sheet) {
		p := &s.Place
		v.extending = !v.extending
		if !v.extending {
			p.Anchor = 0
		} else if p.Anchor == 0 {
			p.Cursor = currentLine(*p)
			p.Anchor = p.Cursor
		}
	})
}

func (v *View) extend(by int) {
	v.showSource()
	v.change(func(s *sheet) {
		if s.Place.Anchor == 0 {
			s.Place.Anchor = s.Place.Cursor
		}
		s.moveCursor(by)
	})
}

func (v *View) deselect() { v.change(func(s *sheet) { s.Place.Anchor = 0 }) }

func (v *View) copy() {
	s := v.currentSheet()
	if s.last == 0 {
		return
	}
	span := s.chosen()
	v.host.Go(func() func() {
		text, err := s.Doc.Text(context.Background(), span)
		return func() {
			if err != nil {
				v.host.Fail(fmt.Errorf("nothing was copied: %w", err))
				return
			}
			v.host.Copy(text)
			v.deselect()
		}
	})
}

func (v *View) point() {
	s := v.viewer.State()
	if s.Doc == nil {
		return
	}
	span, _ := s.Place.Selection()
	v.deselect()
	v.host.Point(s.Doc.Pointer(span))
}

// ask leaves the selection in place, so that it goes with the next message.
func (v *View) ask() {
	v.extending = false
	v.host.Focus(workspace.Agent)
}

func (v *View) edit() {
	if s := v.viewer.State(); s.Doc != nil && !s.Doc.IsPage() {
		v.host.EditFile(s.Doc.Path.Abs, currentLine(s.Place))
	}
}

func (v *View) back() {
	if err := v.viewer.Back(); err != nil {
		v.host.Fail(err)
	}
}

func (v *View) reload() {
	v.host.Go(func() func() {
		v.viewer.Reload()
		return nil
	})
}
