//go:build unix

package sandbox

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/fspath"
	"github.com/copane/copane/internal/sys/ignore"
	"github.com/copane/copane/internal/text/gitconfig"
)

func TestWhatCannotBeHeldIsRefusedWithTheWayToMendIt(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	for _, name := range []string{"~/.ssh/key", "~/.config/copane/config.yaml", "a/b/file"} {
		f.write(name, "")
	}
	f.must(os.Symlink(f.path("~/.ssh"), f.path("keys")))
	f.refuses(config.Sandbox{Read: []string{"~"}}, "use a folder below it")
	f.refuses(config.Sandbox{Write: []string{"/"}}, "whole home folder")
	f.refuses(config.Sandbox{Read: []string{"keys"}}, "read: keys holds credentials")
	f.refuses(config.Sandbox{Write: []string{"~/.config/copane"}}, "no sandbox may reach")
	f.refuses(config.Sandbox{Write: []string{"absent"}}, "write: absent does not exist")
	f.refuses(config.Sandbox{Read: []string{"a"}, Write: []string{".", "a/b"}}, "use another provider")
	f.must(os.Symlink("a", f.path(".vscode")))
	f.refuses(plain(), "put a file or folder in its place")

	f.write("~/pretend/srt", "#!/bin/sh\necho no namespaces >&2; exit 1")
	f.refuses(config.Sandbox{}, "no namespaces\nIt needs")
	f.host.Dir = f.home
	f.refuses(config.Sandbox{}, "the workspace")
	t.Setenv("PATH", "")
	f.refuses(config.Sandbox{}, "npm install")
}

func TestALinkInTheWorkspaceCannotWidenAListedPath(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	f.write("~/other/deep/file", "")
	f.must(os.Symlink("../other", f.path("cache")))
	f.refuses(config.Sandbox{Write: []string{"cache"}}, "write: cache is a link out of the workspace")
	f.refuses(config.Sandbox{Read: []string{"cache/deep"}}, "list that")
	f.open(config.Sandbox{Write: []string{"../other"}})
}

func TestFileToolsHaveTheReachOfCommands(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	for _, name := range []string{"docs/fixed/file", "~/notes/file", "tools/hooks/pre-commit", "venv/bin/python", ".git/HEAD"} {
		f.write(name, "")
	}
	f.write(".git/config", "[core] hooksPath = \"tools/hooks\" # ours\n")
	t.Setenv("PATH", f.path("venv/bin")+":"+os.Getenv("PATH"))
	box := f.open(config.Sandbox{Read: []string{"docs/fixed", "~/notes"}, Write: []string{"."}})
	for name, want := range map[string]level{
		"README": writable, "new/file": writable, "docs/new": writable, "docs/fixed/file": readable, "docs": readable,
		".git/config": readable, "sub/.GIT/config": readable, ".Mcp.json": readable, ".copane/agents/a.yaml": readable,
		"tools/hooks/pre-commit": readable, "tools": readable, "venv/bin/git": readable, "~/notes/file": readable,
		"~/notes-too": hidden, "~/.ssh/key": hidden, "~/.config/copane/config.yaml": hidden,
	} {
		read, write := box.Check(f.path(name), false), box.Check(f.path(name), true)
		if (read == nil) != (want >= readable) || (write == nil) != (want == writable) {
			t.Errorf("%s: reading gives %v, and writing %v", name, read, write)
		}
	}
}

func TestAGitPointerThatACommandCouldHaveWrittenGrantsNothing(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	f.write("~/other/.git/HEAD", "")
	f.write(".git", "gitdir: ../other/.git\n")
	if err := f.open(plain()).Check(f.path("~/other/.git/HEAD"), false); err == nil {
		t.Error("the other repository can be read")
	}
}

