//go:build unix

package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/config"
)

// A fixture is a user with a home folder, and a project in it.
type fixture struct {
	testing.TB
	home     string
	host     Host
	provider config.SandboxProvider
	image    string
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{TB: t, home: resolved(t.TempDir())}
	t.Setenv("HOME", f.home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f.host = Host{Dir: filepath.Join(f.home, "my project"), Private: []string{filepath.Join(f.home, ".config", "copane")}}
	f.write("README", "hello\n")
	f.write("~/.gitconfig", "[user]\nname = Ada\nemail = ada@example.org\n[alias]\nprivate = status\n")
	return f
}

// using skips the test unless the provider is installed and works on this machine.
func (f *fixture) using(provider config.SandboxProvider) *fixture {
	f.provider = provider
	if provider == config.Docker {
		program := os.Getenv("COPANE_TEST_DOCKER")
		if program == "" {
			f.Skip("COPANE_TEST_DOCKER does not name docker")
		}
		f.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
		f.image = os.Getenv("COPANE_TEST_DOCKER_IMAGE")
		return f
	}
	if provider == config.SRT {
		program := os.Getenv("COPANE_TEST_SRT")
		if program == "" {
			f.Skip("COPANE_TEST_SRT does not name srt")
		}
		f.Setenv("PATH", filepath.Dir(program)+":"+os.Getenv("PATH"))
	}
	if output, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err != nil {
		f.Skipf("bwrap cannot make namespaces: %v %s", err, output)
	}
	return f
}

// pretending puts a program that does nothing in a provider's place.
func (f *fixture) pretending(provider config.SandboxProvider) *fixture {
	f.provider = provider
	name := "~/pretend/" + providerOf(provider).program
	f.write(name, "#!/bin/sh\n")
	f.must(os.Chmod(f.path(name), 0o755))
	f.Setenv("PATH", f.path("~/pretend")+":"+os.Getenv("PATH"))
	return f
}

func underEach(t *testing.T, test func(*fixture)) {
	for _, provider := range []config.SandboxProvider{config.Bubblewrap, config.SRT, config.Docker} {
		t.Run(string(provider), func(t *testing.T) { test(newFixture(t).using(provider)) })
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) need(program string) {
	if _, err := exec.LookPath(program); err != nil {
		f.Skip(err)
	}
}

func (f *fixture) path(name string) string {
	return (&Sandbox{home: f.home}).absolute(f.host.Dir, name)
}

func (f *fixture) write(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(content), 0o644))
}

// outside runs a line in the project with no sandbox.
func (f *fixture) outside(line string) string {
	f.Helper()
	return f.run(nil, line)
}

func (f *fixture) stack() *Stack {
	stack := NewStack(f.host)
	f.Cleanup(stack.Close)
	return stack
}

func (f *fixture) pinned(spec config.Sandbox) config.Sandbox {
	spec.Provider, spec.Image = f.provider, cmp.Or(spec.Image, f.image)
	return spec
}

func (f *fixture) open(spec config.Sandbox) *Sandbox {
	f.Helper()
	stack := f.stack()
	_, err := stack.Confine(f.pinned(spec))
	f.must(err)
	return stack.Current()
}

func (f *fixture) refuses(spec config.Sandbox, why string) {
	f.Helper()
	stack := f.stack()
	_, err := stack.Confine(f.pinned(spec))
	if err == nil || !strings.Contains(err.Error(), why) || stack.Current() != nil {
		f.Errorf("%+v: got %v, want a refusal with %q", spec, err, why)
	}
}

func (f *fixture) run(box *Sandbox, line string) string {
	f.Helper()
	cmd, done, err := box.Shell(f.Context(), line)
	f.must(err)
	defer done()
	cmd.Dir = cmp.Or(box.Dir(), f.host.Dir)
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// expect runs lines in one command. Those that start with "! " must fail, and
// the others succeed. $H is the real home folder.
func (f *fixture) expect(box *Sandbox, lines ...string) {
	f.Helper()
	script := "H='" + f.home + "'\n"
	for _, line := range lines {
		body, fails := strings.CutPrefix(line, "! ")
		join := map[bool]string{true: "&&", false: "||"}[fails]
		script += "said=$( (" + body + ") 2>&1) " + join + " echo '" + strings.ReplaceAll(line, "'", "") + `' ": $said"` + "\n"
	}
	if output := f.run(box, script+"true"); output != "" {
		f.Errorf("these did not go as expected:\n%s", output)
	}
}

func plain() config.Sandbox { return *config.PlainSandbox() }
