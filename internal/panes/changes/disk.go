package changes

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
)

// maxSize bounds a file that is edited, and all that one call deletes: each is kept for undo.
const maxSize = 16 << 20

var (
	errReadOnly = errors.New("it is read-only")
	errExists   = errors.New("something of that name is already there")
	errRaced    = errors.New("something else changed it at the same moment; try again")
	errRelinked = errors.New("its path now leads somewhere else")
)

// An entry is a file with its content, a link with its target, or a folder. Nil means that nothing is at the path.
type entry struct {
	Mode fs.FileMode `json:"mode"`
	Data []byte      `json:"data,omitempty"`
	// Owner is nil where files have none.
	Owner *owner `json:"owner,omitempty"`

	info fs.FileInfo
}

type owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

func readEntry(abs string) (*entry, error) {
	info, err := os.Lstat(abs)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, workspace.Cause(err)
	}
	e := &entry{Mode: info.Mode(), Owner: ownerOf(info), info: info}
	switch {
	case e.Mode.IsDir():
	case e.Mode&fs.ModeSymlink != 0:
		var target string
		target, err = os.Readlink(abs)
		e.Data = []byte(target)
	case !e.Mode.IsRegular():
		err = errors.New("it is a device, pipe or socket")
	case info.Size() > maxSize:
		err = fmt.Errorf("it is larger than the limit of %s; use a command instead", size(maxSize))
	default:
		e.Data, err = textfile.ReadBytes(abs, maxSize)
	}
	if err != nil {
		return nil, workspace.Cause(err)
	}
	return e, nil
}

func (e *entry) equal(other *entry) bool {
	if e == nil || other == nil {
		return e == other
	}
	return e.Mode.Type() == other.Mode.Type() && bytes.Equal(e.Data, other.Data)
}

// writable refuses a file that is marked read-only even where the program
// could write it, as root can, or replace it, as the folder's owner can.
func (e *entry) writable(abs string) error {
	if e != nil && e.Mode.IsRegular() && (e.Mode.Perm()&0o222 == 0 || !mayWrite(abs)) {
		return errReadOnly
	}
	return nil
}

func unchangedSince(abs string, was fs.FileInfo) bool {
	now, err := os.Lstat(abs)
	return err == nil && was != nil && os.SameFile(was, now) && was.Size() == now.Size() && was.ModTime().Equal(now.ModTime())
}

// sameEntry checks that no folder on the way to abs has become a link.
func (c *Changes) sameEntry(abs string) error {
	if now, err := c.ws.ResolveEntry(abs); err != nil || now.Abs != abs {
		return errRelinked
	}
	return nil
}

func tempName(dir string) string {
	return filepath.Join(dir, ".copane-"+rand.Text()[:10]+".tmp")
}

// writeTemp writes data to a temporary file beside abs, and leaves nothing behind if that fails.
func writeTemp(j *journal, abs string, data []byte, perm fs.FileMode) (string, error) {
	name := tempName(filepath.Dir(abs))
	if err := j.note(intent{Path: abs, Temp: name}); err != nil {
		return "", err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return "", workspace.Cause(err)
	}
	if err = errors.Join(writeAll(file, data), file.Close()); err != nil {
		_ = os.Remove(name)
		return "", err
	}
	return name, nil
}

func writeAll(file *os.File, data []byte) error {
	_, err := file.WriteAt(data, 0)
	if err == nil {
		err = file.Truncate(int64(len(data)))
	}
	if err == nil {
		err = file.Sync()
	}
	return workspace.Cause(err)
}

// copyOwnerAndMode gives a file the owner and mode of e. The owner goes first, as a
// change of owner clears the set-id bits.
func (e *entry) copyOwnerAndMode(abs string) error {
	var err error
	if e.Owner != nil {
		err = os.Lchown(abs, e.Owner.User, e.Owner.Group)
	}
	if e.Mode&fs.ModeSymlink == 0 {
		err = errors.Join(err, os.Chmod(abs, e.Mode))
	}
	return err
}