func TestAnInnerSandboxOnlyNarrowsAndIsReleasedInAnyOrder(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	f.write("a/b/file", "")
	f.write("~/notes/file", "")
	stack := f.stack()
	confine := func(spec config.Sandbox, want string) func() {
		release, err := stack.Confine(spec)
		f.must(err)
		if got := stack.Current().String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		return release
	}
	outer := confine(config.Sandbox{Write: []string{"a"}, Network: []string{"*.go.test", "one.test"}, Provider: config.SRT}, "srt: writes a; network: *.go.test, one.test")
	first := stack.Current()
	wide := config.Sandbox{
		Read: []string{"~/notes"}, Write: []string{"."}, Network: []string{"go.test", "proxy.go.test"},
		WebSearch: true, AutoApprove: true, Provider: config.SRT,
	}
	confine(wide, "srt: writes a; network: proxy.go.test")()
	if stack.Current() != first {
		t.Error("the outer sandbox did not come back")
	}
	inner := confine(wide, "srt: writes a; network: proxy.go.test")
	if box := stack.Current(); box.Fetches() || box.AutoApproves() || box.Check(f.path("~/notes/file"), false) == nil {
		t.Error("the inner sandbox widened the outer")
	}
	if _, err := stack.Confine(config.Sandbox{Provider: config.Docker}); err == nil || !strings.Contains(err.Error(), "is set to srt") {
		t.Errorf("another provider gives %v", err)
	}
	outer()
	outer()
	if got := stack.Current().Label(); got != "sandbox+net auto" || fspath.Exists(string(first.scratch)) {
		t.Errorf("got %q, and the outer scratch folder is there: %v", got, fspath.Exists(string(first.scratch)))
	}
	if inner(); stack.Current() != nil {
		t.Error("a sandbox is still in force")
	}
}

func TestPlaceholdersLeftByACrashAreNotListedAndGoWithTheNextCommand(t *testing.T) {
	f := newFixture(t).pretending(config.Docker)
	f.must(makePlaceholder(f.path(".vscode"), false))
	f.must(os.Mkdir(f.path(".idea"), 0o755))
	if listed, err := ignore.List(f.host.Dir, "."); err != nil || !slices.Equal(listed, []ignore.Entry{{Name: ".idea", Dir: true}, {Name: "README"}}) {
		t.Errorf("the panes would list %v (%v)", listed, err)
	}
	f.open(plain())
	if fspath.Exists(f.path(".vscode")) || !fspath.Exists(f.path(".idea")) {
		t.Errorf("there is left: %s", f.outside("ls -A"))
	}
}

func TestDockerIsGivenTheReachAndNoNetwork(t *testing.T) {
	f := newFixture(t).pretending(config.Docker)
	f.write(".git/HEAD", "")
	f.write("~/a,b/file", "")
	f.write("~/pretend/docker", "#!/bin/sh\necho \"$@\" >>\"$HOME/calls\"")
	t.Setenv("SOME_TOKEN", "words")
	f.run(f.open(config.Sandbox{Read: []string{"~/a,b"}, Write: []string{"."}, Image: "golang:1"}), "make test")
	calls := strings.Split(f.outside("cat ~/calls"), "\n")
	run, remove := calls[2], calls[3]
	mount := func(name string) string {
		return "--mount type=bind,source=" + f.path(name) + ",target=" + f.path(name)
	}
	for _, want := range []string{
		"run --rm ", "--network none", "--cap-drop ALL", "--read-only", "--stop-timeout 0", "--user ",
		"--name " + strings.TrimPrefix(remove, "rm --force ") + " ",
		mount(".") + " ", mount(".git") + " ", mount(".git/hooks") + ",readonly", mount(".git/config") + ",readonly",
		`"target=` + f.path("~/a,b") + `",readonly`, "--entrypoint bash golang:1 -c -- make test",
	} {
		if !strings.Contains(run, want) {
			t.Errorf("%q is missing from: %s", want, run)
		}
	}
	if strings.Contains(run, "SOME_TOKEN") || strings.Contains(run, "source=/usr") {
		t.Errorf("too much is passed in: %s", run)
	}
	f.refuses(config.Sandbox{Sockets: []string{"README"}}, "take out sockets")
}

