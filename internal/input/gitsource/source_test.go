package gitsource

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/internal/workspace"
	"github.com/copane/copane/reference"
)

type fixture struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T) fixture {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f := fixture{t, t.TempDir()}
	f.git("init", "-q")
	return f
}

func (f fixture) git(args ...string) string {
	f.Helper()
	out, err := exec.Command("git", append([]string{"-C", f.dir, "-c", "user.name=Ann", "-c", "user.email=a@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		f.Fatalf("git %s: %v: %s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (f fixture) write(name, text string) string {
	f.Helper()
	path := filepath.Join(f.dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o700)); err != nil {
		f.Fatal(err)
	}
	return path
}

func (f fixture) commit(subject string) string {
	f.git("add", "-A")
	f.git("commit", "-q", "--allow-empty", "-m", subject)
	return f.git("rev-parse", "HEAD")
}

// source serves a folder of the repository, in which a rule hides hidden.txt.
func (f fixture) source(folder string) reference.Source {
	ws, err := workspace.Open(filepath.Join(f.dir, folder))
	if err != nil {
		f.Fatal(err)
	}
	ws.Hide(func(abs string) bool { return filepath.Base(abs) == "hidden.txt" })
	return New(ws)
}

func (f fixture) wantRows(s reference.Source, query string, want ...string) {
	f.Helper()
	var got []string
	err := s.Search(f.Context(), query, func(rows []reference.Candidate) {
		for _, row := range rows {
			got = append(got, row.ID)
		}
	})
	if err != nil || !slices.Equal(got, want) {
		f.Errorf("%q gave %q, %v; want %q", query, got, err, want)
	}
}

// wantText checks for each part, or after "!" for its absence.
func (f fixture) wantText(s reference.Source, id string, parts ...string) reference.Content {
	f.Helper()
	content, err := s.Resolve(f.Context(), reference.Pointer{Kind: kind, ID: id})
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); err != nil || strings.Contains(content.Text, text) == absent {
			f.Errorf("%s: want %q; got %v in\n%.2000s", id, part, err, content.Text)
		}
	}
	return content
}

func TestSearch(t *testing.T) {
	f := newRepository(t)
	first, second := f.commit("Add the parser"), f.commit("Fix Parser's crash")
	f.git("checkout", "-q", "-b", "side")
	aside := f.commit("Elsewhere")
	f.git("checkout", "-q", "-")
	s := f.source(".")
	f.wantRows(s, "git", idWorking, idStaged, second, first)
	f.wantRows(s, "diff", idWorking, idStaged)
	f.wantRows(s, "stag", idStaged)
	f.wantRows(s, "git sta", idStaged)
	f.wantRows(s, "log", second, first)
	f.wantRows(s, "commit:cra-pars", second)
	f.wantRows(s, "parser", second, first)
	f.wantRows(s, "pars")
	f.wantRows(s, first[:5], first)
	f.wantRows(s, aside[:8], aside)
	f.wantRows(s, "deadbeef")
}

func TestAQueryForAFileStartsNoProcess(t *testing.T) {
	f := newRepository(t)
	hash := f.commit("Fix the parser")
	s := f.source(".")
	for _, query := range []string{"", "fix", "parser.go", "src/parser", "log.txt", "git/"} {
		f.wantRows(s, query)
	}
	if s.(*source).log.latest != nil {
		t.Error("the log was read")
	}
	f.wantRows(s, "ledger")
	t.Setenv("PATH", t.TempDir())
	f.wantRows(s, "parser", hash)
}

func TestNoRepositoryOrNoGitGivesNoRows(t *testing.T) {
	f := fixture{t, t.TempDir()}
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(f.dir))
	f.wantRows(f.source("."), "git")
	t.Setenv("PATH", t.TempDir())
	f.wantRows(f.source("."), "git")
	if _, err := f.source(".").Resolve(t.Context(), reference.Pointer{ID: idWorking}); !errors.Is(err, errNoRepository) {
		t.Errorf("got %v", err)
	}
}

func TestDiffsBeforeAndAfterTheFirstCommit(t *testing.T) {
	f := newRepository(t)
	s := f.source(".")
	f.wantRows(s, "git", idWorking, idStaged)
	f.write("é [1].txt", "staged\n")
	f.git("add", ".")
	f.write("é [1].txt", "working\n")
	f.write("new.txt", "loose\n")
	f.wantText(s, idWorking, "é [1].txt +1 -0", "+working", "Untracked, and not shown:\n  new.txt", "!loose")
	f.wantText(s, idStaged, "+staged", "!working", "!new.txt")
	f.wantText(s, f.commit("Start\n\nWith a body")[:7], "Author: Ann", "With a body", "+working", "+loose")
	f.write("new.txt", "loose\n")
	if content := f.wantText(s, idWorking); content.Text != "" || content.Note == "" {
		t.Errorf("a clean tree gave %+v", content)
	}
	f.git("mv", "new.txt", "moved.txt")
	f.wantText(s, idStaged, "rename to moved.txt")
}

