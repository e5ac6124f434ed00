package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func sandboxOf(t *testing.T, text string) (*Sandbox, error) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte("sandbox: "+text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Load(path)
	if err != nil {
		return nil, err
	}
	return s.Sandbox, nil
}

func TestASandboxIsTrueFalseOrAMapping(t *testing.T) {
	for text, want := range map[string]*Sandbox{
		"true": {Write: []string{"."}}, "false": nil, "{}": {},
		"{network: Go.Dev, provider: docker, image: golang}": {Network: []string{"go.dev"}, Provider: Docker, Image: "golang"},
	} {
		if got, err := sandboxOf(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestAFaultInASandboxNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\n  # write: [.]":                   ":1: sandbox takes true, false",
		"maybe":                              ":1: sandbox takes true, false",
		"\n  network:\n  - a.org\n  - b:443": ":4: \"b:443\" is more than a domain",
		"\n  network: ['*.com']":             ":2: \"*.com\" covers too much",
		"\n  network: [10.0.0.1]":            "is an IP address",
		"\n  network: [a.0x7f]":              "is an IP address",
		"\n  network: [-a.org]":              "is not a domain",
		"\n  network: ['*']":                 "is not a domain",
		"\n  write: ['']":                    "a path is needed",
		"\n  read: [~ada/x]":                 "write the full path",
		"\n  provider: bubblewarp":           `"bubblewrap"`,
		"\n  image: golang":                  "goes with",
		"\n  writes: [.]":                    `unknown key "writes"`,
	} {
		if _, err := sandboxOf(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