func TestAWildcardCoversSubdomainsOnly(t *testing.T) {
	for name, want := range map[string]bool{
		"a.example.org": true, "a.b.example.org": true, "*.b.example.org": true,
		"example.org": false, ".example.org": false, "badexample.org": false, "a.example.org.test": false,
	} {
		if covers("*.example.org", name) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestAListedNameMayNotLeadToThisMachine(t *testing.T) {
	for address, want := range map[string]bool{"203.0.113.9": true, "127.0.0.1": false, "::ffff:127.0.0.1": false, "::1": false, "0.0.0.0": false, "fe80::1": false} {
		if mayLeadTo("example.org", netip.MustParseAddr(address)) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestAConfigThatIncludesItselfIsReadOnce(t *testing.T) {
	f := newFixture(t)
	f.must(os.Symlink(".", f.path("here")))
	f.write("config", strings.Repeat("[include]\npath = here/config\n", 20)+"path = other\n")
	f.write("other", "[core]\nhooksPath = hooks\n")
	counts := map[string]int{}
	for key := range gitSettings(f.path("config"), f.home) {
		if counts[key]++; counts[key] > 21 {
			break
		}
	}
	if counts["include.path"] != 21 || counts["core.hookspath"] != 1 {
		t.Errorf("got %v", counts)
	}
}

func TestTooManyDeniedFilesAreRefusedWithTheWayToMendIt(t *testing.T) {
	f := newFixture(t).pretending(config.Bubblewrap)
	f.host.Denied = func(abs string) bool { return strings.HasSuffix(abs, ".log") }
	for i := range maxPaths {
		f.write(fmt.Sprintf("logs/%d.log", i), "")
	}
	f.refuses(plain(), "deny a folder and not its files")
}

func FuzzGitConfig(f *testing.F) {
	f.Add("[includeIf \"gitdir:a]b\"] path = x ; y\n[Core]\n\thooksPath = \"a \\\n#b\"\n[", `A "B" \ #c`)
	f.Fuzz(func(t *testing.T, text, name string) {
		for key := range gitconfig.Parse(text) {
			if !strings.Contains(key, ".") {
				t.Errorf("the key %q has no section", key)
			}
		}
		if name != strings.TrimSpace(name) || strings.Contains(name, "\n") {
			return
		}
		var values []string
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(name)
		for _, value := range gitconfig.Parse(`[user] name = "` + escaped + `"`) {
			values = append(values, value)
		}
		if !slices.Equal(values, []string{name}) {
			t.Errorf("%q came back as %q", name, values)
		}
	})
}

func TestOnlyTheOutermostSandboxCanOpenLocalPorts(t *testing.T) {
	f := newFixture(t).pretending(config.SRT)
	f.write("~/pretend/srt", "#!/bin/sh\ncat \"$2\"")
	open, shut := config.Sandbox{AllowLocalBinding: true}, config.Sandbox{}
	for _, c := range []struct {
		layers []config.Sandbox
		want   bool
	}{{[]config.Sandbox{shut}, false}, {[]config.Sandbox{open}, true}, {[]config.Sandbox{shut, open}, false}} {
		stack := f.stack()
		for _, spec := range c.layers {
			_, err := stack.Confine(f.pinned(spec))
			f.must(err)
		}
		box := stack.Current()
		if got := f.run(box, "true"); strings.Contains(got, `"allowLocalBinding":true`) != c.want {
			t.Errorf("%+v: srt is given %s", c.layers, got)
		}
		if brief := box.localBrief("darwin"); strings.Contains(brief, "No command can listen") == c.want {
			t.Errorf("%+v: on macOS the model is told %q", c.layers, brief)
		}
	}
}
