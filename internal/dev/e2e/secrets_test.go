//go:build unix

package e2e

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// These are invented. The token is put together so that scanners pass this file by.
const (
	shapeless   = "v8Kq2mZr7TwXp4LnB6yd"
	githubToken = "ghp" + "_Xk29fMq7Lr4TbW8nZc5VhY3pDs6GjA1uEe0o"
	dotEnv      = "PORT=3000\nNODE_ENV=production\nSTRIPE=" + shapeless + "\n"
	settings    = "~/.config/copane/config.yaml"
)

func privateKey() (text string, body []string) {
	data := make([]byte, 12*48)
	_, _ = rand.NewChaCha8([32]byte{7}).Read(data)
	for rest := base64.StdEncoding.EncodeToString(data); rest != ""; rest = rest[64:] {
		body = append(body, rest[:64])
	}
	const kind = " RSA PRIVATE KEY-----\n"
	return "-----BEGIN" + kind + strings.Join(body, "\n") + "\n-----END" + kind, body
}

// lastResult has the model make calls in a run that approves all, and returns the result of the last.
func (s *scene) lastResult(calls ...testkit.Step) string {
	s.t.Helper()
	for _, call := range calls {
		s.model.Reply(call)
	}
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "go", "--approve", "all")
	return s.lastRequest().Last().Text
}

func shell(line string) testkit.Step { return call("run_command", "command", line) }

func (s *scene) gitRuns(lines ...string) {
	s.t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		s.t.Skip("git is not installed")
	}
	for _, line := range lines {
		cmd := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, strings.Fields(line)...)...)
		cmd.Dir, cmd.Env = s.user.Dir, s.user.Env
		if output, err := cmd.CombinedOutput(); err != nil {
			s.t.Fatalf("git %s: %v\n%s", line, err, output)
		}
	}
}

func (s *scene) storeLacks(secrets ...string) {
	s.t.Helper()
	files, _ := filepath.Glob(s.user.Path("~/.local/share/copane/*.db*"))
	if len(files) == 0 {
		s.t.Fatal("there is no database")
	}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for _, secret := range secrets {
			if strings.Contains(string(data), secret) {
				s.t.Errorf("%s holds %s", file, secret)
			}
		}
	}
}

func TestTheValuesOfSecretFilesAreMaskedInOutput(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.user.WriteFile(settings, "deny: [read .env]\n")
	result := s.lastResult(shell("grep -rn = ."))
	s.has(result, "STRIPE=[masked]", "PORT=3000", "NODE_ENV=production")
	s.lacks(string(s.lastRequest().Body), shapeless)
	s.storeLacks(shapeless)
}

func TestADiffOfATrackedSecretFileIsMasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", "API_KEY="+strings.ToLower(shapeless)+"\n")
	s.gitRuns("init -q", "add .env", "commit -qm first")
	s.user.WriteFile(".env", "API_KEY="+shapeless+"\n")
	s.has(s.lastResult(shell("git diff")), "-API_KEY=[masked]\n+API_KEY=[masked]")
}

func TestCopanesOwnKeyIsNeverStored(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "COPANE_API_KEY="+shapeless)
	s.user.WriteFile(".env", dotEnv)
	s.user.WriteFile(settings, "allow: [read .env]\n")
	s.has(s.lastResult(shell("cat .env"), call("read_file", "path", ".env")), "STRIPE=[masked]")
	s.storeLacks(shapeless)
}

func TestAKeyFromACommandIsMasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile("~/word", shapeless)
	s.user.WriteFile("notes.txt", "it is "+shapeless+"\n")
	s.user.WriteFile(settings, "base_url: "+s.model.URL+"\nmodel: "+testkit.ModelName+"\napi_key_command: cat word\n")
	s.model.Reply(call("read_file", "path", "notes.txt"))
	s.model.Reply(testkit.Text("Done."))
	s.has(s.run(0, "", "-p", "go").Stderr, "read_file notes.txt (secrets masked)")
	s.has(s.lastRequest().Last().Text, "it is [masked]")
}

