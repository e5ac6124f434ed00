package provider

import (
	"bytes"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func TestDebugLogHasTheTrafficAndNoCredential(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		var log bytes.Buffer
		s.script(refuse(400, "you sent hunter1 hunter2 hunter3 hunter4"), act{events: []string{"{\x1b[2J"}})
		s.Debug, s.Key, s.Headers = &log, fixedKey("hunter1"), map[string]string{"X-Team": "hunter2"}
		s.BaseURL = strings.Replace(s.BaseURL, "//", "//someone:hunter3@", 1) + "?tenant=hunter4"
		large := picture
		large.Data = bytes.Repeat([]byte("png"), 1000)
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() { run(t, s.Endpoint, carrying(large)) })
		}
		runs.Wait()
		holds(t, log.String(), s.path, "look", `"hel"`, "you sent [hidden]", "X-Team: [hidden]", "[4000 characters]", "!hunter", "!someone", "!\x1b")
	})
}

func TestDebugLogHidesAKeyThatArrivesInPieces(t *testing.T) {
	var log bytes.Buffer
	r := runnerFor(t, Endpoint{BaseURL: "http://127.0.0.1", Debug: &log, Headers: map[string]string{"X-Key": "hunter2"}})
	b := &loggedBody{ReadCloser: io.NopCloser(iotest.OneByteReader(strings.NewReader("a hunter2\nb hunter2"))), client: r.client}
	if data, err := io.ReadAll(b); err != nil || b.Close() != nil || string(data) != "a hunter2\nb hunter2" {
		t.Fatalf("read %q, %v", data, err)
	}
	holds(t, log.String(), "a [hidden]\n", "b [hidden]\n")
}
