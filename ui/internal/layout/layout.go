// Package layout divides the screen among the panes.
package layout

import (
	"slices"

	"github.com/copane/copane/internal/workspace"
)

const (
	// Below threeColumns Files shares the tabs' column, and below twoColumns every pane does.
	threeColumns = 110
	twoColumns   = 90
	// stackedRows is the least that the agent panel keeps under a pane that the agent zoomed.
	stackedRows = 12
)

// A Box is a pane's place: a row of tabs, and the pane under it.
type Box struct {
	Pane                workspace.Pane
	Tabs                []workspace.Pane
	X, Y, Width, Height int
}

// Contains reports whether a cell lies in the box.
func (b Box) Contains(x, y int) bool {
	return x >= b.X && x < b.X+b.Width && y >= b.Y && y < b.Y+b.Height
}

// Boxes returns what shows on a screen, left to right, then top to bottom.
// A column is left between neighbours for the border.
func Boxes(width, height int, tabs []workspace.Pane, a workspace.Arrangement) []Box {
	withFiles := append([]workspace.Pane{workspace.Files}, tabs...)
	all := slices.Concat(withFiles, []workspace.Pane{workspace.Agent})
	agent := Box{Pane: workspace.Agent, Tabs: []workspace.Pane{workspace.Agent}, Height: height}
	switch {
	case a.Zoom != "" && a.Zoom != a.Focus && height >= 2*stackedRows-4:
		agent.Width, agent.Height = width, max(height/3, stackedRows)
		agent.Y = height - agent.Height
		return []Box{{Pane: a.Zoom, Tabs: withFiles, Width: width, Height: agent.Y}, agent}
	case a.Zoom != "" || width < twoColumns:
		return []Box{{Pane: a.Focus, Tabs: all, Width: width, Height: height}}
	}
	agent.Width = min(max(width*42/100, 44), 100)
	agent.X = width - agent.Width
	middle := Box{Pane: a.Front, Tabs: tabs, Width: agent.X - 1, Height: height}
	if width < threeColumns {
		middle.Tabs = withFiles
		if a.Focus == workspace.Files {
			middle.Pane = workspace.Files
		}
		return []Box{middle, agent}
	}
	files := Box{Pane: workspace.Files, Tabs: withFiles[:1], Width: min(max(width/6, 20), 34), Height: height}
	middle.X, middle.Width = files.Width+1, middle.Width-files.Width-1
	return []Box{files, middle, agent}
}
