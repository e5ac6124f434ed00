package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// maxLeaves bounds the files of a folder that is deleted or renamed, as each is judged and recorded.
const maxLeaves = 1000

var errChangedMeanwhile = errors.New("the user changed it while this call waited. Their change was kept and nothing was done")

// A tree is a file or folder that is to be deleted or renamed.
type tree struct {
	name string // as the caller gave it
	root workspace.Path
	// leaves are the files, links and empty folders in it, or else the root itself.
	leaves  []workspace.Path
	entries []*entry // of the leaves, once read
	folders map[string]fs.FileMode
}

func (c *Changes) listTree(name string, root workspace.Path) (*tree, error) {
	t := &tree{name: name, root: root, folders: map[string]fs.FileMode{}}
	if within(root.Abs, c.ws.Dir) {
		return t, errors.New("it holds the whole workspace")
	}
	err := filepath.WalkDir(root.Abs, func(abs string, found fs.DirEntry, err error) error {
		if err != nil {
			return workspace.Cause(err)
		}
		if info, err := found.Info(); err == nil && info.IsDir() {
			t.folders[abs] = info.Mode()
		}
		if last := len(t.leaves) - 1; last >= 0 && t.leaves[last].Abs == filepath.Dir(abs) {
			t.leaves = t.leaves[:last]
		}
		t.leaves = append(t.leaves, c.ws.At(abs))
		if len(t.leaves) > maxLeaves {
			return fmt.Errorf("it holds more than the limit of %d files; use a command instead", maxLeaves)
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("there is no such file; check the path")
	}
	return t, err
}

// relist lists a tree again at the moment of acting, and checks that it is what was judged.
func (c *Changes) relist(t *tree) (*tree, error) {
	if root, err := c.ws.ResolveEntry(t.name); err != nil || root.Abs != t.root.Abs {
		return nil, errRelinked
	}
	now, err := c.listTree(t.name, t.root)
	if err == nil && !slices.Equal(now.leaves, t.leaves) {
		err = errChangedMeanwhile
	}
	return now, err
}

func (t *tree) isFolder() bool { return t.leaves[0] != t.root }

func (t *tree) foldersAbove(leaf workspace.Path) (modes []fs.FileMode) {
	for dir := filepath.Dir(leaf.Abs); t.folders[dir] != 0; dir = filepath.Dir(dir) {
		modes = append(modes, t.folders[dir])
	}
	return modes
}

func (t *tree) paths() []workspace.Path {
	return slices.Compact(append([]workspace.Path{t.root}, t.leaves...))
}

func (t *tree) String() string {
	if t.isFolder() {
		return fmt.Sprintf("the folder %s (%s)", t.root.Name, units.Plural(len(t.leaves), "file"))
	}
	return t.root.Name
}

// read takes a copy of the leaves, to undo their deletion with.
func (t *tree) read() error {
	total := 0
	for _, leaf := range t.leaves {
		e, err := readEntry(leaf.Abs)
		if err == nil {
			err = e.writable(leaf.Abs)
		}
		switch {
		case err != nil && t.isFolder():
			return fmt.Errorf("%s: %w", leaf.Name, err)
		case err != nil:
			return err
		case e == nil:
			return errRaced
		}
		total += len(e.Data)
		if total > maxSize {
			return fmt.Errorf("it holds more than the limit of %s; use a command instead", size(maxSize))
		}
		t.entries = append(t.entries, e)
	}
	return nil
}

func (c *Changes) planDelete(_ context.Context, call *surfaces.Call, p struct{ Path string }) (surfaces.Plan, error) {
	root, err := c.ws.ResolveEntry(p.Path)
	if err != nil {
		return surfaces.Plan{}, err
	}
	proposal := surfaces.Proposal{Summary: root.Name, Needs: []surfaces.Need{needs(surfaces.AccessWrite, root)}}
	t, err := c.listTree(p.Path, root)
	if err == nil {
		err = t.read()
	}
	if err != nil {
		return failPlan(c.ws.Guarded(root) && !call.ByUser, proposal, cannot("delete", root, err))
	}
	for _, leaf := range t.paths()[1:] {
		proposal.Needs = append(proposal.Needs, needs(surfaces.AccessWrite, leaf))
	}
	proposal.Text = "Delete " + t.String()
	if e := t.entries[0]; !t.isFolder() && e.Mode.IsRegular() && len(e.Data) > 0 {
		if doc := decode(e.Data); !doc.opaque {
			proposal.Change = &surfaces.Change{Path: root.Name, Before: doc.text()}
		}
	}
	run := func(_ context.Context, call *surfaces.Call) (any, error) {
		if err := c.remove(call, t); err != nil {
			return nil, cannot("delete", root, err)
		}
		return "Deleted " + t.String() + ".", nil
	}
	return surfaces.Plan{Proposal: proposal, Run: run}, nil
}

func (c *Changes) remove(call *surfaces.Call, planned *tree) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, err := c.relist(planned)
	if err == nil {
		err = t.read()
	}
	if err != nil {
		return err
	}
	if !slices.EqualFunc(t.entries, planned.entries, (*entry).equal) {
		return errChangedMeanwhile
	}
	var pending []pendingRecord
	turn := c.newTurn(call)
	for i, leaf := range t.leaves {
		pending = append(pending, pendingRecord{c.currentHistory(leaf.Name), &record{
			Kind: kindDelete, Turn: turn, ByUser: call.ByUser,
			Path: leaf.Name, Folders: t.foldersAbove(leaf), Deleted: t.entries[i],
		}, leaf.Name})
	}
	done, err := c.commit(pending, func(*journal) error {
		// Saving the records took time, in which the user may have saved a file or added one.
		if _, err := c.relist(t); err != nil {
			return err
		}
		for i, leaf := range t.leaves {
			if !unchangedSince(leaf.Abs, t.entries[i].info) {
				return errChangedMeanwhile
			}
		}
		return workspace.Cause(os.RemoveAll(t.root.Abs))
	})
	if len(done) == 0 {
		return err
	}
	c.show(call, done[len(done)-1].h)
	if err != nil {
		return fmt.Errorf("%w; the files that were deleted can be restored in the Changes pane", err)
	}
	if call.ByUser {
		c.options.Notice("The user deleted " + t.String() + ".")
	}
	return nil
}

type renameParams struct{ Path, To string }

func (c *Changes) planRename(_ context.Context, call *surfaces.Call, p renameParams) (surfaces.Plan, error) {
	from, err := c.ws.ResolveEntry(p.Path)
	if err != nil {
		return surfaces.Plan{}, err
	}
	to, err := c.ws.ResolveEntry(p.To)
	if err != nil {
		return surfaces.Plan{}, err
	}
	t, err := c.listTree(p.Path, from)
	switch {
	case err != nil:
		t.leaves = nil
	case within(from.Abs, to.Abs):
		err = errors.New("the new path is the old one, or lies inside it")
	case destinationExists(from.Abs, to.Abs):
		err = fmt.Errorf("%s exists; give a full new path that is free, or delete that first", to.Name)
	}
	// Reading the source is needed too, or a new name would lift a file's guard.
	proposal := surfaces.Proposal{Summary: from.Name + " → " + to.Name}
	for _, path := range t.paths() {
		proposal.Needs = append(proposal.Needs,
			needs(surfaces.AccessRead, path), needs(surfaces.AccessWrite, path), needs(surfaces.AccessWrite, c.moved(path, from, to)))
	}
	if err != nil {
		return failPlan((c.ws.Guarded(from) || c.ws.Guarded(to)) && !call.ByUser, proposal, cannot("rename", from, err))
	}
	words := t.String() + " to " + to.Name
	proposal.Text = "Rename " + words
	run := func(_ context.Context, call *surfaces.Call) (any, error) {
		if err := c.rename(call, t, p.To, to); err != nil {
			return nil, cannot("rename", from, err)
		}
		return "Renamed " + words + ".", nil
	}
	return surfaces.Plan{Proposal: proposal, Run: run}, nil
}

func (c *Changes) moved(path, from, to workspace.Path) workspace.Path {
	return c.ws.At(to.Abs + strings.TrimPrefix(path.Abs, from.Abs))
}

func (c *Changes) rename(call *surfaces.Call, t *tree, toName string, to workspace.Path) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.relist(t); err != nil {
		return err
	}
	if now, err := c.ws.ResolveEntry(toName); err != nil || now.Abs != to.Abs {
		return errRelinked
	}
	made := c.madeFor(c.moved(t.leaves[0], t.root, to))
	if destinationExists(t.root.Abs, to.Abs) {
		return errExists
	}
	var pending []pendingRecord
	turn := c.newTurn(call)
	for _, leaf := range t.leaves {
		name := c.moved(leaf, t.root, to).Name
		c.forget(c.currentHistory(name)) // of a file that something else has removed
		pending = append(pending, pendingRecord{c.currentHistory(leaf.Name), &record{
			Kind: kindRename, Turn: turn, ByUser: call.ByUser,
			Path: name, From: leaf.Name, Made: made, Folders: t.foldersAbove(leaf),
		}, name})
	}
	_, err := c.commit(pending, func(j *journal) error {
		if err := j.noteFolders(to.Abs); err != nil {
			return err
		}
		return move(t.root.Abs, to.Abs)
	})
	if err != nil {
		return err
	}
	c.show(call, pending[len(pending)-1].h)
	if call.ByUser {
		c.options.Notice("The user renamed " + t.String() + " to " + to.Name + ".")
	}
	return nil
}
