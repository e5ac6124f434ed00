package composer

import (
	"cmp"
	"slices"

	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

// mostChips bounds the references that a View lists.
const mostChips = 50

// A View is everything around the text. Its strings may come from anywhere, so
// they need cleaning before they reach a terminal.
type View struct {
	Menu   *Menu // nil when none is open
	Queue  Queue
	Chips  []Chip
	Offer  string // an agent's draft that waits to be taken
	Notice string // why the last input did not work, or a file was refused
}

// A Mode says what the text is, and so what Enter does with it.
type Mode int

// The modes.
const (
	ModeWriting   Mode = iota // a message that goes at once
	ModeQueueing              // one that waits for the running turn
	ModeResuming              // none, and the queue is paused
	ModeEditing               // an entry of the queue
	ModePicking               // a menu has rows
	ModeCommand               // a /command
	ModeShell                 // a !command
	ModeSearching             // a query for history
)

// A Menu is the list for @, / or a search of history.
type Menu struct {
	Rows     []MenuRow
	Selected int
	Notes    []string // about sources that are slow, failed or out of sight
	Preview  []string // of the selected row, once it has been read
}

// A MenuRow is one choice. Only the @ menu's rows have a Group, and a preview.
type MenuRow struct {
	Group, Text, Detail string
	Matched             []int // byte offsets in Text
	Descends            bool  // Complete lists what lies inside
}

// A Queue says how the messages that wait stand. [Composer.Entry] gives each,
// so that a frame costs only those that it shows.
type Queue struct {
	Len     int
	Editing int  // the index of the entry being edited, or -1
	Paused  bool // some entry waits to be resumed
}

// An Entry is a message in the queue.
type Entry struct {
	Text        string // its start, on one line
	Attachments int
	State       EntryState
}

// An EntryState says when an entry will go.
type EntryState int

// The states.
const (
	EntryWaiting  EntryState = iota // after the turns before it
	EntryPaused                     // once the queue is resumed
	EntryEditing                    // not while it is edited
	EntryReading                    // as soon as its references are read
	EntrySteering                   // at the running turn's next step
)

// A Chip is a reference or an attachment that would travel with the text.
type Chip struct {
	Label           string
	State           ChipState
	Size            int  // tokens of a reference, bytes of an attachment
	Masked, Clipped bool // as in [reference.Reference]
	key             string
}

// A ChipState says what a chip holds.
type ChipState int

// The states.
const (
	ChipReady      ChipState = iota // a token with its value
	ChipLoading                     // one that is being read
	ChipFailed                      // one that could not be
	ChipPointer                     // a token without a value
	ChipAttachment                  // a file
	ChipReading                     // a file that is not yet attached
	ChipMedia                       // a token that travels as an attachment
)

// View returns what there is to draw besides the text.
func (c *Composer) View() View {
	view := View{Menu: c.menu(), Chips: c.editor().chips(), Offer: c.offer, Notice: c.uploads.notices(c.notice)}
	for _, upload := range c.uploads.waiting {
		view.Chips = append(view.Chips, Chip{Label: upload.Name, State: ChipReading})
	}
	q := &c.queue
	view.Queue = Queue{Len: len(q.entries), Editing: -1}
	if q.editing != nil {
		view.Queue.Editing = slices.Index(q.entries, q.editing)
	}
	view.Queue.Paused = q.paused && slices.ContainsFunc(q.entries, func(e *entry) bool { return q.stateOf(e) == EntryPaused })
	return view
}

// Entry returns an entry of the queue, or the zero one if there is none at i.
func (c *Composer) Entry(i int) Entry {
	if i < 0 || i >= len(c.queue.entries) {
		return Entry{}
	}
	e := c.queue.entries[i]
	return Entry{e.doc.Summary(summaryBytes), len(e.attachments), c.queue.stateOf(e)}
}

// Mode says what Enter would do now.
func (c *Composer) Mode() Mode {
	switch mode := c.mode(); {
	case mode != ModeSearching && (c.slash != nil || c.mention != nil && !c.mention.unmatched):
		return ModePicking
	case mode != ModeWriting:
		return mode
	case c.queue.paused && c.draft.blank():
		return ModeResuming
	case c.options.Session.Status().Running && !c.queue.stopping:
		return ModeQueueing
	}
	return ModeWriting
}

// mode is Mode as far as the text alone decides it.
func (c *Composer) mode() Mode {
	_, shell := c.shellLine()
	_, _, command := c.commandLine()
	switch {
	case c.search != nil:
		return ModeSearching
	case c.queue.editing != nil:
		return ModeEditing
	case shell:
		return ModeShell
	case command:
		return ModeCommand
	}
	return ModeWriting
}

func (q *queue) stateOf(e *entry) EntryState {
	switch {
	case e == q.editing:
		return EntryEditing
	case e.steer:
		return EntrySteering
	case e == q.reading:
		return EntryReading
	case q.paused && !e.urgent:
		return EntryPaused
	}
	return EntryWaiting
}

func (t content) chips() []Chip {
	var chips []Chip
	index := map[string]int{}
	for _, token := range t.doc.Tokens() {
		chip := chipOf(token.Pointer, t.snapshotOf(token))
		if i, seen := index[chip.key]; !seen {
			index[chip.key], chips = len(chips), append(chips, chip)
		} else if chip.State != ChipPointer {
			chips[i] = chip
		}
		if len(chips) == mostChips {
			break
		}
	}
	for _, file := range t.attachments {
		chips = append(chips, Chip{Label: file.Name, State: ChipAttachment, Size: size(file)})
	}
	return chips
}

// size is the bytes of an attachment that a model is sent.
func size(file session.Attachment) int { return cmp.Or(len(file.Data), len(file.Text)) }

func chipOf(p reference.Pointer, s *snapshot) Chip {
	chip := Chip{Label: cmp.Or(p.Label, p.ID), key: p.Key()}
	switch {
	case s == nil:
		chip.State = ChipPointer
	case s.failed:
		chip.State = ChipFailed
	case !wasRead(s.Reference):
		chip.State = ChipLoading
	case s.bytes > 0:
		chip.State, chip.Size = ChipMedia, s.bytes
	case s.Value == nil:
		chip.State, chip.Masked = ChipPointer, s.Masked
	default:
		chip.Size, chip.Masked, chip.Clipped = units.Tokens(*s.Value), s.Masked, s.Clipped
	}
	return chip
}

// PickRow picks a row of the View's menu.
func (c *Composer) PickRow(row int) {
	c.input(noAction, func() {
		if menu := c.menu(); menu != nil && row >= 0 && row < len(menu.Rows) {
			c.selectRow(row)
			c.menuDo(Enter)
		}
	})
}

// EditEntry opens an entry of the queue.
func (c *Composer) EditEntry(i int) {
	c.input(noAction, func() {
		if i >= 0 && i < len(c.queue.entries) {
			c.closeMenu()
			c.open(c.queue.entries[i])
			c.advance()
			c.changed()
		}
	})
}

// RemoveChip removes one of the View's chips: an attachment, or a reference's tokens.
func (c *Composer) RemoveChip(i int) {
	defer c.replay()
	c.dropEnter()
	c.input(noAction, func() {
		e := c.editor()
		chips := e.chips()
		if i < 0 || i >= len(chips)+len(c.uploads.waiting) {
			return
		}
		c.closeMenu()
		switch {
		case i >= len(chips):
			c.endUpload(i - len(chips))
		case chips[i].State == ChipAttachment:
			c.detach(i - len(chips) + len(e.attachments))
		default:
			c.edit(e.doc.RemoveTokens(chips[i].key), alone)
		}
	})
}

func (c *Composer) detachLast() {
	if n := len(c.uploads.waiting); n > 0 {
		c.endUpload(n - 1)
	} else {
		c.detach(len(c.editor().attachments) - 1)
	}
}

func (c *Composer) detach(i int) {
	next := c.editor().content
	next.attachments = slices.Delete(slices.Clone(next.attachments), i, i+1)
	c.change(next, alone)
}