func TestCredentialVariablesAreMasked(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "GITHUB_TOKEN="+shapeless)
	result := s.lastResult(shell(`env; echo "it is $GITHUB_TOKEN"`))
	s.has(result, "GITHUB_TOKEN=[masked]", "it is [masked]", "TERM=")
	s.lacks(result, shapeless)
}

func TestPaneStateIsMaskedAndTheUserSeesTheRealText(t *testing.T) {
	s := newScene(t)
	s.gitRuns("init -q", "remote add o https://me:"+shapeless+"@h.test/r")
	s.open().send("!git remote -v")
	s.waitAll(shapeless, "✓ ! git")
	s.answer("hello "+githubToken, "Hi.")
	s.waitAll("secrets masked in the panes", shapeless)
	s.has(s.lastRequest().LastUser(), "https://me:[masked]@h.test/r", "hello "+githubToken)
	s.quit()
	s.storeLacks(shapeless)
}

func TestTokensInOrdinaryFilesAreMasked(t *testing.T) {
	s := newScene(t)
	for name, text := range map[string]string{
		"config.json": `{"auth": {"apiKey": "` + shapeless + `1"}}`,
		"prod.tfvars": `db_password = "` + shapeless + `2"`,
		".git/config": "[remote \"origin\"]\n\turl = https://" + githubToken + "@example.com/a.git",
		".dev.vars":   "STRIPE=" + shapeless + "3",
		".env-local":  "MAPS=" + shapeless + "4",
		"ci.sh":       "curl -H 'Authorization: Bearer " + shapeless + "5' example.com",
	} {
		s.user.WriteFile(name, text+"\n")
		s.has(s.lastResult(call("read_file", "path", name)), "[masked]")
		s.has(s.lastResult(call("search_files", "pattern", ".", "path", name)), "[masked]")
		s.model.Reply(testkit.Text("Done."))
		s.has(s.ask(0, "", "-p", "see @"+name).Stderr, "Secrets in it are masked")
	}
	s.user.WriteFile("db.json", `{"db": {"password": "Sunflower22"}}`)
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "see @db.json#db.password")
	for _, request := range s.model.Requests() {
		s.lacks(string(request.Body), shapeless, githubToken, "Sunflower22")
	}
}

func TestAHunkFromTheMiddleOfAKeyIsMasked(t *testing.T) {
	s := newScene(t)
	key, body := privateKey()
	s.user.WriteFile("deploy.txt", strings.Replace(key, body[6]+"\n", "", 1))
	s.gitRuns("init -q", "add deploy.txt", "commit -qm first")
	s.user.WriteFile("deploy.txt", key)
	result := s.lastResult(shell("git diff"))
	s.has(result, "+[masked]")
	for _, line := range body {
		s.lacks(result, line[:16], line[48:])
	}
}

func TestASecretAcrossChunksOrAtACutIsMasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.user.WriteFile("start.txt", shapeless[:9])
	s.user.WriteFile("end.txt", shapeless[9:])
	// One line this long is broken in the pane, and cut in the result, at many places of the value.
	s.user.WriteFile("long.txt", strings.Repeat(shapeless+" - ", 4000))
	for _, step := range []testkit.Step{
		shell("cat start.txt; sleep 0.1; cat end.txt"), shell("cat long.txt"), shell("head -c 14 long.txt"),
		call("read_file", "path", "long.txt"), call("search_files", "pattern", " - "),
	} {
		s.has(s.lastResult(step), "[masked]")
		for at := range len(shapeless) - 5 {
			s.lacks(string(s.lastRequest().Body), shapeless[at:at+6])
		}
	}
}

