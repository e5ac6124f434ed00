// Package filesview draws the Files pane: the tree, a filter over every path,
// and the hits of a search.
package filesview

import (
	"strings"

	"github.com/copane/copane/internal/panes/files"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/ui/internal/pane"
)

// minSplit is the least height at which an agent's hits show below the tree.
const minSplit = 12

// A View is the Files pane.
type View struct {
	host  pane.Host
	state *files.Files
	index reference.Source

	tree   tree
	hits   hits
	filter *filter // nil while closed
	split  int     // rows that the tree had above the hits, as last drawn

	clicked bool // the last click was on an item
	opening bool
	next    *target // to open once the file being opened is
}

// A target is what the cursor is on.
type target struct {
	path string
	dir  bool
	line int
	// outside marks a path typed into the filter that leads out of the workspace.
	outside bool
	// enter asks for the focus to go to the Viewer once the file is open.
	enter bool
}

// name is the path for an action. It keeps a folder that is really named "~"
// from being taken for the home folder.
func (t target) name() string {
	if !t.outside && strings.HasPrefix(t.path+"/", "~/") {
		return "./" + t.path
	}
	return t.path
}

// A mode is one of the three things that the pane can list.
type mode interface {
	target() (target, bool)
	move(rows int)
	// click moves the cursor to a row of the frame, and reports whether it has an item.
	click(y int) bool
	window() *pane.List
}

// New returns the view of state. index finds paths for the filter.
func New(host pane.Host, state *files.Files, index reference.Source) *View {
	return &View{host: host, state: state, index: index, tree: tree{state: state}}
}

// Title names the pane.
func (*View) Title() string { return "Files" }

// mode catches up with the state, and returns what the pane lists.
func (v *View) mode() mode {
	results, shown := v.state.Results()
	if results != v.hits.results {
		v.hits = newHits(results)
		if shown && results.ByUser {
			v.closeFilter()
		}
	}
	switch {
	case v.filter != nil:
		v.filter.sync()
		return v.filter
	case shown:
		return &v.hits
	}
	v.tree.sync()
	return &v.tree
}

// Draw shows the mode. An agent's hits leave the tree in sight until the pane has the focus.
func (v *View) Draw(width, height int, focused bool) pane.Frame {
	var frame pane.Frame
	v.split = 0
	switch mode := v.mode().(type) {
	case *filter:
		frame = mode.draw(width, height, focused)
	case *tree:
		frame.Rows = mode.draw(width, height, focused)
	case *hits:
		if !focused && !mode.results.ByUser && height >= minSplit {
			v.split = height - min(height/2, len(mode.rows)+hitsHeader) - 1
			v.tree.sync()
			frame.Rows = make([]string, v.split+1)
			copy(frame.Rows, v.tree.draw(width, v.split, false))
		}
		frame.Rows = append(frame.Rows, mode.draw(width, height-len(frame.Rows), focused)...)
	}
	frame.Rows = frame.Rows[:min(len(frame.Rows), height)]
	return frame
}

// open shows a file in the background, one at a time, so that the last one asked for wins.
func (v *View) open(t target) {
	if v.opening {
		v.next = &t
		return
	}
	v.opening = true
	v.host.Go(func() func() {
		err := v.state.Open(t.name(), t.line)
		return func() {
			next := v.next
			v.opening, v.next = false, nil
			switch {
			case next != nil:
				v.open(*next)
			case err != nil:
				v.host.Fail(err)
			case t.enter && v.state.Workspace().Arrangement().Focus == workspace.Files:
				v.host.Focus(workspace.Viewer)
			}
		}
	})
}
