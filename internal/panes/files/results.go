package files

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/copane/copane/internal/text/units"
	"github.com/copane/copane/internal/workspace"
)

// A model gets the hits that fit in hitsBytes, then counts for the other files.
const (
	hitsBytes   = 12_000
	countsBytes = 3_000
)

// A Hit is a matching line. Text is raw, and Text[From:To] its first match.
type Hit struct {
	Line     int
	Text     string
	From, To int
}

// A Group is the hits of one file.
type Group struct {
	Path string
	Hits []Hit
}

// Results is the outcome of a search, in order of path. It never changes.
type Results struct {
	Pattern string
	ByUser  bool
	Groups  []Group

	hits    int
	more    bool // the search ended at maxHits
	guarded int
	guessed []string            // the files whose encoding is a guess that may matter, each with that guess
	files   [unreadable + 1]int // counts, by skip reason
}

// Results returns the last search, or nil, and whether it shows in place of the tree.
func (f *Files) Results() (results *Results, shown bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.results, f.showResults
}

// ShowResults changes between the last search and the tree.
func (f *Files) ShowResults(shown bool) {
	f.mu.Lock()
	f.showResults = shown && f.results != nil
	f.mu.Unlock()
	f.ws.Changed()
}

// present shows a search. An agent's search is not shown while the user is in the pane, or has a search open.
func (f *Files) present(results *Results) {
	inUse := f.ws.InUse(workspace.Files)
	f.mu.Lock()
	if results.ByUser || !inUse && (!f.showResults || !f.results.ByUser) {
		f.results, f.showResults = results, results.ByUser || results.hits > 0
	}
	f.mu.Unlock()
	if results.ByUser {
		f.ws.Focus(workspace.Files)
	}
	f.ws.Changed()
}

func (r *Results) add(file candidate) {
	r.files[file.skip]++
	plainPattern := utf8.RuneCountInString(r.Pattern) == len(r.Pattern)
	if file.encoding.IsGuess() && (len(file.hits) > 0 || !plainPattern) {
		r.guessed = append(r.guessed, quoted(file.name)+" as "+string(file.encoding))
	}
	hits := file.hits[:min(len(file.hits), maxHits-r.hits)]
	r.hits, r.more = r.hits+len(hits), len(hits) < len(file.hits)
	if len(hits) > 0 {
		r.Groups = append(r.Groups, Group{file.name, hits})
	}
}

// Count says how much was found: "3 hits in 2 files".
func (r *Results) Count() string {
	switch {
	case r.more:
		return "over " + units.Plural(r.hits, "hit")
	case r.hits == 0:
		return "no hits"
	}
	return units.Plural(r.hits, "hit") + " in " + units.Plural(len(r.Groups), "file")
}

// Notes says in what ways the results may be incomplete, or is empty.
func (r *Results) Notes() string { return strings.TrimSpace(r.leftOut() + " " + r.guesses()) }

func (r *Results) guesses() string {
	const named = 5
	if len(r.guessed) == 0 {
		return ""
	}
	names := strings.Join(r.guessed[:min(len(r.guessed), named)], ", ")
	if len(r.guessed) > named {
		names += fmt.Sprintf(" and %d more", len(r.guessed)-named)
	}
	return "The encoding is a guess, so letters outside ASCII may be wrong or missed: " + names + "."
}

// leftOut names the files that were not searched and might be missed.
func (r *Results) leftOut() string {
	var parts []string
	note := func(count int, what string) {
		if count > 0 {
			parts = append(parts, units.Plural(count, "file")+" "+what)
		}
	}
	note(r.guarded, "guarded (secret, denied or outside the workspace)")
	note(r.files[tooLarge], "over "+humanize.IBytes(maxFileSize))
	note(r.files[unreadable], "unreadable or special")
	if r.files[searched] == 0 {
		note(r.files[notText], "binary")
	}
	if parts == nil {
		return ""
	}
	return "Not searched: " + strings.Join(parts, ", ") + "."
}

func (r *Results) report() string {
	var lines, counts strings.Builder
	for _, group := range r.Groups {
		name, hits := quoted(group.Path), group.Hits
		for ; len(hits) > 0 && lines.Len() < hitsBytes; hits = hits[1:] {
			fmt.Fprintf(&lines, "%s:%d:%s\n", name, hits[0].Line, hits[0].Text)
		}
		if len(hits) > 0 && counts.Len() < countsBytes {
			fmt.Fprintf(&counts, "%s: %d more\n", name, len(hits))
		}
	}
	outcome := r.Count() + "."
	switch {
	case counts.Len() > 0 || r.more:
		outcome = r.Count() + ", not all shown. Narrow the pattern, path or glob."
	case r.files[searched] == 0:
		outcome = "No text file was searched; check the path and glob."
	case r.hits == 0:
		outcome = "No hits in " + units.Plural(r.files[searched], "file") + "."
	}
	return lines.String() + counts.String() + "[" + strings.TrimSpace(outcome+" "+r.Notes()) + "]"
}
