package voice

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/copane/copane/config"
	"github.com/copane/copane/internal/model/headers"
)

const (
	requestTimeout = 2 * time.Minute
	maxAnswerBytes = 32 << 20
)

// modelOf is the model that is set, or else the default for that server. OpenAI is withdrawing the names that
// compatible servers have copied from it, and those servers do not know its new ones.
func modelOf(server config.VoiceEngine, atOpenAI, elsewhere string) string {
	if strings.HasSuffix("."+strings.ToLower(hostOf(server.BaseURL)), ".api.openai.com") {
		return cmp.Or(server.Model, atOpenAI)
	}
	return cmp.Or(server.Model, elsewhere)
}

func (e engines) requestTranscript(ctx context.Context, wav []byte) (string, error) {
	var body bytes.Buffer // which takes every write
	form := multipart.NewWriter(&body)
	model, languageField := modelOf(e.Transcribe, "gpt-transcribe", "whisper-1"), "language"
	if strings.HasPrefix(model, "gpt-transcribe") {
		languageField = "languages[]"
	}
	_ = form.WriteField("model", model)
	if language, _, _ := strings.Cut(e.Language, "-"); language != "" {
		_ = form.WriteField(languageField, language)
	}
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "speech.wav")}, "Content-Type": {"audio/wav"},
	})
	_, _ = file.Write(wav)
	_ = form.Close()
	data, err := e.ask(ctx, e.Transcribe, post("audio/transcriptions", form.FormDataContentType(), body.Bytes()))
	if err != nil {
		return "", err
	}
	var answer struct{ Text *string }
	if json.Unmarshal(data, &answer) != nil || answer.Text == nil {
		return "", fmt.Errorf("%s answered with no transcription; check voice.transcribe.base_url", hostOf(e.Transcribe.BaseURL))
	}
	return *answer.Text, nil
}

func (e engines) requestSpeech(ctx context.Context, text string) ([]byte, error) {
	model, voice := modelOf(e.Speak, "gpt-realtime-2.1-mini", "tts-1"), cmp.Or(e.Name, "alloy")
	if strings.HasPrefix(model, "gpt-realtime") {
		return e.ask(ctx, e.Speak, readAloud(model, voice, text))
	}
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"model": model, "voice": voice, "input": text, "response_format": "wav",
	})
	wav, err := e.ask(ctx, e.Speak, post("audio/speech", "application/json", body))
	if err == nil && !bytes.HasPrefix(wav, []byte("RIFF")) {
		err = fmt.Errorf("%s answered with no WAV audio; check voice.speak.base_url", hostOf(e.Speak.BaseURL))
	}
	return wav, err
}

// An exchange is one request and its answer. It follows no redirect, so that neither the key nor the speech
// reaches another server.
type exchange func(ctx context.Context, baseURL string, header http.Header) (status int, answer []byte, err error)

// ask tries once more after a refusal, if there is then another key.
func (e engines) ask(ctx context.Context, server config.VoiceEngine, request exchange) ([]byte, error) {
	configured := http.Header{}
	if err := headers.Set(configured, server.Headers); err != nil {
		return nil, err
	}
	secrets := slices.AppendSeq(headers.Keys(server.Headers), maps.Values(server.Headers))
	send := func(key string) (int, []byte, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		header := http.Header{}
		if key != "" {
			header.Set("Authorization", "Bearer "+key)
		}
		maps.Copy(header, configured)
		secrets = append(secrets, key)
		return request(ctx, server.BaseURL, header)
	}
	var load func(context.Context) (string, error)
	if e.key != nil {
		load = e.key(server)
	}
	if load == nil {
		load = func(context.Context) (string, error) { return "", nil }
	}
	key, err := load(ctx)
	if err != nil {
		return nil, err
	}
	status, data, err := send(key)
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		if fresh, unread := load(ctx); unread == nil && fresh != key {
			status, data, err = send(fresh)
		}
	}
	if cause, ok := errors.AsType[*url.Error](err); ok {
		err = cause.Err // without the URL, of which any part may be secret
	}
	switch host := hostOf(server.BaseURL); {
	case err != nil:
		return nil, fmt.Errorf("no answer from %s (%w); check that it runs", host, err)
	case status == http.StatusUnauthorized:
		return nil, fmt.Errorf("%s wants another key; set api_key_env or api_key_command beside its base_url", host)
	case status/100 == 3:
		return nil, fmt.Errorf("%s redirects, and the request was not sent on; correct its base_url", host)
	case status != http.StatusOK:
		return nil, fmt.Errorf("%s answered %d: %s", host, status, errorMessage(status, data, secrets))
	case len(data) > maxAnswerBytes:
		return nil, fmt.Errorf("%s sent more than %d MiB", host, maxAnswerBytes>>20)
	}
	return data, nil
}

func post(path, mediaType string, body []byte) exchange {
	return func(ctx context.Context, baseURL string, header http.Header) (int, []byte, error) {
		address, err := url.JoinPath(baseURL, path)
		if err != nil {
			return 0, nil, err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return 0, nil, err
		}
		request.Header.Set("Content-Type", mediaType)
		maps.Copy(request.Header, header)
		client := http.Client{
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
		response, err := client.Do(request)
		if err != nil {
			return 0, nil, err
		}
		defer response.Body.Close()
		data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
		return response.StatusCode, data, err
	}
}

func errorMessage(status int, data []byte, secrets []string) string {
	var answer struct{ Error struct{ Message string } }
	_ = json.Unmarshal(data, &answer) // any other shape falls back on the status text
	text := cmp.Or(answer.Error.Message, http.StatusText(status))
	for _, secret := range secrets {
		if secret = strings.TrimPrefix(secret, "Bearer "); secret != "" {
			text = strings.ReplaceAll(text, secret, "[key]")
		}
	}
	return brief(text)
}

func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.Host
	}
	return "the server"
}
