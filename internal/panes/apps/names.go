package apps

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/copane/copane/internal/text/truncate"
	"github.com/copane/copane/internal/workspace"
)

const (
	// slugBytes leaves room in an id for a prefix and a digest.
	slugBytes = 48
	nameChars = 60
)

// Shared reports whether outside callers may know of a surface. The pane's own
// is kept from them too, as it reports on the remote ones.
func Shared(surfaceID string) bool {
	return !workspace.IsRemote(surfaceID) && surfaceID != string(workspace.Apps)
}

// MCPSurface returns the id of the surface that an MCP server becomes.
func MCPSurface(server string) string { return surfaceID(KindMCP, server) }

// surfaceID depends on nothing but its arguments, so a rule holds across restarts.
func surfaceID(kind, own string) string {
	if kind == KindMCP {
		return workspace.MCPPrefix + slug(strings.ToLower(own), '-')
	}
	return workspace.AppPrefix + slug(own, '-')
}

// slug makes a name fit for an id. Where more than case and punctuation is
// lost, a digest keeps it apart from others.
func slug(name string, joiner rune) string {
	var spaced strings.Builder
	lossy, last := false, ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		last = r
		if r > unicode.MaxASCII {
			lossy, r = true, ' '
		} else if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	words := strings.Fields(spaced.String())
	id := strings.Join(words, string(joiner))
	if !lossy && id != "" && len(id) <= slugBytes {
		return id
	}
	return cmp.Or(id[:min(len(id), slugBytes)], "x") + string(joiner) + digest(name)
}

func digest(name string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(name))) }

// memberIDs gives each of a surface's actions and observations an id of its
// own, whatever order they come in. It steps around the built-in ids.
func memberIDs(surface string, names []string, builtIn map[string]bool) []string {
	ids, order := make([]string, len(names)), make([]int, len(names))
	for i, name := range names {
		order[i], ids[i] = i, slug(name, '_')
		if builtIn[ids[i]] || len(ids[i]) < 2 || ids[i][0] <= '9' {
			ids[i] = workspace.ActionPrefix(surface) + ids[i]
		}
	}
	// A name that is an id already has the first claim on it.
	claim := func(i int) string {
		if names[i] == ids[i] {
			return ""
		}
		return " " + names[i]
	}
	slices.SortStableFunc(order, func(a, b int) int { return strings.Compare(claim(a), claim(b)) })
	taken := map[string]bool{}
	for _, i := range order {
		for base, seed := ids[i], names[i]; taken[ids[i]]; seed = ids[i] {
			ids[i] = base[:min(len(base), slugBytes)] + "_" + digest(seed)
		}
		taken[ids[i]] = true
	}
	return ids
}

// shorten makes one line of at most n characters and an ellipsis.
func shorten(text string, n int) string {
	text, cut := truncate.Runes(text, n)
	text = strings.Join(strings.Fields(text), " ")
	if cut {
		text += "…"
	}
	return text
}
