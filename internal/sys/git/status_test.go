package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

type repo struct {
	*testing.T
	dir string
}

func newRepo(t *testing.T, files ...string) repo {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := repo{t, t.TempDir()}
	r.git("init")
	for _, name := range files {
		r.write(name, "one\n")
	}
	r.commit()
	return r
}

func (r repo) git(args ...string) {
	r.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir = r.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func (r repo) commit() {
	r.Helper()
	r.git("add", ".")
	r.git("commit", "--allow-empty", "-m", "files")
}

func (r repo) write(name, text string) {
	r.Helper()
	file := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		r.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o755); err != nil {
		r.Fatal(err)
	}
}

func (r repo) expect(sub string, want map[string]Mark) {
	r.Helper()
	status, err := Read(r.Context(), filepath.Join(r.dir, sub))
	if err != nil {
		r.Fatal(err)
	}
	for name, mark := range want {
		if got := status.Of(name); got != mark {
			r.Errorf("from %s, %s is %q, want %q", sub, name, got.Letter(), mark.Letter())
		}
	}
}

func TestMarksFilesAndTheirFolders(t *testing.T) {
	r := newRepo(t, "same.txt", "src/deep/文档 a.txt", "src/same.go", "old/gone.txt")
	r.write("src/deep/文档 a.txt", "two\n")
	r.write("src/new/a/b.txt", "")
	r.write("staged.txt", "")
	r.git("add", "staged.txt")
	r.git("rm", "-q", "old/gone.txt")
	r.expect(".", map[string]Mark{
		"same.txt": Clean, "src/same.go": Clean, "staged.txt": Added, "old": Deleted,
		"src": Modified, "src/deep/文档 a.txt": Modified, "src/new": Untracked, "src/new/a/b.txt": Untracked,
	})
	r.expect("src", map[string]Mark{"deep": Modified, "same.go": Clean, "staged.txt": Clean, "new/a": Untracked})
	r.expect("src/new/a", map[string]Mark{"b.txt": Untracked})
}

func TestNoRepositoryAndNoGitAreNotErrors(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	for _, path := range []string{os.Getenv("PATH"), ""} {
		t.Setenv("PATH", path)
		if status, err := Read(t.Context(), dir); err != nil || status.GitDir != "" || status.Of("a") != Clean {
			t.Errorf("got %+v, %v", status, err)
		}
	}
}

func TestARepositoryCannotStartAProcess(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the planted program is a shell script")
	}
	plants := map[string]func(r repo, program string){
		"clean filter":   func(r repo, program string) { r.git("config", "filter.x.clean", program) },
		"process filter": func(r repo, program string) { r.git("config", "filter.x.process", program) },
		"fsmonitor":      func(r repo, program string) { r.git("config", "core.fsmonitor", program) },
		"hook":           func(r repo, program string) { r.write(".git/hooks/post-index-change", "#!/bin/sh\n"+program) },
		"included required filter": func(r repo, program string) {
			r.write(".git/more", "[filter \"x\"]\nrequired = true\nclean = "+program)
			r.git("config", "include.path", "more")
		},
		"oddly named filter": func(r repo, program string) {
			r.write(".git/info/attributes", "* filter=A.b\n")
			r.git("config", "filter.A.b.clean", program)
		},
		"filter in a submodule": func(r repo, program string) {
			sub := repo{r.T, filepath.Join(r.dir, "sub")}
			sub.write(".gitattributes", "* filter=y\n")
			sub.write("a.txt", "one\n")
			sub.git("init")
			sub.commit()
			r.commit()
			sub.git("config", "filter.y.clean", program)
			sub.age("a.txt")
		},
	}
	for name, plant := range plants {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, "a.txt", "b.txt")
			ran := r.plant(plant)
			r.write("b.txt", "two\n")
			r.expect(".", map[string]Mark{"a.txt": Clean, "b.txt": Modified})
			if ran() {
				t.Fatal("the planted program ran")
			}
			_ = exec.Command("git", "-C", r.dir, "status").Run() // a broken filter may fail it
			if !ran() {
				t.Error("plain git does not run the planted program either, so this proves nothing")
			}
		})
	}
}

func TestAFilterThatCannotBeTurnedOffStopsTheStatus(t *testing.T) {
	r := newRepo(t, "a.txt")
	ran := r.plant(func(r repo, program string) {
		r.write(".git/info/attributes", "* filter=a=b\n")
		r.git("config", "filter.a=b.clean", program)
	})
	if _, err := Read(t.Context(), r.dir); err == nil || ran() {
		t.Errorf("error %v, ran %v", err, ran())
	}
}

// plant names a program that only leaves a file behind, and returns the test for that file.
func (r repo) plant(how func(r repo, program string)) (ran func() bool) {
	outside := repo{r.T, r.TempDir()}
	outside.write("program", "#!/bin/sh\n: > \"$0.ran\"\nexit 1\n")
	r.write(".git/info/attributes", "* filter=x\n")
	how(r, filepath.Join(outside.dir, "program"))
	r.age("a.txt")
	return func() bool {
		_, err := os.Stat(filepath.Join(outside.dir, "program.ran"))
		return err == nil
	}
}

// age changes a file's time, so that git has to read it again.
func (r repo) age(name string) {
	past := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(r.dir, name), past, past); err != nil {
		r.Fatal(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("?? a/\x00 M a/b/c\x00UU ../x\x00A  /\x00", "a/", "b/c")
	f.Fuzz(func(t *testing.T, out, prefix, name string) {
		if letter := parse(out, prefix).Of(name).Letter(); len(letter) != 1 {
			t.Errorf("letter %q", letter)
		}
	})
}
