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