// overwrite replaces the content of the file that was read as e. It renames a finished copy over it, unless that would
// lose its hard links, attributes or owner.
func (e *entry) overwrite(j *journal, abs string, data []byte) error {
	if hardLinked(abs, e.info) {
		return e.overwriteInPlace(j, abs, data)
	}
	temp, err := writeTemp(j, abs, data, 0o600)
	if errors.Is(err, fs.ErrPermission) {
		return e.overwriteInPlace(j, abs, data)
	} else if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp) }()
	if copyAttributes(abs, temp) != nil || e.copyOwnerAndMode(temp) != nil {
		return e.overwriteInPlace(j, abs, data)
	}
	if !unchangedSince(abs, e.info) {
		return errRaced
	}
	return linkCause(os.Rename(temp, abs))
}

// overwriteInPlace keeps the old content in the journal until the new is whole.
func (e *entry) overwriteInPlace(j *journal, abs string, data []byte) error {
	if err := j.note(intent{Path: abs, InPlace: &contents{Old: e.Data, New: data}}); err != nil {
		return err
	}
	if !unchangedSince(abs, e.info) {
		return errRaced
	}
	file, err := os.OpenFile(abs, os.O_WRONLY, 0)
	if err != nil {
		return workspace.Cause(err)
	}
	defer file.Close()
	if err = writeAll(file, data); err != nil && writeAll(file, e.Data) != nil {
		j.keep = true
		return fmt.Errorf("%w; copane puts its old content back at the next start", err)
	}
	return err
}

// create writes a new file, and the folders on the way to it. It has the owner and mode of like, if that is set.
func create(j *journal, abs string, data []byte, like *entry) error {
	if err := j.noteFolders(abs); err != nil {
		return err
	}
	perm := fs.FileMode(0o666)
	if like != nil {
		perm = 0o600
	}
	return inFolder(abs, func() error {
		temp, err := writeTemp(j, abs, data, perm)
		if err != nil {
			return err
		}
		if like != nil {
			_ = like.copyOwnerAndMode(temp) // only root may change the owner
		}
		defer func() { _ = os.Remove(temp) }()
		// Unlike a rename, a link cannot replace a file that has just appeared.
		if os.Link(temp, abs) == nil {
			return nil
		}
		return move(temp, abs)
	})
}

func (e *entry) restore(j *journal, abs string) error {
	var err error
	switch {
	case e.Mode.IsDir():
		err = inFolder(abs, func() error { return workspace.Cause(os.Mkdir(abs, 0o700)) })
	case e.Mode&fs.ModeSymlink != 0:
		err = inFolder(abs, func() error { return linkCause(os.Symlink(string(e.Data), abs)) })
	default:
		return create(j, abs, e.Data, e)
	}
	if err == nil {
		_ = e.copyOwnerAndMode(abs) // only root may change the owner
	}
	return err
}

// move renames without replacing anything, and makes the folders on the way.
func move(from, to string) error {
	if destinationExists(from, to) {
		return errExists
	}
	return inFolder(to, func() error { return linkCause(os.Rename(from, to)) })
}

// destinationExists reports whether something is at to, other than from under another
// case on a file system that ignores case.
func destinationExists(from, to string) bool {
	there, err := os.Lstat(to)
	if err != nil {
		return false
	}
	here, err := os.Lstat(from)
	return err != nil || !strings.EqualFold(from, to) || !os.SameFile(here, there)
}

func linkCause(err error) error {
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}

// inFolder makes the folders on the way to abs for work, and removes them if it fails.
func inFolder(abs string, work func() error) error {
	missing := missingFolder(abs)
	err := workspace.Cause(os.MkdirAll(filepath.Dir(abs), 0o777))
	if err == nil {
		err = work()
	}
	if err != nil {
		prune(abs, missing)
	}
	return err
}

// missingFolder returns the outermost folder on the way to abs that is not there, or "".
func missingFolder(abs string) (missing string) {
	for dir := filepath.Dir(abs); dir != missing; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = dir
	}
	return missing
}

// prune removes the empty folders above abs, as far out as top.
func prune(abs, top string) {
	for dir := filepath.Dir(abs); top != "" && within(top, dir); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && (!info.IsDir() || os.Remove(dir) != nil) {
			return
		}
	}
}

func within(dir, abs string) bool {
	_, ok := fspath.Within(dir, abs)
	return ok
}
