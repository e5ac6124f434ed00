package filelock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func openTwice(t *testing.T) (first, second *os.File) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lock")
	open := func() *os.File {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		return file
	}
	return open(), open()
}

func TestOnlySharedLocksGoTogether(t *testing.T) {
	for name, c := range map[string]struct {
		first, second func(*os.File) error
		want          error
	}{
		"two exclusive":          {Lock, TryLock, ErrHeld},
		"exclusive, then shared": {TryLock, TryShare, ErrHeld},
		"shared, then exclusive": {TryShare, TryLock, ErrHeld},
		"two shared":             {TryShare, TryShare, nil},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := openTwice(t)
			if err := c.first(first); err != nil {
				t.Fatal(err)
			}
			if err := c.second(second); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestLettingGoAdmitsTheNext(t *testing.T) {
	for name, letGo := range map[string]func(*os.File) error{"unlock": Unlock, "close": (*os.File).Close} {
		t.Run(name, func(t *testing.T) {
			first, second := openTwice(t)
			if err := Lock(first); err != nil {
				t.Fatal(err)
			}
			got := make(chan error)
			go func() { got <- Lock(second) }()
			if err := errors.Join(letGo(first), <-got); err != nil {
				t.Error(err)
			}
		})
	}
}
