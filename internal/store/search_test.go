package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/copane/copane/session"
)

func TestSearch(t *testing.T) {
	db := openNew(t)
	keep(t, db, said("Le Café is written in Go"), said("请修复数据库的bug吧"), said("サーバーを再起動 데이터베이스를"),
		said(`x AND "y" NOT foo_bar.go`), said("see @[ledger.txt](mention:file/ledger.txt)"),
		session.Message{Role: session.Assistant, Local: true, Text: "café"})
	for query, want := range map[string][]int{
		"cafe": {0}, "GO": {3, 0}, "go writ": {0}, "wr": nil, "cafe absent": nil,
		"数据": {1}, "库": {1}, "据数": nil, "bug": {1}, "的bug": {1}, "サーバー": {2}, "起動": {2}, "데이터": {2},
		"x": {3}, `AND "y`: {3}, "NOT": {3}, "foo_bar.go": {3}, "cafe OR x": nil, "text:cafe": nil, "(cafe* -": {0},
		"ledger": {4}, "mention": nil, "": nil, `"*^`: nil,
	} {
		hits, err := db.Search("", query, 9)
		var got []int
		for _, hit := range hits {
			got = append(got, hit.Index)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", query, got, err, want)
		}
	}
	if hits, _ := db.Search("", "go", 1); len(hits) != 1 {
		t.Errorf("%d hits with a limit of 1", len(hits))
	}
}

func TestWordInTheMiddleOfAnOldChatIsFoundWhereItWasSaid(t *testing.T) {
	db := openNew(t)
	filler := strings.Repeat("lorem ipsum\n", 500)
	old := keep(t, db, said("start"), said(filler+"the \x1bquokka 数据库 ran "+filler), said("end"))
	keep(t, db, said("newer"))
	hits, err := db.Search("", "quokka", 9)
	check(t, err)
	if len(hits) != 1 || hits[0].ID != old || hits[0].Index != 1 || hits[0].Title != "start" {
		t.Fatalf("got %+v", hits)
	}
	if s := hits[0].Snippet; !strings.Contains(s, "ipsum the quokka 数据库 ran lorem") || !strings.HasPrefix(s, "…") || !strings.HasSuffix(s, "…") || len(s) > 150 {
		t.Errorf("the snippet is %q", s)
	}
}

func FuzzQueryStaysText(f *testing.F) {
	for _, seed := range []string{`a"b`, "NEAR(a b)", "a\x00b", "\xff数", "{x}: ^y*", "𑄃"} {
		f.Add(seed)
	}
	db := openNew(f)
	f.Fuzz(func(t *testing.T, text string) {
		keep(t, db, said(text))
		hits, err := db.Search("", text, 3)
		if err != nil && len(text) <= MaxQuery {
			t.Fatal(err)
		}
		for _, hit := range hits {
			if !utf8.ValidString(hit.Snippet) || strings.ContainsAny(hit.Snippet, "\n\x1b\x1e\x1f") {
				t.Fatalf("the snippet is %q", hit.Snippet)
			}
		}
	})
}

func TestDeleteLeavesNoTraceInAnyFile(t *testing.T) {
	db := openNew(t)
	other := openAt(t, db.path) // another copane keeps the log from being removed
	gone, stays := db.New("/p"), other.New("/p")
	for i := range 60 {
		secret := fmt.Sprint("zqsecret", i, strings.Repeat(" filler", i*10))
		for _, m := range []session.Message{partial("zq"), partial(secret), said(secret)} {
			check(t, gone.Save(map[int]session.Message{i: m}, i+1))
		}
		check(t, stays.Save(map[int]session.Message{i: said("harmless filler")}, i+1))
	}
	check(t, errors.Join(gone.Save(nil, 50), gone.Put(map[string]json.RawMessage{"draft": []byte(`"zqsecret"`)}), gone.Close(), db.Delete(gone.ID())))

	hits, err := other.Search("", "harmless", 99)
	if _, _, missing := other.Read(gone.ID()); err != nil || len(hits) != 60 || !errors.Is(missing, ErrNotFound) {
		t.Errorf("%d hits (%v); the deleted one: %v", len(hits), err, missing)
	}
	check(t, stays.Close())
	files, _ := filepath.Glob(db.path + "*")
	for _, file := range files {
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte("secret")) {
			t.Errorf("%s still holds the text", file)
		}
	}
}
