//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/copane/copane/internal/dev/testkit"
)

// quickly has whisper.cpp use one thread and five seconds of audio, in place of four threads and thirty seconds.
const quickly = "-t 1 -ac 256 -bs 1"

// whisperEngines are the two ways to use whisper.cpp, each as the value of voice.transcribe.
var whisperEngines = map[string]func(s *scene, bin, model string) string{
	"command": func(_ *scene, bin, model string) string {
		return fmt.Sprintf(`{command: [%q, %s, -m, %q, -nt, -np, -f, "{file}"]}`,
			filepath.Join(bin, "whisper-cli"), strings.ReplaceAll(quickly, " ", ", "), model)
	},
	"server": func(s *scene, bin, model string) string {
		base := testkit.ClosedURL(s.t)
		address, _ := url.Parse(base)
		ctx, stop := context.WithCancel(context.Background())
		args := append(strings.Fields(quickly), "-m", model, "--host", address.Hostname(), "--port", address.Port(),
			"--inference-path", address.Path+"/audio/transcriptions")
		server := exec.CommandContext(ctx, filepath.Join(bin, "whisper-server"), args...)
		server.Dir, server.Env = s.user.Home, s.user.Env
		s.t.Cleanup(func() {
			stop()
			_ = server.Wait() // it was killed
		})
		if err := server.Start(); err != nil {
			s.t.Fatal(err)
		}
		s.eventually("whisper-server", func() bool {
			conn, err := net.Dial("tcp", address.Host)
			return err == nil && conn.Close() == nil
		})
		return "{base_url: " + base + "}"
	},
}

func TestDictationThroughARealWhisperModel(t *testing.T) {
	const sentence = "Please tell me what this program does."
	bin, model := os.Getenv("COPANE_TEST_WHISPER_BIN"), os.Getenv("COPANE_TEST_WHISPER_MODEL")
	if bin == "" || model == "" {
		t.Skip("COPANE_TEST_WHISPER_BIN and COPANE_TEST_WHISPER_MODEL are not set")
	}
	for name, engine := range whisperEngines {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			say := exec.Command("espeak-ng", "-v", "en-us", "-s", "140", "-w", s.user.Path("~/said.wav"), sentence)
			if out, err := say.CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
			const microphone = `record: [sh, -c, 'cat said.wav; echo yes >played; exec sleep 600']`
			s.voice(microphone, scribe, "language: en", "transcribe: "+engine(s, bin, model)).open()
			s.Press("alt+m")
			s.eventually("the recording", func() bool { return s.left("played") != "" })
			s.Press("alt+m")
			s.model.Reply(testkit.Text("Heard."))
			s.WaitFor("› Please")
			s.Press("enter")
			s.WaitFor("Heard.")
			s.has(strings.ToLower(string(s.model.Request(1).Body)), strings.ToLower(strings.TrimSuffix(sentence, ".")))
		})
	}
}
