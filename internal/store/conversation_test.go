package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/session"
)

var _ session.Store = (*Conversation)(nil)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *DB {
	t.Helper()
	db, err := Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func openNew(t testing.TB) *DB { return openAt(t, filepath.Join(t.TempDir(), "data", "copane.db")) }

func said(text string) session.Message { return session.Message{Role: session.User, Text: text} }

func partial(text string) session.Message {
	return session.Message{Role: session.Assistant, Text: text, Partial: true}
}

// keep saves a whole conversation in the folder "/p", and returns its id.
func keep(t testing.TB, db *DB, messages ...session.Message) string {
	t.Helper()
	c := db.New("/p")
	byIndex := map[int]session.Message{}
	for i, m := range messages {
		byIndex[i] = m
	}
	check(t, c.Save(byIndex, len(messages)))
	check(t, c.Close())
	return c.ID()
}

func read(t *testing.T, db *DB, id string) []session.Message {
	t.Helper()
	_, messages, err := db.Read(id)
	check(t, err)
	return messages
}

func execute(t *testing.T, db *DB, query string, args ...any) {
	t.Helper()
	_, err := db.sql.Exec(query, args...)
	check(t, err)
}

func TestNothingIsWrittenUntilSomethingIsSaved(t *testing.T) {
	db := openNew(t)
	c := db.New("/p")
	check(t, errors.Join(c.Save(nil, 0), c.Put(map[string]json.RawMessage{"draft": nil}), c.Close()))
	if _, _, err := db.Read(c.ID()); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestDraftAloneIsListedUntilItIsErased(t *testing.T) {
	db := openNew(t)
	older, c := keep(t, db, said("old")), db.New("/p")
	defer func() { check(t, c.Close()) }()
	for _, step := range []struct {
		draft json.RawMessage
		want  string
	}{{json.RawMessage(`"typing"`), c.ID()}, {nil, older}} {
		check(t, c.Put(map[string]json.RawMessage{"draft": step.draft}))
		if got, err := db.List("/p"); err != nil || got[0].ID != step.want {
			t.Errorf("with the draft %s: got %v, %v", step.draft, got, err)
		}
	}
	if got, err := db.List("/elsewhere"); len(got) > 0 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestStateSurvivesAndADamagedValueIsLeftOut(t *testing.T) {
	db := openNew(t)
	c := db.New("/p")
	check(t, c.Put(map[string]json.RawMessage{"a": []byte("1"), "b": []byte("2"), "c": []byte("3")}))
	check(t, c.Put(map[string]json.RawMessage{"a": []byte(`"é"`), "b": nil}))
	if c.Put(map[string]json.RawMessage{"a": []byte("0"), "d": []byte("{")}) == nil {
		t.Error("a value that is not JSON was taken")
	}
	check(t, c.Close())
	execute(t, db, `UPDATE state SET value = '[3' WHERE key = 'c'`)
	c, _, err := db.Resume(c.ID())
	check(t, err)
	state, err := c.State()
	check(t, errors.Join(err, c.Close()))
	if got := fmt.Sprintf("%s", state); got != `map[a:"é"]` {
		t.Errorf("got %s", got)
	}
}

// The store is compared with a plain slice, through growth, rewrites, cuts and deaths.
func TestWhatWasSavedIsWhatIsRead(t *testing.T) {
	db, random := openNew(t), rand.New(rand.NewPCG(1, 2))
	c, want := db.New("/p"), []session.Message{said("first")}
	check(t, c.Save(map[int]session.Message{0: want[0]}, 1))
	for step := range 200 {
		at := max(len(want)-1-random.IntN(4)/3, 0)
		switch n := random.IntN(12); n {
		case 0, 1:
			at, want = len(want), append(want, session.Message{Role: session.Assistant, Partial: true, Local: n == 1})
		case 2:
			want[at].Partial = !want[at].Partial
		case 3:
			want[at].Text = "again "
		case 4:
			want = want[:at+1]
		case 5:
			c.lock.release() // as if killed
			var err error
			c, _, err = db.Resume(c.ID())
			check(t, err)
		case 6:
			want[at].Reasoning += "hm\x00"
		default:
			want[at].Text += fmt.Sprint("字", step, " ")
		}
		check(t, c.Save(map[int]session.Message{at: want[at]}, len(want)))
		if got := read(t, db, c.ID()); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d: got\n%+v\nwant\n%+v", step, got, want)
		}
	}
	check(t, c.Close())
	hits, err := db.Search("", "字", 1000)
	check(t, err)
	if n := len(slices.DeleteFunc(want, func(m session.Message) bool { return m.Local || !strings.Contains(m.Text, "字") })); len(hits) != n {
		t.Errorf("%d hits, want %d", len(hits), n)
	}
}

func TestStreamingWritesOnlyWhatIsNew(t *testing.T) {
	db := openNew(t)
	c := db.New("/p")
	for _, text := range []string{"one", "one two", "one two three"} {
		check(t, c.Save(map[int]session.Message{0: partial(text)}, 1))
	}
	var added string
	check(t, db.sql.QueryRow(`SELECT group_concat(text, '|') FROM growth`).Scan(&added))
	during, _ := db.Search("", "one", 9)
	check(t, c.Close())
	after, _ := db.Search("", "three", 9)
	if added != " two| three" || len(during) != 0 || len(after) != 1 {
		t.Errorf("added %q; found %v while streaming and %v after", added, during, after)
	}
}

func TestFailedSaveChangesNothingAndCanBeMadeAgain(t *testing.T) {
	db := openNew(t)
	db.sql.SetMaxOpenConns(1) // the limit below belongs to one connection
	c := db.New("/p")
	check(t, c.Save(map[int]session.Message{0: partial("a")}, 1))
	execute(t, db, `PRAGMA max_page_count = 1`)
	change := map[int]session.Message{0: partial("ab"), 1: said(strings.Repeat("big ", 50_000))}
	if err := c.Save(change, 2); err == nil || !strings.Contains(err.Error(), "free some space") {
		t.Fatalf("got %v", err)
	}
	if got := read(t, db, c.ID()); len(got) != 1 || got[0].Text != "a" {
		t.Fatalf("got %+v", got)
	}
	execute(t, db, `PRAGMA max_page_count = 100000`)
	check(t, errors.Join(c.Save(change, 2), c.Close()))
	if got := read(t, db, c.ID()); len(got) != 2 || got[0].Text != "ab" {
		t.Errorf("got %d messages, the first %q", len(got), got[0].Text)
	}
}

func TestDamagedRecordBecomesANoteAndTheOthersLoad(t *testing.T) {
	for name, c := range map[string]struct {
		at     int
		damage string
	}{
		"last is cut in half": {299, `UPDATE messages SET body = substr(body, 1, length(body) / 2)`},
		"garbage":             {49, `UPDATE messages SET body = x'00ff10'`},
		"other JSON":          {49, `UPDATE messages SET body = '{}'`},
		"missing":             {0, `DELETE FROM messages`},
	} {
		t.Run(name, func(t *testing.T) {
			db := openNew(t)
			var want []session.Message
			for i := range 300 {
				want = append(want, said(fmt.Sprint("message ", i)))
			}
			id := keep(t, db, want...)
			execute(t, db, c.damage+` WHERE position = ?`, c.at)
			conversation, loaded, err := db.Resume(id)
			check(t, err)
			if note := loaded[c.at]; !note.Local || !strings.Contains(note.Text, "damaged") {
				t.Errorf("in its place: %+v", note)
			}
			check(t, errors.Join(conversation.Save(map[int]session.Message{300: said("next")}, 301), conversation.Close()))
			want[c.at] = loaded[c.at]
			if !reflect.DeepEqual(read(t, db, id), append(want, said("next"))) {
				t.Error("the other messages changed")
			}
		})
	}
}

func TestConversationInUseCanBeReadAndForkedButNotTaken(t *testing.T) {
	first := openNew(t)
	second := openAt(t, first.path)
	c := first.New("/p")
	check(t, c.Save(map[int]session.Message{0: said("a"), 1: partial("b")}, 2))
	check(t, c.Put(map[string]json.RawMessage{"queue": []byte("[1]")}))
	if _, _, err := second.Resume(c.ID()); !errors.Is(err, ErrInUse) || !errors.Is(second.Delete(c.ID()), ErrInUse) {
		t.Errorf("got %v", err)
	}
	for upTo, want := range map[int]int{-1: 2, 1: 1, 9: 2} {
		fork, messages, err := second.Fork(c.ID(), upTo)
		check(t, err)
		state, err := fork.State()
		check(t, errors.Join(err, fork.Close()))
		summary, stored, err := first.Read(fork.ID())
		if len(messages) != want || !reflect.DeepEqual(stored, messages) || len(state) > 0 || summary.Parent != c.ID() || summary.Dir != "/p" {
			t.Errorf("up to %d: %+v, %+v, %s, %v", upTo, summary, stored, state, err)
		}
	}
	check(t, c.Close())
	if c.Save(map[int]session.Message{0: said("late")}, 1) == nil {
		t.Error("a closed conversation was written")
	}
	taken, _, err := second.Resume(c.ID())
	check(t, err)
	check(t, taken.Close())
}

func TestPrefixMustNameOneConversation(t *testing.T) {
	db := openNew(t)
	for _, id := range []string{"ab12", "ab34"} {
		execute(t, db, `UPDATE conversations SET id = ? WHERE id = ?`, id, keep(t, db, said(id)))
	}
	for prefix, want := range map[string]error{"AB1": nil, "ab34": nil, "ab": ErrAmbiguous, "": ErrNotFound, "a%": ErrNotFound, "../x": ErrNotFound} {
		if _, _, err := db.Read(prefix); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", prefix, err, want)
		}
	}
}

func TestTitles(t *testing.T) {
	db := openNew(t)
	for want, m := range map[string]session.Message{
		"why @a.go ␛[2J spins":        said(" why @[a.go](mention:file/a.go)\r\n\t\x1b[2J spins"),
		strings.Repeat("长", 79) + "…": said(strings.Repeat("长", 200)),
		"shot.png":                    {Role: session.User, Attachments: []session.Attachment{{Name: "shot.png"}}},
	} {
		keep(t, db, session.Message{Role: session.Assistant, Local: true, Text: "welcome"}, m, said("later"))
		if list, err := db.List("/p"); err != nil || list[0].Title != want || list[0].Messages != 3 {
			t.Errorf("got %+v, %v; want %q", list, err, want)
		}
	}
	c := db.New("/q")
	check(t, c.Save(map[int]session.Message{0: said("first")}, 1))
	check(t, errors.Join(db.Rename(c.ID(), "mine"), c.Save(map[int]session.Message{1: said("second")}, 2), c.Close()))
	here, _ := db.List("/q")
	all, _ := db.List("")
	if len(here) != 1 || len(all) != 4 || all[0].Title != "mine" || db.Rename(c.ID(), " ") == nil {
		t.Errorf("got %+v and %+v", here, all)
	}
}
