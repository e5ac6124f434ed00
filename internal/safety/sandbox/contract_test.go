//go:build unix

package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/fspath"
)

func TestThePlainSandboxWritesOnlyTheWorkspaceAndSeesNoCredentials(t *testing.T) {
	underEach(t, func(f *fixture) {
		for _, name := range []string{"~/.ssh/id_ed25519", "~/.config/copane/config.yaml", "~/other/notes", "~/.cargo/registry/crate", "private/plan"} {
			f.write(name, "words")
		}
		f.must(os.Symlink(f.path("~/other"), f.path("link")))
		f.Setenv("SOME_TOKEN", "words")
		f.Setenv("HTTPS_PROXY", "http://ada:SOME_TOKEN@localhost")
		f.Setenv("http_proxy", "http://ada:SOME_TOKEN@localhost")
		f.host.Denied = func(abs string) bool { return abs == f.path("private") }
		box := f.open(plain())
		f.expect(box, "grep hello README", "mkdir new && echo made >new/file", "echo kept >$TMPDIR/a && echo kept >~/b",
			"! touch ~/.cargo/registry/crate",
			"! cat $H/.ssh/id_ed25519", "! cat $H/.config/copane/config.yaml", "! cat $H/other/notes", "! cat link/notes", "! cat private/plan",
			"! env | grep SOME_TOKEN", "! grep private ~/.gitconfig $H/.gitconfig", "echo stray >$H/stray; true",
			"! echo x >.mcp.json", "! echo x >.vscode/tasks.json", "! mkdir .copane/agents", "! rmdir .copane")
		f.expect(box, "grep kept $TMPDIR/a", "grep kept ~/b")
		if f.provider != config.Docker { // an image brings its own toolchain
			f.expect(box, "grep words ~/.cargo/registry/crate")
		}
		if got := f.outside("export LC_ALL=C; cat new/file; ls -A; ls ~"); got != "made\nREADME\nlink\nnew\nprivate\nmy project\nother\n" {
			f.Errorf("outside, there is:\n%s", got)
		}
	})
}

func TestTheDeepestListedPathDecides(t *testing.T) {
	underEach(t, func(f *fixture) {
		for _, name := range []string{"out/a/fixed[1]/file", "~/.config/tool/file", "~/.config/copane/config.yaml", "~/cache/file"} {
			f.write(name, "words")
		}
		box := f.open(config.Sandbox{Read: []string{"out/a/fixed[1]", "~/.config", "~/cache"}, Write: []string{"out", "~/cache"}})
		f.expect(box, "cat README", "! touch README", "! touch new", "touch out/new out/a/new", "cat out/a/fixed?1?/file", "! touch out/a/fixed?1?/file", "! mv out/a out/b",
			"cat ~/.config/tool/file", "! touch ~/.config/tool/file", "! cat ~/.config/copane/config.yaml", "touch ~/cache/new")
	})
}

func TestACommitWorksAndAPlantedHookOrConfigDoesNot(t *testing.T) {
	underEach(t, func(f *fixture) {
		f.need("git")
		box := f.open(plain()) // the repositories are made after the sandbox
		f.write("scripts/check", "true")
		f.must(os.Mkdir(f.path(".claude"), 0o755))
		f.outside(`git init -q && git config include.path ../team.conf && ln -s ../../scripts/check .git/hooks/pre-push &&
			git init -q deep/nested && git -C deep/nested config core.hooksPath own-hooks && printf 'deep\nteam.conf' >.gitignore`)
		f.expect(box, "git add -A && git commit -m first",
			"! echo x >.git/hooks/pre-commit", "! git config core.fsmonitor x", "! echo .. >.git/commondir", "! echo x >.git/config.worktree",
			"! echo x >.git/info/attributes", "! mkdir .git/modules/x", "! mv .git old", "! mv .git/hooks .git/old", "! echo x >scripts/check",
			"! echo x >team.conf", "! echo x >deep/nested/.git/hooks/pre-commit", "! echo x >deep/nested/own-hooks/pre-commit", "! mv deep old")
		if got := f.outside("git log --format='%an %s' --name-only; git status --short; ls .git | grep -e commondir -e modules; true"); got != "Ada first\n\n.gitignore\nREADME\nscripts/check\n" {
			f.Errorf("the repository holds:\n%s", got)
		}
	})
}

