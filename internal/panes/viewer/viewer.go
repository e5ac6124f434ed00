// Package viewer is the state of the Viewer pane: the open file or web page,
// the user's place in it, and the actions that read and show them.
//
// A small file is held whole. Of a large one, only a window of lines around the
// user's place is in memory, which a goroutine keeps filled.
package viewer

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/copane/copane/internal/sys/crash"
	"github.com/copane/copane/internal/sys/watch"
	"github.com/copane/copane/internal/workspace"
)

// defaultRows is the height assumed until the pane has been drawn.
const defaultRows = 24

// A Place is where the user is in a document. Lines count from 1.
type Place struct {
	Top, Bottom int // the lines that show
	Skip        int // the rows of line Top that are scrolled off
	Cursor      int
	Anchor      int  // the other end of the selection, or 0
	Rendered    bool // Markdown shows rendered
	// Reveal asks the view to bring the cursor into sight.
	Reveal bool
}

// Selection returns the selected lines, if there are any.
func (p Place) Selection() (Span, bool) {
	if p.Anchor == 0 {
		return Span{}, false
	}
	return Span{min(p.Anchor, p.Cursor), max(p.Anchor, p.Cursor)}, true
}

// around returns p with the cursor on a line, a third of the way down.
func (p Place) around(line int) Place {
	rows := p.Bottom - p.Top + 1
	p.Cursor, p.Top, p.Skip, p.Reveal = line, max(line-rows/3, 1), 0, true
	p.Bottom = p.Top + rows - 1
	return p
}

// within returns p kept to a document of so many lines.
func (p Place) within(lines int) Place {
	lines = max(lines, 1)
	if p.Top > lines {
		p = p.around(min(p.Cursor, lines))
	}
	p.Cursor, p.Anchor = min(p.Cursor, lines), min(p.Anchor, lines)
	return p
}

// A State is what the pane shows at one moment.
type State struct {
	Doc    *Document // nil when nothing is open
	Window Window    // the loaded lines
	Place  Place
	// Mark is what the agent highlighted.
	Mark Span
	// Offer names what the agent wanted to show while the pane was in use.
	Offer string
	// Seeking says that the viewer is counting lines to reach another place.
	Seeking bool
	// Problem is why lines that should show could not be read.
	Problem   error
	CanGoBack bool

	moves int
	pages []fetched
}

// LastLine is the number of the last line known to exist, or 0.
func (s State) LastLine() int {
	if s.Doc == nil {
		return 0
	}
	lines, complete := s.Doc.Count()
	if complete {
		return lines
	}
	return max(lines, s.Window.Last())
}

// A Viewer is safe to use from any goroutine.
type Viewer struct {
	ws      *workspace.Workspace
	watcher *watch.Watcher

	mu      sync.Mutex
	doc     *Document
	window  Window
	stale   bool // the window is of an earlier version of the file
	place   Place
	goal    *Place // the place to take once its lines are loaded
	moves   int    // counts the changes of place that did not come from the view
	rows    int    // the most lines that have shown at once
	mark    Span
	offer   *offer
	history []visit
	pages   []fetched // newest first; replaced, never altered
	source  bool      // the user last chose to see Markdown as source
	problem error
	// stopFill ends the goroutine that fills the window. It is nil when none runs.
	stopFill context.CancelFunc
	fillDone <-chan struct{}
	filling  sync.WaitGroup
	closed   bool
}

// New returns an empty viewer.
func New(ws *workspace.Workspace) *Viewer {
	v := &Viewer{ws: ws, rows: defaultRows}
	v.watcher = watch.New(v.filesChanged)
	return v
}

// Inherit takes the user's choice of how Markdown shows from the viewer that this one replaces.
func (v *Viewer) Inherit(old *Viewer) {
	old.mu.Lock()
	defer old.mu.Unlock()
	v.update(func() { v.source = old.source })
}

// Close stops the viewer's work in the background.
func (v *Viewer) Close() {
	v.watcher.Close()
	v.mu.Lock()
	v.closed = true
	v.cancelFill()
	v.mu.Unlock()
	v.filling.Wait()
}

