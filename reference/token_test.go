package reference

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	for text, want := range map[string][]Pointer{
		"@[Ann](mention:user/u1)":               {{"user", "u1", "", "Ann"}},
		"@[Body](mention:doc/d7#rows.2.text)":   {{"doc", "d7", "rows.2.text", "Body"}},
		"@[m](mention:file/src/a b.go)":         {{"file", "src/a b.go", "", "m"}},
		"@[x](mention:doc/d7#)":                 {{"doc", "d7", "", "x"}},
		"@[x](mention:doc/d7#a#b)":              {{"doc", "d7", "a#b", "x"}},
		"@[](mention:doc/d7)":                   {{"doc", "d7", "", ""}},
		"a@[f(x) [1](mention:doc/d7)":           {{"doc", "d7", "", "f(x) [1"}},
		"@[@[Ann](mention:user/u1)":             {{"user", "u1", "", "Ann"}},
		"@[a](mention:u/1) @[b](mention:u/1)":   {{"u", "1", "", "a"}, {"u", "1", "", "b"}},
		"@[a](mention:u/1 @[b](mention:u/2)":    {{"u", "2", "", "b"}},
		"@[5%](mention:file/%5Bid%5d%zz%)":      {{"file", "[id]%zz%", "", "5%"}},
		"@[a]b](mention:doc/d7)":                nil,
		"@[x](mention:doc/) @[x](mention:doc)":  nil,
		"[site](https://example.com) @ann":      nil,
		"@[x](mention:file/[id].go)":            nil,
		strings.Repeat("@[](mention:a/", 1<<16): nil,
		strings.Repeat("@[", 1<<19) + "]":       nil,
	} {
		var got []Pointer
		for _, span := range Parse(text) {
			got = append(got, span.Pointer)
		}
		if !slices.Equal(got, want) {
			t.Errorf("Parse(%.60q) = %q, want %q", text, got, want)
		}
	}
}

func TestTokenSpelling(t *testing.T) {
	for want, p := range map[string]Pointer{
		"@[loop.go:41-60](mention:file/s/loop.go#L41-L60)": Lines("s/loop.go", 60, 41),
		"@[a.go:7](mention:file/a.go#L7)":                  Lines("a.go", 7, 7),
		"@[文 档/](mention:file/x/文 档/)":                     File("x/文 档/"),
		"@[%5Ba%5D(#)%](mention:file/%5Ba%5D(%23%29%25)":   File("[a](#)%"),
	} {
		if got := p.Token(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDisplayShowsLabels(t *testing.T) {
	if got := Display("is " + File("x/[id].go").Token() + " @[](mention:u/7)?"); got != "is @[id].go @7?" {
		t.Errorf("got %q", got)
	}
}

func FuzzTokenRoundTrips(f *testing.F) {
	for _, s := range []string{"a\nb\t", "\xff\xfe", "%41%", "%%41", "@[a](mention:b/c#d)", "\u202e\ufffd\x1b", "@"} {
		f.Add(s, s, s, s)
	}
	f.Fuzz(func(t *testing.T, before, id, path, label string) {
		p := Pointer{"k" + label, "i" + id, path, label}
		token := p.Token()
		if !utf8.ValidString(token) || strings.ContainsFunc(token, unicode.IsControl) {
			t.Errorf("%q is not plain text", token)
		}
		spans := Parse(before + token)
		if want := (Span{p, len(before), len(before + token)}); len(spans) == 0 || spans[len(spans)-1] != want {
			t.Errorf("Parse(%q) = %v", before+token, spans)
		}
	})
}
