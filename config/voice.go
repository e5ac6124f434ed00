package config

import (
	"errors"
	"regexp"
	"strings"
)

// Voice says how speech is recorded, transcribed and spoken. Each command is a
// program and its arguments, which no shell reads.
type Voice struct {
	Language   string      `yaml:"language"`
	Record     []string    `yaml:"record"`
	Transcribe VoiceEngine `yaml:"transcribe"`
	Speak      VoiceEngine `yaml:"speak"`
	// Name is the voice to speak with, as the engine calls it.
	Name string   `yaml:"voice"`
	Play []string `yaml:"play"`
}

// A VoiceEngine is a local command, or else an OpenAI-compatible server.
type VoiceEngine struct {
	Command       []string          `yaml:"command"`
	BaseURL       string            `yaml:"base_url"`
	Model         string            `yaml:"model"`
	APIKeyEnv     string            `yaml:"api_key_env"`
	APIKeyCommand string            `yaml:"api_key_command"`
	Headers       map[string]string `yaml:"headers"`
}

func (s *Settings) checkVoice() error {
	c := &checker{source: &s.source}
	v := s.Voice
	checkVoiceAndLanguage(c, v.Name, v.Language)
	checkCommand(c, "voice.record", v.Record)
	checkCommand(c, "voice.play", v.Play)
	v.Transcribe.check(c, "voice.transcribe")
	v.Speak.check(c, "voice.speak")
	if len(v.Play) > 0 && v.Speak.BaseURL == "" {
		c.fault("voice.play", "play is for the audio of a server; set voice.speak.base_url, or remove it")
	}
	return errors.Join(c.faults...)
}

func (e VoiceEngine) check(c *checker, key string) {
	checkCommand(c, key+".command", e.Command)
	switch {
	case e.BaseURL != "" && len(e.Command) > 0:
		c.fault(key+".command", "%s takes a command or a base_url; remove one", key)
	case strings.HasPrefix(e.BaseURL, "ws"):
		c.fault(key+".base_url", "%s takes an http or https address", key)
	case e.BaseURL == "" && (e.Model+e.APIKeyEnv+e.APIKeyCommand != "" || len(e.Headers) > 0):
		c.fault(key, "a model, a key and headers go with a base_url; add one to %s", key)
	}
}

func checkCommand(c *checker, key string, words []string) {
	if len(words) > 0 && (words[0] == "" || len(words) == 1 && (strings.Contains(words[0], " -") || strings.Contains(words[0], " {"))) {
		c.fault(key, `no shell reads %s, so write it as a list of words, as in [program, -f, "{file}"]`, key)
	}
}

// checkVoiceAndLanguage lets through nothing that a program could take for a flag or a path.
func checkVoiceAndLanguage(c *checker, voice, language string) {
	fits := func(pattern, text string) bool { return text == "" || regexp.MustCompile(pattern).MatchString(text) }
	if !fits(`^[\pL\pN][\pL\pN _+():.-]{0,99}$`, voice) {
		c.fault("voice.voice", "%q is not the name of a voice; write one like alloy, Samantha or en-gb", voice)
	}
	if !fits(`^[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}$`, language) {
		c.fault("voice.language", "%q is not a language code; write one like en or pt-BR", language)
	}
}
