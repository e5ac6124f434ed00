package store

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

func contents(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestFilesArePrivateWhateverThePath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these modes nor these names")
	}
	dir := filepath.Join(t.TempDir(), "a b?mode=ro#%41&'é\n")
	db := openAt(t, filepath.Join(dir, "c?.db"))
	keep(t, db, said("hi"))
	var names []string
	check(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if names = append(names, info.Name()); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", info.Name(), info.Mode())
		}
		return err
	}))
	if !slices.Equal(names[1:], []string{"c?.db", "c?.db-shm", "c?.db-wal", "c?.db.locks"}) {
		t.Errorf("the folder holds %q", names[1:])
	}
}

func TestFolderInPlaceOfTheDatabaseIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "copane.db")
	check(t, os.Mkdir(path, 0o700))
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestNewerDatabaseIsRefusedUntouched(t *testing.T) {
	db := openNew(t)
	execute(t, db, `PRAGMA user_version = 99`)
	c := db.New("/p")
	if err := c.Save(map[int]session.Message{0: said("hi")}, 1); !errors.Is(err, ErrNewer) {
		t.Errorf("a copane that was already running got %v", err)
	}
	check(t, errors.Join(c.Close(), db.Close()))
	before := contents(t, db.path)
	if _, err := Open(db.path); !errors.Is(err, ErrNewer) || !strings.Contains(err.Error(), "upgrade") || !bytes.Equal(contents(t, db.path), before) {
		t.Errorf("got %v", err)
	}
}

func TestMigrationRunsWhollyOrNotAtAll(t *testing.T) {
	db := openNew(t)
	id := keep(t, db, said("hi"))
	check(t, db.Close())
	released := migrations
	defer func() { migrations = released }()
	migrations = append(slices.Clone(released), `CREATE TABLE later (x); DROP TABLE absent`)
	if _, err := Open(db.path); err == nil {
		t.Fatal("a failed migration was ignored")
	}
	migrations[len(released)] = `CREATE TABLE later (x)`
	db = openAt(t, db.path)
	execute(t, db, `INSERT INTO later VALUES (1)`)
	if got := read(t, db, id); got[0].Text != "hi" {
		t.Errorf("got %+v", got)
	}
}

func wantSetAside(t *testing.T, path string, damaged []byte) {
	t.Helper()
	db := openAt(t, path)
	if db.damagedPath == "" || !strings.Contains(db.Notice(), db.damagedPath) || !bytes.Equal(contents(t, db.damagedPath), damaged) {
		t.Fatalf("the damaged file was not kept as it was: %q", db.Notice())
	}
	keep(t, db, said("anew"))
	check(t, db.Close())
}

func TestDamagedDatabaseIsSetAside(t *testing.T) {
	db := openNew(t)
	keep(t, db, said(strings.Repeat("words ", 50_000)))
	check(t, db.Close())
	whole := contents(t, db.path)
	damages := [][]byte{[]byte("x"), bytes.Repeat([]byte("junk"), 5000), whole[:len(whole)/2], slices.Concat(whole[:4096], make([]byte, len(whole)-4096))}
	for _, damaged := range damages {
		check(t, os.WriteFile(db.path, damaged, 0o600))
		wantSetAside(t, db.path, damaged)
	}
	if kept, _ := filepath.Glob(db.path + ".damaged-*"); len(kept) != len(damages) || !slices.Equal(kept, SetAside(db.path)) || openAt(t, db.path).Notice() != "" {
		t.Errorf("kept %q", kept)
	}
}

func TestDamageFoundLaterIsSetAsideAtTheNextStart(t *testing.T) {
	db := openNew(t)
	id := keep(t, db, said(strings.Repeat(". ", 20_000)+"middle"+strings.Repeat(". ", 20_000)))
	check(t, db.Close())
	data := contents(t, db.path)
	for page := range slices.Chunk(data, 4096) {
		if bytes.Contains(page, []byte("middle")) {
			copy(page, bytes.Repeat([]byte{0xff}, len(page)))
		}
	}
	check(t, os.WriteFile(db.path, data, 0o600))
	db = openAt(t, db.path)
	if _, _, err := db.Resume(id); err == nil || !strings.Contains(err.Error(), "restart copane") {
		t.Fatalf("got %v", err)
	}
	check(t, db.Close())
	wantSetAside(t, db.path, data)
}

// TestMain lets this binary play another copane, which streams a reply until it is killed.
func TestMain(m *testing.M) {
	path := os.Getenv("STORE_TEST_WRITER")
	if path == "" {
		m.Run()
		return
	}
	db, err := Open(path)
	if err != nil {
		panic(err)
	}
	c := db.New("/p")
	for text := "x"; len(text) <= 5; text += "x" {
		if err := c.Save(map[int]session.Message{0: partial(text)}, 1); err != nil {
			panic(err)
		}
	}
	fmt.Println(c.ID() + db.Notice())
	_, _ = os.Stdin.Read(make([]byte, 1))
	runtime.KeepAlive(c)
}

func TestProcessesCreateItAtOnceAndTheirLocksDieWithThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "copane.db")
	writers := map[*exec.Cmd]*bufio.Scanner{}
	for range 6 {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), "STORE_TEST_WRITER="+path), os.Stderr
		_, err := cmd.StdinPipe()
		check(t, err)
		output, err := cmd.StdoutPipe()
		check(t, errors.Join(err, cmd.Start()))
		writers[cmd] = bufio.NewScanner(output)
	}
	db := openAt(t, path)
	for cmd, output := range writers {
		output.Scan()
		if _, _, err := db.Resume(output.Text()); !errors.Is(err, ErrInUse) {
			t.Fatalf("while its writer lives: %v", err)
		}
		check(t, cmd.Process.Kill())
		_ = cmd.Wait()
		c, messages, err := db.Resume(output.Text())
		check(t, err)
		check(t, c.Close())
		if messages[0].Text != "xxxxx" || !messages[0].Partial {
			t.Errorf("got %+v", messages)
		}
	}
}
