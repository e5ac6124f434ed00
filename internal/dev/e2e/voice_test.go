//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/copane/copane/internal/dev/testkit"
)

const (
	settingsPath = "~/.config/copane/config.yaml"
	// tone is a recorder that hears a loud sound, and then goes on until it is ended.
	tone = `record: [sh, -c, 'echo $$ >recorder; yes | head -c 32000; exec sleep 600']`
	// scribe is a speaker that writes down what it is given.
	scribe = `speak: {command: [sh, -c, 'cat >>spoken']}`
	// droner never gets to the end of a sentence.
	droner = `speak: {command: [sh, -c, 'echo $$ >speaker; cat >>spoken; exec sleep 600']}`
)

func hears(text string) string { return fmt.Sprintf("transcribe: {command: [echo, %q]}", text) }

func (s *scene) voice(settings ...string) *scene {
	s.user.WriteFile(settingsPath, "voice:\n  "+strings.Join(settings, "\n  ")+"\n")
	return s
}

func (s *scene) record() {
	s.t.Helper()
	s.Press("alt+m")
	s.WaitFor("● listening █")
	s.Press("alt+m")
}

func (s *scene) askAloud(heard string, reply ...testkit.Step) {
	s.t.Helper()
	s.model.Reply(reply...)
	s.record()
	s.WaitFor(heard)
	s.Press("enter")
}

// eventually is for what happens off the screen.
func (s *scene) eventually(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); <-time.After(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s; spoken: %q\n%s", what, s.left("spoken"), s.Screen())
		}
	}
}

// left returns what an engine has written to a file of the home folder.
func (s *scene) left(name string) string {
	data, _ := os.ReadFile(s.user.Path("~/" + name))
	return string(data)
}

func (s *scene) waitSpoken(sentences ...string) {
	s.t.Helper()
	want := strings.Join(sentences, "\n") + "\n"
	s.eventually(strconv.Quote(want), func() bool { return s.left("spoken") == want })
}

func (s *scene) waitEnded(engine string) {
	s.t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(s.left(engine)))
	s.eventually("the end of the "+engine, func() bool { return err == nil && syscall.Kill(pid, 0) != nil })
}

func (s *scene) recordings() []string {
	found, _ := filepath.Glob(filepath.Join(s.user.Home, "..", "tmp", "copane-voice-*"))
	return found
}

// wrap puts a script before a real program on PATH. The script has that in $real.
func (s *scene) wrap(program, script string) {
	path, err := exec.LookPath(program)
	if err != nil {
		s.t.Skipf("%s is not installed", program)
	}
	s.user.WriteFile("~/bin/"+program, fmt.Sprintf("#!/bin/sh\nreal='%s'\n%s\n", path, script))
	if err := os.Chmod(s.user.Path("~/bin/"+program), 0o755); err != nil {
		s.t.Fatal(err)
	}
	s.user.Env = append(s.user.Env, "PATH="+s.user.Path("~/bin")+":"+os.Getenv("PATH"))
}

// An audioServer hears "Add the totals", and answers a sentence with its text behind a WAV mark.
type audioServer struct {
	url string
	mu  sync.Mutex
	// Of the last request:
	key, fields string
	upload      []byte
}

func newAudioServer(t *testing.T) *audioServer {
	a := &audioServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.key = r.Header.Get("Authorization")
		if file, _, err := r.FormFile("file"); err == nil && r.URL.Path == "/v1/audio/transcriptions" {
			a.upload, _ = io.ReadAll(file)
			a.fields = r.FormValue("model") + " " + r.FormValue("language")
			fmt.Fprint(w, `{"text":" Add the totals\n"}`)
			return
		}
		var asked struct{ Input, Voice string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || r.URL.Path != "/v1/audio/speech" {
			t.Errorf("unexpected request for %s", r.URL)
		}
		fmt.Fprintln(w, "RIFF", asked.Voice, asked.Input)
	}))
	t.Cleanup(server.Close)
	a.url = server.URL + "/v1"
	return a
}

func (a *audioServer) last() (key, fields string, upload []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.key, a.fields, a.upload
}

