package changes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/copane/copane/internal/safety/secrets"
	"github.com/copane/copane/internal/text/diff"
)

// maxStaleDiff bounds the diff that tells the model what it has missed.
const maxStaleDiff = 4000

var (
	errUnread     = errors.New("it exists, and you have not read it; read it first with read_file, or use edit_file")
	errPartlyRead = errors.New("you have seen only part of it; read it first, all of it, or use edit_file")
)

// seenText returns the text that the calling model last saw of a file whose text is now. For any other caller it
// returns now, as the user reviews that write on its card.
func (c *Changes) seenText(ctx context.Context, abs, now string) (string, error) {
	if now == "" {
		return now, nil
	}
	files := c.options.Seen(ctx)
	if files == nil || slices.ContainsFunc(files.Attached, func(text string) bool { return sameAsShown(text, now) }) {
		return now, nil
	}
	switch known := files.Of(abs); {
	case known == nil:
		return "", errUnread
	case !known.Whole:
		return "", errPartlyRead
	default:
		return asOnDisk(known.Text, now), nil
	}
}

// keepUnseen returns the text of a whole-file write, merged with what has
// changed since the model saw the file.
func (c *Changes) keepUnseen(ctx context.Context, b *baseFile, after string) (string, error) {
	now := b.doc.text()
	base, err := c.seenText(ctx, b.path.Abs, now)
	if err != nil || base == now || after == now {
		return after, err
	}
	merged, clashes := diff.Merge(base, now, after)
	if len(clashes) > 0 || merged == now {
		return "", stale(b.path.Name, base, now)
	}
	b.merged = true
	return merged, nil
}

// checkSeen refuses to replace a text file that the model has not seen as it is now.
func (c *Changes) checkSeen(ctx context.Context, abs, name string, doc document) error {
	if doc.opaque {
		return nil
	}
	base, err := c.seenText(ctx, abs, doc.text())
	if err == nil && base != doc.text() {
		return stale(name, base, doc.text())
	}
	return err
}

func stale(name, base, now string) error {
	patch := cutPatch(diff.Compare(base, now).Unified(name, name), maxStaleDiff)
	return fmt.Errorf("it has changed since you last read or wrote it, so nothing was written. "+
		"Read it again, or use edit_file. What changed:\n%s", patch)
}

func sameAsShown(shown, now string) bool {
	ends := func(text string) int { return strings.Count(strings.TrimSuffix(text, "\n"), "\n") }
	return shown != "" && ends(shown) == ends(now) && asOnDisk(shown, now) == now
}

// asOnDisk takes from now each line of shown that differs only in how it was
// shown: with a value masked, or without telling whether the last line is ended.
func asOnDisk(shown, now string) string {
	lines, disk := diff.Lines(shown), diff.Lines(now)
	for _, e := range diff.Edits(lines, disk) {
		rest := disk[e.New.From:e.New.To]
		for i := e.Old.From; i < e.Old.To; i++ {
			if i < len(lines)-1 && !strings.Contains(lines[i], secrets.Placeholder) {
				continue
			}
			if at := slices.IndexFunc(rest, func(line string) bool { return showsAs(line, lines[i]) }); at >= 0 {
				lines[i], rest = rest[at], rest[at+1:]
			}
		}
	}
	return strings.Join(lines, "")
}

// showsAs reports whether shown is line, with any text in the place of each mask.
func showsAs(line, shown string) bool {
	line = strings.TrimRight(line, "\r\n")
	parts := strings.Split(strings.TrimRight(shown, "\r\n"), secrets.Placeholder)
	line, ok := strings.CutPrefix(line, parts[0])
	if !ok || len(parts) == 1 {
		return ok && line == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, line, ok = strings.Cut(line, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(line, parts[len(parts)-1])
}
