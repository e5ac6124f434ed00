// Package composer holds what the user is about to say: the draft, its @ and /
// menus, and the queue of turns that wait. It is state only. A view feeds it
// text and actions, and draws its View and Layout.
//
// One goroutine owns a [Composer]. It runs what [Options.Post] is given, and
// calls [Composer.Tick] after each event of the session.
//
// Its API may change in any release.
package composer

import (
	"context"
	"strings"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// longestOffer is in bytes.
const longestOffer = 20_000

// Options configure a composer.
type Options struct {
	// Session is where the messages go.
	Session *session.Session
	// Sources fill the @ menu, in this order, and read what is pointed at. An
	// empty menu names the kind of each but the first, as a query that lists it.
	Sources []reference.Source
	// Expand turns each typed @path into a token. It runs in the background.
	Expand func(string) string
	// Attacher checks attachments against limits, and reads images that are pointed at.
	Attacher Attacher
	// Room says how many bytes of text a message may hold, so that a long file can go whole.
	// It runs in the background, and only for a reference that was clipped.
	Room func(context.Context) (bytes int, known bool)
	// OnPoint hears of each thing that the user points at.
	OnPoint func(reference.Pointer)
	// Commands lists what / offers. Of two with one name, the first wins.
	Commands func() []Command
	// Shell runs a draft that starts with "!", given without that mark.
	Shell func(line string)
	// Post runs a function later, in order, on the goroutine that owns the
	// composer. It is only ever called from other goroutines.
	Post func(func())
	// OnChange hears that Save would return something new.
	OnChange func()
}

// A Composer is used from one goroutine, and none of its methods waits for a source.
type Composer struct {
	options Options
	ctx     context.Context
	close   context.CancelFunc

	draft   editor
	killed  buffer.Doc // what the last kills removed
	history history
	queue   queue
	uploads uploads
	offer   string
	notice  string

	// At most one menu is open.
	mention *mentionMenu
	slash   *slashMenu
	search  *searchMenu

	last     Action // the input before this one, if that was an action
	goal     int    // the column that Up and Down keep to
	width    int    // of the last Layout
	replayed []heldInput
}

// A heldInput waits behind an Enter that cannot be carried out yet.
type heldInput struct {
	action Action
	apply  func()
}

// New returns an empty composer whose history holds the session's messages.
func New(options Options) *Composer {
	c := &Composer{options: options, width: 80}
	c.ctx, c.close = context.WithCancel(context.Background())
	c.queue.ended, c.history = options.Session.Status().Ended, historyOf(options.Session)
	return c
}

// Inherit lets Yank put back what was cut in the composer that this one replaces.
func (c *Composer) Inherit(old *Composer) { c.killed = old.killed }

// Close ends the searches and reads that are under way. Save still works.
func (c *Composer) Close() {
	c.close()
	c.dropUploads()
	c.closeMenu()
	c.replay()
	c.queue.abandon()
}

// Text returns what is being edited, with tokens and folded pastes in full.
func (c *Composer) Text() string { return c.editor().doc.Text() }

// Insert puts text at the caret as if the user had typed it, so it can attach
// files and run commands. Text from anyone else goes through Offer.
func (c *Composer) Insert(text string) {
	c.input(noAction, func() {
		if c.search != nil {
			c.find(c.search.query + text)
			return
		}
		c.edit(c.editor().doc.Insert(buffer.New(text, buffer.Typed)), typing(text))
		c.followCaret()
	})
}

// Paste puts pasted text at the caret, folded if it is long. It opens no menu.
func (c *Composer) Paste(text string) {
	c.input(noAction, func() {
		if c.search != nil {
			first, _, _ := strings.Cut(text[:min(len(text), summaryBytes)], "\n")
			c.find(c.search.query + strings.TrimSpace(first))
			return
		}
		c.edit(c.editor().doc.Insert(buffer.Pasted(text)), alone)
		if c.mention != nil || c.slash != nil {
			c.followCaret()
		}
	})
}

// Dictate puts transcribed speech at the caret, and marks the message as spoken.
// Nothing in it can attach a file or run a command.
func (c *Composer) Dictate(text string) {
	c.input(noAction, func() {
		c.closeMenu()
		next := c.editor().content
		before, after := next.doc.Text()[:next.doc.Caret()], next.doc.Text()[next.doc.Caret():]
		if strings.TrimRight(before, " \t\n") == before && before != "" {
			text = " " + text
		}
		if strings.TrimLeft(after, " \t\n.,;:!?") == after && after != "" {
			text += " "
		}
		next.doc, next.spoken = next.doc.Insert(buffer.New(text, buffer.Quoted)), true
		c.change(next, alone)
	})
}

// Rewrite replaces what Text returned as before with what an editor made of it.
// If that text has changed meanwhile, the result is added to it instead.
func (c *Composer) Rewrite(before, after string) {
	c.input(noAction, func() {
		c.closeMenu()
		if !strings.HasSuffix(before, "\n") {
			after = strings.TrimRight(after, "\r\n") // editors end the last line
		}
		if doc := c.editor().doc; doc.Text() == before {
			c.edit(doc.Rewrite(after), alone)
		} else {
			c.edit(doc.Append(buffer.New(after, buffer.Quoted)), alone)
		}
	})
}

// Point takes a snapshot of p, and puts its token at the caret unless the text has it.
func (c *Composer) Point(p reference.Pointer) {
	c.input(noAction, func() {
		c.closeMenu()
		doc := c.editor().doc
		if !doc.HasChip(p.Key()) {
			doc = doc.PutToken(doc.Caret(), doc.Caret(), p)
		}
		c.stage(doc, p)
	})
}

// Recall puts a sent message before the draft, with its references and attachments.
func (c *Composer) Recall(message session.Message) {
	c.closeMenu()
	c.leaveQueue()
	c.change(contentOf(message).then(c.draft.content), alone)
}

// Offer shows an agent's draft, for the user to take or dismiss, in place of
// any earlier one. Nothing in it can attach a file or run a command. It reports
// false for blank text or more than 20,000 bytes, whatever the user has typed.
func (c *Composer) Offer(text string) bool {
	if text = strings.TrimSpace(text); text == "" || len(text) > longestOffer {
		return false
	}
	c.offer = text
	return true
}

func (c *Composer) takeOffer() {
	c.edit(c.editor().doc.Append(buffer.New(c.offer, buffer.Offered)), alone)
	c.offer = ""
}

// input applies one thing that the user did. Behind an Enter that waits for the
// menu or a file it waits too, so that fast typing comes out as slow typing would.
func (c *Composer) input(action Action, apply func()) {
	if c.uploads.held != noAction || c.mention != nil && c.mention.held != noAction {
		c.replayed = append(c.replayed, heldInput{action, apply})
		return
	}
	c.notice = ""
	apply()
	c.last = action
}

// replay applies the input that waited.
func (c *Composer) replay() {
	waiting := c.replayed
	c.replayed = nil
	for _, held := range waiting {
		c.input(held.action, held.apply)
	}
}

// editor returns what the keys act on: the queue entry being edited, or else the draft.
func (c *Composer) editor() *editor {
	if c.queue.editing != nil {
		return &c.queue.editing.editor
	}
	return &c.draft
}

func (c *Composer) edit(doc buffer.Doc, run editRun) {
	next := c.editor().content
	next.doc = doc
	c.change(next, run)
}

func (c *Composer) change(next content, run editRun) {
	next.spoken = next.spoken && next.doc.Len() > 0
	c.editor().set(next, run)
	if c.queue.editing == nil {
		c.history.settle()
	}
	c.changed()
}

func (c *Composer) changed() { c.options.OnChange() }

// post runs fn on the owner's goroutine, unless ctx has ended by then.
func (c *Composer) post(ctx context.Context, fn func()) {
	if ctx.Err() != nil {
		return
	}
	c.options.Post(func() {
		if ctx.Err() == nil {
			fn()
		}
	})
}
