package changes

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/copane/copane/internal/panes/panekit"
	"github.com/copane/copane/reference"
)

const (
	sourceKind    = "change"
	hunkPrefix    = "H"
	maxCandidates = 20
)

// Pointer points at the file's diff; with hunk above -1, at that hunk.
func (f *File) Pointer(hunk int) reference.Pointer {
	p := reference.Pointer{Kind: sourceKind, ID: f.Path.Name, Label: path.Base(f.Path.Name) + " diff"}
	if hunk >= 0 && hunk < len(f.Hunks) {
		p.Path, p.Label = hunkPrefix+strconv.Itoa(hunk+1), fmt.Sprintf("%s hunk %d", path.Base(f.Path.Name), hunk+1)
	}
	return p
}

// Source lets @ point at a file's diff, or at one hunk of it.
func (c *Changes) Source() reference.Source { return source{c} }

type source struct{ c *Changes }

func (source) Kind() string  { return sourceKind }
func (source) Title() string { return "Changes" }

// Search lists the changed files. After "name#" it lists that file's hunks.
func (s source) Search(_ context.Context, query string, found func([]reference.Candidate)) error {
	var all []reference.Candidate
	if at := strings.LastIndexByte(query, '#'); at >= 0 {
		for _, f := range s.named(query[:at]) {
			for i, h := range f.Hunks {
				p := f.Pointer(i)
				all = append(all, reference.Candidate{Pointer: p, Text: f.Path.Name + "#" + p.Path, Detail: fmt.Sprintf("hunk at line %d", h.Line)})
			}
		}
	}
	if len(all) == 0 {
		for _, f := range s.c.Listing().Files {
			all = append(all, reference.Candidate{Pointer: f.Pointer(-1), Text: f.Path.Name, Detail: "diff " + f.Diff.Counts()})
		}
		all = slices.CompactFunc(all, func(a, b reference.Candidate) bool { return a.Pointer == b.Pointer })
	}
	if query != "" {
		all = panekit.Ranked(all, query)
	}
	found(all[:min(len(all), maxCandidates)])
	return nil
}

// named returns the files of a name. There are two when one was deleted and another took its place.
func (s source) named(name string) []*File {
	return slices.DeleteFunc(slices.Clone(s.c.Listing().Files), func(f *File) bool { return f.Path.Name != name })
}

func (s source) Resolve(_ context.Context, p reference.Pointer) (reference.Content, error) {
	files := s.named(p.ID)
	if len(files) == 0 {
		return reference.Content{}, fmt.Errorf("%s has no changes in this conversation", p.ID)
	}
	hunk := -1
	if p.Path != "" {
		n, err := strconv.Atoi(strings.TrimPrefix(p.Path, hunkPrefix))
		files = slices.DeleteFunc(files, func(f *File) bool { return n > len(f.Hunks) })
		hunk = n - 1
		if err != nil || hunk < 0 || len(files) == 0 {
			return reference.Content{}, fmt.Errorf("%s has no hunk %s; point at it again in the Changes pane", p.ID, p.Path)
		}
	}
	var content reference.Content
	for _, f := range files {
		if s.secret(f.Path.Name) || f.From != "" && s.secret(f.From) {
			return reference.Content{Masked: true, Note: "The diff is withheld, as the file may hold secrets."}, nil
		}
		content.Text, content.Note = content.Text+f.Patch(hunk), f.Note
	}
	return content, nil
}

// secret is Guarded, less the files that are merely outside: the user pointed at those.
func (s source) secret(name string) bool {
	p := s.c.path(name)
	p.Inside = true
	return s.c.ws.Guarded(p)
}
