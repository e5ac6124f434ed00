package voice

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/sys/proc"
	"github.com/copane/copane/internal/text/termtext"
)

const (
	fileWord = "{file}"
	// keptBytes is how much of what a program prints is kept, from the end.
	keptBytes = 256 << 10
)

type engines struct {
	config.Voice
	key func(config.VoiceEngine) func(context.Context) (string, error)
}

// A Part is one of the engines, as far as can be told without running it.
type Part struct {
	Name string
	// Uses is the program or server, unless Missing says what to do to get one.
	Uses    string
	Missing error
}

// Parts looks for the recorder, the transcriber and the speaker.
func Parts(settings config.Voice) []Part {
	e := engines{Voice: settings}
	part := func(name, server string, find func() ([]string, error)) Part {
		words, err := find()
		if len(words) > 0 {
			words = words[:1]
		}
		if server != "" {
			words = append([]string{hostOf(server)}, words...)
		}
		return Part{name, strings.Join(words, ", through "), err}
	}
	return []Part{
		part("recorder", "", e.recorder),
		part("transcription", e.Transcribe.BaseURL, e.transcriber),
		part("speech", e.Speak.BaseURL, e.speechCommand),
	}
}

func (e engines) recorder() ([]string, error) {
	known := []string{
		"sox -q --buffer 2048 -d -t raw -r 16000 -c 1 -b 16 -e signed -L -",
		"arecord -q -t raw -f S16_LE -r 16000 -c 1",
	}
	if input := map[string]string{"linux": "alsa -i default", "darwin": "avfoundation -i :default"}[runtime.GOOS]; input != "" {
		known = append(known, "ffmpeg -nostdin -loglevel error -f "+input+" -f s16le -ar 16000 -ac 1 -flush_packets 1 -")
	}
	return find("voice.record", e.Record, "install sox, arecord (alsa-utils) or ffmpeg", known...)
}

// transcriber returns no command for a server.
func (e engines) transcriber() ([]string, error) {
	switch {
	case e.Transcribe.BaseURL != "":
		return nil, nil
	case len(e.Transcribe.Command) == 0: // none is found by itself, as it needs a model named
		return nil, errors.New("in config.yaml, set voice.transcribe.base_url to an OpenAI-compatible server, " +
			"or install whisper.cpp and set voice.transcribe.command")
	}
	return find("voice.transcribe.command", e.Transcribe.Command, "")
}

// speechCommand returns the command that makes the sound: from a server's audio if there is one, else from text.
func (e engines) speechCommand() ([]string, error) {
	if e.Speak.BaseURL != "" {
		return find("voice.play", e.Play, "install sox to play the server's audio",
			"afplay "+fileWord, "sox -q -t wav - -d", "aplay -q", "ffplay -nodisp -autoexit -loglevel error -")
	}
	known := []string{"espeak-ng --stdin"}
	if runtime.GOOS == "darwin" { // elsewhere, a program of that name is another one
		known = slices.Insert(known, 0, "say -f -")
	}
	words, err := find("voice.speak.command", e.Speak.Command, "install espeak-ng", known...)
	if err != nil || len(e.Speak.Command) > 0 {
		return words, err
	}
	name := e.Name
	if filepath.Base(words[0]) != "say" { // which has no voices named for languages
		name = cmp.Or(name, strings.ToLower(e.Language))
	}
	if name != "" {
		words = append(words, "-v", name)
	}
	return words, nil
}

// find returns the command that is set, or else the first known one that is installed.
func find(key string, set []string, advice string, known ...string) ([]string, error) {
	if len(set) > 0 {
		words := slices.Clone(set)
		home, _ := os.UserHomeDir()
		for i, word := range words {
			if rest, ok := strings.CutPrefix(word, "~/"); ok {
				words[i] = filepath.Join(home, rest)
			}
		}
		if !filepath.IsAbs(words[0]) && filepath.Base(words[0]) != words[0] {
			words[0] = filepath.Join(home, words[0]) // never a project's script
		}
		if _, err := exec.LookPath(words[0]); err != nil {
			return nil, fmt.Errorf("install %s, or correct %s in the settings", set[0], key)
		}
		return words, nil
	}
	for _, line := range known {
		words := strings.Fields(line)
		if path, err := exec.LookPath(words[0]); err == nil {
			return append([]string{path}, words[1:]...), nil
		}
	}
	return nil, fmt.Errorf("%s, or set %s", advice, key)
}

func (e engines) command(ctx context.Context, words []string, file string) *exec.Cmd {
	fill := strings.NewReplacer(fileWord, file, "{voice}", e.Name, "{language}", e.Language)
	var args []string
	for _, word := range words[1:] {
		args = append(args, fill.Replace(word))
	}
	cmd := proc.Command(ctx, words[0], args...)
	cmd.Dir, _ = os.UserHomeDir()
	cmd.Stderr = &proc.Tail{Limit: keptBytes}
	return cmd
}

// run gives a program its input on stdin, and returns what it printed.
func (e engines) run(ctx context.Context, words []string, file string, input []byte) (string, error) {
	cmd, output := e.command(ctx, words, file), &proc.Tail{Limit: keptBytes}
	cmd.Stdin, cmd.Stdout = bytes.NewReader(input), output
	if err := proc.Run(cmd); err != nil {
		return "", failure(cmd, err)
	}
	if filepath.Base(cmd.Path) == "espeak-ng" && strings.HasPrefix(lastStderrLine(cmd), "error:") { // its exit code is 0 all the same
		return "", errors.New("espeak-ng cannot play sound; check the output device")
	}
	return output.String(), nil
}

// runOnAudio is run, but a command that asks for a file gets one for as long as it runs.
func (e engines) runOnAudio(ctx context.Context, words []string, wav []byte) (_ string, err error) {
	if !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, fileWord) }) {
		return e.run(ctx, words, "", wav)
	}
	dir, err := os.MkdirTemp("", "copane-voice-") // a folder, as programs write their results beside the file
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	file := filepath.Join(dir, "speech.wav")
	if err := os.WriteFile(file, wav, 0o600); err != nil {
		return "", err
	}
	return e.run(ctx, words, file, nil)
}

func failure(cmd *exec.Cmd, err error) error {
	return fmt.Errorf("%s: %s; try it in a shell", filepath.Base(cmd.Path), brief(cmp.Or(lastStderrLine(cmd), err.Error())))
}

// lastStderrLine returns the last line of stderr from a program of [engines.command].
func lastStderrLine(cmd *exec.Cmd) string {
	said := strings.TrimSpace(fmt.Sprint(cmd.Stderr))
	return strings.TrimPrefix(said[strings.LastIndexByte(said, '\n')+1:], cmd.Path+" ")
}

func brief(text string) string {
	return strings.TrimRight(termtext.Truncate(termtext.Line(text), 200), ". ")
}
