package changes

import (
	"context"
	"errors"
	"fmt"

	"github.com/copane/copane/internal/text/diff"
	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/surfaces"
)

// write gives a file new content and records that. was is the file as just
// read. With whole, even its encoding and line endings count as replaced.
func (c *Changes) write(call *surfaces.Call, path workspace.Path, was *entry, data []byte, whole bool) error {
	r := &record{Kind: kindEdit, Path: path.Name}
	change := func(j *journal) error { return was.overwrite(j, path.Abs, data) }
	if was == nil {
		r.Kind, r.Made = kindCreate, c.madeFor(path)
		change = func(j *journal) error { return create(j, path.Abs, data, nil) }
	}
	if call.ByUser { // which is not listed, and has no record
		j := journal{dir: c.options.Journal}
		defer j.close()
		if err := change(&j); err != nil {
			return err
		}
		c.options.Notice("The user wrote " + path.Name + ".")
		c.ws.Changed()
		return nil
	}
	h := c.describeWrite(call, r, was, data, whole)
	if _, err := c.commit([]pendingRecord{{h, r, path.Name}}, change); err != nil {
		return err
	}
	c.show(call, h)
	return nil
}

// describeWrite completes the record of an agent's write, and returns the history that it belongs to.
func (c *Changes) describeWrite(call *surfaces.Call, r *record, was *entry, data []byte, whole bool) *history {
	var before document
	if was == nil {
		c.forget(c.currentHistory(r.Path)) // of a file that something else has removed
	} else {
		before = c.currentHistory(r.Path).decode(was.Data)
	}
	after := decode(data).preferring(before.encoding, data)
	edits := []diff.Edit{{Old: diff.Span{To: len(before.lines)}, New: diff.Span{To: len(after.lines)}}}
	if !whole {
		edits = diff.Edits(before.lines, after.lines)
	}
	h := c.currentHistory(r.Path)
	lf, crlf := before.endings()
	r.Found, r.Wrote = h.weave.diffTo(before.lines), before.splicesTo(after, edits)
	r.Turn, r.Encoding, r.OwnEndings = c.newTurn(call), before.encoding, whole || lf && crlf
	return h
}

// madeFor names the outermost folder on the way to path that is about to be
// made, or that an earlier change made.
func (c *Changes) madeFor(path workspace.Path) string {
	for _, h := range c.histories {
		for _, r := range h.changes {
			if r.Made != "" && within(c.path(r.Made).Abs, path.Abs) {
				return r.Made
			}
		}
	}
	if missing := missingFolder(path.Abs); missing != "" {
		return c.ws.At(missing).Name
	}
	return ""
}

type saveParams struct{ File, Path string }

func (c *Changes) planSave(ctx context.Context, call *surfaces.Call, p saveParams) (surfaces.Plan, error) {
	path, err := c.ws.Resolve(p.Path)
	if err != nil {
		return surfaces.Plan{}, err
	}
	proposal := surfaces.Proposal{
		Summary: path.Name,
		Needs:   []surfaces.Need{needs(surfaces.AccessWrite, path)},
		Text:    fmt.Sprintf("Save the attachment %s as %s", p.File, path.Name),
	}
	was, err := readFile(path.Abs)
	if was != nil && call.ByUser {
		err = errExists
	} else if was != nil {
		err = c.checkSeen(ctx, path.Abs, path.Name, decode(was.Data))
	}
	if err != nil {
		return failPlan(c.ws.Guarded(path) && !call.ByUser, proposal, cannot("write", path, err))
	}
	if was != nil {
		proposal.Text += fmt.Sprintf(", replacing the file that is there (%s)", size(len(was.Data)))
	}
	run := func(_ context.Context, call *surfaces.Call) (any, error) {
		files := call.Files("file")
		if len(files) != 1 {
			return nil, fmt.Errorf("there is no attachment %s; ask the user to attach the file", p.File)
		}
		if err := c.save(call, p.Path, path, was, files[0].Data); err != nil {
			return nil, cannot("write", path, err)
		}
		return fmt.Sprintf("Saved %s as %s (%s).", files[0].Name, path.Name, size(len(files[0].Data))), nil
	}
	return surfaces.Plan{Proposal: proposal, Run: run}, nil
}

func (c *Changes) save(call *surfaces.Call, name string, path workspace.Path, was *entry, data []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(data) > maxSize {
		return fmt.Errorf("the attachment is larger than the limit of %s", size(maxSize))
	}
	if now, err := c.ws.Resolve(name); err != nil || now.Abs != path.Abs {
		return errRelinked
	}
	now, err := readFile(path.Abs)
	if err != nil {
		return err
	}
	if !now.equal(was) {
		return errors.New("the user changed it while this call waited. Their change was kept and nothing was written")
	}
	return c.write(call, path, now, data, true)
}
