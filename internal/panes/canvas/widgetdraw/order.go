package widgetdraw

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// maxUnit is the longest unit of a cell that still counts as a number: "%", "ms", "MiB".
const maxUnit = 3

// quantity reads a cell such as "-1,200.5 ms" or "$3". A date or a version is not one.
func quantity(text string) (value float64, unit string, ok bool) {
	text = strings.TrimLeft(strings.TrimSpace(text), "$€£")
	end := strings.IndexFunc(text, func(r rune) bool { return !strings.ContainsRune("0123456789+-.,", r) })
	if end < 0 {
		end = len(text)
	}
	if end == 0 {
		return 0, "", false
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value, "", true
	}
	unit = strings.TrimSpace(text[end:])
	value, err := strconv.ParseFloat(strings.ReplaceAll(text[:end], ",", ""), 64)
	return value, unit, err == nil && !strings.ContainsAny(unit, "0123456789")
}

// A sortKey puts numbers first, by size, and then text as people order it: "a2" before "A10".
type sortKey struct {
	class  int // 0 for a number, 1 for text
	number float64
	text   string
}

func keyOf(cell string) sortKey {
	if span, err := time.ParseDuration(strings.ReplaceAll(cell, " ", "")); err == nil {
		return sortKey{number: span.Seconds()}
	}
	value, unit, ok := quantity(cell)
	if !ok {
		return sortKey{class: 1, text: padNumbers(strings.ToLower(cell))}
	}
	prefix := strings.TrimSuffix(strings.TrimSuffix(unit, "B"), "i")
	if i := strings.Index("KMGT", strings.ToUpper(prefix)); len(prefix) == 1 && i >= 0 {
		base := 1000.0
		if strings.Contains(unit, "i") {
			base = 1024
		}
		for range i + 1 {
			value *= base
		}
	}
	return sortKey{number: value, text: unit}
}

func (a sortKey) compare(b sortKey) int {
	return cmp.Or(a.class-b.class, cmp.Compare(a.number, b.number), strings.Compare(a.text, b.text))
}

// padNumbers makes runs of digits equally long, so that they compare by value.
func padNumbers(text string) string {
	const digits, length = "0123456789", 12
	var b strings.Builder
	for {
		at := strings.IndexAny(text, digits)
		if at < 0 {
			return b.String() + text
		}
		rest := strings.TrimLeft(text[at:], digits)
		number := text[at : len(text)-len(rest)]
		b.WriteString(text[:at] + strings.Repeat("0", max(length-len(number), 0)) + number)
		text = rest
	}
}