func TestAskAloudThroughRealSoxAndEspeak(t *testing.T) {
	s, server := newScene(t), newAudioServer(t)
	// Files stand in for the sound card. All other arguments are copane's own.
	s.wrap("sox", `for a; do shift; [ "$a" = -d ] && a=ask.wav; set -- "$@" "$a"; done; "$real" "$@"; touch played; exec sleep 600`)
	s.wrap("espeak-ng", `echo "$@" >flags; "$real" -w reply.wav "$@" && echo done >>spoken`)
	if out, err := exec.Command("espeak-ng", "-w", s.user.Path("~/ask.wav"), "Add the totals").CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}
	s.user.Env = append(s.user.Env, "COPANE_API_KEY=for-the-chat")
	s.voice("language: en-GB", "transcribe: {base_url: "+server.url+"}").open().WaitFor("alt+m speak")
	s.Press("alt+m")
	s.WaitFor("● listening")
	s.eventually("sox", func() bool { _, err := os.Stat(s.user.Path("~/played")); return err == nil })
	s.Press("alt+m")
	s.WaitFor("Add the totals")
	key, fields, upload := server.last()
	if key != "" || fields != "whisper-1 en" || len(s.model.Requests()) > 0 {
		t.Errorf("key %q, fields %q, %d messages sent", key, fields, len(s.model.Requests()))
	}
	s.user.WriteFile("~/upload.wav", string(upload))
	s.model.Reply(testkit.Text("--version is seven."))
	s.Press("enter")
	s.waitSpoken("done")
	s.fileIs("~/flags", "--stdin -v en-gb\n")
	for _, name := range []string{"~/upload.wav", "~/reply.wav"} {
		out, err := exec.Command("sox", "--info", "-D", s.user.Path(name)).Output()
		if seconds, _ := strconv.ParseFloat(strings.TrimSpace(string(out)), 64); err != nil || seconds < 0.5 || seconds > 5 {
			t.Errorf("%s lasts %q seconds (%v)", name, out, err)
		}
	}
}

func TestOnlyTheReplyToASpokenAskIsReadAndWhileItStreams(t *testing.T) {
	s := newScene(t).voice(tone, hears("Sum it"), scribe).open()
	s.answer("typed", "Silent.")
	hold := s.model.Hold()
	s.askAloud("Sum it", testkit.Text("It is **7.5**. Here"), hold, testkit.Text(":\n```\ncode\n```\n| a |\n|---|\nBye"))
	s.waitSpoken("It is 7.5.")
	s.model.Reply(testkit.Text("Silent again."))
	s.send("queued")
	hold.Release()
	s.waitAll("Silent again.", "ready")
	s.WaitGone("speaking")
	s.waitSpoken("It is 7.5.", "Here:", "Bye")
	s.quit()

	s.open("-c").WaitFor("Silent again.")
	s.askAloud("enter send", testkit.Text("Only this."))
	s.waitSpoken("It is 7.5.", "Here:", "Bye", "Only this.")
}

func TestSpeechEndsAtOnce(t *testing.T) {
	for name, end := range map[string]func(*scene){
		"esc":        func(s *scene) { s.Press("esc") },
		"microphone": func(s *scene) { s.Press("alt+m") },
		"new":        func(s *scene) { s.send("/new") },
		"quit":       func(s *scene) { s.Signal(syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).voice(tone, hears("Sum it"), droner).open()
			s.askAloud("Sum it", testkit.Text("One. Two."))
			s.waitSpoken("One.")
			s.WaitFor("esc quiet")
			end(s)
			s.waitEnded("speaker")
			s.fileIs("~/spoken", "One.\n")
		})
	}
}

func TestWhatWaitsIsAnnouncedAndSpeechDecidesNothing(t *testing.T) {
	s := newScene(t).voice(tone, hears("yes approve"), scribe).open()
	s.askAloud("yes approve", call("run_command", "command", "touch made"))
	s.WaitFor(armed)
	s.eventually("the announcement", func() bool { return strings.HasSuffix(s.left("spoken"), "\n") })
	announced := strings.TrimSpace(s.left("spoken"))
	s.has(announced, "An approval is waiting", "touch made")
	s.record()
	s.waitAll("enter queue", armed)

	s.Press("ctrl+c")
	s.model.Reply(testkit.Call("ask_user", `{"question":"Which one?","choices":["red","blue"]}`))
	s.Press("ctrl+n")
	asked := []string{announced, "A question is waiting.", "Which one?", "The choices are: red; blue."}
	s.waitSpoken(asked...)
	s.askAloud("enter answer", testkit.Text("Noted."))
	s.waitSpoken(append(asked, "Noted.")...)
	if _, err := os.Stat(s.user.Path("made")); err == nil {
		t.Error("the command ran")
	}
}

