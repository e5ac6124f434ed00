package policy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/sys/filelock"
	"github.com/copane/copane/internal/text/jsonfmt"
	"github.com/copane/copane/internal/text/textfile"
	"github.com/copane/copane/internal/workspace"
)

const (
	formatVersion = 1
	maxFileBytes  = 8 << 20
)

// A store is one project's part of a file that every running copane shares.
// Writers take turns through a lock, and replace the file whole, so readers need none.
type store struct {
	path    string
	project string
	seen    fs.FileInfo // the file when it was last loaded, or nil if there was none
}

type document struct {
	Version  int             `json:"version"`
	Projects map[string]list `json:"projects"`
}

// key quotes a folder's name if JSON would mangle it into another's.
func (s *store) key() string {
	if utf8.ValidString(s.project) {
		return s.project
	}
	return strconv.Quote(s.project)
}

func (s *store) stale() bool {
	now, err := os.Stat(s.path)
	if err != nil || s.seen == nil {
		return (err == nil) != (s.seen != nil)
	}
	return !os.SameFile(now, s.seen) || !now.ModTime().Equal(s.seen.ModTime()) || now.Size() != s.seen.Size()
}

func (s *store) load() (list, error) {
	s.seen, _ = os.Stat(s.path)
	doc, err := s.read()
	return doc.Projects[s.key()], err
}

func (s *store) read() (document, error) {
	text, err := textfile.Read(s.path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return document{Version: formatVersion}, nil
	}
	if err != nil {
		return document{}, fmt.Errorf("cannot read the permissions in %s: %w", s.path, workspace.Cause(err))
	}
	var doc document
	err = json.Unmarshal([]byte(text), &doc)
	if doc.Version > formatVersion {
		return document{}, fmt.Errorf("%s was written by a newer copane (format %d); upgrade this one",
			s.path, doc.Version)
	}
	if err = cmp.Or(err, doc.check(text, s.key())); err != nil {
		return document{}, fmt.Errorf("%s is damaged: %w; mend it, "+
			"or delete it to forget every project's rules", s.path, err)
	}
	return doc, nil
}

func (doc document) check(text, project string) error {
	if doc.Version != formatVersion {
		return errors.New("it has no format version")
	}
	// A misspelt "deny" must not pass for no rules.
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	repeats := repeatedKey(json.NewDecoder(strings.NewReader(text)), 0)
	return cmp.Or(strict.Decode(new(document)), repeats, doc.Projects[project].check())
}

// repeatedKey reads a value of valid JSON. Of two lists with one key, decoding would drop the first.
func repeatedKey(d *json.Decoder, depth int) error {
	const projectsDepth = 1 // the keys there are paths, and the others are read in any case
	open, err := d.Token()
	if open != json.Delim('{') && open != json.Delim('[') {
		return err
	}
	seen := map[string]bool{}
	for d.More() {
		if open == json.Delim('{') {
			token, _ := d.Token()
			key, _ := token.(string)
			if depth != projectsDepth {
				key = strings.ToLower(key)
			}
			if seen[key] {
				return fmt.Errorf("the key %q is repeated", key)
			}
			seen[key] = true
		}
		if err := repeatedKey(d, depth+1); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

// update changes the project's rules as they are on disk now.
func (s *store) update(change func(list) (list, error)) error {
	lock, err := s.lock()
	if err != nil {
		return s.cannotSave(err)
	}
	defer lock.Close()
	doc, err := s.read()
	if err != nil {
		return err
	}
	l, err := change(doc.Projects[s.key()])
	if err != nil {
		return err
	}
	if doc.Projects == nil {
		doc.Projects = map[string]list{}
	}
	doc.Projects[s.key()] = l
	if l.empty() {
		delete(doc.Projects, s.key())
	}
	data, _ := jsonfmt.Pretty(doc) // strings always encode
	if err := textfile.Replace(s.path, data); err != nil {
		return s.cannotSave(err)
	}
	return nil
}

func (s *store) cannotSave(err error) error {
	return fmt.Errorf("cannot save the permissions in %s: %w", s.path, workspace.Cause(err))
}

// lock holds until the file is closed, or the process ends.
func (s *store) lock() (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.path+".lock", os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	if err := filelock.Lock(file); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
