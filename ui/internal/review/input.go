package review

import (
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/surfaces"
	"github.com/copane/copane/ui/internal/pane"
	"github.com/copane/copane/ui/internal/theme"
)

// Commands is the key table. The legend has the hints, and the status line only the way to approve.
func (r *Review) Commands() []pane.Command {
	commands := r.table()
	for i, c := range commands {
		if c.ID != "review.apply" {
			commands[i].Hint = ""
		}
	}
	return commands
}

// table has every command with its hint. Which are enabled depends on the card.
func (r *Review) table() []pane.Command {
	waiting := pane.Subject[*draft](func() (*draft, bool) { return r.draft, r.waits(r.draft) })
	when, always := waiting.Is, waiting.Exists
	choosable := when((*draft).choosable)
	several := when(func(d *draft) bool { return len(d.rejected) > 1 })
	allowable := when(func(d *draft) bool { return len(d.card.Rules) > 0 && r.options.Allow != nil })
	commands := []pane.Command{
		{ID: "review.accept", Title: "Accept the hunk", Keys: []string{"y", "a"}, Hint: "accept", Enabled: choosable, Run: func() { r.draft.mark(false, "", 1) }},
		{ID: "review.reject", Title: "Reject the hunk", Keys: []string{"n", "r"}, Hint: "reject", Enabled: choosable, Run: func() { r.draft.mark(true, "", 1) }},
		{ID: "review.apply", Title: "Approve, with the accepted hunks", Keys: []string{"enter"}, Hint: "approve", Enabled: always, Run: r.apply},
		{ID: "review.edit", Title: "Edit the proposal", Keys: []string{"e"}, Hint: "edit", Enabled: when(func(d *draft) bool { return d.card.Editable }), Run: r.edit},
		{ID: "review.decline", Title: "Decline with a reason", Keys: []string{"d"}, Hint: "decline, say why", Enabled: always, Run: r.decline},
		{ID: "review.next", Title: "Next hunk", Keys: []string{"]", "right", "J"}, Hint: "next", Motion: true, Enabled: several, Run: func() { r.draft.move(1) }},
		{ID: "review.previous", Title: "Previous hunk", Keys: []string{"[", "left", "K"}, Motion: true, Enabled: several, Run: func() { r.draft.move(-1) }},
		{ID: "review.reject_why", Title: "Reject the hunk with a reason", Keys: []string{"w"}, Hint: "reject, say why", Enabled: choosable, Run: r.rejectWithReason},
		{ID: "review.toggle", Title: "Accept or reject the hunk, and stay on it", Keys: []string{"space"}, Enabled: choosable, Run: func() { r.draft.toggle() }},
		{ID: "review.allow", Title: "Allow this kind for the conversation", Keys: []string{"A"}, Hint: "allow in this chat", Enabled: allowable, Run: func() { r.allow(false) }},
		{ID: "review.allow_project", Title: "Allow this kind for the project", Keys: []string{"P"}, Hint: "allow in project", Enabled: allowable, Run: func() { r.allow(true) }},
		{ID: "review.reset", Title: "Go back to the agent's proposal", Keys: []string{"u"}, Hint: "start over",
			Enabled: when(func(d *draft) bool { return d.edited || d.outcome().rejections > 0 }), Run: r.reset},
	}
	return append(commands, pane.Only(always, pane.Motions(r.scroll, r.pageRows)...)...)
}

// waits reports whether d is the card that shows, and is still undecided. A
// dialog checks it when it ends, as its card may have been withdrawn meanwhile.
func (r *Review) waits(d *draft) bool { return d != nil && d == r.draft && !d.decided }

func (r *Review) decide(d *draft, decision surfaces.Decision) {
	d.decided = true
	r.options.Decide(d.card.ID, decision)
}

// ask opens a dialog whose answer counts only while the card waits.
func (r *Review) ask(title, initial string, done func(answer string)) {
	d := r.draft
	r.host.Ask(title, initial, func(answer string) {
		if r.waits(d) {
			done(answer)
		}
	})
}

func (d *draft) choosable() bool { return d.card.Editable && len(d.rejected) > 0 }

func (d *draft) move(by int) { d.view.Select(d.view.Hunk() + by) }

func (d *draft) toggle() { d.mark(!d.rejected[d.view.Hunk()], "", 0) }

func (d *draft) mark(rejected bool, reason string, then int) {
	hunk := d.view.Hunk()
	d.known = nil
	d.rejected[hunk] = rejected
	if !rejected || reason != "" {
		d.reasons[hunk] = reason
	}
	if then != 0 && hunk+then < len(d.rejected) {
		d.move(then)
	}
}

