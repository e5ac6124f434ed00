package secrets

import (
	"strings"
	"testing"
)

func TestRestoreKeepsEachValueOrRefuses(t *testing.T) {
	a, b := "ghp_"+random(1, 36), "ghp_"+random(2, 36)
	key := begin + "\n" + strings.Join(keyBody(64), "\n") + "\n" + end + "\n"
	maskedKey := shapesOnly.Mask(key)
	plain := strings.NewReplacer("<a>", a, "<b>", b, "<key>", key)
	masked := strings.NewReplacer("<a>", Placeholder, "<b>", Placeholder, "<key>", maskedKey)
	const sections = "[prod]\nurl = p\ntoken = <a>\n[dev]\nurl = d\ntoken = <b>\n"
	for _, c := range []struct {
		name, before, after string
		refused             bool
	}{
		{"another line", "x = 1\n<key>y = <a>\n", "x = 2\n<key>y = <a>\nz = 3\n", false},
		{"reordered", "one = <a>\ntwo = <b>\n", "two = <b>\none = <a>\n", false},
		{"one dropped", "one = <a>\ntwo = <b>\n", "two = <b>\n", false},
		{"renamed", "one = <a>\ntwo = <b>\n", "first = <a>\ntwo = <b>\n", true},
		{"laid out anew", `{"one":"<a>","two":"<b>"}`, "{\n  \"one\": \"<a>\",\n  \"two\": \"<b>\"\n}", false},
		{"the same name twice", sections, strings.Replace(sections, "url = d", "url = e", 1), false},
		{"a key dropped", "<key>y = <a>\n", "y = <a>\n", false},
		{"a placeholder of the file's own", "x = [masked]\ny = <a>\n", "w = 1\nx = [masked]\ny = <a>\n", false},
		{"sections swapped", sections, "[dev]\nurl = d\ntoken = <b>\n[prod]\nurl = p\ntoken = <a>\n", true},
		{"one of a name dropped", sections, "[dev]\nurl = d\ntoken = <b>\n", true},
		{"entries sorted", "- token: <b>\n  user: bob\n- token: <a>\n  user: al\n", "- token: <a>\n  user: al\n- token: <b>\n  user: bob\n", true},
		{"URLs sorted", "https://ci:<b>@two/\nhttps://ci:<a>@one/\n", "https://ci:<a>@one/\nhttps://ci:<b>@two/\n", true},
		{"renamed and sorted", "two = <b>\none = <a>\n", "first = <a>\nsecond = <b>\n", true},
		{"lines changed in each section", sections, strings.ReplaceAll(sections, "url", "host"), false},
		{"a new mask", "one = <a>\n", "one = <a>\ntwo = <b>\n", true},
		{"a key in one line", "<key>", begin + "\n[masked]\n" + end + "\n", true},
		{"a key short of a line", "<key>", strings.Replace(maskedKey, "[masked]\n", "", 1), true},
	} {
		got, err := shapesOnly.Views("", plain.Replace(c.before))[0].Restore(masked.Replace(c.after))
		if c.refused != (err != nil) || err == nil && got != plain.Replace(c.after) {
			t.Errorf("%s: %q, %v", c.name, got, err)
		}
	}
}

func TestReplaceChangesNothingOutsideOld(t *testing.T) {
	a, b := "ghp_"+random(1, 36), "ghp_"+random(2, 36)
	view := shapesOnly.Views("", "[prod]\ntoken = "+a+"\n[dev]\ntoken = "+b+"\n")[0]
	for old, c := range map[string][2]string{
		"[prod]\ntoken = [masked]\n": {"", "[dev]\ntoken = " + b + "\n"},
		"[dev]\ntoken = [masked]":    {"[qa]\nkey = '[masked]'", "[prod]\ntoken = " + a + "\n[qa]\nkey = '" + b + "'\n"},
		"token = [masked]":           {"token: [masked]", "[prod]\ntoken: " + a + "\n[dev]\ntoken: " + b + "\n"},
		"[dev]":                      {"[dev]\nold = [masked]", ""},
		"= [mask":                    {"= x", ""},
	} {
		if got, err := view.Replace(old, c[0]); got != c[1] || (err != nil) != (c[1] == "") {
			t.Errorf("%q: %q, %v", old, got, err)
		}
	}
}

func FuzzAnUneditedViewRestores(f *testing.F) {
	f.Add("A_TOKEN=" + random(1, 20) + "\n[masked]" + begin + "\nabc\n" + end)
	f.Fuzz(func(t *testing.T, text string) {
		view := shapesOnly.Views("", text)[0]
		if got, err := view.Restore(view.Text); got != text || err != nil {
			t.Errorf("%q came back as %q, %v", text, got, err)
		}
	})
}