func TestPipedSecretsAreMaskedWithANote(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.model.Reply(testkit.Text("Done."))
	s.has(s.ask(0, dotEnv+"DB_PASSWORD=from-elsewhere\n", "-p", "check").Stderr, "stdin: Secrets in it are masked")
	s.has(s.lastRequest().LastUser(), "PORT=3000\nNODE_ENV=production\nSTRIPE=[masked]\nDB_PASSWORD=[masked]")
}

func TestInstructionsAndPromptFilesAreMasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.user.WriteFile("AGENTS.md", "Pay with "+shapeless+".\n")
	s.user.WriteFile(".copane/commands/pay.md", "Use "+shapeless+" and $1\n")
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "/pay "+githubToken)
	s.has(s.lastRequest().System(), "Pay with [masked].")
	s.has(s.lastRequest().LastUser(), "Use [masked] and "+githubToken)
}

func TestInstructionsThatLinkIntoGitAreNotLoaded(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".git/config", "[remote \"origin\"]\n\turl = https://me:pw@example.com/a.git\n")
	if err := os.Symlink(".git/config", s.user.Path("AGENTS.md")); err != nil {
		t.Fatal(err)
	}
	s.model.Reply(testkit.Text("Done."))
	s.has(s.ask(0, "", "-p", "go").Stderr, "AGENTS.md was not loaded")
	s.lacks(s.lastRequest().System(), "example.com")
}

func TestOrdinaryValuesAreNotMasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	text := "listening on 3000 in production\ncommit 0857d8e4c1b2a39f7d6e5c4b3a291807f6e5d4c3\n" +
		"golang.org/x/text v0.45.0 h1:lVh2kR7mN4qXw9ZpT3cYb8GdF6sJ1uAe5oKi0HxWvMg=\n" +
		`"integrity": "sha512-` + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(githubToken[4:20], 4))) + `",`
	s.user.WriteFile("notes.txt", text)
	s.has(s.lastResult(shell("cat notes.txt")), text)
}

func TestASecretFileThatWasApprovedGoesUnmasked(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.open()
	for _, c := range []struct {
		step       testkit.Step
		card, want string
	}{
		{call("read_file", "path", ".env"), "would see", "STRIPE=" + shapeless},
		{shell("cat .env"), "would see", "STRIPE=" + shapeless},
		{shell("ls .env && grep -r STRIPE= ."), "may hold secrets", "STRIPE=[masked]"},
		{shell("grep -r STRIPE= ."), "no rule allows", "STRIPE=[masked]"},
	} {
		before := len(s.model.Requests())
		s.propose(c.step)
		s.has(strings.Join(strings.Fields(s.Screen()), " "), strings.Fields(c.card)...)
		s.Press("ctrl+y")
		s.has(s.model.Request(before+2).Last().Text, c.want)
		s.waitAll("ready")
	}
	s.WaitFor("secrets masked in the result")
}

func TestOnlyARuleThatNamesASecretFileUnmasksIt(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.user.WriteFile("~/.netrc", "machine example.com login me password plainwords\n")
	s.user.WriteFile(settings, "allow: [read **]\n")
	s.has(s.lastResult(call("read_file", "path", ".env")), "PORT=3000", "STRIPE=[masked]")
	s.has(s.lastResult(shell("cat ~/.netrc")), "password [masked]")

	s.user.WriteFile(settings, "allow: [read .env]\n")
	s.has(s.lastResult(call("read_file", "path", ".env")), "STRIPE="+shapeless)
	s.has(s.lastResult(shell("grep -r STRIPE= .")), "STRIPE="+shapeless)
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "see @.env")
	s.has(s.lastRequest().LastUser(), dotEnv)
}

func TestATypedAnswerOrReasonGoesAsTyped(t *testing.T) {
	s := newScene(t).open()
	s.model.Reply(call("ask_user", "question", "What is [masked]?"))
	s.model.Reply(testkit.Text("Thanks."))
	s.send("go")
	s.WaitFor("What is [masked]?")
	s.send(githubToken)
	s.WaitFor("Thanks.")
	s.has(s.lastRequest().Last().Text, githubToken)
}

