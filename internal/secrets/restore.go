package secrets

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	// contextWords is how far before a mask the text is compared.
	contextWords = 64
	// maxPairs bounds the masks of one name that are compared with each other.
	maxPairs = 100_000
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

// Restore puts the real values into an edited copy of the view's text. A mask is
// known by its name, which is the word before it, and among those of one name by
// its order. It fails where that leaves a doubt, or would keep only part of a key.
func (v View) Restore(text string) (string, error) {
	edited := View{Text: text, masks: placeholders(text)}
	was, now := v.byName(), edited.byName()
	uses, seen := make([]int, len(v.masks)), map[string]int{}
	for i := range edited.masks {
		name := edited.name(i)
		same, source := was[name], -1
		switch {
		case len(same) == 0:
			if len(edited.masks) == len(v.masks) && len(now[v.name(i)]) == 0 { // it was renamed
				source = i
			}
		case len(same) == len(now[name]) && !v.fitsBetter(edited, i, same, same[seen[name]]):
			source = same[seen[name]]
		case !slices.ContainsFunc(same, func(j int) bool { return v.values[j] != v.values[same[0]] }):
			source = same[0]
		}
		if source < 0 {
			return "", fmt.Errorf("it is not certain which secret the %s in line %d of the new text stands for",
				Placeholder, edited.line(i))
		}
		seen[name]++
		uses[source]++
		edited.values = append(edited.values, v.values[source])
	}
	for i := 1; i < len(v.masks); i++ {
		between := v.Text[v.masks[i-1]+len(Placeholder) : v.masks[i]]
		if v.values[i] != Placeholder && (uses[i] == 0) != (uses[i-1] == 0) && !has(between, letter) {
			return "", errors.New("the new text has only some of the masked lines of a key")
		}
	}
	return fill(text, edited.masks, edited.values), nil
}

func (v View) line(i int) int { return strings.Count(v.Text[:v.masks[i]], "\n") + 1 }

func (v View) name(i int) string {
	name, _ := lastWord(v.Text[:v.masks[i]])
	return name
}

func (v View) byName() map[string][]int {
	masks := map[string][]int{}
	for i := range v.masks {
		masks[v.name(i)] = append(masks[v.name(i)], i)
	}
	return masks
}

// fitsBetter reports whether what leads up to mask i of edited speaks for
// another of the candidates than chosen, as it does when sections have moved.
func (v View) fitsBetter(edited View, i int, candidates []int, chosen int) bool {
	shared := func(j int) int { return sharedWords(edited.Text[:edited.masks[i]], v.Text[:v.masks[j]]) }
	most := shared(chosen)
	if most == contextWords {
		return false
	}
	return len(candidates)*contextWords > maxPairs ||
		slices.ContainsFunc(candidates, func(j int) bool { return v.values[j] != v.values[chosen] && shared(j) > most })
}

// sharedWords counts the words that two texts share at their ends, up to contextWords.
func sharedWords(a, b string) int {
	for count := range contextWords {
		var wordA, wordB string
		wordA, a = lastWord(a)
		wordB, b = lastWord(b)
		if wordA != wordB {
			return count
		}
	}
	return contextWords
}

func lastWord(text string) (word, before string) {
	end := len(text)
	for end > 0 && !is(text[end-1], alphanumeric) {
		end--
	}
	start := skipBack(text, end, wordByte)
	return text[start:end], text[:start]
}
