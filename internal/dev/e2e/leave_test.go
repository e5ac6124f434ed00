//go:build unix

package e2e

import (
	"testing"
)

func TestLeavingGivesUpOnALockThatIsNotYetNoticed(t *testing.T) {
	s := newScene(t).open()
	db := s.database()
	s.execute(db, `BEGIN IMMEDIATE`)
	s.answer("one", "Said while locked.")
	s.send("/new")
	s.waitAll("cannot be left", "Said while locked.") // the store's own refusal has other words
	s.execute(db, `ROLLBACK`)
	s.quit()
	s.open("-c").WaitFor("Said while locked.")
}

func TestAForkGivesUpOnALockThoughAllIsSaved(t *testing.T) {
	s := newScene(t)
	s.converse("one", "First.")
	s.open("-c").WaitFor("First.")
	db := s.database()
	s.execute(db, `BEGIN IMMEDIATE`)
	s.send("/fork")
	s.waitAll("cannot be left", "First.")
	s.execute(db, `ROLLBACK`)
}
