package oui

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gowebpki/jcs"
)

const (
	escaped       = "\"\\\b\t\n\f\r"
	escapeLetters = `"\btnfr`
)

// Encode prints compact JSON as JavaScript does, except that a 64-bit integer
// keeps all its digits: it may be an id on its way to a handler.
func Encode(v Value) []byte { return encoder{order: indicesFirst, exactIntegers: true}.append(nil, v) }

// Size is the length of the encoded value in bytes.
func Size(v Value) int { return len(Encode(v)) }

// Canonical prints a value from [ParseExact] as RFC 8785 does.
func Canonical(v Value) []byte { return encoder{order: byUnits}.append(nil, v) }

// ArgsHash is what a grant binds params by.
func ArgsHash(params Value) string {
	sum := sha256.Sum256(Canonical(params))
	return hex.EncodeToString(sum[:])
}

// SurfacesHash identifies a list of manifests, or of their index forms.
func SurfacesHash(surfaces []Value) string { return "fnv1a64:" + fnv1a64(sortedJSON(surfaces)) }

func sortedJSON(v Value) string {
	order := func(a, b string) int { return cmp.Or(indicesFirst(a, b), byUnits(a, b)) }
	return string(encoder{order: order}.append(nil, v))
}

// fnv1a64 takes whole UTF-16 units, so hash/fnv agrees with it only on ASCII.
func fnv1a64(text string) string {
	hash := uint64(0xcbf29ce484222325)
	for _, unit := range units(text) {
		hash = (hash ^ uint64(unit)) * 0x100000001b3
	}
	return fmt.Sprintf("%016x", hash)
}

func byUnits(a, b string) int { return slices.Compare(units(a), units(b)) }

type encoder struct {
	order         func(a, b string) int
	exactIntegers bool
}

func (e encoder) append(b []byte, v Value) []byte {
	switch v := v.(type) {
	case bool:
		return strconv.AppendBool(b, v)
	case Number:
		return append(b, e.number(v)...)
	case string:
		return appendString(b, v)
	case []Value:
		b = append(b, '[')
		for i, item := range v {
			b = e.append(comma(b, i), item)
		}
		return append(b, ']')
	case *Object:
		b = append(b, '{')
		for i, key := range v.sorted(e.order) {
			b = e.append(append(appendString(comma(b, i), key), ':'), v.Get(key))
		}
		return append(b, '}')
	}
	return append(b, "null"...)
}

func comma(b []byte, position int) []byte {
	if position > 0 {
		return append(b, ',')
	}
	return b
}

func (e encoder) number(n Number) string {
	const longestInteger = len("18446744073709551615")
	if e.exactIntegers && n != "-0" && len(n) <= longestInteger && !strings.ContainsAny(string(n), ".eE") {
		return string(n)
	}
	text, err := jcs.NumberToJSON(n.Float())
	if err != nil {
		return "null"
	}
	return text
}

func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			b = append(b, c)
		} else if k := strings.IndexByte(escaped, c); k >= 0 {
			b = append(b, '\\', escapeLetters[k])
		} else {
			b = fmt.Appendf(b, `\u%04x`, c)
		}
	}
	return append(b, '"')
}
