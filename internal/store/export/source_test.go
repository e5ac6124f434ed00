package export

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

func openStore(t *testing.T) *store.DB {
	db, err := store.Open(filepath.Join(t.TempDir(), "copane.db"))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return db
}

func keep(t *testing.T, db *store.DB, texts ...string) string {
	var messages []session.Message
	for _, text := range texts {
		messages = append(messages, session.Message{Role: session.User, Text: text})
	}
	id, err := db.Import("/p", store.Summary{}, messages)
	check(t, err)
	return id
}

func TestSearchOffersOtherConversationsAndKeepsQuietOtherwise(t *testing.T) {
	db, current := openStore(t), ""
	for _, title := range []string{"Maintain the Parser", "look at @ledger.txt", "修复数据库", "parser now"} {
		current = keep(t, db, title)
	}
	others := &source{db: db, current: current}
	search := func(query string) (got string) {
		check(t, others.Search(t.Context(), query, func(rows []reference.Candidate) {
			for _, row := range rows {
				got += fmt.Sprint(row.Text, row.Matched, ";")
			}
		}))
		return got
	}
	got := search("") + search("the") + search("src/parser") + search("parser.go")
	if got != "" || !others.listed.IsZero() {
		t.Errorf("got %q, and the store was read at %v", got, others.listed)
	}
	for query, want := range map[string]string{
		"conv":              "修复数据库[];look at @ledger.txt[];Maintain the Parser[];",
		"conversation:ledg": "look at @ledger.txt[9 10 11 12];",
		"parser":            "Maintain the Parser[13 14 15 16 17 18];",
		"数据":                "修复数据库[6 9];",
		"main":              "", "ledger": "", "convert": "",
	} {
		if got := search(query); got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func TestALongConversationGivesItsStartAndEndWithinTheClip(t *testing.T) {
	db := openStore(t)
	source := Source(db, "")
	take := func(id string) (reference.Reference, error) {
		return reference.Take(t.Context(), source, reference.Pointer{Kind: source.Kind(), ID: id})
	}
	texts := []string{"the task " + strings.Repeat("长", 50_000)}
	for i := range 3000 {
		texts = append(texts, fmt.Sprintf("step %d.", i))
	}
	got, err := take(keep(t, db, append(texts, strings.Repeat("x", 30_000)+" the outcome")...))
	check(t, err)
	inOrder(t, *got.Value, "User: the task", "step 0.", "messages left out", "step 2999.", "the outcome")
	if !strings.HasSuffix(*got.Value, "the outcome") || !strings.Contains(got.Note, "start and its end") {
		t.Errorf("the note is %q", got.Note)
	}
	got, err = take(keep(t, db, "one", "two"))
	check(t, err)
	inOrder(t, *got.Value, "User: one\n\nUser: two")
	if _, err := take("gone"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}
