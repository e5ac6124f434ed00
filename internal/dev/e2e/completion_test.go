//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

func (s *scene) withThingsToComplete() {
	s.user.WriteFile("~/.config/copane/config.yaml", "profiles:\n  work: {model: big, base_url: "+s.model.URL+", api_key_command: touch ran}\n")
	s.user.WriteFile(".copane/agents/scout.yaml", "name: Scout\ndescription: \"Looks\\e[2J\\naround\"\nsystemPrompt: Look.\n")
	s.user.WriteFile(".copane/workflows/ship.star", "")
	s.user.WriteFile("src/inner/x", "")
	s.user.WriteFile("my notes/x", "")
}

func TestWhatIsCompleted(t *testing.T) {
	s := newScene(t)
	s.withThingsToComplete()
	s.user.WriteFile(".copane/workflows/sh\x1b[2J.star", "")
	s.user.WriteFile("src\nsecond/x", "")
	// The last line tells the shell: 0 offer files, 4 do not, 6 nor add a space, 16 offer folders.
	for line, want := range map[string]string{
		"--approve ":                    "ask edits all plan :4",
		"--provider r":                  "responses runner :4",
		"--sandbox=a":                   "auto :4",
		"--profile ":                    "work :4",
		"doctor --model ":               "big :4",
		"workflow run ship --approve e": "edits :4",
		"--agent ":                      "scout :0",
		"agents plan ":                  "scout :0",
		"agents plan scout ":            ":0",
		"agents schema ":                ":4",
		"--attach ":                     ":0",
		"--base-url ":                   ":4",
		"--resume ":                     ":36",
		"s":                             "sessions src/ :6",
		"to":                            "tour :4",
		"mcp ":                          "my notes/ src/ :6",
		"src/":                          ":16",
		"src ":                          ":4",
		"tour ":                         ":4",
		"sessions import ":              ":0",
		"workflow run s":                "ship :0",
		"completion z":                  "zsh :4",
		"help sessions ex":              "export :4",
	} {
		var got []string
		for offer := range strings.Lines(s.shell(0, strings.Split("__complete "+line, " ")...)) {
			value, _, _ := strings.Cut(strings.TrimSuffix(offer, "\n"), "\t")
			got = append(got, value)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
	if made, err := os.ReadDir(s.user.Home); len(made) != 1 {
		t.Errorf("the home folder holds %v (%v)", made, err)
	}
}

func TestTabInRealShells(t *testing.T) {
	const bashCompletion = "/usr/share/bash-completion/bash_completion"
	for shell, c := range map[string]struct{ file, text string }{
		"bash": {"~/.bashrc", ". " + bashCompletion + "\nsource <(copane completion bash)\nPS1='ready> '\n"},
		"zsh":  {"~/.zshrc", "autoload -U compinit && compinit -u\nsource <(copane completion zsh)\nPS1='ready> '\n"},
		"fish": {"~/.config/fish/config.fish", "copane completion fish | source\nfunction fish_prompt; printf 'ready> '; end\n"},
	} {
		t.Run(shell, func(t *testing.T) {
			program, err := exec.LookPath(shell)
			if err == nil && shell == "bash" {
				_, err = os.Stat(bashCompletion)
			}
			if err != nil {
				t.Skip(err)
			}
			s := newScene(t)
			id := s.converse("hello", "Hello.")
			s.withThingsToComplete()
			s.user.WriteFile(c.file, c.text)
			// Without this folder, fish starts to read every manual page in the background.
			s.user.WriteFile("~/.local/share/fish/generated_completions/none", "")
			bin := t.TempDir()
			if err := os.Symlink(testkit.Program(t), filepath.Join(bin, "copane")); err != nil {
				t.Fatal(err)
			}
			s.user.Program, s.user.Env = program, append(s.user.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			s.Terminal = s.user.Start("-i")
			s.WaitFor("ready>")
			for typed, want := range map[string]string{
				"sess":                      "sessions ",
				"--appr":                    "--approve ",
				"--approve e":               "--approve edits ",
				"--provider=an":             "--provider=anthropic ",
				"--profile w":               "--profile work ",
				"--agent sc":                "--agent scout ",
				"--resume " + id[:2]:        "--resume " + id + " ",
				"sessions export " + id[:2]: "sessions export " + id + " ",
				"workflow run sh":           "workflow run ship ",
				"--attach READ":             "--attach README.md ",
				"sr":                        "src/",
				"src/i":                     "src/inner/",
				"my":                        `my\ notes/`,
			} {
				s.Type("copane " + typed + "\tEND")
				s.WaitFor("copane " + want + "END")
				s.Press("ctrl+u")
				s.WaitGone("END")
			}
			s.Type("exit\r")
			s.ExitCode()
		})
	}
}

func TestCompletingLeavesADamagedDatabaseWhereItIs(t *testing.T) {
	const database = "~/.local/share/copane/copane.db"
	s := newScene(t)
	s.user.WriteFile(database, "junk")
	s.has(s.user.Run("", "__complete", "--resume", "").Stdout, ":36")
	s.has(s.user.Run("", "__complete", "workflow", "delete", "").Stdout, ":36")
	s.fileIs(database, "junk")
}
