package provider

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/copane/copane/session"
)

var (
	picture  = session.Attachment{ID: "att_1", Name: "p.png", MediaType: "image/png", Data: []byte("png")}
	paper    = session.Attachment{ID: "att_2", Name: "paper.pdf", MediaType: typePDF, Data: []byte("%PDF-1"), Text: "its words"}
	scan     = session.Attachment{ID: "att_3", Name: "scan.pdf", MediaType: typePDF, Data: []byte("%PDF-1")}
	archive  = session.Attachment{ID: "att_4", Name: "z.zip", MediaType: "application/zip", Data: []byte("zip"), Note: "It is an archive."}
	lockedUp = session.Attachment{ID: "att_5", Name: "locked.pdf", MediaType: typePDF, Original: []byte("%PDF-1"), Note: "It is encrypted."}
)

// The files' bytes in base64.
const pictureBytes, pdfBytes, archiveBytes = "cG5n", "JVBERi0x", "emlw"

func carrying(files ...session.Attachment) session.Message {
	return session.Message{Role: session.User, Text: "look", Attachments: files}
}

func TestFileThatCannotBeReadIsNamedToTheModelAndOnceToTheUser(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		r, m := runnerFor(t, s.Endpoint), carrying(picture, archive, lockedUp)
		wantWarnings(t, runOn(t, r, m), "z.zip. It is an archive.", "locked.pdf. It is encrypted.")
		wantWarnings(t, runOn(t, r, m))
		holds(t, s.last(), "att_1", pictureBytes, "att_4", "z.zip", "It is an archive.", "!"+archiveBytes, "att_5", "It is encrypted.", "!"+pdfBytes)
	})
}

func TestPDFGoesNativelyOnlyWhereItIsTaken(t *testing.T) {
	for _, c := range []struct{ provider, model, want string }{
		{wireResponses, "gpt", `{"type":"input_file","filename":"paper.pdf","file_data":"data:application/pdf;base64,JVBERi0x"}`},
		{wireAnthropic, "claude-x", `{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"JVBERi0x"},"title":"paper.pdf"`},
		{wireAnthropic, "qwen", ""}, {wireChat, "qwen", ""}, {wireRelay, "any", ""},
	} {
		s := newServer(t, c.provider)
		s.Model = c.model
		wantWarnings(t, run(t, s.Endpoint, carrying(paper)))
		if c.want == "" {
			holds(t, s.last(), "att_2", "its words", "!"+pdfBytes)
		} else {
			holds(t, s.last(), "att_2", c.want, "!its words")
		}
	}
}

func TestRefusedPDFGoesAsItsTextOrAsANote(t *testing.T) {
	s := newServer(t, wireResponses, refuse(400, "'input_file' is not supported by llamacpp at this moment"))
	wantWarnings(t, run(t, s.Endpoint, carrying(paper, scan, picture)), "scan.pdf")
	holds(t, s.last(), "its words", "att_3", "takes no PDFs", "!"+pdfBytes, pictureBytes)

	s = newServer(t, wireChat, refuse(400, "invalid message format"))
	wantWarnings(t, run(t, s.Endpoint, carrying(scan)), "scan.pdf")
	holds(t, s.sent()[0], `{"type":"file","file":{"filename":"scan.pdf","file_data":"data:application/pdf;base64,JVBERi0x"}}`)
}

func TestModelWithoutVisionStillChats(t *testing.T) {
	eachWire(t, func(t *testing.T, s *server) {
		s.script(refuse(500, "image input is not supported - hint: you may need to provide the mmproj"))
		r := runnerFor(t, s.Endpoint)
		wantWarnings(t, runOn(t, r, carrying(picture)), "p.png. This model cannot see images")
		another := picture
		another.ID, another.Name = "att_9", "q.png"
		wantWarnings(t, runOn(t, r, carrying(picture, another)), "q.png")
		if holds(t, s.last(), "att_1", "cannot see images", "!"+pictureBytes); len(s.sent()) != 3 {
			t.Errorf("sent %q", s.sent())
		}
	})
}

func TestVisionAsConfiguredIsNotSecondGuessed(t *testing.T) {
	s := newServer(t, wireChat, refuse(400, "image input is not supported"))
	s.Vision = new(true)
	_ = wantError(t, run(t, s.Endpoint, carrying(picture)).err, "not supported")
	s.Vision = new(false)
	wantWarnings(t, run(t, s.Endpoint, carrying(picture)), "cannot see images")
	holds(t, s.last(), "!"+pictureBytes)
}

func TestBadImageDoesNotSpoilLaterTurnsOrLaterImages(t *testing.T) {
	for _, refusal := range []act{refuse(400, "Could not process image"), refuse(413, "too much")} {
		s := newServer(t, wireAnthropic, refusal)
		r, first, again := runnerFor(t, s.Endpoint), carrying(picture), carrying(picture)
		wantWarnings(t, runOn(t, r, first), "refused a request that held this file")
		wantWarnings(t, runOn(t, r, first))
		holds(t, s.last(), "!"+pictureBytes)
		again.Time = time.Now()
		wantWarnings(t, runOn(t, r, first, again))
		holds(t, s.last(), pictureBytes)
	}
}

func TestOllamaIsAskedWhetherItsModelSees(t *testing.T) {
	for capabilities, warnings := range map[string][]string{`["completion"]`: {"cannot see images"}, `["completion","vision"]`: nil} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, map[string]string{"/api/show": `{"capabilities":` + capabilities + "}", "/v1/chat/completions": dialects[0].unstreamed}[r.URL.Path])
		})
		wantWarnings(t, run(t, Endpoint{BaseURL: address + "/v1"}, carrying(picture)), warnings...)
	}
}