func TestOneCommandCannotDisguiseWhatTheNextMustNotWrite(t *testing.T) {
	underEach(t, func(f *fixture) {
		for _, name := range []string{".git/HEAD", ".git/hooks/old", "deep/nested/.git/HEAD", "deep/nested/.git/hooks/old", "~/.config/tool"} {
			f.write(name, "")
		}
		box := f.open(config.Sandbox{Write: []string{".", "~/.config"}})
		f.expect(box, "mv .git/HEAD HEAD", "chmod 0 deep")
		defer f.outside("chmod 755 deep")
		f.expect(box, "! touch .git/hooks/new", "! echo x >.mcp.json", "! chmod 755 deep; touch deep/nested/.git/hooks/new",
			"touch ~/.config/new", "mkdir -p ~/.config/copane; touch ~/.config/copane/config.yaml; true")
		if fspath.Exists(f.path("~/.config/copane")) {
			f.Error("copane's own folder was made")
		}
	})
}

func TestALinkedWorktreeCommitsButLeavesTheOthersAlone(t *testing.T) {
	underEach(t, func(f *fixture) {
		f.need("git")
		f.outside("git init -q && git add . && git commit -qm first && git worktree add -q ../side && git worktree add -q ../third")
		f.host.Dir = f.path("~/side")
		f.expect(f.open(plain()), "echo more >>README && git commit -am second", "! echo x >.git", "! rm .git", `! cat "$H/my project/README"`,
			`! echo x >"$H/my project/.git/index"`, `! echo x >"$H/my project/.git/HEAD"`, `! echo x >"$H/my project/.git/hooks/pre-commit"`,
			`! echo x >"$H/my project/.git/worktrees/third/HEAD"`, `! echo x >"$H/my project/.git/worktrees/side/commondir"`)
		f.write("out/file", "")
		f.expect(f.open(config.Sandbox{Write: []string{"out"}}), "git log | grep second", "! git commit --allow-empty -m third")
	})
}

func TestOnlyListedDomainsAreReachedAndOnlyThroughTheProxy(t *testing.T) {
	underEach(t, func(f *fixture) {
		f.need("curl")
		var served atomic.Int32
		handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served ", served.Add(1)) })
		web, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
		defer web.Close()
		defer secure.Close()
		named := func(url string) string { return strings.Replace(url, "127.0.0.1", "localhost", 1) }
		const get = "curl -fsSk --max-time 20 "
		f.expect(f.open(plain()), "! "+get+web.URL, "! "+get+named(web.URL), "! "+get+"--noproxy '' "+named(web.URL))
		f.expect(f.open(config.Sandbox{Network: []string{"localhost"}}),
			get+named(web.URL)+" | grep served", get+named(secure.URL)+" | grep served",
			"! "+get+"--noproxy '*' "+named(web.URL), "! "+get+"--noproxy '' "+web.URL, "! "+get+"--noproxy '' "+secure.URL)
		if served.Load() != 2 {
			f.Errorf("%d requests got through, want 2", served.Load())
		}
	})
}

func TestOnlyListedSocketsCanBeConnectedTo(t *testing.T) {
	underEach(t, func(f *fixture) {
		f.need("curl")
		short, err := os.MkdirTemp("", "")
		f.must(err)
		defer func() { f.must(os.RemoveAll(short)) }()
		f.host.Dir = filepath.Join(resolved(short), "project")
		f.write("README", "")
		for _, name := range []string{"../listed", "inside"} {
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			f.must(server.Listener.Close())
			server.Listener, err = net.Listen("unix", f.path(name))
			f.must(err)
			server.Start()
			defer server.Close()
		}
		const get = "curl -fsS --noproxy '*' http://localhost --unix-socket "
		f.expect(f.open(plain()), "! "+get+"../listed", "! "+get+"inside")
		if spec := (config.Sandbox{Sockets: []string{"../listed"}}); f.provider != config.Bubblewrap {
			f.refuses(spec, "take out sockets")
		} else {
			f.expect(f.open(spec), get+"../listed", "! "+get+"inside")
		}
	})
}

func TestArgumentsInputAndExitStatusPassThrough(t *testing.T) {
	underEach(t, func(f *fixture) {
		const awkward = `a "b" $c 'd' !e`
		box := f.open(config.Sandbox{Network: []string{"localhost"}})
		cmd, done, err := box.Command(f.Context(), []string{"sh", "-c", `cat; echo "$0" "$MORE"; exit 7`, awkward}, "MORE=more")
		f.must(err)
		defer done()
		cmd.Stdin = strings.NewReader("input ")
		output, err := cmd.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 7 || string(output) != "input "+awkward+" more\n" {
			f.Errorf("got %q, %v", output, err)
		}
	})
}

