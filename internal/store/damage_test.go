package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/session"
)

// ruin overwrites the pages of a closed database that hold a word.
func ruin(t *testing.T, path, word string) []byte {
	t.Helper()
	data := contents(t, path)
	for page := range slices.Chunk(data, 4096) {
		if bytes.Contains(page, []byte(word)) {
			copy(page, bytes.Repeat([]byte{0xff}, len(page)))
		}
	}
	check(t, os.WriteFile(path, data, 0o600))
	return data
}

func buried(word string) session.Message {
	return session.Message{Role: session.Assistant, Reasoning: strings.Repeat(". ", 20_000) + word + strings.Repeat(". ", 20_000)}
}

func TestWhatCanBeReadOfADamagedDatabaseMovesToTheNewOne(t *testing.T) {
	db := openNew(t)
	hurt, whole := keep(t, db, said("before"), buried("middle"), said("after")), db.New("/q")
	check(t, whole.Save(map[int]session.Message{0: said("untouched"), 1: partial("half")}, 2))
	check(t, errors.Join(whole.Put(map[string]json.RawMessage{"draft": []byte("1")}), db.Rename(whole.ID(), "named"), whole.Close()))
	before, err := db.List("")
	check(t, errors.Join(err, db.Close()))
	damaged := ruin(t, db.path, "middle")
	if _, err := Inspect(db.path); err == nil || !strings.Contains(err.Error(), "damaged") || !bytes.Equal(contents(t, db.path), damaged) {
		t.Fatalf("got %v", err)
	}

	db = openAt(t, db.path)
	if after, _ := db.List(""); !reflect.DeepEqual(after, before) || !strings.Contains(db.Notice(), "2 conversations") || !bytes.Equal(contents(t, db.damagedPath), damaged) {
		t.Fatalf("got %+v, want %+v; %s", after, before, db.Notice())
	}
	if got := read(t, db, hurt); got[0].Text != "before" || !got[1].Local || got[2].Text != "after" {
		t.Errorf("got %+v", got)
	}
	c, _, err := db.Resume(whole.ID())
	check(t, err)
	state, err := c.State()
	check(t, errors.Join(err, c.Close()))
	titles, _ := db.Search("", "named", 9)
	words, _ := db.Search("", "half", 9)
	if string(state["draft"]) != "1" || len(titles) != 1 || len(words) != 1 {
		t.Errorf("the state is %s; found %v and %v", state, titles, words)
	}
}

func TestRunningCopaneIsToldWhenItsDatabaseIsSetAside(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not move an open file")
	}
	db := openNew(t)
	c := db.New("/p")
	check(t, c.Save(map[int]session.Message{0: said("kept")}, 1))
	execute(t, db, `DROP TABLE state`)
	other := openAt(t, db.path)
	if err := c.Save(map[int]session.Message{1: said("late")}, 2); !errors.Is(err, errMoved) {
		t.Errorf("got %v", err)
	}
	id := keep(t, other, said("anew"))
	check(t, errors.Join(c.Close(), db.Close()))
	if read(t, other, c.ID())[0].Text != "kept" || read(t, openAt(t, db.path), id)[0].Text != "anew" {
		t.Error("the new database lost something")
	}
}

func TestInspectCreatesNothingAndCounts(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	path := filepath.Join(dir, "copane.db")
	if health, err := Inspect(path); err != nil || health != (Health{}) || fspath.Exists(dir) {
		t.Fatalf("got %+v, %v", health, err)
	}
	db := openAt(t, path)
	keep(t, db, said("a"), said("b"))
	if health, err := Inspect(path); err != nil || health.Version != len(migrations) || health.Conversations != 1 || health.Messages != 2 || health.Bytes < 10_000 {
		t.Errorf("got %+v, %v", health, err)
	}
	execute(t, db, `PRAGMA user_version = 99`)
	if _, err := Inspect(path); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}

func TestGivenTitlesAreFoundUntilTheyChangeOrGo(t *testing.T) {
	db := openNew(t)
	id := keep(t, db, said("first words"), said("a zqbudget"))
	found := func(dir, query, want string) {
		t.Helper()
		hits, err := db.Search(dir, query, 9)
		got := ""
		for _, h := range hits {
			got += fmt.Sprintf("%s %d %v;", h.Dir, h.Index, h.InTitle)
		}
		if err != nil || got != want {
			t.Errorf("%q in %q: got %q, %v; want %q", query, dir, got, err, want)
		}
	}
	check(t, errors.Join(db.Rename(id, "old"), db.Rename(id, "zqbudget 预算")))
	found("", "old", "")
	found("", "zqbud", "/p 0 true;/p 1 false;")
	found("/q", "zqbud", "")

	created := time.Unix(1e9, 0)
	copied, err := db.Import("/q", Summary{ID: id, Title: "预算\x1b", Created: created}, []session.Message{said("first words")})
	check(t, err)
	if s, _ := db.Find(copied); copied == id || s.Title != "预算␛" || !s.Created.Equal(created) {
		t.Errorf("got %+v", s)
	}
	found("/q", "预算", "/q 0 true;")
	found("/p", "first", "/p 0 false;")

	check(t, db.Delete(id))
	if found("", "zqbudget", ""); bytes.Contains(contents(t, db.path), []byte("budget")) {
		t.Error("the title is still on disk")
	}
}

// The fast decoder is held to the standard one.
func FuzzDecode(f *testing.F) {
	for _, m := range append(chat(1, 4), session.Message{Role: session.User, Text: "\x00\"é😀\u2028", Attachments: []session.Attachment{{Data: []byte{0, 255}}}}) {
		body, _ := json.Marshal(m)
		f.Add(body)
		f.Add(body[:len(body)/2])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		got := make([]session.Message, 1)
		decode([]record{{0, slices.Clone(body)}}, got) // damage must not make it panic
		var m, want session.Message
		if json.Unmarshal(body, &m) != nil {
			return
		}
		written, err := json.Marshal(m)
		if err != nil || json.Unmarshal(written, &want) != nil {
			return
		}
		got[0] = session.Message{}
		decode([]record{{0, written}}, got)
		a, _ := json.Marshal(got[0])
		if b, _ := json.Marshal(want); !bytes.Equal(a, b) {
			t.Errorf("got %s, want %s", a, b)
		}
	})
}

func TestAnAbsurdLengthIsNotBelieved(t *testing.T) {
	db := openNew(t)
	id := keep(t, db, said("one"), said("two"))
	execute(t, db, `UPDATE conversations SET length = length + (1 << 30)`)
	if got := read(t, db, id); len(got) != 2 || got[1].Text != "two" {
		t.Errorf("got %d messages", len(got))
	}
}
