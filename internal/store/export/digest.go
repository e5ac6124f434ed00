package export

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/copane/copane/internal/store"
	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/session"
)

// In characters. With its gaps and heading, a digest stays inside a reference's clip.
const (
	digestLimit  = 19_000
	startLimit   = 6_000
	messageLimit = 4_000
)

// digest returns the conversation's text, or if that is too long its start, where the task was set, and its end.
func digest(summary store.Summary, messages []session.Message) (text string, whole bool) {
	var entries []string
	for i, m := range messages {
		if body := plain(messages, i); body != "" {
			entries = append(entries, speaker(m)+": "+body)
		}
	}
	head := truncate.Middle(Title(summary)+"\n"+provenance(summary), 500, 2) + "\n\n"
	if all := strings.Join(entries, "\n\n"); utf8.RuneCountInString(all) <= digestLimit {
		return head + all, true
	}
	start, used := fit(entries, startLimit)
	rest := entries[len(start):]
	slices.Reverse(rest)
	end, _ := fit(rest, digestLimit-used)
	slices.Reverse(end)
	if missing := len(rest) - len(end); missing > 0 {
		start = append(start, fmt.Sprintf("[… %d messages left out …]", missing))
	}
	return head + strings.Join(append(start, end...), "\n\n"), false
}

// fit returns as many of the first entries, each shortened, as the limit holds.
func fit(entries []string, limit int) (taken []string, used int) {
	for _, entry := range entries {
		entry = truncate.Middle(entry, messageLimit, 2)
		size := utf8.RuneCountInString(entry) + len("\n\n")
		if used+size > limit {
			break
		}
		taken, used = append(taken, entry), used+size
	}
	return taken, used
}
