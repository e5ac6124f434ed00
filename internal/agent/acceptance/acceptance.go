// Package acceptance stores which exact content of a project the user has
// agreed to run. Each acceptance is a file in the user's data folder, where no
// project can write, and holds for one project folder only.
//
// Released versions wrote these files, so their names must not change.
package acceptance

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/copane/copane/internal/text/textfile"
)

// A Store holds the acceptances for one project folder. It has two forms of them. [Store.Add] keeps every
// version that was accepted. [Store.SetLast] keeps only the latest, with a record to show changes against.
type Store struct{ dir, project string }

// New returns the store under the user's data folder. It touches no file.
func New(data, project string) *Store { return &Store{filepath.Join(data, "accepted"), project} }

// Has reports whether the user has accepted exactly this content. kind is a plain word, such as "workflow".
func (s *Store) Has(kind, content string) bool {
	_, err := os.Stat(s.contentFile(kind, content))
	return err == nil
}

// Add records that the user has accepted the content.
func (s *Store) Add(kind, content string) error { return s.write(s.contentFile(kind, content), nil) }

// Last returns the record for the file at path. It is nil if none can be read, so the user is asked again.
func (s *Store) Last(path string) []byte {
	record, err := os.ReadFile(s.recordFile(path))
	if err != nil {
		return nil
	}
	return record
}

// SetLast replaces the record, in JSON, of what the user has accepted of the file at path.
func (s *Store) SetLast(path string, record []byte) error { return s.write(s.recordFile(path), record) }

func (s *Store) contentFile(kind, content string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %s", s.project, content))
	return filepath.Join(s.dir, fmt.Sprintf("%s-%x", kind, sum))
}

func (s *Store) recordFile(path string) string {
	sum := sha256.Sum256([]byte(s.project + "\x00" + path))
	return filepath.Join(s.dir, fmt.Sprintf("%x.json", sum[:16]))
}

func (s *Store) write(file string, data []byte) error {
	err := os.MkdirAll(s.dir, 0o700)
	if err == nil {
		err = textfile.Replace(file, data)
	}
	if err != nil {
		return fmt.Errorf("cannot record the acceptance: %w", err)
	}
	return nil
}
