package gitsource

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/copane/copane/internal/text/termtext"
	"github.com/copane/copane/reference"
)

const (
	patchBytes = 80_000 // 20,000 characters, at which a reference is clipped
	listBytes  = 1 << 20
	namedFiles = 50
	// The files to show are named to git, and Windows allows 32,767 characters for a command.
	pathspecBytes = 20_000
)

// A comparison is a plumbing command, which unlike "git diff" never writes the
// index and ignores the user's display settings.
type comparison struct {
	command string
	sides   []string
	heading string
}

func (c comparison) args(format ...string) []string {
	options := []string{c.command, "-r", "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
	return slices.Concat(options, format, c.sides, []string{"--"})
}

type change struct{ name, counts string }

func (s *source) Resolve(ctx context.Context, p reference.Pointer) (reference.Content, error) {
	if p.ID != idWorking && p.ID != idStaged && !isHash(p.ID) {
		return reference.Content{}, fmt.Errorf("%q is not %s, %s or a commit's hash", p.ID, idWorking, idStaged)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	content, err := s.resolve(ctx, p.ID)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return reference.Content{}, fmt.Errorf("git took over %v; point at single files instead", timeout)
	}
	return content, err
}

func (s *source) resolve(ctx context.Context, id string) (reference.Content, error) {
	repo, err := open(ctx, s.ws.Dir)
	if err != nil {
		return reference.Content{}, err
	}
	c, err := repo.comparison(ctx, id)
	if err != nil {
		return reference.Content{}, err
	}
	listing, listCut, err := repo.Output(ctx, listBytes, append(c.args("--numstat", "-z", "--no-renames"), ".")...)
	if err != nil {
		return reference.Content{}, err
	}
	shown, guarded := s.sort(parseChanges(listing))
	patch, cut, err := repo.patch(ctx, c, shown, guarded)
	if err != nil {
		return reference.Content{}, err
	}
	var untracked []string
	if id == idWorking {
		if untracked, err = repo.untracked(ctx); err != nil {
			return reference.Content{}, err
		}
	}
	content := reference.Content{Masked: len(guarded) > 0}
	content.Text = c.heading + summary(shown) + list("Left out, as they are secret or private", guarded) +
		list("Untracked, and not shown", untracked) + patch
	if len(shown)+len(guarded)+len(untracked) == 0 {
		content.Note = "There are no changes in this folder."
	}
	if cut || listCut {
		content.Note, content.Version = "Only the start of the diff is here; run git for the rest.", s.version(id, shown)
	}
	return content, nil
}

func (r repository) comparison(ctx context.Context, id string) (comparison, error) {
	switch id {
	case idWorking:
		base, err := r.base(ctx, "HEAD")
		return comparison{command: "diff-index", sides: []string{base}}, err
	case idStaged:
		base, err := r.base(ctx, "HEAD")
		return comparison{command: "diff-index", sides: []string{"--cached", base}}, err
	}
	hash := r.find(ctx, id)
	if hash == "" {
		return comparison{}, fmt.Errorf("this repository has no commit %s, or several; pick it again from @commit", id)
	}
	heading, _, err := r.Output(ctx, patchBytes, "log", "-n", "1", "--no-color", "--encoding=UTF-8",
		"--format=commit %H%nAuthor: %an%nDate: %aI%n%n%B", hash, "--")
	if err != nil {
		return comparison{}, err
	}
	base, err := r.base(ctx, hash+"^") // a merge is compared with its first parent
	return comparison{"diff-tree", []string{base, hash}, strings.TrimRight(heading, "\n") + "\n\n"}, err
}

// base is the commit at revision, or the empty tree before the first one.
func (r repository) base(ctx context.Context, revision string) (string, error) {
	if hash := r.find(ctx, revision); hash != "" {
		return hash, nil
	}
	out, _, err := r.Output(ctx, lineBytes, "hash-object", "-t", "tree", "--stdin")
	return strings.TrimSpace(out), err
}

func parseChanges(listing string) (changes []change) {
	for _, record := range records(listing) {
		if fields := strings.SplitN(record, "\t", 3); len(fields) == 3 {
			counts := "+" + fields[0] + " -" + fields[1]
			if fields[0] == "-" {
				counts = "binary"
			}
			changes = append(changes, change{fields[2], counts})
		}
	}
	return changes
}

func (s *source) sort(changes []change) (shown []change, guarded []string) {
	for _, c := range changes {
		if s.ws.Guarded(s.ws.At(filepath.Join(s.ws.Dir, c.name))) {
			guarded = append(guarded, c.name)
		} else {
			shown = append(shown, c)
		}
	}
	return shown, guarded
}

// patch names what to show rather than what to leave out, so that a secret
// file that changes meanwhile cannot slip in.
func (r repository) patch(ctx context.Context, c comparison, shown []change, guarded []string) (patch string, cut bool, err error) {
	var pathspecs []string
	for room := pathspecBytes; len(shown) > 0 && room > 0; shown = shown[1:] {
		name := shown[0].name
		pathspecs = append(pathspecs, ":(literal)"+name)
		room -= len(pathspecs[len(pathspecs)-1]) + 1
		for _, secret := range guarded { // a file that has become a folder also names all inside it
			if strings.HasPrefix(secret, name+"/") {
				pathspecs = append(pathspecs, ":(exclude,literal)"+secret)
			}
		}
	}
	if len(pathspecs) == 0 {
		return "", false, nil
	}
	patch, cut, err = r.Output(ctx, patchBytes, append(c.args("--patch", "--find-renames"), pathspecs...)...)
	return patch, cut || len(shown) > 0, err
}

func (r repository) untracked(ctx context.Context) ([]string, error) {
	out, _, err := r.Output(ctx, listBytes, "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
	return records(out), err
}

// version stands in for the part of a diff that was not read.
func (s *source) version(id string, shown []change) string {
	if isHash(id) {
		return id
	}
	var b strings.Builder
	for _, c := range shown {
		fmt.Fprintln(&b, c.name, c.counts)
		if info, err := os.Lstat(filepath.Join(s.ws.Dir, c.name)); err == nil {
			fmt.Fprintln(&b, info.ModTime().UnixNano())
		}
	}
	return b.String()
}

// summary comes first, so that it survives truncation.
func summary(changes []change) string {
	rows := make([]string, len(changes))
	for i, c := range changes {
		rows[i] = c.name + " " + c.counts
	}
	return list("Changed", rows)
}

func list(title string, rows []string) string {
	if len(rows) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(title + ":\n")
	for _, row := range rows[:min(len(rows), namedFiles)] {
		b.WriteString("  " + termtext.Line(row) + "\n")
	}
	if len(rows) > namedFiles {
		fmt.Fprintf(&b, "  and %d more\n", len(rows)-namedFiles)
	}
	return b.String() + "\n"
}
