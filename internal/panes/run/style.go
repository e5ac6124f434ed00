package run

import (
	"slices"
	"strconv"
	"strings"
)

// A style is the current SGR state. Keeping the state rather than the sequences lets each line carry its own.
type style struct {
	attributes uint16 // bit n is SGR n
	fg, bg     string
}

// Blinking (5, 6) and concealed (8) text is shown as ordinary text.
const shownAttributes uint16 = 1<<1 | 1<<2 | 1<<3 | 1<<4 | 1<<7 | 1<<9

// apply takes the parameters of one SGR sequence.
func (s *style) apply(params string) {
	for fields := strings.Split(params, ";"); len(fields) > 0; {
		parts := strings.Split(fields[0], ":")
		fields = fields[1:]
		switch n, _ := strconv.Atoi(parts[0]); {
		case n == 0:
			*s = style{}
		case n == 24, n == 4 && len(parts) > 1 && parts[1] == "0":
			s.attributes &^= 1 << 4
		case n < 10:
			s.attributes |= 1 << n & shownAttributes
		case n == 22:
			s.attributes &^= 1<<1 | 1<<2
		case n == 23, n == 27, n == 29:
			s.attributes &^= 1 << (n - 20)
		case n >= 30 && n <= 37, n >= 90 && n <= 97:
			s.fg = strconv.Itoa(n)
		case n >= 40 && n <= 47, n >= 100 && n <= 107:
			s.bg = strconv.Itoa(n)
		case n == 39:
			s.fg = ""
		case n == 49:
			s.bg = ""
		case n == 38, n == 48, n == 58:
			if len(parts) > 1 {
				s.applyExtended(n, slices.Delete(parts[1:], 1, max(len(parts)-4, 1))) // less the colour space
			} else {
				fields = fields[s.applyExtended(n, fields):]
			}
		}
	}
}

// applyExtended reads "5;n" or "2;r;g;b", and returns how many fields that took.
func (s *style) applyExtended(target int, fields []string) int {
	var count int
	switch {
	case len(fields) >= 2 && fields[0] == "5":
		count = 2
	case len(fields) >= 4 && fields[0] == "2":
		count = 4
	default:
		return len(fields)
	}
	colour := strconv.Itoa(target)
	for _, field := range fields[:count] {
		n, _ := strconv.Atoi(field)
		colour += ";" + strconv.Itoa(min(n, 255))
	}
	switch target {
	case 38:
		s.fg = colour
	case 48:
		s.bg = colour
	}
	return count
}

// sequence turns the style on, from none.
func (s style) sequence() string {
	var params []string
	for n := range 10 {
		if s.attributes&(1<<n) != 0 {
			params = append(params, strconv.Itoa(n))
		}
	}
	params = slices.DeleteFunc(append(params, s.fg, s.bg), func(p string) bool { return p == "" })
	if len(params) == 0 {
		return ""
	}
	return "\x1b[" + strings.Join(params, ";") + "m"
}
