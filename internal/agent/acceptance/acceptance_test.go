package acceptance

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestContentIsAcceptedForOneKindAndProject(t *testing.T) {
	data := t.TempDir()
	for _, content := range []string{"first", "second"} {
		if err := New(data, "/a").Add("workflow", content); err != nil {
			t.Fatal(err)
		}
	}
	s := New(data, "/a")
	if !s.Has("workflow", "first") || !s.Has("workflow", "second") {
		t.Error("an accepted version was forgotten")
	}
	if s.Has("workflow", "first ") || s.Has("hook", "first") || New(data, "/b").Has("workflow", "first") {
		t.Error("the acceptance holds for other content, another kind or another project")
	}
}

func TestOnlyTheLastRecordOfAFileIsKept(t *testing.T) {
	data := t.TempDir()
	s := New(data, "/a")
	for _, record := range []string{`"a long first one"`, `"second"`} {
		if err := s.SetLast("/a/x.yaml", []byte(record)); err != nil {
			t.Fatal(err)
		}
	}
	if got := string(s.Last("/a/x.yaml")); got != `"second"` {
		t.Errorf("got %s", got)
	}
	if s.Last("/a/y.yaml") != nil || New(data, "/b").Last("/a/x.yaml") != nil {
		t.Error("the record holds for another file or project")
	}
}

func TestAnAcceptanceThatCannotBeWrittenIsAnError(t *testing.T) {
	data := t.TempDir()
	if err := os.WriteFile(filepath.Join(data, "accepted"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s := New(data, "/a")
	err := s.Add("workflow", "text")
	if err == nil || !strings.Contains(err.Error(), "cannot record the acceptance") || s.Has("workflow", "text") {
		t.Errorf("got %v", err)
	}
}

// The name is the one that the last release gave to the record of this definition.
func TestAReleasedRecordIsFound(t *testing.T) {
	data := t.TempDir()
	if err := New(data, "/tmp/project").SetLast("/tmp/project/.copane/agents/a.yaml", []byte("{}")); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(data, "accepted", "e7ade114a83591edfce3f356c519e15e.json")); err != nil {
		t.Error(err)
	}
}
