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
)

const (
	requestTime    = 2 * time.Minute
	maxAnswerBytes = 32 << 20
)

func (e engines) askForText(ctx context.Context, wav []byte) (string, error) {
	var body bytes.Buffer // which takes every write
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", cmp.Or(e.Transcribe.Model, "whisper-1"))
	if language, _, _ := strings.Cut(e.Language, "-"); language != "" {
		_ = form.WriteField("language", language)
	}
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "speech.wav")}, "Content-Type": {"audio/wav"},
	})
	_, _ = file.Write(wav)
	_ = form.Close()
	data, err := e.post(ctx, e.Transcribe, "audio/transcriptions", form.FormDataContentType(), body.Bytes())
	if err != nil {
		return "", err
	}
	var answer struct{ Text *string }
	if json.Unmarshal(data, &answer) != nil || answer.Text == nil {
		return "", fmt.Errorf("%s answered with no transcription; check voice.transcribe.base_url", hostOf(e.Transcribe.BaseURL))
	}
	return *answer.Text, nil
}

func (e engines) askForAudio(ctx context.Context, text string) ([]byte, error) {
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"model": cmp.Or(e.Speak.Model, "tts-1"), "voice": cmp.Or(e.Name, "alloy"), "input": text, "response_format": "wav",
	})
	wav, err := e.post(ctx, e.Speak, "audio/speech", "application/json", body)
	if err == nil && !bytes.HasPrefix(wav, []byte("RIFF")) {
		err = fmt.Errorf("%s answered with no WAV audio; check voice.speak.base_url", hostOf(e.Speak.BaseURL))
	}
	return wav, err
}

// post asks once more after a refusal, if there is then another key.
func (e engines) post(ctx context.Context, server config.VoiceEngine, path, mediaType string, body []byte) ([]byte, error) {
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
	status, data, err := send(ctx, server, key, path, mediaType, body)
	if status == http.StatusUnauthorized {
		if fresh, unread := load(ctx); unread == nil && fresh != key {
			key = fresh
			status, data, err = send(ctx, server, key, path, mediaType, body)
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
		return nil, fmt.Errorf("%s answered %d: %s", host, status, complaint(status, data, append(slices.Collect(maps.Values(server.Headers)), key)))
	case len(data) > maxAnswerBytes:
		return nil, fmt.Errorf("%s sent more than %d MiB", host, maxAnswerBytes>>20)
	}
	return data, nil
}

// send follows no redirect, so that neither the key nor the speech reaches another server.
func send(ctx context.Context, server config.VoiceEngine, key, path, mediaType string, body []byte) (int, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	address, err := url.JoinPath(server.BaseURL, path)
	if err != nil {
		return 0, nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if request.Header.Set("Content-Type", mediaType); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for name, value := range server.Headers {
		request.Header.Set(name, value)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, data, err
}

func complaint(status int, data []byte, secrets []string) string {
	var answer struct{ Error struct{ Message string } }
	_ = json.Unmarshal(data, &answer) // any other shape leaves the status to speak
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
