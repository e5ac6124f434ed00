package composer

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/session"
)

const (
	historyLength = 500
	// searchedBytes is how much of each past message a search looks at.
	searchedBytes = 8 << 10
	// summaryBytes is more of a text than any row shows.
	summaryBytes = 400
)

// history is what Up recalls, oldest first.
type history struct {
	items []past
	// back counts how far Up has gone. While it is above zero, unsent is the
	// draft that Down comes back to.
	back   int
	unsent content
}

type past struct {
	content
	// aside marks a draft that gave way to a recalled message. It is in no
	// transcript, so it is saved.
	aside bool
}

func historyOf(s *session.Session) history {
	var sent []session.Message
	for i := s.Len() - 1; i >= 0 && len(sent) < historyLength; i-- {
		if message := s.At(i); message.Role == session.User && message.Text != "" && !message.Summary {
			message.Attachments, message.Spoken = nil, false
			sent = append(sent, message)
		}
	}
	var h history
	for _, message := range slices.Backward(sent) {
		h.add(past{content: contentOf(message)})
	}
	return h
}

func (h *history) add(item past) {
	if item.blank() {
		return
	}
	if last := len(h.items) - 1; last >= 0 && h.items[last].doc.Text() == item.doc.Text() {
		h.items[last] = item
		return
	}
	h.items = append(h.items, item)
	if h.back > 0 {
		h.back++
	}
	if len(h.items) > historyLength {
		h.items = slices.Delete(h.items, 0, 1)
	}
}

// remember adds what was sent or run. Its attachments went with it, and to recall it is not to speak.
func (h *history) remember(sent content) {
	sent.attachments, sent.spoken = nil, false
	h.add(past{content: sent})
}

// settle ends a recall, as the user has made the recalled message the draft.
func (h *history) settle() {
	unsent := h.unsent
	h.back, h.unsent = 0, content{}
	unsent.attachments = nil // they stayed with the draft
	h.add(past{content: unsent, aside: true})
}

// recall shows the message so many back in the draft. Zero is the unsent draft.
func (c *Composer) recall(back int) {
	h := &c.history
	if back < 0 || back > len(h.items) || back == h.back {
		return
	}
	if h.back == 0 {
		h.unsent = c.draft.content
	}
	next := h.unsent
	if h.back = back; back == 0 {
		h.unsent = content{}
	} else {
		next = h.items[len(h.items)-back].content
		next.doc = next.doc.At(next.doc.Len())
		next.attachments = joinAttachments(h.unsent.attachments, next.attachments)
	}
	c.draft.set(next, alone)
	c.changed()
}

// A searchMenu lists the past messages that hold a query, newest first.
type searchMenu struct {
	query    string
	rows     []MenuRow
	backs    []int // for each row, how far back its message lies
	selected int
}

func (c *Composer) find(query string) {
	m := &searchMenu{query: query}
	wanted, seen := strings.ToLower(query), map[string]bool{}
	for i, item := range slices.Backward(c.history.items) {
		text := item.doc.Summary(searchedBytes)
		lower := strings.ToLower(text)
		at := strings.Index(lower, wanted)
		if at < 0 || seen[text] {
			continue
		}
		seen[text] = true
		m.rows = append(m.rows, foundRow(text, utf8.RuneCountInString(lower[:at]), utf8.RuneCountInString(wanted)))
		if m.backs = append(m.backs, len(c.history.items)-i); len(m.rows) == menuRows {
			break
		}
	}
	c.search = m
}

// foundRow shows text from shortly before a match, which is given in characters.
func foundRow(text string, start, length int) MenuRow {
	const lead = 16
	if start > 2*lead {
		text, start = "…"+string([]rune(text)[start-lead:]), lead+1
	}
	row, n := MenuRow{Text: text}, 0
	for offset := range text {
		if n >= start+length {
			break
		}
		if n++; n > start {
			row.Matched = append(row.Matched, offset)
		}
	}
	return row
}

// searchDo carries out an action that means something else during a search.
func (c *Composer) searchDo(action Action) bool {
	m := c.search
	switch action {
	case Enter, Complete:
		if c.search = nil; len(m.rows) > 0 {
			c.recall(m.backs[m.selected])
		}
	case SearchHistory:
		c.selectRow(m.selected + 1)
	case DeleteLeft:
		_, size := utf8.DecodeLastRuneInString(m.query)
		c.find(m.query[:len(m.query)-size])
	case KillWordLeft, KillToSpace:
		c.cutQuery(strings.LastIndexByte(strings.TrimRight(m.query, " "), ' ') + 1)
	case KillToLineStart:
		c.cutQuery(0)
	case Yank:
		c.find(m.query + c.killed.Text())
	case Clear:
		c.search = nil
		c.draft.set(c.draft.content, alone) // an Undo meant for this Clear must take no typing away
	case DeleteRight, KillWordRight, KillToLineEnd:
		c.search = nil
	default:
		return false
	}
	return true
}

// cutQuery kills the query from an offset on.
func (c *Composer) cutQuery(from int) {
	if query := c.search.query; from < len(query) {
		c.keep(buffer.New(query[from:], buffer.Typed), true)
		c.find(query[:from])
	}
}
