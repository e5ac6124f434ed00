package workspace

import (
	"sync"
	"time"
)

// A Pane names a pane. It is also the id of the pane's surface.
type Pane string

// Files and Agent have columns of their own. The others share the middle, as tabs.
const (
	Files     Pane = "files"
	Viewer    Pane = "viewer"
	Changes   Pane = "changes"
	Run       Pane = "run"
	Canvas    Pane = "canvas"
	Apps      Pane = "apps"
	Workflows Pane = "workflows"
	Agent     Pane = "agent"
)

// IsTab reports whether the pane shares the middle of the screen.
func (p Pane) IsTab() bool { return p != Files && p != Agent }

// wheelHold is how long a pane counts as in use after the user scrolled it
// without giving it the focus.
const wheelHold = 5 * time.Second

// A Stage knows which panes show and which one the user is in. The agent may
// rearrange it, but never moves the focus or a pane that is in use.
type Stage struct {
	changed func()

	mu         sync.Mutex
	front      Pane
	focus      Pane
	zoom       Pane
	covered    bool
	unseen     Pane
	pinned     Pane
	scrolled   Pane
	scrolledAt time.Time
}

// An Arrangement is the state of the stage. Zoom is empty when no pane is zoomed.
type Arrangement struct {
	Front Pane `json:"front"`
	Focus Pane `json:"focus"`
	Zoom  Pane `json:"zoom,omitempty"`
}

// Arrangement returns what shows now.
func (s *Stage) Arrangement() Arrangement {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Arrangement{Front: s.front, Focus: s.focus, Zoom: s.zoom}
}

// Focus moves the user into a pane. A zoom follows them.
func (s *Stage) Focus(p Pane) {
	defer s.changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.focus, s.scrolled = p, ""
	if p.IsTab() {
		s.front = p
	}
	if s.zoom != "" {
		s.zoom = p
	}
}

// Front brings a tab forward for the user, who stays where they are unless
// they were in the tab that it covers.
func (s *Stage) Front(p Pane) {
	defer s.changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.focus.IsTab() {
		s.focus = p
	}
	if s.zoom != "" && s.zoom.IsTab() {
		s.zoom = p
	}
	s.front = p
}

// ToggleZoom gives the whole screen to the user's pane, or ends any zoom.
func (s *Stage) ToggleZoom() {
	defer s.changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.zoom == "" {
		s.zoom = s.focus
	} else {
		s.zoom = ""
	}
}

// Cover says whether the screen has no room for the tabs just now, and returns
// the tab that the agent has brought forward unseen, if any.
func (s *Stage) Cover(covered bool) (unseen Pane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.covered = covered; !covered {
		s.unseen = ""
	}
	return s.unseen
}

// Covered reports whether even the tab in front is out of the user's sight.
func (s *Stage) Covered() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.covered
}

// Scrolled records that the user turned the wheel over a pane.
func (s *Stage) Scrolled(p Pane) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scrolled, s.scrolledAt = p, time.Now()
}

// Pin says whether a tab shows live work, which no agent covers while it is in front.
func (s *Stage) Pin(p Pane, pinned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pinned = ""; pinned {
		s.pinned = p
	}
}

// InUse reports whether the agent must leave a pane as it is.
func (s *Stage) InUse(p Pane) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inUse(p)
}

// inUse counts the Viewer while the user is in Files, which previews there.
func (s *Stage) inUse(p Pane) bool {
	return s.focus == p && p != Agent || s.focus == Files && p == Viewer || s.scrolled == p && time.Since(s.scrolledAt) < wheelHold
}

// Reveal brings a tab forward for the agent, unless that would cover a pane in
// use. It reports whether the tab is now in front.
func (s *Stage) Reveal(p Pane) bool {
	defer s.changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.IsTab() && !s.inUse(s.front) && s.front != s.pinned {
		if s.front = p; s.covered {
			s.unseen = p
		}
		if s.zoom != "" && s.zoom.IsTab() {
			s.zoom = p
		}
	}
	return !p.IsTab() || s.front == p
}

// Enlarge zooms a pane for the agent, or with "" ends a zoom. It does so only
// while the user is in the composer, which stays on screen.
func (s *Stage) Enlarge(p Pane) bool {
	defer s.changed()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.focus != Agent || s.inUse(s.front) || s.inUse(Files) {
		return false
	}
	s.zoom = p
	if p != "" && p.IsTab() {
		s.front = p
	}
	return true
}