// State returns what the pane shows now. It reads nothing from disk.
func (v *Viewer) State() State {
	v.mu.Lock()
	defer v.mu.Unlock()
	s := State{
		Doc: v.doc, Window: v.window, Place: v.place, Mark: v.mark, pages: v.pages,
		Seeking: v.goal != nil && !v.stale, Problem: v.problem, CanGoBack: len(v.history) > 0, moves: v.moves,
	}
	if v.offer != nil {
		s.Offer = v.offer.label
	}
	return s
}

// Move records the place that the view worked out from s. It does nothing if
// something else has moved the viewer since.
func (v *Viewer) Move(s State) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if s.moves != v.moves || v.doc == nil || s.Place == v.place {
		return
	}
	if s.Place.Cursor != v.place.Cursor {
		v.cancelSeek()
	}
	v.place, v.rows = s.Place, max(v.rows, s.Place.Bottom-s.Place.Top+1)
	v.fill()
}

// GoTo puts the cursor on a line, or on the last if there are fewer. In a large
// file that may take a while, during which State.Seeking is set.
func (v *Viewer) GoTo(line int) {
	v.update(func() {
		if v.doc != nil {
			v.seek(v.place.around(max(min(line, End), 1)))
		}
	})
}

// SetRendered chooses how Markdown shows, here and in what is opened later.
func (v *Viewer) SetRendered(rendered bool) {
	v.update(func() {
		v.source = !rendered
		v.place.Rendered = rendered && v.doc != nil && v.doc.Markdown
		v.place.Skip = 0
		v.moves++
	})
}

// Dismiss cancels a seek, the selection, the agent's offer or its highlight, whichever it finds first, and reports
// whether there was one.
func (v *Viewer) Dismiss() (dropped bool) {
	v.update(func() {
		dropped = true
		switch {
		case v.goal != nil:
			v.cancelSeek()
		case v.place.Anchor != 0:
			v.place.Anchor = 0
		case v.offer != nil:
			v.offer = nil
		case v.mark != Span{}:
			v.mark = Span{}
		default:
			dropped = false
		}
	})
	return dropped
}

// Open shows a file to the user, at a line if that is above 0, and otherwise
// where they left it. It reads at most a megabyte before it returns.
func (v *Viewer) Open(path string, line int) error {
	p, err := v.ws.Resolve(path)
	if err != nil {
		return err
	}
	doc, err := v.document(p)
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", p.Name, workspace.Cause(err))
	}
	v.update(func() { v.enter(doc, line) })
	v.ws.Front(workspace.Viewer)
	return nil
}

// document returns the file as it is on disk, which may be the version that shows.
func (v *Viewer) document(p workspace.Path) (*Document, error) {
	s := v.State()
	if s.Doc == nil || s.Doc.Path != p {
		return openFile(p, nil)
	}
	if s.largeAndUnchanged() {
		return s.Doc, nil
	}
	return openFile(p, s.Doc)
}

func (v *Viewer) update(change func()) {
	v.mu.Lock()
	change()
	v.mu.Unlock()
	v.ws.Changed()
}

// enter shows a document, at a line if that is above 0.
func (v *Viewer) enter(doc *Document, line int) {
	if v.doc != nil && v.doc.Name == doc.Name {
		v.replace(doc)
	} else {
		place, seen := v.takeFromHistory(doc.Name)
		if !seen {
			place = v.start(doc)
		}
		v.pushHistory()
		v.begin(doc, place)
	}
	if line > 0 {
		v.place.Rendered, v.place.Anchor = false, 0
		v.seek(Place{Top: 1, Bottom: v.rows}.around(min(line, End)))
	}
}

func (v *Viewer) start(doc *Document) Place {
	return Place{Top: 1, Bottom: v.rows, Cursor: 1, Rendered: doc.Markdown && !v.source}
}

// begin makes doc the open document, without adding the previous one to the history.
func (v *Viewer) begin(doc *Document, place Place) {
	v.doc, v.window, v.stale = doc, doc.head, false
	v.place, v.mark, v.problem = v.start(doc), Span{}, nil
	v.ws.SetViewed(doc.Path.Name)
	v.seek(place)
	if doc.IsPage() {
		v.watcher.Set(nil)
		return
	}
	v.watcher.Set([]string{filepath.Dir(doc.Path.Abs), v.ws.Dir}) // the workspace may be moved away whole
	if doc.info != nil && !doc.isCurrent() {
		crash.Go(v.Reload) // it changed before the watch began
	}
}
