package oui

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Parse reads JSON text. Of two members with one name, the last wins.
func Parse(text []byte) (Value, error) {
	v, _, err := parse(text)
	return v, err
}

// ParseExact is Parse that refuses what has no canonical form: a number that
// overflows, half of a surrogate pair, or bytes that are not UTF-8.
func ParseExact(text []byte) (Value, error) {
	v, flaw, err := parse(text)
	return v, errors.Join(err, flaw)
}

func parse(text []byte) (v Value, flaw, err error) {
	if !json.Valid(text) {
		return nil, nil, json.Unmarshal(text, new(json.RawMessage))
	}
	p := parser{rest: text}
	v = p.value()
	return v, p.flaw, nil
}

// A parser reads text that is known to be valid, so it need not check the
// grammar and can treat commas and colons as space.
type parser struct {
	rest []byte
	flaw error
}

func (p *parser) peek() byte {
	p.rest = bytes.TrimLeft(p.rest, " \t\r\n,:")
	return p.rest[0]
}

func (p *parser) take(n int) []byte {
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) value() Value {
	switch p.peek() {
	case '"':
		return p.text()
	case '[':
		list := []Value{}
		for p.take(1); p.peek() != ']'; {
			list = append(list, p.value())
		}
		p.take(1)
		return list
	case '{':
		object := &Object{}
		for p.take(1); p.peek() != '}'; {
			key := p.text()
			object.Set(key, p.value())
		}
		p.take(1)
		return object
	}
	return p.scalar()
}

func (p *parser) scalar() Value {
	end := bytes.IndexAny(p.rest, " \t\r\n,]}")
	if end < 0 {
		end = len(p.rest)
	}
	word := string(p.take(end))
	switch word {
	case "null":
		return nil
	case "true", "false":
		return word == "true"
	}
	if math.IsInf(Number(word).Float(), 0) {
		p.flaw = fmt.Errorf("the number %s is too large", Clip(word, 20))
	}
	return Number(word)
}

func (p *parser) text() string {
	var b strings.Builder
	for p.take(1); ; {
		run := p.take(bytes.IndexAny(p.rest, `"\`))
		if !utf8.Valid(run) {
			p.flaw = errors.New("a string is not valid UTF-8")
			run = bytes.ToValidUTF8(run, []byte("\uFFFD"))
		}
		b.Write(run)
		if p.take(1)[0] == '"' {
			return b.String()
		}
		b.WriteRune(p.escape())
	}
}

func (p *parser) escape() rune {
	c := p.take(1)[0]
	if i := strings.IndexByte(escapeLetters, c); i >= 0 {
		return rune(escaped[i])
	}
	if c != 'u' {
		return rune(c)
	}
	unit := hexUnit(p.take(4))
	if !utf16.IsSurrogate(unit) {
		return unit
	}
	if bytes.HasPrefix(p.rest, []byte(`\u`)) {
		if r := utf16.DecodeRune(unit, hexUnit(p.rest[2:6])); r != utf8.RuneError {
			p.take(6)
			return r
		}
	}
	p.flaw = fmt.Errorf(`\u%04x is half of a surrogate pair`, unit)
	return utf8.RuneError
}

func hexUnit(digits []byte) rune {
	n, _ := strconv.ParseUint(string(digits), 16, 16)
	return rune(n)
}
