package definition

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/copane/copane/internal/agent/acceptance"
)

// A Status is whether a definition may be used.
type Status string

// Only the first two may be used.
const (
	Own      Status = "your own"
	Accepted Status = "accepted"
	New      Status = "not accepted"
	Changed  Status = "changed"
	Invalid  Status = "invalid"
)

// Usable reports whether nothing is left to fix or accept.
func (s Status) Usable() bool { return s == Own || s == Accepted }

// A record is what was last accepted of one definition in one folder.
type record struct {
	Hash   string          `json:"hash"`
	Parts  map[string]part `json:"parts"`
	Spoken bool            `json:"spoken,omitempty"`
}

// projectParts returns the parts that are not the user's own.
func (b *Bundle) projectParts() map[string]part {
	parts := maps.Clone(b.parts)
	maps.DeleteFunc(parts, func(_ string, p part) bool { return p.own })
	return parts
}

func hashOf(parts map[string]part) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		fmt.Fprintf(sum, "%q %s\n", name, parts[name].Digest)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Hash covers the exact content that the user is asked to accept.
func (b *Bundle) Hash() string { return hashOf(b.projectParts()) }

// Identity is like Hash, but covers the user's own files too.
func (b *Bundle) Identity() string { return hashOf(b.parts) }

// Alone reports whether its own file is all that there is to accept.
func (b *Bundle) Alone() bool {
	parts := b.projectParts()
	delete(parts, b.library.Name(b.Path))
	return len(parts) == 0
}

func (l *Library) acceptances() *acceptance.Store { return acceptance.New(l.Data, l.Workspace.Dir) }

// last takes a record that cannot be read for none: the user is then asked again.
func (b *Bundle) last() (last record) {
	if json.Unmarshal(b.library.acceptances().Last(b.Path), &last) != nil {
		return record{}
	}
	return last
}

// Status compares the bundle with what was last accepted.
func (b *Bundle) Status() Status {
	switch last := b.last().Hash; {
	case b.Fault != nil:
		return Invalid
	case len(b.projectParts()) == 0:
		return Own
	case last == b.Hash():
		return Accepted
	case last == "":
		return New
	}
	return Changed
}

// Accept records the content as it was read, whatever the files hold by now.
func (b *Bundle) Accept() error {
	if b.Fault != nil {
		return b.Fault
	}
	data, _ := json.Marshal(record{b.Hash(), b.projectParts(), b.Spoken()}) // strings always encode
	return b.library.acceptances().SetLast(b.Path, data)
}

// Verify reads the files again, and fails if they are no longer what the bundle holds.
func (b *Bundle) Verify() error {
	if names := differing(b.projectParts(), b.library.load(b.Entry).projectParts()); len(names) > 0 {
		return fmt.Errorf("%s changed after the agent %s was accepted. "+
			"The user can review that with /agent or copane agents apply", strings.Join(names, ", "), b.Slug)
	}
	return nil
}

func differing(before, after map[string]part) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return before[name].Digest == after[name].Digest })
}
