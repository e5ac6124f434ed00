package store

import (
	"database/sql"
)

// AwaitWritable waits for other writers as any write does, and writes nothing.
func (db *DB) AwaitWritable() error { return db.write(func(*sql.Tx) error { return nil }) }
