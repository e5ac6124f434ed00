package voice

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/copane/copane/config"
)

func TestTheDefaultModelDependsOnTheServer(t *testing.T) {
	for address, want := range map[string]string{
		"https://api.openai.com/v1": "new", "https://eu.api.openai.com/v1": "new",
		"http://localhost:8880/v1": "old", "https://api.openai.com.example/v1": "old",
	} {
		if got := modelOf(config.VoiceEngine{BaseURL: address}, "new", "old"); got != want {
			t.Errorf("%s gets the %s name", address, got)
		}
		if got := modelOf(config.VoiceEngine{BaseURL: address, Model: "mine"}, "new", "old"); got != "mine" {
			t.Errorf("%s gets the %s name in place of the one that is set", address, got)
		}
	}
}

// realtime serves the events once it has the key "new" and a request, and then waits for the client to leave.
func realtime(t *testing.T, asked func(), events ...string) engines {
	e := served(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			t.Error(err)
			return
		}
		defer func() { _ = conn.Close() }()
		_, _, _ = conn.ReadMessage()
		asked()
		for _, event := range events {
			_ = conn.WriteMessage(websocket.TextMessage, []byte(event))
		}
		_, _, _ = conn.ReadMessage()
	}, "old", "new")
	e.Speak = config.VoiceEngine{BaseURL: e.Transcribe.BaseURL, Model: "gpt-realtime-2.1"}
	return e
}

const (
	audioEvent = `{"type":"response.output_audio.delta","delta":"AQIDBA=="}`
	doneEvent  = `{"type":"response.done","response":{"status":"completed"}}`
)

func TestRealtimeAudioBecomesAWAVFile(t *testing.T) {
	const transcript = `{"type":"response.output_audio_transcript.delta","delta":"Hi!"}`
	e := realtime(t, func() {}, `{"type":"session.created"}`, audioEvent, transcript, audioEvent, doneEvent)
	wav, err := e.requestSpeech(t.Context(), "Hi!")
	format, samples := split(wav)
	const mono24k = "\x01\x00\x01\x00\xc0\x5d\x00\x00\x80\xbb\x00\x00\x02\x00\x10\x00"
	if err != nil || string(format) != mono24k || !bytes.Equal(samples, []byte{1, 2, 3, 4, 1, 2, 3, 4}) {
		t.Errorf("got % x, %v", wav, err)
	}
}

func TestARealtimeFailureIsNoSpeech(t *testing.T) {
	const failed = `{"type":"response.done","response":{"status":"failed",
		"status_details":{"error":{"message":"no quota"}}}}`
	for want, events := range map[string][]string{
		"no such voice": {`{"type":"error","error":{"message":"no such voice"}}`},
		"no quota":      {audioEvent, failed},
		"502":           {doneEvent},
		"no answer":     {audioEvent, "<html>"},
	} {
		_, err := realtime(t, func() {}, events...).requestSpeech(t.Context(), "Hi!")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRealtimeSpeechIsCalledOffWhileTheServerIsSilent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := realtime(t, cancel).requestSpeech(ctx, "Hi!"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAVariableInASpeechServersHeaderIsAKey(t *testing.T) {
	e := served(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error":{"message":"bad %s"}}`, r.Header.Get("Api-Key"))
	}, "")
	e.Transcribe.Headers = map[string]string{"api-key": "x${AZ}"}
	for value, want := range map[string]string{"": "AZ is not set", "hunter2": "bad x[key]"} {
		t.Setenv("AZ", value)
		if _, err := e.transcribe(t.Context(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
