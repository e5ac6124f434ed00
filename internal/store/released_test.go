package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/copane/copane/session"
)

// testdata/vN.db was written by version N, and vN.json is what that version
// read from it. Neither is ever made again.
func TestEveryVersionOpensWhole(t *testing.T) {
	for version := 1; version <= len(migrations); version++ {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			const versionAt = 60 // in SQLite's header
			stem := fmt.Sprint("testdata/v", version)
			data, err := os.ReadFile(stem + ".db")
			if err != nil || int(binary.BigEndian.Uint32(data[versionAt:])) != version {
				t.Fatalf("%s.db must be a database of version %d, with every kind of thing that it stores: %v", stem, version, err)
			}
			path := filepath.Join(t.TempDir(), "copane.db")
			check(t, os.WriteFile(path, data, 0o600))
			db := openAt(t, path)
			got, err := json.MarshalIndent(append(conversationsIn(t, db), runsIn(t, db)...), "", "  ")
			check(t, err)
			if want := bytes.ReplaceAll(contents(t, stem+".json"), []byte("\r"), nil); !bytes.Equal(got, bytes.TrimSpace(want)) {
				t.Errorf("got\n%s", got)
			}
			if hits, err := db.Search("", "账本", 9); len(hits) != 2 {
				t.Errorf("got %+v, %v", hits, err)
			}
		})
	}
}

func conversationsIn(t *testing.T, db *DB) (all []any) {
	type whole struct {
		Summary  Summary
		Messages []session.Message
		State    map[string]json.RawMessage
	}
	summaries, err := db.List("")
	check(t, err)
	for _, s := range summaries {
		c, messages, err := db.Resume(s.ID)
		check(t, err)
		state, err := c.State()
		check(t, errors.Join(err, c.Close()))
		s.Created, s.Updated = s.Created.UTC(), s.Updated.UTC()
		all = append(all, whole{s, messages, state})
	}
	return all
}

func runsIn(t *testing.T, db *DB) (all []any) {
	type signal struct{ Name, Text string }
	type whole struct {
		Run     string
		Body    json.RawMessage
		Results map[string]json.RawMessage
		Signals []signal
	}
	runs, err := db.Runs("")
	check(t, err)
	for _, run := range runs {
		w := whole{Run: run.ID, Body: run.Body, Results: map[string]json.RawMessage{}}
		results, err := db.RunResults(run.ID)
		check(t, err)
		for key, body := range results {
			w.Results[key] = body
		}
		held, err := db.HoldRun(run.ID)
		check(t, err)
		signals, err := held.Signals()
		held.Release()
		check(t, err)
		for _, s := range signals {
			w.Signals = append(w.Signals, signal{s.Name, s.Text})
		}
		all = append(all, w)
	}
	return all
}
