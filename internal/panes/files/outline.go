package files

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/sys/ignore"
	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workspace"
)

// An outline goes breadth first, so that what fits is the shape of the whole.
// The folder that was asked for may take more of it than those below.
const (
	outlineBytes   = 8_000
	topFolderBytes = 16_000
	subfolderBytes = 500
)

// outline lists folders one to a line: "src/: api/ main.go".
func (f *Files) outline(ctx context.Context, place workspace.Path) (string, error) {
	var b strings.Builder
	root, queue := f.rootOf(place), []workspace.Path{place}
	for ; len(queue) > 0 && b.Len() < outlineBytes; queue = queue[1:] {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		dir, room := queue[0], subfolderBytes
		if dir == place {
			room = topFolderBytes
		}
		rel, _ := filepath.Rel(root, dir.Abs) // one lies in the other
		entries, err := ignore.List(root, filepath.ToSlash(rel))
		if err != nil && dir == place {
			return "", fmt.Errorf("%s: %w", place.Name, workspace.Cause(err))
		}
		if err != nil {
			fmt.Fprintf(&b, "%s: (%v)\n", quoted(dir.Name+"/"), workspace.Cause(err))
			continue
		}
		fmt.Fprintf(&b, "%s: %s\n", quoted(dir.Name+"/"), names(entries, room))
		for _, entry := range entries {
			if !entry.Dir || entry.Link || entry.Ignored {
				continue
			}
			if below := f.ws.At(filepath.Join(dir.Abs, entry.Name)); f.mayEnter(below) {
				queue = append(queue, below)
			}
		}
	}
	if len(queue) > 0 {
		fmt.Fprintf(&b, "[Not opened: %s and what lies below. List one to see inside.]\n", units.Plural(len(queue), "more folder"))
	}
	return b.String(), nil
}

// rootOf is the folder whose ignore rules apply. One that is ignored but asked
// for by name is its own root, or it would seem empty.
func (f *Files) rootOf(place workspace.Path) string {
	if !place.Inside {
		return place.Abs
	}
	siblings, _ := ignore.List(f.ws.Dir, path.Dir(place.Name)) // listing place itself reports any failure
	if slices.ContainsFunc(siblings, func(e ignore.Entry) bool { return e.Ignored && e.Name == path.Base(place.Name) }) {
		return place.Abs
	}
	return f.ws.Dir
}

// mayEnter is false for a folder that is guarded for another reason than lying
// outside the workspace, which the call as a whole was judged for.
func (f *Files) mayEnter(dir workspace.Path) bool {
	dir.Inside = true
	return !f.ws.Guarded(dir)
}

// names lists the entries that fit in room, and counts the rest by kind.
func names(entries []ignore.Entry, room int) string {
	var shown, ignored []string
	more := map[string]int{}
	commonest, left := "", 0
	for _, entry := range entries {
		name, kind := entry.Name, "*"+path.Ext(entry.Name)
		if entry.Dir {
			name, kind = name+"/", "folders"
		}
		switch {
		case entry.Ignored && entry.Dir && len(ignored) < 5:
			ignored = append(ignored, quoted(name))
		case entry.Ignored:
		case room > len(name):
			shown, room = append(shown, quoted(name)), room-len(quoted(name))-1
		default:
			left++
			more[kind]++
			if more[kind] > more[commonest] {
				commonest = kind
			}
		}
	}
	if left > 0 {
		shown = append(shown, fmt.Sprintf("(%d more, %d of them %s)", left, more[commonest], quoted(commonest)))
	}
	if len(ignored) > 0 {
		shown = append(shown, "(ignored: "+strings.Join(ignored, " ")+")")
	}
	if len(shown) == 0 {
		return "(no files)"
	}
	return strings.Join(shown, " ")
}

// quoted keeps a name with a space or a control character from reading as several.
func quoted(name string) string {
	if literal := strconv.Quote(name); strings.ContainsAny(name, " :") || len(literal) != len(name)+2 {
		return literal
	}
	return name
}
