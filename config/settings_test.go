package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/copane/copane/internal/text/textfile"
)

const sample = `# mine
profile: work
profiles:
  work:
    base_url: https://example.com/v1
    model: größer # the big one
    api_key_env: WORK_KEY
approve: edits
allow: [run go test *]
keys:
  palette: ctrl+k
mouse: false
`

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my config.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFilesAsPeopleSaveThemLoadAlike(t *testing.T) {
	want := Profile{BaseURL: "https://example.com/v1", Model: "größer", APIKeyEnv: "WORK_KEY"}
	for _, encoding := range []textfile.Encoding{textfile.UTF8, textfile.UTF8BOM, textfile.UTF16LE, textfile.Windows1252} {
		for _, newline := range []string{"\n", "\r\n"} {
			data, _ := encoding.Encode(strings.ReplaceAll(sample, "\n", newline))
			s, err := Load(write(t, string(data)))
			if err != nil {
				t.Fatalf("%s %q: %v", encoding, newline, err)
			}
			got, _ := s.Named(s.Use)
			if !reflect.DeepEqual(got, want) || s.Approve != "edits" || s.Mouse || !s.Notify || s.MaxSteps != 50 ||
				s.Allow[0] != "run go test *" || s.Keys["palette"][0] != "ctrl+k" {
				t.Errorf("%s %q: got %+v", encoding, newline, s)
			}
		}
	}
}

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	for content, want := range map[string]string{
		"\nmodle: x":                              `:2: unknown key "modle"; did you mean "model"?`,
		"profiles:\n  a:\n    baseurl: x":         `:3: unknown key "baseurl"; did you mean "base_url"?`,
		"approve: edit":                           `:1: "edit" is not a value of approve; did you mean "edits"?`,
		"base_url: localhost:8080":                `:1: the URL needs a scheme; did you mean "http://localhost:8080"?`,
		"max_steps: 1.5":                          `:1: max_steps takes a whole number`,
		"max_steps: 0":                            `:1: max_steps takes a whole number`,
		"mouse: maybe":                            `:1: mouse takes true or false`,
		"model: [a, b]":                           `:1: model takes one line of text`,
		"model: a\nmodel: b":                      `:2: model is already set on line 1`,
		"profile: wrok\nprofiles:\n  work: {}":    `:1: there is no profile "wrok"; did you mean "work"?`,
		"model: a\n\tapprove: ask":                `:2: this is not valid YAML`,
		"model: a\n---\napprove: all":             `:2: a second document`,
		"just words":                              `:1: the file takes lines`,
		"api_key: sk-secret":                      `:1: keys are not kept in this file`,
		"api_key_env: sk-secret":                  `:1: api_key_env takes the name`,
		"modle: a\nmouse: true\naprove: x\n# end": `:3: unknown key "aprove"`,
	} {
		path := write(t, content)
		_, err := Load(path)
		if err == nil || !strings.Contains(err.Error(), path+want) || strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(sample)
	f.Add("profiles: &a\n  x: *a\nallow: &b [*b]")
	f.Fuzz(func(t *testing.T, text string) {
		s := &Settings{source: newSource("f")}
		if err := s.decode(text, s); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("no place in %q", err)
		}
	})
}
