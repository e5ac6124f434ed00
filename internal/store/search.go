package store

import (
	"database/sql"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
	"github.com/copane/copane/session"
)

const (
	// wordBreak surrounds each character of a script that has no spaces. The
	// index then holds single characters, and a word of any length is a phrase.
	wordBreak = "\x1f"
	minPrefix = 3 // characters; a shorter start would match most of the index
	// MaxQuery is the length of the longest search, in bytes.
	MaxQuery = 1000
)

// A Hit is a message that a search found.
type Hit struct {
	ID      string `json:"id"` // of the conversation
	Dir     string `json:"dir"`
	Title   string `json:"title"`
	Index   int    `json:"index"`   // of the message in it
	Snippet string `json:"snippet"` // one clean line
	// InTitle says that the match is in a title that the user gave. Index is then 0.
	InTitle bool `json:"inTitle,omitempty"`
}

const (
	searchTitles = `SELECT c.id, c.dir, c.title, 0, 1, highlight(search, 0, char(30), '')
		FROM search CROSS JOIN conversations c ON c.number = -search.rowid
		WHERE search MATCH ?1 AND search.rowid < 0 AND ?2 IN ('', c.dir) ORDER BY search.rowid LIMIT ?3`
	// The folder is tested against an index, as looking each match up would read most of the database.
	searchMessages = `SELECT c.id, c.dir, c.title, m.position, 0, highlight(search, 0, char(30), '')
		FROM search CROSS JOIN messages m ON m.number = search.rowid CROSS JOIN conversations c ON c.number = m.conversation
		WHERE search MATCH ?1 AND (?2 = '' OR +search.rowid IN (
			SELECT number FROM messages WHERE conversation IN (SELECT number FROM conversations WHERE dir = ?2)))
		ORDER BY search.rowid DESC LIMIT ?3`
)

// Search returns up to limit titles and messages of a folder, or with "" of
// all, that hold every word of the query: titles first, then the latest saved.
// Case and accents do not matter, the last word may be the start of one, and no
// character is an operator. It covers what was said and the names of
// attachments, but not reasoning or the output of tools.
func (db *DB) Search(dir, query string, limit int) ([]Hit, error) {
	if len(query) > MaxQuery {
		return nil, fmt.Errorf("the search is longer than %d bytes: use a few words", MaxQuery)
	}
	match := matchExpression(query)
	if match == "" || limit <= 0 {
		return nil, nil
	}
	var hits []Hit
	scan := func(rows *sql.Rows) error {
		var h Hit
		err := rows.Scan(&h.ID, &h.Dir, &h.Title, &h.Index, &h.InTitle, &h.Snippet)
		h.Snippet = snippet(h.Snippet)
		hits = append(hits, h)
		return err
	}
	err := db.read(func(tx *sql.Tx) error {
		if err := each(tx, scan, searchTitles, match, dir, limit); err != nil {
			return err
		}
		return each(tx, scan, searchMessages, match, dir, limit-len(hits))
	})
	return hits, err
}

// snippet cuts a line around the first match, which the byte 30 marks. FTS5's
// own takes time in the square of a message's matches.
func snippet(marked string) string {
	const lead, rest = 30, 90 // characters
	unmark := strings.NewReplacer(wordBreak, "", "\x1e", "")
	line := func(s string) []rune { return []rune(strings.Join(strings.Fields(unmark.Replace(s)), " ")) }
	at := max(strings.IndexByte(marked, 30), 0)
	// Bytes enough for those characters, with their breaks and white space.
	from, to := max(at-lead*20, 0), min(at+rest*20, len(marked))
	start := len(line(strings.ToValidUTF8(marked[from:at], "")))
	text := line(strings.ToValidUTF8(marked[from:to], ""))
	out := string(text[max(start-lead, 0):min(start+rest, len(text))])
	if start > lead || from > 0 {
		out = "…" + out
	}
	if start+rest < len(text) || to < len(marked) {
		out += "…"
	}
	return termtext.Line(out)
}

// matchExpression quotes each word, so that nothing in it is FTS5 syntax.
func matchExpression(query string) string {
	var phrases []string
	last := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(query, "\x00", " ")) {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }) {
			phrases = append(phrases, `"`+strings.ReplaceAll(breakWords(word), `"`, `""`)+`"`)
			last = word
		}
	}
	expression := strings.Join(phrases, " ")
	if endsInLongWord(breakWords(last)) {
		expression += "*"
	}
	return expression
}

func endsInLongWord(text string) bool {
	stem := strings.TrimRightFunc(text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) })
	return utf8.RuneCountInString(text[len(stem):]) >= minPrefix
}

func breakWords(text string) string {
	var b strings.Builder
	wasUnspaced := false
	for _, r := range strings.ToValidUTF8(text, " ") {
		if r < ' ' {
			r = ' ' // which also keeps our own marks out
		}
		unspaced := isUnspaced(r)
		if unspaced || wasUnspaced {
			b.WriteString(wordBreak)
		}
		b.WriteRune(r)
		wasUnspaced = unspaced
	}
	return b.String()
}

// Korean has spaces, but joins particles to its words.
func isUnspaced(r rune) bool {
	const firstThai = 0x0e00
	return r >= firstThai && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func searchText(m session.Message) string {
	if m.Local {
		return ""
	}
	text := m.Text
	if m.Role == session.User {
		text = reference.Display(text)
	}
	for _, a := range m.Attachments {
		text += " " + a.Name
	}
	return breakWords(text)
}

type searchEntry struct {
	rowid int64
	text  string
}

func index(tx *sql.Tx, entries []searchEntry) error {
	insert, err := tx.Prepare(`INSERT INTO search (rowid, text) VALUES (?, ?)`)
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, e := range entries {
		if e.text == "" {
			continue
		}
		if _, err := insert.Exec(e.rowid, e.text); err != nil {
			return err
		}
	}
	return nil
}

// indexTitle makes a conversation's given title the one that a search finds. "" leaves none.
func indexTitle(tx *sql.Tx, conversation int64, title string) error {
	if _, err := tx.Exec(`DELETE FROM search WHERE rowid = ?`, -conversation); err != nil {
		return err
	}
	return index(tx, []searchEntry{{-conversation, breakWords(title)}})
}
