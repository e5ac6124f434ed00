package composer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/copane/copane/composer/internal/buffer"
	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/reference"
)

const (
	// A source that takes longer than slowSearch is shown as loading.
	slowSearch = 150 * time.Millisecond
	// Enter waits for the sources no longer than pickTimeout.
	pickTimeout = 500 * time.Millisecond

	// When several sources match, each gets few rows, so that all are visible. The last source, and one that the query
	// names, are not limited.
	firstGroupRows = 6
	laterGroupRows = 3
)

// A mentionMenu is the @ menu. A source's rows stay until it answers the next
// query, so that nothing flickers, but they are picked only if the user chose one.
type mentionMenu struct {
	at        int // offset of the @
	query     string
	descended string // the query that Complete last wrote
	groups    []group
	rows      []hit
	selected  int
	chosen    bool // the user moved the selection since the query changed
	slow      bool
	unmatched bool // the last query to be answered in full matched nothing

	held   Action // Enter or Complete, waiting for the answer
	timer  *time.Timer
	waited bool // pickTimeout has passed for this query

	ctx     context.Context // ends with the query
	cancel  context.CancelFunc
	preview preview
}

// A group is what one source has answered.
type group struct {
	source reference.Source
	found  []reference.Candidate
	fresh  bool // found answers the present query
	done   bool
	err    error
}

type hit struct {
	reference.Candidate
	group int
}

// name is the query that names a candidate in full.
func name(c reference.Candidate) string {
	if c.Path != "" {
		return c.ID + "#" + c.Path
	}
	return c.ID
}

// stem is a query up to its last space, or "".
func stem(query string) string { return query[:strings.LastIndexByte(query, ' ')+1] }

func folded(text string) string { return norm.NFC.String(strings.ToLower(text)) }

// admits reports whether a row can match the query. If the query holds a space, the row's name must start with the text
// up to it, as the rest may be the user's sentence going on.
func (m *mentionMenu) admits(c reference.Candidate, query string) bool {
	return strings.HasPrefix(m.descended, stem(query)) ||
		strings.HasPrefix(folded(cmp.Or(c.Descend, name(c))), folded(stem(query)))
}

// continues reports whether the menu stays open for text that may hold spaces.
func (m *mentionMenu) continues(doc buffer.Doc) bool {
	if m.at >= doc.Caret() || doc.Text()[m.at] != '@' || !doc.IsTyped(m.at, doc.Caret()) {
		return false
	}
	query := doc.Text()[m.at+1 : doc.Caret()]
	if strings.ContainsAny(query, "\n\t") || stem(query) == "" || query[0] == ' ' {
		return false
	}
	return strings.HasPrefix(m.descended, stem(query)) || m.descended != "" && !m.answered() ||
		slices.ContainsFunc(m.rows, func(h hit) bool { return m.admits(h.Candidate, query) })
}

func (m *mentionMenu) answered() bool { return allDone(m.groups) }

func allDone(groups []group) bool {
	return !slices.ContainsFunc(groups, func(g group) bool { return !g.done })
}

func (m *mentionMenu) end() {
	m.cancel()
	m.preview.end()
	m.release()
}

func (m *mentionMenu) release() {
	if m.timer != nil {
		m.timer.Stop()
	}
	m.held, m.timer = noAction, nil
}

func (c *Composer) followMention() {
	doc, m := c.editor().doc, c.mention
	at := doc.Mention()
	if m != nil && m.continues(doc) {
		at = m.at
	}
	if _, shell := c.shellLine(); at < 0 || shell {
		c.closeMenu()
		return
	}
	if m == nil || m.at != at {
		c.closeMenu()
		m = &mentionMenu{at: at, cancel: func() {}}
		for _, source := range c.options.Sources {
			m.groups = append(m.groups, group{source: source})
		}
		c.mention = m
	}
	c.ask(m, strings.Clone(doc.Text()[at+1:doc.Caret()]))
}