func TestASpeechServerGetsItsOwnKeyAndIsPlayedInOrder(t *testing.T) {
	s, server := newScene(t), newAudioServer(t)
	s.user.Env = append(s.user.Env, "COPANE_API_KEY=for-the-chat", "VOICE_PASS=for-speech")
	s.voice(tone, hears("Sum it"), "voice: nova", "speak: {api_key_env: VOICE_PASS, base_url: "+server.url+"}",
		`play: [sh, -c, 'printf %s "$VOICE_PASS" | cat - "$0" >>spoken', "{file}"]`).open()
	s.askAloud("Sum it", testkit.Text("One. Two. Three."))
	s.waitSpoken("RIFF nova One.", "RIFF nova Two.", "RIFF nova Three.")
	s.quit()
	if key, _, _ := server.last(); key != "Bearer for-speech" || len(s.recordings()) > 0 {
		t.Errorf("key %q; left: %v", key, s.recordings())
	}
}

func TestNoRecordingIsLeftBehind(t *testing.T) {
	for name, end := range map[string]func(*scene){
		"esc":    func(s *scene) { s.Press("esc"); s.WaitFor("discarded") },
		"quit":   func(s *scene) { s.send("/quit"); s.exits(0) },
		"signal": func(s *scene) { s.Signal(syscall.SIGHUP); s.ExitCode() },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).voice(tone, `transcribe: {command: [sh, -c, 'echo $$ >transcriber; exec sleep 600', "{file}"]}`).open()
			s.record()
			s.eventually("the file", func() bool { return len(s.recordings()) == 1 && s.left("transcriber") != "" })
			end(s)
			s.waitEnded("recorder")
			s.waitEnded("transcriber")
			s.eventually("its deletion", func() bool { return len(s.recordings()) == 0 })
		})
	}
}

func TestAFailingEngineGivesOneNoteAndLeavesTheDraft(t *testing.T) {
	const broken = `[sh, -c, 'echo half; echo no device >&2; exit 1', "{file}"]`
	for name, settings := range map[string][]string{
		"recorder":    {"record: " + broken, hears("half")},
		"transcriber": {"record: [echo, loud noise]", "transcribe: {command: " + broken + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t).voice(settings...).open()
			s.Type("my draft")
			s.Press("alt+m")
			s.lacks(s.waitAll("Voice input failed: sh: no device", "my draft"), "half")
			if left := s.recordings(); len(left) > 0 {
				t.Errorf("left: %v", left)
			}
		})
	}
	t.Run("speaker", func(t *testing.T) {
		s := newScene(t).voice(tone, hears("Sum it"), "speak: {command: "+broken+"}").open()
		hold := s.model.Hold()
		s.askAloud("Sum it", testkit.Text("One. Two. "), hold, testkit.Text("Three. Four."))
		s.WaitFor("Speech failed: sh: no device")
		hold.Release()
		s.waitAll("Four.", "ready")
		if screen := s.WaitGone("speaking"); strings.Count(screen, "Speech failed") != 1 {
			t.Error(screen)
		}
	})
}

func TestWithNoEngineThereIsNoHintButAdvice(t *testing.T) {
	s := newScene(t)
	s.user.Env = append(s.user.Env, "PATH="+t.TempDir())
	s.has(s.shell(0, "doctor"), "install sox", "install espeak-ng", "voice.transcribe.base_url", "whisper.cpp and set")
	s.voice("transcribe: {base_url: " + testkit.ClosedURL(t) + "}").open()
	s.lacks(s.WaitFor("commands"), "alt+m")
	s.Press("alt+m")
	s.WaitFor("install sox")
}

func TestTheRecordKeyIsRebound(t *testing.T) {
	s := newScene(t)
	s.user.WriteFile(settingsPath, "keys: {voice.record: alt+q}\nvoice:\n  "+tone+"\n  "+hears("Sum it"))
	s.open().WaitFor("alt+q speak")
	s.Press("alt+q")
	s.WaitFor("alt+q done")
}

func TestThePaletteKnowsVoiceAndTheKeyEndsARecordingUnderADialog(t *testing.T) {
	s := newScene(t).voice(tone, hears("Sum it")).open()
	s.Press("alt+m")
	s.WaitFor("● listening █")
	s.Press("ctrl+p")
	s.Type("voice")
	s.WaitFor("Voice: dictate")
	s.Press("alt+m")
	s.WaitFor("Sum it")
}

func TestNoMicrophoneStaysOnBehindTheEditor(t *testing.T) {
	s := newScene(t).voice(tone, hears("Sum it"))
	s.user.Env = append(s.user.Env, `EDITOR=sh -c 'echo editing; read line'`)
	s.open().Press("alt+m")
	s.WaitFor("● listening █")
	s.Press("ctrl+g")
	s.WaitFor("editing")
	s.waitEnded("recorder")
}
