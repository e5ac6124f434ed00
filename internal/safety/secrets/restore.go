package secrets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A View is the text of a file as an agent is given it, with what each mask stands for.
type View struct {
	Text   string
	masks  []int // where each placeholder starts in Text
	values []string
}

// Views returns the ways in which an agent may have been given the text of the
// file at path: by Mask, and for a .env file also by MaskFile.
func (f *Filter) Views(path, text string) []View {
	views := []View{newView(text, f.find(text, nil))}
	if IsEnvFile(path) {
		views = append(views, newView(text, envValues(text)))
	}
	return views
}

// newView masks what was found. A placeholder that the text itself holds stands for itself.
func newView(text string, found []span) View {
	for _, at := range placeholders(text) {
		found = append(found, span{at, at + len(Placeholder)})
	}
	found = merge(found)
	v := View{Text: replace(text, found)}
	v.masks = placeholders(v.Text)
	for _, s := range found {
		v.values = append(v.values, text[s.from:s.to])
	}
	return v
}

func placeholders(text string) []int { return occurrences(text, Placeholder) }

func occurrences(text, part string) (starts []int) {
	for at := 0; ; at += len(part) {
		next := strings.Index(text[at:], part)
		if next < 0 {
			return starts
		}
		at += next
		starts = append(starts, at)
	}
}

// HasSecrets reports whether any mask stands for something else than itself.
func (v View) HasSecrets() bool {
	return slices.ContainsFunc(v.values, func(value string) bool { return value != Placeholder })
}

// Replace returns the real text with each old, which is not empty, replaced. A
// mask in the replacement gets the value of one in old.
func (v View) Replace(old, replacement string) (string, error) {
	var b strings.Builder
	done := 0
	for _, at := range occurrences(v.Text, old) {
		part, whole := v.slice(at, at+len(old))
		if !whole && !strings.Contains(Placeholder, old) {
			return "", errors.New("old holds only a part of a mask")
		}
		if !whole { // a word such as "ask" is not meant to be found in a mask
			continue
		}
		restored, err := part.Restore(replacement)
		if masks := placeholders(replacement); len(masks) == 1 && len(part.masks) == 1 { // whatever it is now called
			restored, err = fill(replacement, masks, part.values), nil
		}
		if err != nil {
			return "", err
		}
		kept, _ := v.slice(done, at)
		b.WriteString(fill(kept.Text, kept.masks, kept.values) + restored)
		done = at + len(old)
	}
	kept, _ := v.slice(done, len(v.Text))
	return b.String() + fill(kept.Text, kept.masks, kept.values), nil
}

// slice also reports whether both ends lie outside any mask.
func (v View) slice(from, to int) (part View, whole bool) {
	first, _ := slices.BinarySearch(v.masks, from-len(Placeholder)+1)
	last, _ := slices.BinarySearch(v.masks, to)
	part = View{Text: v.Text[from:to], values: v.values[first:last]}
	part.masks = placeholders(part.Text)
	return part, len(part.masks) == len(part.values)
}

func fill(text string, masks []int, values []string) string {
	var b strings.Builder
	done := 0
	for i, at := range masks {
		b.WriteString(text[done:at] + values[i])
		done = at + len(Placeholder)
	}
	return b.String() + text[done:]
}

// A run is masks with no word between them, as the lines of a key are. It is known by the word before it.
type run struct {
	name        string
	first, next int // of the masks
}

func (v View) runs() (all []run) {
	for i, at := range v.masks {
		if i > 0 && !has(v.Text[v.masks[i-1]+len(Placeholder):at], alphanumeric) {
			all[len(all)-1].next++
			continue
		}
		all = append(all, run{lastWord(v.Text[:at]), i, i + 1})
	}
	return all
}

func byName(all []run) map[string][]run {
	groups := map[string][]run{}
	for _, r := range all {
		groups[r.name] = append(groups[r.name], r)
	}
	return groups
}

// Restore puts the real values into an edited copy of the view's text. A mask is
// known by its name, and among those of one name by its order. It fails where
// that leaves a doubt, or would keep only part of a key.
func (v View) Restore(text string) (string, error) {
	edited := View{Text: text, masks: placeholders(text)}
	runs := edited.runs()
	was, now, sources := byName(v.runs()), byName(runs), map[string][]run{}
	for _, r := range runs {
		if _, ok := sources[r.name]; !ok {
			sources[r.name] = v.sources(was[r.name], edited, now[r.name])
		}
		line := func() int { return strings.Count(text[:edited.masks[r.first]], "\n") + 1 }
		if len(sources[r.name]) == 0 {
			return "", fmt.Errorf("it is not certain which secret the %s in line %d of the new text stands for",
				Placeholder, line())
		}
		values := v.valuesOf(sources[r.name][0])
		if len(values) != r.next-r.first {
			return "", fmt.Errorf("line %d of the new text starts %d masks in a row, where the file has %d",
				line(), r.next-r.first, len(values))
		}
		edited.values, sources[r.name] = append(edited.values, values...), sources[r.name][1:]
	}
	return fill(text, edited.masks, edited.values), nil
}

func (v View) valuesOf(r run) []string { return v.values[r.first:r.next] }

// sources returns the run of v that each run of one name in edited stands for, or nothing if that is in doubt.
func (v View) sources(was []run, edited View, now []run) []run {
	differs := func(r run) bool { return !slices.Equal(v.valuesOf(r), v.valuesOf(was[0])) }
	switch {
	case len(was) == 0:
		return nil
	case !slices.ContainsFunc(was, differs):
		return slices.Repeat(was[:1], len(now))
	case len(was) != len(now), hasMoved(v.wordsAround(was), edited.wordsAround(now)):
		return nil
	}
	return was
}

// wordsAround returns the words of each stretch of text before, between and after the runs.
func (v View) wordsAround(runs []run) (stretches []map[string]bool) {
	from := 0
	for i := range len(runs) + 1 {
		to, words := len(v.Text), map[string]bool{}
		if i < len(runs) {
			to = v.masks[runs[i].first]
		}
		for word := range strings.FieldsFuncSeq(v.Text[from:to], isNoLetterOrDigit) {
			words[word] = true
		}
		stretches, from = append(stretches, words), to
	}
	return stretches
}

func isNoLetterOrDigit(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// hasMoved reports whether a word has left one stretch and come into another,
// as the words that tell entries apart do when the entries change places.
func hasMoved(was, now []map[string]bool) bool {
	left := map[string]bool{}
	for i, words := range was {
		for word := range words {
			left[word] = left[word] || !now[i][word]
		}
	}
	for i, words := range now {
		for word := range words {
			if left[word] && !was[i][word] {
				return true
			}
		}
	}
	return false
}

func lastWord(text string) string {
	end := len(text)
	for end > 0 && !is(text[end-1], alphanumeric) {
		end--
	}
	return text[skipBack(text, end, wordByte):end]
}
