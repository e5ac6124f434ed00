//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func TestSettingsThatWouldNotHoldStopTheStartAndFailTheDoctor(t *testing.T) {
	const denial = "deny: [run rm *]\n"
	for _, c := range []struct{ file, text, want string }{
		{"~/.config/copane/config.yml", denial, "config.yml is not read"},
		{"~/.config/copane/settings.json", `{"permissions": {"deny": ["run rm *"]}}`, "settings.json is not read"},
		{"~/.config/copane/rules.yaml", "deny:\n  # mine\n  - run rm *", "rules.yaml is not read"},
		{"~/.config/copane/config.toml", `approve = "plan"`, "config.toml is not read"},
		{"~/.config/copane.yaml", "sandbox: true", "copane.yaml is not read"},
		{"~/.copane/config.yaml", denial, ".copane/config.yaml is not read"},
		{"~/.local/share/copane/permissions.yaml", denial, "permissions.yaml is not read"},
		{".copane/config.yaml", denial, ".copane/config.yaml is not read"},
		{ownConfig, "deny: run rm *, run git push", "more than one rule"},
		{ownConfig, "deny:\n  - run rm *\n    - run git push", "more than one rule"},
		{ownConfig, "deny: run rm, sudo", "it holds a list"},
		{ownConfig, "deny:\n  - read .env.local, notes/**", "it holds a list"},
		{ownConfig, "deny: [action changes.delete]", "action changes.delete_file"},
		{ownConfig, "deny: [read $HOME/notes]", "variables are not filled in"},
		{ownConfig, "deny: ['read *.{pem,key}']", "in the braces"},
		{ownConfig, "deny: [action files.read_file]", "action viewer.read_file"},
		{ownConfig, "deny: [action run.run_comand]", "action run.run_command"},
		{ownConfig, "deny: [action notes.*]\nmcpServers: {notes: {disabled: true}}", "action mcp-notes.*"},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile(c.file, c.text)
			run := s.user.Run("", s.model.Flags("-p", "hi")...)
			s.model.Reply(testkit.Text("OK"))
			doctor := s.user.Run("", append([]string{"doctor", "--json"}, s.model.Flags()...)...)
			if run.Code != 2 || doctor.Code != 1 {
				t.Errorf("%s: %s: exit %d, and %d from the doctor", c.file, c.text, run.Code, doctor.Code)
			}
			s.has(run.Stderr, c.want)
			s.has(doctor.Stdout, strings.ReplaceAll(c.want, `"`, `\"`))
		})
	}
}

func TestALinkToSettingsThatAreGoneStopsTheStart(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/.config/copane/AGENTS.md", "")
	if err := os.Symlink("moved.yaml", s.user.Path(ownConfig)); err != nil {
		t.Fatal(err)
	}
	s.has(s.user.Run("", s.model.Flags("-p", "hi")...).Stderr, "links to moved.yaml")
}

func TestFilesThatForbidNothingDoNotStopTheStart(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(ownConfig, "deny: [action mail.send, action viewer.read_file, action functions.*]")
	s.user.WriteFile(ownConfig+".bak", "deny: [run rm]")
	s.user.WriteFile("~/.config/copane/config.json", `{"port": 1}`)
	s.user.WriteFile(".copane/config.yaml", "approve: all\nsandbox: false\ndeny: []\n# deny: [run rm]\ndisabledTools:\nmodel: m")
	s.user.WriteFile(".copane/settings.yaml", "sandbox: off")
	s.model.Reply(testkit.Text("Hello."))
	s.has(s.user.Run("", s.model.Flags("-p", "hi")...).Stdout, "Hello.")
}

func TestWhatIsSwitchedOffInMCPJSONDoesNotRun(t *testing.T) {
	for keys, want := range map[string]string{
		`"enabled": false`: "", `"excludeTools": ["P*"]`: "", `"tools": ["other"]`: "", `"tools": ["*"]`: "pong",
	} {
		t.Run(keys, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile("~/.config/copane/tiny.sh", tinyServer)
			s.user.WriteFile("~/.config/copane/mcp.json",
				`{"mcpServers": {"tiny": {"command": "sh", "args": ["tiny.sh"], `+keys+`}}}`)
			s.model.Reply(call("call", "surface", "mcp-tiny", "action", "ping"))
			s.model.Reply(testkit.Text("Done."))
			s.user.Run("", s.model.Flags("-p", "hi", "--approve", "all")...)
			if result := s.model.Request(2).Result("call"); want == "" {
				s.lacks(result, "pong")
			} else {
				s.has(result, want)
			}
			if keys == `"enabled": false` {
				s.absent("~/.config/copane/started")
			}
		})
	}
}

func TestAnExistingDebugFileIsMadePrivate(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("notes.md", "mine\n")
	s.model.Reply(testkit.Text("Hello."))
	s.user.Run("", s.model.Flags("-p", "hi", "--debug", "notes.md")...)
	s.has(s.user.ReadFile("notes.md"), "mine\n", "Hello.")
	if info, err := os.Stat(s.user.Path("notes.md")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info.Mode(), err)
	}
}

func TestAKeyCommandThatNeverStopsPrintingIsRefused(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(ownConfig, "api_key_command: yes invented")
	s.has(s.user.Run("", s.model.Flags("-p", "hi")...).Stderr, "printed over 64 KiB")
}

func TestThePanesFollowAnOpenFolderThatIsDeletedAndMadeAgain(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("first.txt", "old words\n")
	s.open()
	s.Press("alt+o")
	s.Type("first")
	s.Press("enter")
	s.WaitFor("old words")
	if err := os.RemoveAll(s.user.Dir); err != nil {
		t.Fatal(err)
	}
	s.WaitFor("deleted or moved")
	s.user.WriteFile("first.txt", "new words\n")
	s.user.WriteFile("second.txt", "")
	s.waitAll("new words", "second.txt")
	s.user.WriteFile("deep/third.txt", "")
	s.Press("alt+0")
	s.Type("@third")
	s.WaitFor("third.txt")
}

// copyScoutsChat has a turn with the agent scout, and goes on with it in another folder.
func (s *scene) copyScoutsChat(flags ...string) (output string) {
	s.t.Helper()
	s.asScout(nil)
	var list []struct{ ID string }
	if err := json.Unmarshal([]byte(s.command(0, "sessions", "list", "--json")), &list); err != nil {
		s.t.Fatal(err)
	}
	s.user.Dir = s.user.Path("src")
	s.model.Reply(testkit.Text("Hello."))
	return s.command(0, s.model.Flags(append(flags, "-p", "hi", "--resume", list[0].ID, ".")...)...)
}

func TestACopyInAnotherFolderSaysThatAProjectsAgentStayedBehind(t *testing.T) {
	s := newScene(t)
	s.define(scout)
	s.has(s.copyScoutsChat(), "does not have the agent scout")
}

func TestACopyInAnotherFolderKeepsTheUsersOwnAgent(t *testing.T) {
	for _, fork := range []string{"--fork=false", "--fork"} {
		t.Run(fork, func(t *testing.T) {
			s := newScene(t)
			s.user.WriteFile("~/.config/copane/agents/scout.yaml", scout+"tools: [read_file]\n")
			s.lacks(s.copyScoutsChat(fork), "does not have the agent")
			s.has(string(s.model.Request(2).Body), "touch nothing", `"name":"read_file"`)
			s.lacks(string(s.model.Request(2).Body), `"name":"write_file"`)
		})
	}
}
