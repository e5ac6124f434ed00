package changes

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/copane/copane/internal/sys/filelock"
	"github.com/copane/copane/internal/workspace"
)

// A journal lists what one change is about to do on disk that a kill could leave half done, for [Recover].
// Its file is locked for as long as the change runs, and the system drops that lock with the process.
type journal struct {
	dir  string // empty keeps no journal
	file *os.File
	keep bool // something is still half done
}

// An intent is one line of a journal.
type intent struct {
	Path string `json:"path"` // of the user's file
	// Made is the outermost folder that is made for it.
	Made string `json:"made,omitempty"`
	// Temp is a temporary file with its new content.
	Temp string `json:"spare,omitempty"`
	// Aside is where an undo holds the file itself, on its way To another name or to none.
	Aside string `json:"aside,omitempty"`
	To    string `json:"to,omitempty"`
	// InPlace has both contents of a file that is written over.
	InPlace *contents `json:"inPlace,omitempty"`
}

type contents struct {
	Old []byte `json:"old"`
	New []byte `json:"new"`
}

func (j *journal) note(i intent) error {
	if j.dir == "" {
		return nil
	}
	err := j.open()
	if err == nil {
		err = json.NewEncoder(j.file).Encode(i)
	}
	if err == nil && i.InPlace != nil { // this is the only copy of the old content
		err = j.file.Sync()
	}
	if err != nil {
		return fmt.Errorf("copane cannot note the write in %s: %w", j.dir, workspace.Cause(err))
	}
	return nil
}

// noteFolders notes those that are about to be made on the way to abs.
func (j *journal) noteFolders(abs string) error {
	if missing := missingFolder(abs); missing != "" {
		return j.note(intent{Path: abs, Made: missing})
	}
	return nil
}

func (j *journal) open() (err error) {
	if j.file != nil {
		return nil
	}
	if err := os.MkdirAll(j.dir, 0o700); err != nil {
		return err
	}
	name := filepath.Join(j.dir, rand.Text())
	if j.file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
		return err
	}
	return filelock.Lock(j.file)
}

// close comes before the removal, which Windows needs. Recovering a finished journal changes nothing.
func (j *journal) close() {
	if j.file == nil {
		return
	}
	j.file.Close()
	if !j.keep {
		_ = os.Remove(j.file.Name())
	}
}

// Recover clears up after every copane that was killed while it changed a file, by the journals in dir.
// It returns what the user should be told.
func Recover(dir string) (notes []string) {
	entries, _ := os.ReadDir(dir) // there is none before the first write
	for _, e := range entries {
		notes = append(notes, recoverJournal(filepath.Join(dir, e.Name()))...)
	}
	return notes
}

func recoverJournal(name string) (notes []string) {
	file, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return nil
	}
	j := journal{file: file, keep: true}
	defer j.close()
	if filelock.TryLock(file) != nil {
		return nil
	}
	// An empty journal may be one that its owner is about to lock.
	if info, err := file.Stat(); err != nil || info.Size() == 0 && time.Since(info.ModTime()) < time.Minute {
		return nil
	}
	var intents []intent
	for decoder := json.NewDecoder(file); ; {
		var i intent
		if decoder.Decode(&i) != nil { // the step of a truncated line had not begun
			break
		}
		intents = append(intents, i)
	}
	j.keep = false
	for _, i := range slices.Backward(intents) {
		restored, err := i.recover()
		if err != nil {
			j.keep = true
			notes = append(notes, fmt.Sprintf("copane was stopped while it changed %s, and cannot put that right: %v. "+
				"It tries again at each start, until you delete %s.", i.Path, err, name))
		} else if restored {
			notes = append(notes, "copane was stopped while it changed "+i.Path+". The file is whole again.")
		}
	}
	return notes
}

func (i intent) recover() (restored bool, err error) {
	switch {
	case i.InPlace != nil:
		return i.InPlace.restore(i.Path)
	case i.Aside != "":
		if _, err := os.Lstat(i.Aside); err != nil {
			return false, nil
		}
		// Where files trade names, another may have taken the old one already.
		if err = move(i.Aside, i.Path); errors.Is(err, errExists) && i.To != "" {
			err = move(i.Aside, i.To)
		}
		if err != nil {
			return false, fmt.Errorf("%w; the file is now %s", err, i.Aside)
		}
		return true, nil
	case i.Temp != "":
		if _, err := os.Lstat(i.Temp); err == nil {
			return false, workspace.Cause(os.Remove(i.Temp))
		}
	}
	prune(i.Path, i.Made)
	return false, nil
}

// restore puts the old content back if the file is a mix of the two. Any other content is somebody's later work.
func (c *contents) restore(abs string) (restored bool, err error) {
	now, err := readEntry(abs)
	if errors.Is(err, fs.ErrPermission) {
		return false, err
	}
	if now == nil || !now.Mode.IsRegular() || !c.mixedIn(now.Data) {
		return false, nil
	}
	file, err := os.OpenFile(abs, os.O_WRONLY, 0)
	if err != nil {
		return false, workspace.Cause(err)
	}
	defer file.Close()
	return true, writeAll(file, c.Old)
}

func (c *contents) mixedIn(data []byte) bool {
	// A file keeps its length, or grows, until all the new content is in it.
	if len(data) < len(c.Old) || bytes.Equal(data, c.Old) || bytes.Equal(data, c.New) {
		return false
	}
	for at, b := range data {
		if (at >= len(c.Old) || b != c.Old[at]) && (at >= len(c.New) || b != c.New[at]) {
			return false
		}
	}
	return true
}
