package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

func TestLookingAtARunNeverMakesAClaimFail(t *testing.T) {
	// An old database gains the tables for runs as it opens.
	old, err := os.ReadFile("testdata/v1.db")
	path := filepath.Join(t.TempDir(), "copane.db")
	if err = errors.Join(err, os.WriteFile(path, old, 0o600)); err != nil {
		t.Fatal(err)
	}
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { check(t, db.Close()) }()
	var readers sync.WaitGroup
	defer readers.Wait()
	for attempt := range 30 {
		readers.Go(func() {
			if _, err := db.Runs(""); err != nil {
				t.Error(err)
			}
		})
		held, err := db.HoldRun("Run")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := db.HoldRun("rUN"); !errors.Is(err, ErrInUse) {
			t.Errorf("a second claim gave %v", err)
		}
		body := []byte{byte('A' + attempt)}
		err = held.SaveAttempt("/dir", attempt, body)
		during, _, _ := db.Run("run")
		held.Release()
		after, _, _ := db.Run("run")
		if err != nil || !during.Held || after.Held || after.ID != "Run" || string(after.Body) != string(body) {
			t.Fatalf("%v: during %+v, after %+v", err, during, after)
		}
	}
}
