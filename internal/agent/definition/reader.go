package definition

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
)

const (
	maxTextBytes   = 1 << 20
	maxPinnedBytes = 256 << 20 // of one bundle
	maxShownBytes  = 16 << 20  // of those, in its review
)

// A part is one piece of a bundle's content.
type part struct {
	Digest string `json:"digest"` // of the exact bytes
	Text   string `json:"text"`   // for the review
	own    bool
}

// A reader gathers the parts of one bundle.
type reader struct {
	*Library
	parts         map[string]part
	definitions   []*Definition
	faults        []error
	pinned, shown int64 // bytes
}

func newReader(l *Library) *reader { return &reader{Library: l, parts: map[string]part{}} }

// failed records an error, and reports whether there is one.
func (r *reader) failed(err error) bool {
	if err != nil {
		r.faults = append(r.faults, err)
	}
	return err != nil
}

func (l *Library) faultIn(path string, err error) error {
	return fmt.Errorf("%s:1: %w", l.Name(path), workspace.Cause(err))
}

// read returns a file that will be sent to a model. A project's may not lead to what is guarded.
func (l *Library) read(path string, own bool) ([]byte, error) {
	if !own && l.Workspace.At(path).Inside {
		if target, err := l.Workspace.Resolve(path); err == nil && (!target.Inside || l.Workspace.Guarded(target)) {
			return nil, l.faultIn(path, errors.New("it leads to a guarded file, or out of the project; "+
				"put the file itself here"))
		}
	}
	data, err := textfile.ReadBytes(path, maxTextBytes)
	if err != nil {
		return nil, l.faultIn(path, err)
	}
	return data, nil
}

// text is read, with the content made a part.
func (r *reader) text(path string, own bool) ([]byte, error) {
	data, err := r.read(path, own)
	if err == nil {
		r.add(r.Name(path), data, own)
	}
	return data, err
}

func (r *reader) add(name string, data []byte, own bool) {
	text, encoding := textfile.Decode(data)
	if encoding == textfile.Binary {
		text = unshown(int64(len(data)))
	}
	r.parts[name] = part{fmt.Sprintf("%x", sha256.Sum256(data)), textfile.CRLFToLF(text), own}
}

func unshown(size int64) string { return fmt.Sprintf("(%d bytes that are not shown)\n", size) }

// pin makes a part of a project's file that may be run. For a link out of the
// project, such as a virtual environment's python, that is where it leads.
func (r *reader) pin(path string) error {
	name := r.Name(path)
	if _, known := r.parts[name]; known {
		return nil
	}
	target, err := r.Workspace.Resolve(path)
	if err != nil {
		return r.faultIn(path, err)
	}
	if !target.Inside {
		r.add(name, []byte("(a link to "+target.Abs+")\n"), false)
		return nil
	}
	file, info, err := textfile.Open(target.Abs)
	if err != nil {
		return r.faultIn(path, err)
	}
	defer file.Close()
	if r.pinned+info.Size() > maxPinnedBytes {
		return r.faultIn(path, fmt.Errorf("with it the agent's files are over %d MiB, "+
			"too large to check before each use", maxPinnedBytes>>20))
	}
	r.pinned += info.Size()
	if info.Size() <= maxTextBytes && r.shown+info.Size() <= maxShownBytes && !secrets.IsFile(target.Abs) {
		r.shown += info.Size()
		data, err := io.ReadAll(file)
		r.add(name, data, false)
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	r.parts[name] = part{Digest: fmt.Sprintf("%x", sum.Sum(nil)), Text: unshown(info.Size())}
	return err
}

func from(dir, path string) string { return filepath.Clean(fspath.From(dir, path)) }
