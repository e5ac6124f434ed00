package changes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A transaction is file operations that can be taken back until it is committed.
type transaction struct {
	journal  *journal
	rollback []func() error
	aside    map[*fileUndo]string
}

// transact carries out the reversals. Every file that goes or moves is first
// set aside, so that files can trade names and none is lost on a failure.
func transact(j *journal, fileUndos []*fileUndo) error {
	t := transaction{journal: j, aside: map[*fileUndo]string{}}
	for _, phase := range []func(*fileUndo) error{t.rewrite, t.setAside, t.place} {
		for _, r := range fileUndos {
			if err := phase(r); err != nil {
				return t.abort(fmt.Errorf("%s: %w", r.step.Name, err))
			}
		}
	}
	for _, name := range t.aside {
		_ = os.Remove(name)
	}
	for _, r := range fileUndos {
		for _, made := range r.made {
			prune(made.file, made.top)
		}
	}
	return nil
}

func (t *transaction) abort(cause error) error {
	var failed error
	for _, step := range slices.Backward(t.rollback) {
		failed = errors.Join(failed, step())
	}
	if failed != nil {
		t.journal.keep = true
		return fmt.Errorf("the undo stopped at %w, and not all of it could be taken back: %w", cause, failed)
	}
	return fmt.Errorf("nothing was undone: %w", cause)
}

func (t *transaction) rewrite(r *fileUndo) error {
	if r.from == "" || r.to == "" || !r.rewrites() {
		return nil
	}
	if err := r.now.overwrite(t.journal, r.from, r.data); err != nil {
		return err
	}
	t.rollback = append(t.rollback, func() error {
		written, err := readEntry(r.from)
		if written == nil {
			return errors.Join(err, fmt.Errorf("%s is gone", r.from))
		}
		return written.overwrite(t.journal, r.from, r.now.Data)
	})
	return nil
}

func (t *transaction) setAside(r *fileUndo) error {
	if r.from == "" || r.from == r.to {
		return nil
	}
	// Saving the records took time, in which the user may have saved the file.
	if r.to == "" && r.now != nil && !unchangedSince(r.from, r.now.info) {
		return errRaced
	}
	name := tempName(filepath.Dir(r.from))
	if err := t.journal.note(intent{Path: r.from, Aside: name, To: r.to}); err != nil {
		return err
	}
	if err := linkCause(os.Rename(r.from, name)); err != nil {
		return err
	}
	t.aside[r] = name
	t.rollback = append(t.rollback, func() error { return os.Rename(name, r.from) })
	return nil
}

func (t *transaction) place(r *fileUndo) error {
	if r.to == "" || r.from == r.to {
		return nil
	}
	missing := missingFolder(r.to)
	var err error
	name, moves := t.aside[r]
	if moves {
		err = move(name, r.to)
	} else {
		err = (&entry{Mode: r.now.Mode, Owner: r.now.Owner, Data: r.data}).restore(t.journal, r.to)
	}
	if err != nil {
		return err
	}
	delete(t.aside, r)
	r.restoreFolderModes(missing)
	t.rollback = append(t.rollback, func() error {
		defer prune(r.to, missing)
		if moves {
			return os.Rename(r.to, name)
		}
		return os.Remove(r.to)
	})
	return nil
}

// restoreFolderModes gives the folders that were just made again, as far out as top,
// their old modes. They stay open to their owner, as more files may follow.
func (r *fileUndo) restoreFolderModes(top string) {
	dir := r.to
	for _, mode := range r.folders {
		dir = filepath.Dir(dir)
		if top != "" && within(top, dir) {
			_ = os.Chmod(dir, mode|0o700)
		}
	}
}