func TestGuardedFilesAreLeftOutOfEveryDiff(t *testing.T) {
	f := newRepository(t)
	f.write("was-a-file", "text\n")
	f.write(".env", "A=hunter2\n")
	f.commit("Start")
	f.git("rm", "-q", "was-a-file")
	f.git("mv", ".env", ".env.local")
	f.write("was-a-file/.env", "B=hunter2\n")
	f.write("hidden.txt", "hunter2\n")
	f.write("open.txt", "visible\n")
	f.git("add", ".")
	check := func(id string) {
		if !f.wantText(f.source("."), id, "+visible", "  hidden.txt", "!hunter2").Masked {
			t.Errorf("%s is not marked as masked", id)
		}
	}
	check(idWorking)
	check(idStaged)
	check(f.commit("More"))
}

func TestOnlyTheWorkspacesFolderIsShown(t *testing.T) {
	f := newRepository(t)
	f.write("app/a.txt", "in\n")
	f.write("other/b.txt", "beyond\n")
	both := f.commit("Both")
	f.write("other/b.txt", "beyond 2\n")
	f.commit("Other")
	f.write("other/b.txt", "beyond 3\n")
	f.write("other/c.txt", "")
	f.write("app/a.txt", "inside\n")
	s := f.source("app")
	f.wantRows(s, "log", both)
	f.wantText(s, both, "+++ b/a.txt", "!beyond")
	f.wantText(s, idWorking, "+inside", "!other")
}

func TestAHugeDiffIsReadOnlyInPart(t *testing.T) {
	f := newRepository(t)
	long := strings.Repeat("a line\n", 100_000)
	f.write("big.txt", long)
	f.git("add", ".")
	before := f.wantText(f.source("."), idWorking, "big.txt +100000")
	f.write("big.txt", long+"more\n")
	after := f.wantText(f.source("."), idWorking)
	if len(before.Text) > patchBytes+100 || before.Note == "" || before.Version == after.Version {
		t.Errorf("%d bytes, note %q, version %q", len(before.Text), before.Note, before.Version)
	}
}

func TestAnIdIsNeverAnOptionOrAPath(t *testing.T) {
	f := newRepository(t)
	f.write(".env", "A=1\n")
	f.commit("Start")
	for _, id := range []string{"--output=" + filepath.Join(f.dir, "out"), "HEAD:.env", f.git("rev-parse", "HEAD:.env"), "", "abcdef123"} {
		if content, err := f.source(".").Resolve(t.Context(), reference.Pointer{ID: id}); err == nil {
			t.Errorf("%q gave %+v", id, content)
		}
	}
}

func TestARepositorysConfigStartsNoProcess(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell script")
	}
	f := newRepository(t)
	f.write(".gitattributes", "*.txt filter=x diff=x\n")
	f.write("a.txt", "one\n")
	f.commit("Start")
	const ident = "Ann <a@example.com> 1 +0000"
	signed := f.git("hash-object", "-w", "-t", "commit", f.write(".git/signed", fmt.Sprintf(
		"tree %s\nauthor %s\ncommitter %s\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\nSigned\n",
		f.git("rev-parse", "HEAD^{tree}"), ident, ident)))
	f.git("update-ref", "HEAD", signed)
	f.write("a.txt", "two\n")
	ran := filepath.Join(f.dir, ".git", "ran")
	program := f.write(".git/program", "#!/bin/sh\ntouch '"+ran+"'\n")
	for _, setting := range []string{"gpg.program", "diff.x.textconv", "diff.x.command", "diff.external", "filter.x.clean", "core.pager", "core.fsmonitor"} {
		f.git("config", setting, program)
	}
	f.git("config", "log.showSignature", "true")
	f.git("config", "color.ui", "always")
	s := f.source(".")
	f.wantRows(s, "log", signed)
	f.wantText(s, idWorking, "+two", "!\x1b")
	f.wantText(s, idStaged, "!two")
	f.wantText(s, signed, "+one", "!\x1b")
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the program ran")
	}
	f.git("log")
	if _, err := os.Stat(ran); err != nil {
		t.Error("plain git did not run the program either, so this test shows nothing")
	}
}

func FuzzRows(f *testing.F) {
	f.Add("abcdef0123 1 İ é fix\x00abc\x001\t2\tname\x00", "log:É-fix")
	f.Fuzz(func(t *testing.T, out, query string) {
		parseChanges(out)
		for _, row := range parseQuery(query).match(parseLog(out), explicitRows) {
			if !isHash(row.ID) || slices.ContainsFunc(row.Matched, func(at int) bool { return at >= len(row.Text) }) {
				t.Errorf("%+v", row)
			}
		}
	})
}
