//go:build unix

package attach

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestADropIsReadAsEachTerminalWritesIt(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	shot, odd, plain := write(t, dir, "Snímek 1.png", nil), write(t, dir, `it's 100% #1\x`, nil), write(t, dir, "README", nil)
	asURL := func(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }
	for pasted, want := range map[string][]string{
		dir + `/Snímek\ 1.png `:                   {shot},
		"'" + shot + "' ":                         {shot},
		`& '` + shot + `'`:                        {shot},
		`"` + shot + `" ` + plain + " " + plain:   {shot, plain},
		shot + "\n" + odd + "\n":                  {shot, odd},
		asURL(shot) + "\r\n" + asURL(odd):         {shot, odd},
		"file://localhost" + shot:                 {shot},
		"file://" + odd:                           {odd},
		"'" + dir + `/it'\''s 100% #1\x'`:         {odd},
		`"` + odd + `"`:                           {odd},
		`~/Snímek\ 1.png ./README`:                {shot, plain},
		"README":                                  nil,
		"":                                        nil,
		dir:                                       nil,
		"look at " + plain:                        nil,
		plain + " is wrong":                       nil,
		plain + " " + plain + ".gone":             nil,
		"file://elsewhere.invalid" + plain:        nil,
		"'" + plain:                               nil,
		strings.Repeat(plain+" ", 1<<20/len(dir)): nil,
	} {
		if got := Dropped(pasted, dir); !slices.Equal(got, want) {
			t.Errorf("%.200q gave %q, want %q", pasted, got, want)
		}
	}
}

func TestAWindowsPathIsFoundUnderWSL(t *testing.T) {
	t.Setenv("WSL_DISTRO_NAME", "Debian")
	for _, name := range []string{shellWords(`"C:\My Files\a.png"`, false)[0], "file:///C:/My%20Files/a.png"} {
		if got := locate(name, "/"); got != "/mnt/c/My Files/a.png" {
			t.Errorf("%s is at %q", name, got)
		}
	}
}

func FuzzDropped(f *testing.F) {
	f.Add(`'./a b' "./c\"" file:///%zz C:\ \`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, pasted string) {
		for _, path := range Dropped(pasted, dir) {
			if !filepath.IsAbs(path) {
				t.Errorf("%q is not absolute", path)
			}
		}
	})
}