// ask sends a query to every source at once.
func (c *Composer) ask(m *mentionMenu, query string) {
	m.cancel()
	ctx, cancel := context.WithCancel(c.ctx)
	m.slow = m.slow && !m.answered()
	m.query, m.chosen, m.waited, m.ctx = query, false, false, ctx
	slow := crash.After(slowSearch, func() { c.post(ctx, func() { m.slow = true }) })
	m.cancel = func() { cancel(); slow.Stop() }
	for i, source := range c.options.Sources {
		g := &m.groups[i]
		g.fresh, g.done = false, false
		crash.Go(func() {
			err := search(ctx, source, query, func(found []reference.Candidate) {
				found = slices.Clone(found[:min(len(found), menuRows)])
				c.post(ctx, func() {
					g.found, g.fresh, g.err = found, true, nil
					c.answer(m)
				})
			})
			c.post(ctx, func() {
				if !g.fresh {
					g.found = nil
				}
				g.fresh, g.done, g.err = true, true, err
				c.answer(m)
			})
		})
	}
	m.arrange()
}

func (c *Composer) answer(m *mentionMenu) {
	m.arrange()
	c.preview()
	if m.held != noAction {
		c.resolveHeld()
		c.replay()
	} else if m.unmatched && !strings.HasPrefix(m.descended, stem(m.query)) {
		c.closeMenu()
	}
}

// arrange lists the groups' rows, and selects the user's choice, else the row
// that the query names in full, else the first.
func (m *mentionMenu) arrange() {
	wanted := func(h hit) bool { return name(h.Candidate) == m.query || h.Descend == m.query && m.query != "" }
	if m.chosen && m.selected < len(m.rows) {
		key := m.rows[m.selected].Key()
		wanted = func(h hit) bool { return h.Key() == key }
	}
	var lists [][]hit
	for i, g := range m.groups {
		var list []hit
		for _, candidate := range g.found {
			if m.admits(candidate, m.query) {
				list = append(list, hit{candidate, i})
			}
		}
		if len(list) > 0 {
			lists = append(lists, list)
		}
	}
	m.rows = nil
	limit := firstGroupRows
	for n, list := range lists {
		whole := n == len(lists)-1 || asksFor(m.query, m.groups[list[0].group].source)
		for i, h := range list {
			if i < limit || whole || wanted(h) {
				m.rows = append(m.rows, h)
			}
		}
		limit = laterGroupRows
	}
	m.selected = slices.IndexFunc(m.rows, wanted)
	m.chosen, m.selected = m.chosen && m.selected >= 0, max(m.selected, 0)
	m.unmatched = len(m.rows) == 0 && (m.unmatched || m.answered())
}

// pickable reports whether the selected row is the one that the user means: it
// was chosen, or it answers the query and nothing may yet outrank it.
func (m *mentionMenu) pickable() bool {
	if len(m.rows) == 0 || m.chosen {
		return m.chosen
	}
	i := m.rows[m.selected].group
	// Once a search counts as slow, its rows were on screen when the key was pressed.
	seen := m.slow && m.timer == nil
	return m.groups[i].fresh && (seen || m.waited || allDone(m.groups[:i+1]))
}

// resolveHeld carries out the held Enter or Complete if it can, or else starts the timeout.
func (c *Composer) resolveHeld() {
	m := c.mention
	action := m.held
	switch {
	case m.pickable():
		m.release()
		c.pickMention(m, action == Complete)
	case m.answered() || m.waited:
		m.release()
		if action == Enter {
			c.closeMenu()
			c.submit(false)
		}
	case m.timer == nil:
		ctx := m.ctx
		m.timer = crash.After(pickTimeout, func() { c.post(ctx, func() { c.onPickTimeout(m) }) })
	}
}

// onPickTimeout picks the best row so far. It never sends, as the user no longer expects that.
func (c *Composer) onPickTimeout(m *mentionMenu) {
	if m.held == noAction {
		return
	}
	m.waited = true
	if m.pickable() {
		c.resolveHeld()
	} else {
		m.release()
		c.notice = "Still searching, so nothing was picked or sent. Send again to go without."
	}
	c.replay()
}

func (c *Composer) pickMention(m *mentionMenu, descend bool) {
	row, doc := m.rows[m.selected], c.editor().doc
	if descend && row.Descend != "" && row.Descend != m.query {
		m.descended = row.Descend
		c.edit(doc.Replace(m.at+1, doc.Caret(), buffer.New(row.Descend, buffer.Typed)), alone)
		c.followMention()
		return
	}
	c.closeMenu()
	c.stage(doc.PutToken(m.at, doc.Caret(), row.Pointer), row.Pointer)
}
