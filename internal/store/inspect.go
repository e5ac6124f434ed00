package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/copane/copane/internal/sys/fspath"
)

// Health is what [Inspect] finds in a database.
type Health struct {
	Version                 int // 0 if there is no database yet
	Conversations, Messages int
	Bytes                   int64
}

// Peek opens a database to be read as it is. Unlike [Open], it does not create, migrate or set aside.
func Peek(path string) (*DB, error) {
	db := &DB{path: fspath.Real(path)}
	_, err := statFile(db.path)
	if err == nil {
		err = db.dial(settings)
	}
	if err != nil {
		return nil, db.explain(err)
	}
	return db, nil
}

// Inspect checks every page of the database at path, and that it would take a
// write. It creates and changes nothing, but damage that it finds makes the
// next [Open] set the database aside.
func Inspect(path string) (health Health, err error) {
	if info, err := statFile(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return health, nil
	}
	db, err := Peek(path)
	if err != nil {
		return health, err
	}
	err = db.inspect(&health)
	return health, db.explain(errors.Join(err, db.sql.Close()))
}

func (db *DB) inspect(health *Health) (err error) {
	if health.Version, err = db.ownVersion(); err != nil || health.Version == 0 {
		return err
	}
	if err := db.fullCheck(); err != nil {
		return err
	}
	// Not a read: beginning this transaction takes the write lock.
	return db.transact(nil, func(tx *sql.Tx) error {
		return tx.QueryRow(`SELECT count(*), coalesce(sum(length), 0), (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)
			FROM conversations WHERE`+hasContent).Scan(&health.Conversations, &health.Messages, &health.Bytes)
	})
}

// SetAside lists the damaged databases that are kept beside the one at path.
func SetAside(path string) (kept []string) {
	dir, name := filepath.Split(fspath.Real(path))
	entries, _ := os.ReadDir(dir) // a folder that cannot be read is Inspect's to report
	for _, entry := range entries {
		// Side files end in a letter.
		if rest, ok := strings.CutPrefix(entry.Name(), name+damagedSuffix); ok && strings.Trim(rest, "0123456789-.") == "" {
			kept = append(kept, filepath.Join(dir, entry.Name()))
		}
	}
	return kept
}