// start runs a line until it has printed one of its own.
func (f *fixture) start(ctx context.Context, box *Sandbox, line string) (input io.WriteCloser, rest func() string) {
	cmd, done, err := box.Shell(ctx, line)
	f.must(err)
	input, err = cmd.StdinPipe()
	f.must(err)
	pipe, err := cmd.StdoutPipe()
	f.must(err)
	f.must(cmd.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	f.must(err)
	return input, func() string {
		defer done()
		text, err := io.ReadAll(output) // it ends when no process holds the pipe
		f.must(err)
		_ = cmd.Wait() // the output says how it went
		return string(text)
	}
}

func TestStoppingEndsEvenADaemon(t *testing.T) {
	underEach(t, func(f *fixture) {
		f.need("setsid")
		ctx, stop := context.WithCancel(f.Context())
		defer stop()
		_, rest := f.start(ctx, f.open(plain()), `trap '' TERM; setsid sh -c 'echo started; sleep 30; echo survived' & sleep 30`)
		stop()
		if got := rest() + f.outside("ls -A"); got != "README\n" {
			f.Errorf("there is left: %s", got)
		}
	})
}

func TestAGuardHoldsWhileAnyCommandRuns(t *testing.T) {
	underEach(t, func(f *fixture) {
		first, second := f.open(plain()), f.open(plain())
		early, earlyRest := f.start(f.Context(), first, "echo started; read x")
		late, lateRest := f.start(f.Context(), second, "echo started; read x; echo x >.mcp.json || echo held")
		early.Close()
		earlyRest()
		late.Close()
		if got := lateRest() + f.outside("ls -A"); got != "held\nREADME\n" {
			f.Errorf("got %q", got)
		}
	})
}

func BenchmarkCommand(b *testing.B) {
	for _, c := range []struct {
		name string
		spec *config.Sandbox
	}{
		{"none", nil},
		{"bubblewrap", &config.Sandbox{Write: []string{"."}, Provider: config.Bubblewrap}},
		{"bubblewrap+network", &config.Sandbox{Write: []string{"."}, Network: []string{"localhost"}, Provider: config.Bubblewrap}},
		{"docker", &config.Sandbox{Write: []string{"."}, Provider: config.Docker}},
		{"srt", &config.Sandbox{Write: []string{"."}, Provider: config.SRT}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newFixture(b)
			f.write(".git/HEAD", "")
			for i := range 1000 {
				f.write(fmt.Sprintf("src/%d/%d", i%100, i), "")
			}
			var box *Sandbox
			if c.spec != nil {
				box = f.using(c.spec.Provider).open(*c.spec)
			}
			for b.Loop() {
				f.run(box, "true")
			}
		})
	}
}

func TestABranchHasItsOwnWorkingFolder(t *testing.T) {
	underEach(t, func(f *fixture) {
		for _, name := range []string{"sub/own", "sub/private", "docs/open", "docs/private"} {
			f.write(name, "words")
		}
		f.host.Denied = func(abs string) bool { return filepath.Base(abs) == "private" }
		in := func(cwd string, spec config.Sandbox) (*Sandbox, error) {
			branch := f.stack().BranchIn(cwd)
			f.Cleanup(branch.Close)
			_, err := branch.Confine(f.pinned(spec))
			return branch.Current(), err
		}
		box, err := in("sub", config.Sandbox{Read: []string{"../docs"}})
		f.must(err)
		f.expect(box, "grep words own", "! touch new", "grep words ../docs/open", "! cat ../README",
			"! grep words private", "! grep words ../docs/private")
		box, err = in("sub", plain())
		f.must(err)
		f.expect(box, "echo made >new", "! echo x >.mcp.json", "echo stray >../stray; true")
		if got := f.outside("cat sub/new; ls"); got != "made\nREADME\ndocs\nsub\n" {
			f.Errorf("outside, there is:\n%s", got)
		}
		f.must(os.Symlink(f.TempDir(), f.path("link")))
		refusals := map[string]string{"absent": "does not exist", "README": "not a folder", "link": "link out"}
		for cwd, why := range refusals {
			if _, err := in(cwd, plain()); err == nil || !strings.Contains(err.Error(), why) {
				f.Errorf("%s: got %v", cwd, err)
			}
		}
	})
}