func (r *Review) rejectWithReason() {
	d, hunk := r.draft, r.draft.view.Hunk()
	r.ask("Why reject this hunk? The agent is told.", d.reasons[hunk], func(reason string) {
		d.view.Select(hunk)
		d.mark(true, strings.TrimSpace(reason), 1)
	})
}

func (r *Review) reset() {
	d, body := r.draft, pane.Paragraph("Your edits, rejections and reasons in this review are dropped.")
	r.host.Confirm("Go back to the agent's proposal?", "start over", body, func() {
		if r.waits(d) {
			d.reset()
		}
	})
}

func (r *Review) decline() {
	r.ask("Why decline? The agent is told.", "", func(reason string) { r.decide(r.draft, r.draft.decline(strings.TrimSpace(reason))) })
}

// scrollToUnread scrolls on, and reports true, while some of the text has not been shown.
func (r *Review) scrollToUnread() bool {
	if r.Seen() {
		return false
	}
	r.ScrollOn()
	r.host.Say("There is more to read before you approve.")
	return true
}

func (r *Review) apply() {
	if !r.scrollToUnread() {
		r.decide(r.draft, r.draft.outcome().decision)
	}
}

func (r *Review) edit() {
	d := r.draft
	text := d.outcome().result
	take := func(edited string) {
		switch {
		case !r.waits(d):
			r.host.Say("The request was withdrawn, so your edit was not used.")
		case d.page != nil && strings.TrimSpace(edited) == "":
			r.host.Say("That would leave nothing to run, so the proposal stands.")
		case d.page != nil && !strings.HasSuffix(text, "\n"):
			d.revise(strings.TrimRight(edited, "\r\n")) // editors end a file with a line break
		case strings.Contains(text, "\r\n"):
			d.revise(edited)
		default:
			d.revise(textfile.CRLFToLF(edited))
		}
	}
	switch {
	case d.page == nil:
		r.host.EditText(d.card.Change.Path, text, take)
	case strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }):
		r.host.EditText("command.sh", text, take) // a one-line field would alter it
	default:
		r.host.Ask("Edit, then review it again", text, take)
	}
}

func (r *Review) allow(project bool) {
	if r.scrollToUnread() {
		return
	}
	d, title := r.draft, "Allow for this conversation"
	if project {
		title = "Allow for this project"
	}
	body := func(width int) []string {
		rules, _ := textRows(strings.Join(d.card.Rules, "\n"), width)
		words := "The agent will not ask again for what these rules cover. " + wildcardNote(d.card.Rules) +
			"/permissions lists and revokes them."
		return append(append(rules, ""), termtext.Wrap(theme.Muted.Paint(words), width)...)
	}
	r.host.Confirm(title, "allow", body, func() {
		if !r.waits(d) {
			return
		}
		decision := d.outcome().decision
		pane.Try(r.host, func() error { return r.options.Allow(d.card.Rules, project) }, func() {
			if r.waits(d) {
				r.decide(d, decision)
			}
		})
	})
}

// wildcardNote says what a wildcard covers, where its text does not.
func wildcardNote(rules []string) (words string) {
	has := func(verb, wildcard string) bool {
		return slices.ContainsFunc(rules, func(rule string) bool {
			return strings.HasPrefix(rule, verb) && strings.HasSuffix(rule, wildcard)
		})
	}
	if has("run ", " *") {
		words += "* is any arguments, except options that write, force or run something else. "
	}
	if has("write ", "/**") {
		words += "** is every file under that folder, to create, change or delete. "
	}
	return words
}

func (r *Review) scroll(rows int) {
	if r.draft.page != nil {
		r.draft.page.scroll(rows)
	} else {
		r.draft.view.Scroll(rows)
	}
}

func (r *Review) pageRows() int {
	if r.draft.page != nil {
		return max(r.draft.page.height-1, 1)
	}
	return r.draft.view.Page()
}

// Mouse scrolls. Once the review has the focus, a click picks a hunk and a
// double click accepts or rejects it.
func (r *Review) Mouse(m pane.Mouse) {
	d := r.draft
	switch {
	case d == nil:
	case m.Wheel() != 0:
		r.scroll(m.Wheel())
	case !r.focused || d.page != nil:
	case m.Kind == pane.Click:
		d.view.Click(m.Y - r.bodyTop)
	case m.Kind == pane.DoubleClick && d.choosable() && d.view.Click(m.Y-r.bodyTop):
		d.toggle()
	}
}