func TestAWriteThatHoldsMasksKeepsTheSecrets(t *testing.T) {
	s := newScene(t)
	key, _ := privateKey()
	const path = "deploy.yml"
	file := "host: old\ntoken: " + githubToken + "\n" + key
	s.user.WriteFile(path, file)
	shown := s.lastResult(shell("cat " + path))
	_, shown, _ = strings.Cut(shown, "\n")
	shown = strings.Join(strings.SplitAfter(shown, "KEY-----")[:2], "") + "\n"
	read := call("read_file", "path", path)

	s.lastResult(read, call("write_file", "path", path, "content", strings.Replace(shown, "old", "new", 1)))
	file = strings.Replace(file, "old", "new", 1)
	s.fileIs(path, file)

	s.lastResult(call("edit_file", "path", path, "old", "token: [masked]\n", "new", "token: [masked] # mine\nport: 1\n"))
	file = strings.Replace(file, githubToken+"\n", githubToken+" # mine\nport: 1\n", 1)
	s.fileIs(path, file)

	s.has(s.lastResult(read, call("write_file", "path", "copy.yml", "content", shown)), "a mask is never written")
	s.has(s.lastResult(read, call("edit_file", "path", ledgerPath, "old", "8", "new", "[masked]")), "a mask is never written")
	s.has(s.lastResult(read, shell("echo 'token: [masked]' >"+path)), "Not run: the call holds [masked]")
	s.fileIs(path, file)
	s.fileIs(ledgerPath, ledger)

	s.model.Reply(read)
	s.model.Reply(testkit.Text("Read."))
	s.ask(0, "", "-p", "read it")
	s.model.Reply(shell("echo '[masked]' >" + path))
	s.model.Reply(testkit.Text("Done."))
	s.has(s.ask(0, "", "-c", "-p", "go on", "--approve", "all").Stderr, "Not run")
	s.fileIs(path, file)
}

func TestAnEnvFileThatWasPointedAtCanBeEdited(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(".env", dotEnv)
	s.model.Reply(call("edit_file", "path", ".env", "old", "PORT=[masked]\n", "new", "PORT=[masked]\nHOST=here\n"))
	s.model.Reply(call("write_file", "path", ".env", "content", "PORT=4000\nHOST=here\nNODE_ENV=[masked]\nSTRIPE=[masked]\n"))
	s.model.Reply(testkit.Text("Done."))
	s.ask(0, "", "-p", "change @.env", "--approve", "all")
	s.fileIs(".env", strings.Replace(dotEnv, "3000\n", "4000\nHOST=here\n", 1))
}

func TestTheLettersOfAMaskArePlainTextUntilSomethingIsMasked(t *testing.T) {
	s := newScene(t)
	s.lastResult(call("write_file", "path", "doc.md", "content", "Logs show [masked].\n"), shell("echo '[masked]' >>doc.md"))
	s.fileIs("doc.md", "Logs show [masked].\n[masked]\n")
}

func TestAMaskedAttachmentIsNotSaved(t *testing.T) {
	s := newScene(t)
	s.model.Reply(testkit.Text("Got it."))
	s.ask(0, "token: "+githubToken+"\n", "-p", "keep")
	_, id, _ := strings.Cut(s.lastRequest().LastUser(), "att_")
	s.model.Reply(testkit.Call("call", `{"surface":"changes","action":"save_attachment","params":{"path":"a.yml","file":"att_`+id[:12]+`"}}`))
	s.model.Reply(testkit.Text("Done."))
	s.has(s.ask(0, "", "-c", "-p", "save it", "--approve", "all").Stderr, "secrets in it were masked")
	if _, err := os.Stat(s.user.Path("a.yml")); err == nil {
		t.Error("the masked text was saved")
	}
}
