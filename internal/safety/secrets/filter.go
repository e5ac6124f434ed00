// Package secrets recognises credentials, so that they stay on this machine.
//
// A [Filter] finds two kinds. Some secrets have a shape: tokens, passwords in
// URLs and assignments, and private keys. Others are known by value, from the
// environment and from a folder's secret files.
package secrets

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Placeholder stands where a secret was.
const Placeholder = "[masked]"

// Options connect a filter to a conversation. Either may be nil.
type Options struct {
	// Allowed reports whether the user's rules name a secret file, which then goes unmasked.
	Allowed func(abs string) bool
	// MaskedEarlier reports whether an agent was given a mask before this filter was made.
	MaskedEarlier func() bool
}

// A Filter masks the secrets of one folder and of this process. It reads
// nothing until it is first used, and is safe for concurrent use. A nil Filter
// knows no folder.
type Filter struct {
	options Options
	*findings
}

// findings are what a filter has found and done. [Filter.With] shares them.
type findings struct {
	masked atomic.Bool

	// These wait for the next use, so that their callers never wait for a search.
	added  sync.Map
	rescan atomic.Bool

	mu     sync.Mutex
	folder folder
}

// NewFilter returns the filter for the folder at dir.
func NewFilter(dir string) *Filter { return &Filter{findings: &findings{folder: newFolder(dir)}} }

// With returns a filter with other options. What either one finds or masks, both know.
func (f *Filter) With(options Options) *Filter { return &Filter{options, f.findings} }

// Allows reports whether a secret file goes unmasked by the user's own rule.
func (f *Filter) Allows(abs string) bool {
	return f != nil && f.options.Allowed != nil && f.options.Allowed(abs)
}

// Add makes the values of a secret file known, wherever it lies.
func (f *Filter) Add(abs string) { f.added.Store(abs, true) }

// Rescan makes the next use look for new secret files. Without it, a large
// folder is looked through only now and then.
func (f *Filter) Rescan() { f.rescan.Store(true) }

// known returns the values of the secret files, and their paths. It also remembers the shapes in a text.
func (f *Filter) known(text string, shapes []span) (*index, []string) {
	if f == nil {
		return nil, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.added.Range {
		f.added.Delete(key)
		abs, _ := key.(string)
		f.folder.add(abs)
		f.folder.read(abs)
	}
	if f.rescan.Swap(false) {
		f.folder.due = 0
	}
	f.folder.refresh()
	for _, s := range shapes {
		f.folder.remember(text[s.from:s.to])
	}
	return f.folder.currentIndex(), f.folder.paths
}

// Mask returns text with each secret replaced by the placeholder, but for those
// that stand in the files at the paths revealed. Every line keeps its number.
func (f *Filter) Mask(text string, revealed ...string) string {
	found := f.find(text, revealed)
	if len(found) > 0 && f != nil {
		f.masked.Store(true)
	}
	return replace(text, found)
}

// Mask is [Filter.Mask] for text that belongs to no folder.
func Mask(text string) string { return (*Filter)(nil).Mask(text) }

// MaskFile is Mask for the text of the file at path. In a .env file it masks
// every value, and any other secret file it masks whole.
func (f *Filter) MaskFile(path, text string) string {
	masked := text
	switch {
	case f.Allows(path):
		return f.Mask(text, path)
	case IsEnvFile(path):
		masked = MaskEnv(text)
	case IsFile(path):
		masked = mapLines(text, maskLine)
	}
	if masked != text && f != nil {
		f.masked.Store(true)
	}
	return f.Mask(masked)
}

// HoldsMask reports whether an agent's text holds a placeholder that may stand
// for a secret. Until something has been masked, those letters are plain text.
func (f *Filter) HoldsMask(text string) bool {
	if f == nil || !strings.Contains(text, Placeholder) {
		return false
	}
	return f.masked.Load() || f.options.MaskedEarlier != nil && f.options.MaskedEarlier()
}

// A span is a range of bytes.
type span struct{ from, to int }

// find returns the secrets in order. They do not touch, and none holds a line end.
func (f *Filter) find(text string, revealed []string) []span {
	if text == "" {
		return nil
	}
	process := processValues()
	shapes := findShapes(text)
	values, files := f.known(text, shapes)
	known := findValues(text, values, process.environment, process.own)
	found, own := slices.Concat(findKeys(text), shapes, known[0], known[1]), known[2]
	if len(found) > 0 {
		allowed := slices.DeleteFunc(slices.Clone(files), func(abs string) bool { return !f.Allows(abs) })
		for _, abs := range slices.Concat(revealed, allowed) {
			content := readSecretFile(abs)
			found = slices.DeleteFunc(found, func(s span) bool { return strings.Contains(content, text[s.from:s.to]) })
		}
	}
	// No approval reveals copane's own keys, as the conversation is stored and can be exported.
	return merge(append(found, own...))
}

func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.from <= merged[last].to {
			merged[last].to = max(merged[last].to, s.to)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	b.Grow(len(text))
	done := 0
	for _, s := range spans {
		b.WriteString(text[done:s.from])
		b.WriteString(Placeholder)
		done = s.to
	}
	b.WriteString(text[done:])
	return b.String()
}
